#include "base/quantity.h"

#include "base/memory.h"
#include "base/number.h"

/* digits / scale */
struct decimal {
	uint128 digits;
	uint64_t scale;
};

/* Removes a leading decimal number; false when there is none. */
static bool take_decimal(const char *what, struct text *text, struct decimal *number)
{
	struct text typed = *text;
	size_t digit_count = 0;
	bool in_fraction = false;
	*number = (struct decimal){ 0, 1 };
	for (; text->size; *text = text_after(*text, 1)) {
		char byte = text->at[0];
		if (byte == ',')
			fail("%s: '%.*s' has a comma; write decimals with a point, as in 16.6, and "
			     "no thousands separator",
			     what, TEXT_BRIEF(typed));
		if (byte == '.' && !in_fraction) {
			in_fraction = true;
			continue;
		}
		if (byte < '0' || byte > '9')
			break;
		if (++digit_count > 19)
			fail("%s: '%.*s' has too many digits", what, TEXT_BRIEF(typed));
		number->digits = number->digits * 10 + (unsigned)(byte - '0');
		number->scale *= in_fraction ? 10 : 1;
	}
	return digit_count > 0;
}

uint64_t parse_duration(const char *what, const char *typed)
{
	static const struct {
		const char *name;
		uint64_t nanoseconds;
	} units[] = {
		{ "ns", 1 },	   { "us", 1000 },	{ "\u00b5s", 1000 },	{ "\u03bcs", 1000 },
		{ "ms", 1000000 }, { "s", 1000000000 }, { "min", 60000000000 },
	};
	struct text rest = text_trim(text_of(typed));
	struct decimal number;
	if (!take_decimal(what, &rest, &number))
		fail("%s: '%s' is not a duration; write one like 250us, 16.6ms or 2s", what, typed);
	rest = text_trim(rest);
	if (!rest.size && !number.digits)
		return 0;
	if (!rest.size)
		fail("%s: '%s' has no unit; write %sms or %ss (or ns, us, min)", what, typed, typed,
		     typed);
	for (size_t i = 0; i < COUNT_OF(units); i++) {
		if (!text_is(rest, units[i].name))
			continue;
		uint128 total =
			(number.digits * units[i].nanoseconds + number.scale / 2) / number.scale;
		if (total > INT64_MAX)
			fail("%s: '%s' is too long a time", what, typed);
		return (uint64_t)total;
	}
	fail("%s: '%s' has an unknown unit; use ns, us, ms, s or min", what, typed);
}

double parse_real(const char *what, struct text typed)
{
	struct text rest = text_trim(typed);
	struct decimal number;
	if (!take_decimal(what, &rest, &number) || rest.size)
		fail("%s: '%.*s' is not a number", what, TEXT_BRIEF(typed));
	return (double)number.digits / (double)number.scale;
}

void add_grouped(struct buffer *buffer, uint64_t value)
{
	char digits[NUMBER_MAX_SIZE];
	size_t size = (size_t)(put_decimal(digits, value) - digits);
	for (size_t i = 0; i < size; i++) {
		if (i && (size - i) % 3 == 0)
			buffer_add_byte(buffer, ',');
		buffer_add_byte(buffer, digits[i]);
	}
}

void add_duration(struct buffer *buffer, double nanoseconds)
{
	if (nanoseconds >= 1e9)
		buffer_printf(buffer, "%.3f s", nanoseconds / 1e9);
	else if (nanoseconds >= 1e6)
		buffer_printf(buffer, "%.*f ms", nanoseconds >= 1e7 ? 1 : 2, nanoseconds / 1e6);
	else if (nanoseconds >= 1e3)
		buffer_printf(buffer, "%.*f us", nanoseconds >= 1e4 ? 1 : 2, nanoseconds / 1e3);
	else
		buffer_printf(buffer, "%.0f ns", nanoseconds);
}
