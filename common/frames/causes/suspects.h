/*
 * What a sample's time may be blamed on: its row of --by, or else each function and marker on its
 * stack. Suspects are numbered from 0, and survive resets of the dictionary.
 */
#pragma once

#include "match/key.h"

enum { NO_SUSPECT = UINT32_MAX };

struct suspects {
	const struct stream_view *view;
	bool shortens;
	key_list keys; /* none without --by */
	struct tuple_table rows;
	struct string_table functions; /* a name; for time without frames, then a 0 and a thread */

	struct memo by_frame;
	ARRAY(uint64_t) last_seen; /* by suspect: the serial number of a sample */
	uint64_t serial;
	ARRAY(uint32_t) found, values;
	struct buffer name;
};

void suspects_init(struct suspects *suspects, struct stream_view *view, struct arguments by,
		   bool shortens);
void suspects_release(struct suspects *suspects);

/* Fills suspects->found: each once, outermost first. */
void suspects_find(struct suspects *suspects, const struct sample *sample);

/* A suspect is named by one text for each key, or without keys by the one called "cause". */
size_t suspect_column_count(const struct suspects *suspects);
const char *suspect_column_title(const struct suspects *suspects, size_t column);
/* "-" for NO_SUSPECT. */
struct text suspect_text(const struct suspects *suspects, uint32_t suspect, size_t column);
