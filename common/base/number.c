#include "base/number.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/diagnostics.h"
#include "base/scan.h"

bool parse_decimal128(struct text text, uint128 *value)
{
	uint128 sum = 0;
	for (size_t i = 0; i < text.size; i++) {
		unsigned digit = (unsigned)(text.at[i] - '0');
		if (digit > 9 || sum > ~(uint128)0 / 10 ||
		    __builtin_add_overflow(sum * 10, digit, &sum))
			return false;
	}
	*value = sum;
	return text.size > 0;
}

bool parse_decimal(struct text text, uint64_t *value)
{
	uint64_t sum = 0;
	for (size_t i = 0; i < text.size; i++) {
		unsigned digit = (unsigned)(text.at[i] - '0');
		if (digit > 9 || __builtin_mul_overflow(sum, 10, &sum) ||
		    __builtin_add_overflow(sum, digit, &sum))
			return false;
	}
	*value = sum;
	return text.size > 0;
}

bool parse_signed(struct text text, int64_t *value)
{
	bool negative = text_take_prefix(&text, "-");
	uint64_t magnitude;
	if (!parse_decimal(text, &magnitude) || magnitude > INT64_MAX)
		return false;
	*value = negative ? -(int64_t)magnitude : (int64_t)magnitude;
	return true;
}

bool parse_hex(struct text text, uint64_t *value)
{
	if (!text_take_prefix(&text, "0x"))
		text_take_prefix(&text, "0X");
	uint64_t sum = 0;
	for (size_t i = 0; i < text.size; i++) {
		unsigned digit = (unsigned)(text.at[i] - '0');
		unsigned letter = (unsigned)((text.at[i] | 0x20) - 'a');
		if ((digit > 9 && letter > 5) || sum >> 60)
			return false;
		sum = sum << 4 | (digit > 9 ? letter + 10 : digit);
	}
	*value = sum;
	return text.size > 0;
}

enum { EIGHT_DIGITS = 100000000 };

/* A number below EIGHT_DIGITS, a digit to a byte, with the first in the lowest. */
static inline uint64_t digits_of(uint64_t value)
{
	uint64_t fours = value / 10000 | value % 10000 << 32;
	uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007f;
	uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16;
	uint64_t tens = pairs * 103 >> 10 & 0x000f000f000f000f;
	return tens | (pairs - 10 * tens) << 8;
}

static inline char *put_digits(char *out, uint64_t digits, size_t skipped)
{
	uint64_t word = htole64((digits | EVERY_BYTE('0')) >> 8 * skipped);
	memcpy(out, &word, sizeof(word));
	return out + WORD_SIZE - skipped;
}

char *put_decimal(char *out, uint64_t value)
{
	if (value >= EIGHT_DIGITS)
		return put_digits(put_decimal(out, value / EIGHT_DIGITS),
				  digits_of(value % EIGHT_DIGITS), 0);
	uint64_t digits = digits_of(value);
	return put_digits(out, digits, first_marked(digits | UINT64_C(1) << 63));
}

char *put_decimal128(char *out, uint128 value)
{
	if (value <= UINT64_MAX)
		return put_decimal(out, (uint64_t)value);
	out = put_decimal128(out, value / 10);
	*out++ = (char)('0' + (int)(value % 10));
	return out;
}

char *put_signed(char *out, int64_t value)
{
	if (value < 0)
		*out++ = '-';
	return put_decimal(out, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void fail_overflow(void)
{
	fail("a sum of weights, counts or times overflows 64 bits; check the input for a corrupt "
	     "number, or analyse it in parts");
}

bool parse_double(struct text text, double *value)
{
	char *copy = text_copy(text), *end;
	*value = strtod(copy, &end);
	bool is_whole = text.size && end == copy + text.size;
	free(copy);
	return is_whole && isfinite(*value);
}

char *put_double(char *out, double value)
{
	if (fabs(value) < 0x1p63 && value == (double)(int64_t)value)
		return put_signed(out, (int64_t)value);
	int size = 0;
	for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
		size = snprintf(out, NUMBER_MAX_SIZE, "%.*g", digits, value);
		if (strtod(out, NULL) == value)
			break;
	}
	return out + size;
}
