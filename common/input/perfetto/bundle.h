/* One CPU's batch of kernel events: its three lists, read and merged by time. */
#pragma once

#include "base/radix_sort.h"
#include "input/perfetto/wire.h"

/* What FtraceEventBundle says about itself. Times are on ftrace's clock. */
struct bundle_summary {
	uint64_t cpu;
	bool follows_loss, has_events, has_switches, has_bad_time;
	uint64_t first_time, last_time;
	uint64_t previous_end; /* of the CPU's bundle before it, or 0 */
	bool end_is_any_sessions;
	uint64_t errors;	/* pages that the recorder could not parse */
	uint64_t clock;		/* an FtraceClock: 0 is BOOTTIME */
	uint64_t now, boot_now; /* one moment on both clocks, or 0 */
};

enum row_kind { ROW_EVENT, ROW_WAKING, ROW_SWITCH };
enum { NO_FLAGS = 1 << 29 }; /* the `bits` of a waking in older traces */

struct bundle_row {
	uint64_t time;
	struct text text; /* an event's body, or the name of `tid` */
	int32_t tid;	  /* an event's own, or the one that is woken or switched to */
	uint32_t
		bits : 30; /* the body's field number, a switch's prev_state, or a waking's flags */
	uint32_t kind : 2;
};

typedef ARRAY(struct bundle_row) row_list;

/* Replaces `births` with its events that make a new thread. */
struct bundle_summary summarise_bundle(const struct packet_source *source, struct text bundle,
				       row_list *births);

enum { COMPACT_FIELDS = 13 };

/* Room to work in. Empty when zeroed. */
struct bundle_scratch {
	number_list columns[COMPACT_FIELDS];
	ARRAY(struct text) names;
	row_list lists[3], merged;
	size_t nameless;
};

/* Replaces `rows` with the bundle's, in time order. Their texts point into `bundle`. */
void read_bundle_rows(const struct packet_source *source, struct text bundle,
		      struct bundle_scratch *scratch, row_list *rows);
void bundle_scratch_release(struct bundle_scratch *scratch);
