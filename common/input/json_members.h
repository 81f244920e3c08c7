/* Tells a reader which of the members that it knows a JSON token belongs to. */
#pragma once

#include "input/json.h"

/* A table of these is indexed by the reader's own enum, in which 0 is nothing and 1 the root. */
struct known_member {
	unsigned parent;
	enum json_kind kind;
	const char *key;       /* NULL for the elements of an array */
	const char *other_key; /* that means the same, or NULL */
};

enum { MEMBER_UNKNOWN, MEMBER_ROOT, MOST_MEMBER_DEPTH = 12 };

/* Set the first three, and zero the rest. */
struct json_members {
	const struct json_reader *reader;
	const struct known_member *table;
	unsigned count;

	unsigned open[MOST_MEMBER_DEPTH]; /* by depth: the object or array */
	unsigned next[MOST_MEMBER_DEPTH]; /* by depth: what a value there would be */
};

/*
 * Show it every token. Returns the member that the token opens, ends or is the value of, and
 * MEMBER_UNKNOWN for keys, null and all that is not in the table. A value of the wrong kind fails.
 */
unsigned json_member_of(struct json_members *members, const struct json_token *token);

/* A number token's value. Each fails unless it is whole and fits. */
uint64_t json_member_unsigned(const struct json_members *members, const struct json_token *token);
int64_t json_member_signed(const struct json_members *members, const struct json_token *token);
