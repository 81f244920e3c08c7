/* Integers to and from text, independent of the locale, and sums that cannot overflow silently. */
#pragma once

#include <endian.h>
#include <inttypes.h>

#include "base/text.h"

__extension__ typedef unsigned __int128 uint128;

/* Each takes the whole text, and returns false when it is not a number or does not fit. */
bool parse_decimal(struct text text, uint64_t *value);
bool parse_decimal128(struct text text, uint128 *value);
bool parse_signed(struct text text, int64_t *value);
bool parse_hex(struct text text, uint64_t *value); /* "0x" is optional */

/* Each needs room for NUMBER_MAX_SIZE bytes, writes no NUL, and returns the number's end. */
enum { NUMBER_MAX_SIZE = 40 };
char *put_decimal(char *out, uint64_t value);
char *put_decimal128(char *out, uint128 value);
char *put_signed(char *out, int64_t value);

/* Eight digits at once, the highest first in memory. */
static inline uint64_t hex_digits(uint32_t value)
{
	const uint64_t ones = 0x0101010101010101;
	uint64_t spread = value;
	spread = (spread | spread << 16) & 0x0000ffff0000ffff;
	spread = (spread | spread << 8) & 0x00ff00ff00ff00ff;
	spread = (spread | spread << 4) & 15 * ones;
	uint64_t letters = (spread + 6 * ones) >> 4 & ones;
	return htobe64(spread + '0' * ones + letters * ('a' - '0' - 10));
}

static inline char *put_hex(char *out, uint64_t value)
{
	int size = (67 - __builtin_clzll(value | 1)) / 4;
	value <<= 64 - 4 * size;
	memcpy(out, &(uint64_t){ hex_digits((uint32_t)(value >> 32)) }, 8);
	if (size > 8)
		memcpy(out + 8, &(uint64_t){ hex_digits((uint32_t)value) }, 8);
	return out + size;
}

_Noreturn void fail_overflow(void);

static inline uint64_t checked_add(uint64_t a, uint64_t b)
{
	if (__builtin_add_overflow(a, b, &a))
		fail_overflow();
	return a;
}

static inline uint128 checked_add128(uint128 a, uint128 b)
{
	if (__builtin_add_overflow(a, b, &a))
		fail_overflow();
	return a;
}
