#include "input/json_members.h"

#include "base/number.h"

static bool is_key(struct text text, const char *key)
{
	return key && text.size && text.at[0] == key[0] && text_is(text, key);
}

static unsigned find_member(const struct json_members *members, unsigned parent,
			    const struct text *key)
{
	for (unsigned id = MEMBER_ROOT + 1; parent && id < members->count; id++) {
		const struct known_member *member = &members->table[id];
		if (member->parent == parent &&
		    (key ? is_key(*key, member->key) || is_key(*key, member->other_key)
			 : !member->key))
			return id;
	}
	return MEMBER_UNKNOWN;
}

static _Noreturn void fail_kind(const struct json_members *members, unsigned id)
{
	static const char *const kinds[] = { [JSON_OBJECT] = "an object",
					     [JSON_ARRAY] = "an array",
					     [JSON_STRING] = "a string",
					     [JSON_NUMBER] = "a number" };
	const struct known_member *member = &members->table[id];
	const char *key = member->key ? member->key : members->table[member->parent].key;
	json_fail(members->reader, "%s\"%s\" should be %s; the file is damaged",
		  member->key ? "" : "each element of ", key ? key : "", kinds[member->kind]);
}

unsigned json_member_of(struct json_members *members, const struct json_token *token)
{
	size_t depth = token->depth;
	if (depth + 1 >= MOST_MEMBER_DEPTH)
		return MEMBER_UNKNOWN;
	if (token->kind == JSON_END)
		return members->open[depth];
	if (token->kind == JSON_KEY) {
		members->next[depth] = find_member(members, members->open[depth - 1], &token->text);
		return MEMBER_UNKNOWN;
	}
	unsigned id = depth ? members->next[depth] : MEMBER_ROOT;
	if (id && token->kind != members->table[id].kind) {
		if (!members->table[id].key || !text_is(token->text, "null"))
			fail_kind(members, id);
		return MEMBER_UNKNOWN;
	}
	if (token->kind == JSON_OBJECT || token->kind == JSON_ARRAY)
		members->open[depth] = id;
	if (token->kind == JSON_ARRAY)
		members->next[depth + 1] = find_member(members, id, NULL);
	return id;
}

static _Noreturn void fail_number(const struct json_members *members,
				  const struct json_token *token)
{
	json_fail(members->reader, "%.*s is not a whole number in range; the file is damaged",
		  TEXT_BRIEF(token->text));
}

uint64_t json_member_unsigned(const struct json_members *members, const struct json_token *token)
{
	uint64_t value;
	if (!parse_decimal(token->text, &value))
		fail_number(members, token);
	return value;
}

int64_t json_member_signed(const struct json_members *members, const struct json_token *token)
{
	int64_t value;
	if (!parse_signed(token->text, &value))
		fail_number(members, token);
	return value;
}
