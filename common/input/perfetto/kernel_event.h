/* One FtraceEvent: a kernel event that a bundle holds in full. */
#pragma once

#include "input/ftrace/gpu_event.h"
#include "input/perfetto/bundle.h"
#include "trace/model.h"
#include "trace/sched_state.h"

enum { KERNEL_EVENT_NUMBERS = 1024 }; /* those above count as 0 */

/* Empty when zeroed. Set the first two before parsing. */
struct kernel_events {
	const struct packet_source *source;
	struct trace_model *model;
	enum state_layout layout;

	struct tuple_table symbol_keys;
	ARRAY(uint32_t) symbols; /* by key, in `names` */
	struct string_table names;
	struct gpu_values gpu;
	struct buffer scratch;
	uint8_t uses[KERNEL_EVENT_NUMBERS]; /* by number; filled in as they are met */
	uint64_t unread[KERNEL_EVENT_NUMBERS];
};

/* A kernel symbol under its id, for the bundles of one generation of a sequence. */
void kernel_events_define(struct kernel_events *events, uint64_t generation, uint64_t iid,
			  struct text name);

/* False for a kind of event that only shows that its CPU is traced, which is counted. */
bool kernel_event_is_used(struct kernel_events *events, const struct bundle_row *row);

/* Completes an event that has its time and CPU. Its texts last until the next call. */
void parse_kernel_event(struct kernel_events *events, uint64_t generation,
			const struct bundle_row *row, struct trace_event *event);

/* Tells the sink what was not read, and frees the rest. */
void kernel_events_finish(struct kernel_events *events, struct sink *sink);

/* Empty for a number that we do not know. */
struct text kernel_event_name(unsigned number);
