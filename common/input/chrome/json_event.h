/* One event of Chrome trace JSON, gathered from its tokens. */
#pragma once

#include "base/buffer.h"
#include "base/memory.h"
#include "input/json.h"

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
	MEMBER_ARGUMENTS,
	MEMBER_ID_OBJECT,
	MEMBER_LOCAL_ID, /* this and the next are inside the last */
	MEMBER_GLOBAL_ID,
	MEMBER_OTHER,
};

struct stored_text {
	size_t at, size; /* in `bytes` */
};

struct json_argument {
	struct stored_text key, value;
};

/* Empty when zeroed. Numbers and strings are alike; objects and arrays are left out. */
struct json_event {
	struct buffer bytes;
	uint32_t present; /* a bit for each member */
	struct stored_text members[MEMBER_OTHER];
	ARRAY(struct json_argument) arguments;

	enum json_member member, inner_member; /* whose value is being read */
	struct stored_text key;
};

void json_event_start(struct json_event *event);
/* For each token between the event's braces. `depth` is 0 for its own members. */
void json_event_add(struct json_event *event, const struct json_token *token, size_t depth);
void json_event_release(struct json_event *event);

static inline struct text json_event_text(const struct json_event *event, struct stored_text text)
{
	return (struct text){ buffer_text(&event->bytes).at + text.at, text.size };
}

static inline bool json_event_has(const struct json_event *event, enum json_member member)
{
	return event->present >> member & 1;
}

/* Each is empty when it is absent. */
static inline struct text json_event_member(const struct json_event *event, enum json_member member)
{
	return json_event_has(event, member) ? json_event_text(event, event->members[member])
					     : TEXT("");
}

struct text json_event_argument(const struct json_event *event, const char *key);

/* A pid or tid, which a writer that has only floating point gives as 12.0. */
bool parse_json_id(struct text number, int64_t *id);

/* Exact to the nearest ns, however many digits there are. False unless it is 0 to INT64_MAX ns. */
bool parse_microseconds(struct text number, uint64_t *nanoseconds);
