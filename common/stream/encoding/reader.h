/*
 * Reads streams in either encoding, and simpleperf's own text. Bad or cut-off input fails the
 * program, so a loop that ends has seen whole segments.
 */
#pragma once

#include "os/input.h"
#include "stream/view.h"

struct stream_reader {
	struct stream_view view;
	/* To set before the first read. */
	bool allow_truncated;
	/*
	 * A writer of ours may switch a pipe to the compact encoding. When it does so depends on
	 * timing, which would show in compact output and in what is left of a cut stream.
	 */
	bool allows_switch;
	uint8_t unread;	       /* what such a writer may leave out; see stage_unread_parts() */
	struct output *waiter; /* flushed before a read that would wait */

	struct reader_state *state;
};

/* The files in turn; standard input when there are none. Both arguments are borrowed. */
struct stream_reader *stream_reader_open(struct arguments files, struct dictionary *dictionary);
/* One input, which stays open. */
struct stream_reader *stream_reader_over(struct input *input, struct dictionary *dictionary);
void stream_reader_close(struct stream_reader *reader);

/* Tells the writer of standard input at once, if that is the first file and may switch. */
void stream_reader_announce(const struct stream_reader *reader);

/* False at the end of the last file. The item lasts until the next read. */
bool stream_read(struct stream_reader *reader, struct stream_item *item);

/* Whether the first few KiB of a file start a stream, after any blank and log lines. */
bool looks_like_stream(struct text start);
