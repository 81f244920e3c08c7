/* One event of Chrome trace JSON. */
#pragma once

#include "base/buffer.h"
#include "base/memory.h"
#include "input/json_cursor.h"

enum json_member {
	MEMBER_PHASE,
	MEMBER_NAME,
	MEMBER_CATEGORY,
	MEMBER_TIME,
	MEMBER_DURATION,
	MEMBER_PID,
	MEMBER_TID,
	MEMBER_ID,
	MEMBER_ID_SCOPE,
	MEMBER_REACH,
	MEMBER_STACK, /* this and the next two are a sample's */
	MEMBER_WEIGHT,
	MEMBER_CPU,
	MEMBER_LOCAL_ID, /* this and the next are inside "id2" */
	MEMBER_GLOBAL_ID,
	MEMBER_OTHER,
};

struct json_argument {
	struct text key, value;
};

/*
 * Empty when zeroed. Numbers and strings are alike; objects, arrays and null are left out. The
 * texts last as long as the bytes that it was parsed from, and until the next is parsed.
 */
struct json_event {
	uint32_t present; /* a bit for each member */
	struct text members[MEMBER_OTHER];
	bool is_empty;

	struct json_value args;
	bool has_parsed_args;
	ARRAY(struct json_argument) arguments;
	struct buffer unescaped;
};

/* From its opening brace to after its closing one. False at a flaw, where it stops. */
bool json_event_parse(struct json_event *event, struct json_cursor *cursor);
void json_event_release(struct json_event *event);

static inline bool json_event_has(const struct json_event *event, enum json_member member)
{
	return event->present >> member & 1;
}

/* Each is empty when it is absent. */
static inline struct text json_event_member(const struct json_event *event, enum json_member member)
{
	return json_event_has(event, member) ? event->members[member] : TEXT("");
}

struct text json_event_find(struct json_event *event, struct text key);

static inline struct text json_event_argument(struct json_event *event, const char *key)
{
	return json_event_find(event, text_of(key));
}

/* Fills in `arguments`, which most events never need. */
void json_event_parse_args(struct json_event *event);

/* A pid or tid, which a writer that has only floating point gives as 12.0. */
bool parse_json_id(struct text number, int64_t *id);

/* Exact to the nearest ns, however many digits there are. False unless it fits. */
bool parse_microseconds(struct text number, int64_t *nanoseconds);
