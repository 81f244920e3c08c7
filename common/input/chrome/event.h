/* Chrome's kinds of event, which its JSON has and Perfetto's track events may have. */
#pragma once

#include "base/tuple_table.h"
#include "input/sink/sink.h"
#include "trace/event.h"

struct chrome_event {
	char phase;
	char reach; /* of an instant: 'g' for global, 'p' for its process, else its thread */
	bool has_duration;
	uint64_t duration; /* ns */
	struct text name, category;
	/* Of an asynchronous one. */
	uint64_t id;
	bool id_is_local; /* to its process */
	struct text id_scope;
};

bool chrome_is_marker(char phase);

/*
 * Completes an event that has its time, `tid` and `pid`, with texts that may point into `scratch`.
 * False for a phase that is no marker.
 */
bool chrome_marker(const struct chrome_event *chrome, struct buffer *scratch,
		   struct trace_event *event);

/* For the sorter: of the complete markers that begin together, the longest comes first. */
static inline uint64_t chrome_rank(const struct trace_event *event)
{
	return event->kind == TRACE_COMPLETE ? UINT64_MAX - event->duration : 0;
}

/* "NAME" for the series "value", else "NAME SERIES". */
struct text chrome_counter_name(struct text name, struct text series, struct buffer *scratch);

enum { PHASES = UINT8_MAX + 1 };

/* Tells --info how many events of each phase were not read. */
void chrome_report_unread(const uint64_t counts[PHASES], struct sink *sink);

/* The event of call stack samples that do not say what they count. */
#define UNNAMED_EVENT "samples"
/* Appends what a trace calls the event of its samples, as one word. */
void add_event_name(struct buffer *name, struct text given);

/* Above every id that Linux gives out, and below those that sp-export gives to tracks. */
enum { FIRST_SPARE_ID = 4500000 };

/*
 * In these traces a tid need only differ from the others of its process, and may be 0. In a stream
 * it must differ from all, so the first thread keeps it and the others get spare ones. Empty when
 * zeroed.
 */
struct unique_tids {
	struct tuple_table threads, taken;
	ARRAY(int64_t) tids; /* by thread */
	int64_t spares, renumbered;
	int64_t last_key[2], last_tid; /* fast path; 0 at first */
};

int64_t unique_tid(struct unique_tids *tids, int64_t pid, int64_t tid);
/* Tells --info how many were renumbered, and frees the tables. */
void unique_tids_finish(struct unique_tids *tids, struct sink *sink);
