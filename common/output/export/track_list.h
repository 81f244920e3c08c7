/* The tracks of one segment of a Chrome trace: their ids and their titles. */
#pragma once

#include "base/tuple_table.h"
#include "output/export/track.h"
#include "stream/view.h"

/* What a thread's track shows, if no label. */
#define TRACK_OF_STACKS 0
#define TRACK_OF_MARKERS UINT32_MAX
#define TRACK_OF_STATES (UINT32_MAX - 1)

struct track_key {
	int64_t pid, tid;
	uint32_t event;	  /* an index into `titles` */
	uint32_t content; /* for a label, the same plus one */
};

/* Set `view` and `file`, and zero the rest. */
struct track_list {
	const struct stream_view *view;
	struct exported_file *file;
	struct string_table titles;
	int64_t spare_ids;

	struct tuple_table track_keys, process_keys;
	ARRAY(struct exported_track) tracks;
	ARRAY(uint32_t) thread_names; /* by track: the last one written, in titles, plus one */
	ARRAY(int64_t) process_ids;
	struct buffer scratch;
};

/* Returns an index into `tracks`. It writes the titles that are new or have changed. */
uint32_t track_list_find(struct track_list *list, struct track_key key,
			 const struct context *context);
bool track_list_has(struct track_list *list, struct track_key key);
/* The id under which the trace shows a context's process. */
int64_t track_list_process(struct track_list *list, struct track_key key,
			   const struct context *context);

/* Ends the open slices, and forgets the tracks. */
void track_list_end_segment(struct track_list *list);
void track_list_release(struct track_list *list);
