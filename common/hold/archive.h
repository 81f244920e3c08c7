/*
 * Trades ids for tickets, which outlast any number of resets in bounded memory. Equal things may
 * get different tickets. Use a shelf where what is held is known to be little.
 */
#pragma once

#include "os/store.h"
#include "stream/memo.h"

/* Never 0. */
typedef uint32_t ticket;

/* Set `dictionary`, and zero the rest. */
struct archive {
	struct dictionary *dictionary;
	struct store store;
	struct memo names, frames, contexts; /* tickets by id */
	struct tuple_table redeemed;	     /* tickets, since the last reset */
	ARRAY(uint32_t) ids;		     /* by index among those */
	struct reset_watch watch;
};

ticket archive_name(struct archive *archive, name_id name);
ticket archive_frame(struct archive *archive, frame_id frame);
ticket archive_context(struct archive *archive, context_id context);

name_id redeem_name(struct archive *archive, ticket name);
frame_id redeem_frame(struct archive *archive, ticket frame);
context_id redeem_context(struct archive *archive, ticket context);

void archive_release(struct archive *archive);
