/* The events of a recording: their attrs, ids and names. */
#pragma once

#include "base/buffer.h"
#include "base/limits.h"
#include "base/tuple_table.h"
#include "input/perf/file/abi.h"
#include "stream/sample.h"

/* Which word of a sample holds each field, if the event has that field. */
struct sample_layout {
	uint8_t ip, thread, time, cpu, period, chain;
	bool is_usual; /* it has the first three and a chain, and nothing else of varying size */
};

struct event {
	uint32_t type;
	uint32_t clock; /* under ATTR_USE_CLOCKID */
	uint64_t config, period_or_frequency, flags;
	uint64_t sample_type, read_format, branch_type, user_registers;
	struct sample_layout layout;
	char *name;	     /* NULL until the recording or events_finish_names() gives one */
	bool is_summed_wait; /* perf's offcpu-time */
};

/* Empty when zeroed. Adding moves the events. */
struct events {
	ARRAY(struct event) list;
	struct tuple_table ids;
	ARRAY(uint32_t) owners; /* by index in `ids` */
};

static inline bool event_has(const struct event *event, enum attr_flag flag)
{
	return event->flags >> flag & 1;
}

/* Each returns false, adding nothing more, past its limit. */
bool events_add(struct events *events, struct text attr);
bool events_add_ids(struct events *events, size_t event, struct words ids);

/* NULL for an unknown id. */
struct event *events_find(struct events *events, uint64_t id);
struct event *events_owner_by_id(struct events *events, const struct record *record);

/* The event whose layout a kernel record has. There must be at least one. */
static inline struct event *events_owner(struct events *events, const struct record *record)
{
	return events->list.count == 1 ? events->list.items : events_owner_by_id(events, record);
}

/* Takes a name as perf writes it. */
void event_set_name(struct event *event, struct text name);
/* Takes names from the "NAME,TYPE,CONFIG" lines of simpleperf's event_type_info. */
void events_name_from_list(struct events *events, struct text lines);
/* Gives generic names to the events that still have none. */
void events_finish_names(struct events *events);
/* Numbers repeated names, so that two events are never added up. */
void events_make_names_distinct(struct events *events);

/* cpu-clock or task-clock. */
bool event_is_timer(const struct event *event);
bool event_is_dummy(const struct event *event);
bool event_is_sched_switch(const struct event *event);
bool events_have(const struct events *events, enum attr_flag flag);
/* The weight of a sample that carries no period. */
uint64_t event_fixed_period(const struct event *event);

uint64_t event_short_period_weight(const struct event *event, uint64_t period);

/* A clock's samples give the period that was asked for, even if the kernel had to raise it. */
static inline uint64_t event_weight(const struct event *event, uint64_t period)
{
	return period < SHORTEST_CLOCK_PERIOD ? event_short_period_weight(event, period) : period;
}

void events_release(struct events *events);
