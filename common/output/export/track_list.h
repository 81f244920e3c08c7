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

struct exported_process {
	int64_t id;
	uint32_t name; /* its full name as last written, in `titles` plus one */
	bool has_id;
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
	ARRAY(struct exported_process) processes;
	int64_t gpu_pid; /* or 0 */
	struct string_table queues;
	ARRAY(int64_t) queue_ids;
	struct buffer scratch;
};

/* Returns an index into `tracks`. It writes the titles that are new or have changed. */
uint32_t track_list_find(struct track_list *list, struct track_key key,
			 const struct context *context);
bool track_list_has(struct track_list *list, struct track_key key);
/* The id under which the trace shows a context's process. */
int64_t track_list_process(struct track_list *list, struct track_key key,
			   const struct context *context);
/* Writes the full name of a process that has a track, if it is new. */
void track_list_name_process(struct track_list *list, const struct context *context);
/* The track of a GPU's queue. All are in one process of their own. */
struct exported_track track_list_queue(struct track_list *list, struct text queue);

/* Ends the open slices, and forgets the tracks. */
void track_list_end_segment(struct track_list *list);
void track_list_release(struct track_list *list);
