/* One FtraceEvent: a kernel event that a bundle holds in full. */
#pragma once

#include "input/perfetto/bundle.h"
#include "trace/model.h"
#include "trace/sched_state.h"

/* Empty when zeroed. Set the first two before parsing. */
struct kernel_events {
	const struct packet_source *source;
	struct trace_model *model;
	enum state_layout layout;

	struct tuple_table symbol_keys;
	ARRAY(uint32_t) symbols; /* by key, in `names` */
	struct string_table names;
};

/* A kernel symbol under its id, for the bundles of one generation of a sequence. */
void kernel_events_define(struct kernel_events *events, uint64_t generation, uint64_t iid,
			  struct text name);

/* False for a kind of event that only shows that its CPU is traced. */
bool kernel_event_is_used(const struct bundle_row *row);

/* Completes an event that has its time and CPU. Its texts last until the next call. */
void parse_kernel_event(struct kernel_events *events, uint64_t generation,
			const struct bundle_row *row, struct trace_event *event);

void kernel_events_release(struct kernel_events *events);
