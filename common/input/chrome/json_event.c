#include "input/chrome/json_event.h"

#include "base/number.h"

#define KEY(literal)                         \
	{                                    \
		literal, sizeof(literal) - 1 \
	}

static const struct text member_keys[MEMBER_OTHER] = {
	KEY("ph"), KEY("name"),	 KEY("cat"), KEY("ts"),	  KEY("dur"), KEY("pid"),   KEY("tid"),
	KEY("id"), KEY("scope"), KEY("s"),   KEY("args"), KEY("id2"), KEY("local"), KEY("global"),
};

static enum json_member member_named(struct text key, enum json_member first, enum json_member end)
{
	for (enum json_member member = first; member < end; member++)
		if (key.size == member_keys[member].size &&
		    key.at[0] == member_keys[member].at[0] && text_equal(key, member_keys[member]))
			return member;
	return MEMBER_OTHER;
}

static struct stored_text store(struct json_event *event, struct text text)
{
	struct stored_text stored = { event->bytes.size, text.size };
	buffer_add(&event->bytes, text);
	return stored;
}

static void set_member(struct json_event *event, enum json_member member, struct text value)
{
	if (member == MEMBER_OTHER)
		return;
	event->members[member] = store(event, value);
	event->present |= 1U << member;
}

void json_event_start(struct json_event *event)
{
	event->bytes.size = event->arguments.count = event->present = 0;
	event->member = event->inner_member = MEMBER_OTHER;
	event->key = (struct stored_text){ 0, 0 };
}

void json_event_add(struct json_event *event, const struct json_token *token, size_t depth)
{
	bool is_key = token->kind == JSON_KEY;
	bool is_value = token->kind > JSON_KEY &&
			!(token->kind == JSON_LITERAL && text_is(token->text, "null"));
	if (depth == 0) {
		if (is_key)
			event->member = member_named(token->text, 0, MEMBER_LOCAL_ID);
		else if (is_value)
			set_member(event, event->member, token->text);
	} else if (depth == 1 && event->member == MEMBER_ID_OBJECT) {
		if (is_key)
			event->inner_member =
				member_named(token->text, MEMBER_LOCAL_ID, MEMBER_OTHER);
		else if (is_value)
			set_member(event, event->inner_member, token->text);
	} else if (depth == 1 && event->member == MEMBER_ARGUMENTS) {
		if (is_key)
			event->key = store(event, token->text);
		else if (is_value)
			ARRAY_PUSH(event->arguments,
				   (struct json_argument){ event->key, store(event, token->text) });
	}
}

void json_event_release(struct json_event *event)
{
	buffer_release(&event->bytes);
	free(event->arguments.items);
}

struct text json_event_argument(const struct json_event *event, const char *key)
{
	for (size_t i = 0; i < event->arguments.count; i++)
		if (text_is(json_event_text(event, event->arguments.items[i].key), key))
			return json_event_text(event, event->arguments.items[i].value);
	return TEXT("");
}

static struct text take_digits(struct text *text)
{
	struct text digits = { text->at, 0 };
	while (digits.size < text->size && text->at[digits.size] >= '0' &&
	       text->at[digits.size] <= '9')
		digits.size++;
	*text = text_after(*text, digits.size);
	return digits;
}

/* A double has too few digits for the microseconds since 1970 and a fraction. */
bool parse_microseconds(struct text number, uint64_t *nanoseconds)
{
	enum { DIGITS_BELOW_A_MICROSECOND = 3, LARGEST_EXPONENT = 400 };
	bool is_negative = text_take_prefix(&number, "-");
	struct text whole = take_digits(&number), fraction = TEXT("");
	int64_t exponent = 0;
	if (text_take_prefix(&number, "."))
		fraction = take_digits(&number);
	if (text_take_prefix(&number, "e") || text_take_prefix(&number, "E")) {
		text_take_prefix(&number, "+");
		if (!parse_signed(number, &exponent) || exponent > LARGEST_EXPONENT ||
		    exponent < -LARGEST_EXPONENT)
			return false;
	} else if (number.size) {
		return false;
	}
	int64_t kept = (int64_t)whole.size + exponent + DIGITS_BELOW_A_MICROSECOND;
	uint64_t value = 0;
	for (size_t i = 0; (int64_t)i <= kept; i++) {
		int digit = i < whole.size		     ? whole.at[i] - '0'
			    : i - whole.size < fraction.size ? fraction.at[i - whole.size] - '0'
							     : 0;
		if ((int64_t)i == kept)
			value += digit >= 5;
		else if (value > INT64_MAX / 10)
			return false;
		else
			value = 10 * value + (uint64_t)digit;
	}
	*nanoseconds = value;
	return whole.size && value <= INT64_MAX && !(is_negative && value);
}

bool parse_json_id(struct text number, int64_t *id)
{
	if (text_ends_with(number, ".0"))
		number.size -= 2;
	return parse_signed(number, id);
}
