#include "input/chrome/json_event.h"

#include "base/number.h"

/* Unlike text_equal(), it is always inlined, and so becomes a few comparisons. */
#define IS(text, literal) \
	((text).size == sizeof(literal) - 1 && !memcmp((text).at, literal, sizeof(literal) - 1))

ALWAYS_INLINE enum json_member member_named(struct text key)
{
	return IS(key, "ph")	   ? MEMBER_PHASE
	       : IS(key, "ts")	   ? MEMBER_TIME
	       : IS(key, "pid")	   ? MEMBER_PID
	       : IS(key, "tid")	   ? MEMBER_TID
	       : IS(key, "cat")	   ? MEMBER_CATEGORY
	       : IS(key, "dur")	   ? MEMBER_DURATION
	       : IS(key, "name")   ? MEMBER_NAME
	       : IS(key, "id")	   ? MEMBER_ID
	       : IS(key, "s")	   ? MEMBER_REACH
	       : IS(key, "scope")  ? MEMBER_ID_SCOPE
	       : IS(key, "sf")	   ? MEMBER_STACK
	       : IS(key, "weight") ? MEMBER_WEIGHT
	       : IS(key, "cpu")	   ? MEMBER_CPU
				   : MEMBER_OTHER;
}

ALWAYS_INLINE bool is_scalar(struct json_value value)
{
	return value.kind >= JSON_STRING &&
	       !(value.kind == JSON_LITERAL && (!value.text.size || IS(value.text, "null")));
}

/* There is room for the whole event, so that earlier texts never move. */
static struct text unescape(struct json_event *event, struct json_value string)
{
	struct buffer *bytes = &event->unescaped;
	struct text text = json_unescape(string, bytes->bytes + bytes->size);
	bytes->size += string.has_escapes ? text.size : 0;
	return text;
}

ALWAYS_INLINE void set_member(struct json_event *event, enum json_member member,
			      struct json_value value, uint32_t *escaped)
{
	if (member == MEMBER_OTHER || !is_scalar(value))
		return;
	event->members[member] = value.text;
	event->present |= 1U << member;
	*escaped |= (uint32_t)value.has_escapes << member;
}

bool json_event_parse(struct json_event *event, struct json_cursor *cursor)
{
	if (*cursor->at != '{')
		return json_stop(cursor, JSON_MALFORMED);
	struct json_cursor rest = { cursor->at + 1, cursor->end, JSON_NO_FLAW };
	uint32_t escaped = 0;
	event->present = 0;
	event->is_empty = true;
	event->has_parsed_args = false;
	event->args.kind = JSON_LITERAL;
	for (struct json_value key, value; json_next_member(&rest, &key, &value);) {
		event->is_empty = false;
		if (value.kind != JSON_OBJECT) {
			set_member(event, member_named(key.text), value, &escaped);
		} else if (IS(key.text, "args")) {
			event->args = value;
		} else if (IS(key.text, "id2")) {
			set_member(event, MEMBER_LOCAL_ID, json_member(value, "local"), &escaped);
			set_member(event, MEMBER_GLOBAL_ID, json_member(value, "global"), &escaped);
		}
	}
	if (rest.flaw) {
		cursor->at = rest.flaw == JSON_CUT ? rest.end : rest.at;
		return json_stop(cursor, rest.flaw);
	}
	event->unescaped.size = 0;
	buffer_reserve(&event->unescaped, (size_t)(rest.at - cursor->at));
	for (; escaped; escaped &= escaped - 1) {
		struct text *member = &event->members[__builtin_ctz(escaped)];
		*member = unescape(event, (struct json_value){ JSON_STRING, true, *member });
	}
	cursor->at = rest.at;
	return true;
}

void json_event_parse_args(struct json_event *event)
{
	if (event->has_parsed_args)
		return;
	event->has_parsed_args = true;
	event->arguments.count = 0;
	struct json_cursor args = json_inside(event->args, JSON_OBJECT);
	for (struct json_value key, value; json_next_member(&args, &key, &value);) {
		if (!is_scalar(value))
			continue;
		struct json_argument argument = { .key = unescape(event, key) };
		argument.value = unescape(event, value);
		ARRAY_PUSH(event->arguments, argument);
	}
}

void json_event_release(struct json_event *event)
{
	buffer_release(&event->unescaped);
	free(event->arguments.items);
}

struct text json_event_find(struct json_event *event, struct text key)
{
	json_event_parse_args(event);
	for (size_t i = 0; i < event->arguments.count; i++)
		if (text_equal(event->arguments.items[i].key, key))
			return event->arguments.items[i].value;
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

enum { DIGITS_BELOW_A_MICROSECOND = 3 };

/* Fast path: digits that cannot overflow, with at most three more after a point. */
static bool parse_plain_microseconds(struct text number, int64_t *nanoseconds)
{
	static const uint64_t scales[] = { 0, 100, 10, 1 };
	const char *at = number.at, *end = text_end(number);
	uint64_t whole, fraction = 0;
	size_t size = scan_decimal(at, end, &whole), decimals = 0;
	if (!size || size > SAFE_DECIMAL_DIGITS || whole >= INT64_MAX / 1000)
		return false;
	if (size < number.size) {
		decimals = scan_decimal(at + size + 1, end, &fraction);
		if (at[size] != '.' || size + 1 + decimals != number.size ||
		    decimals > DIGITS_BELOW_A_MICROSECOND)
			return false;
	}
	*nanoseconds = (int64_t)(whole * 1000 + fraction * scales[decimals]);
	return true;
}

/* A double has too few digits for the microseconds since 1970 and a fraction. */
bool parse_microseconds(struct text number, int64_t *nanoseconds)
{
	enum { LARGEST_EXPONENT = 400 };
	if (parse_plain_microseconds(number, nanoseconds))
		return true;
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
	*nanoseconds = (int64_t)(is_negative ? -value : value);
	return whole.size && value <= INT64_MAX;
}

bool parse_json_id(struct text number, int64_t *id)
{
	if (number.size > 2 && IS(text_after(number, number.size - 2), ".0"))
		number.size -= 2;
	return parse_signed(number, id);
}
