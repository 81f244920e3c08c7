/* Where the scheduler's tracepoints keep their fields, as a recording's tracing data says. */
#pragma once

#include "base/cursor.h"
#include "trace/sched_state.h"

enum sched_field {
	FIELD_COMMON_PID,
	FIELD_COMMON_FLAGS,
	FIELD_TARGET, /* next_pid, or pid */
	FIELD_TARGET_NAME,
	FIELD_PREVIOUS, /* this and the next two are sched_switch's alone */
	FIELD_PREVIOUS_NAME,
	FIELD_PREVIOUS_STATE,
	SCHED_FIELD_COUNT,
};

struct field_place {
	uint32_t offset, size; /* in a sample's raw data; an absent field has no size */
	bool is_indirect;      /* __data_loc: it holds the offset and size of a string */
};

struct sched_format {
	uint64_t id; /* the attr's config */
	enum trace_event_kind kind;
	enum state_layout layout;
	struct field_place fields[SCHED_FIELD_COUNT];
};

/* Empty when zeroed. */
struct sched_formats {
	struct sched_format items[4];
	size_t count;
};

/* Takes sched_switch and the three wakeups, as far as the data is whole. */
void sched_formats_parse(struct sched_formats *formats, struct text tracing_data);
struct sched_format *sched_formats_find(struct sched_formats *formats, uint64_t id);

/* Each sets raw->bad when the field lies outside it, and gives 0 or nothing for an absent one. */
uint64_t field_number(struct cursor *raw, struct field_place place);
struct text field_string(struct cursor *raw, struct field_place place);
