/* Lower-case hexadecimal in hot loops. Each function has a fast path for SSE2 and a plain one. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { HEX_MAX_SIZE = 16 };

/* Needs room for HEX_MAX_SIZE bytes, writes no NUL, and returns the number's end. */
static inline char *put_hex(char *out, uint64_t value)
{
	int size = (67 - __builtin_clzll(value | 1)) >> 2;
	value <<= 64 - 4 * size;
#ifdef __SSE2__
	__m128i pairs = _mm_set_epi64x(0, (long long)__builtin_bswap64(value));
	__m128i digits = _mm_unpacklo_epi8(_mm_srli_epi16(pairs, 4), pairs) & _mm_set1_epi8(15);
	__m128i gaps = _mm_cmpgt_epi8(digits, _mm_set1_epi8(9)) & _mm_set1_epi8('a' - '0' - 10);
	_mm_storeu_si128((__m128i *)out, _mm_add_epi8(digits | _mm_set1_epi8('0'), gaps));
#else
	for (int i = 0; i < size; i++, value <<= 4)
		out[i] = "0123456789abcdef"[value >> 60];
#endif
	return out + size;
}

/*
 * Reads the digits that start the HEX_MAX_SIZE bytes at `at`, and returns how many there are.
 * Without any, the value means nothing.
 */
static inline size_t get_hex(const char *at, uint64_t *value)
{
#ifdef __SSE2__
	__m128i bytes = _mm_loadu_si128((const __m128i *)at);
	/* Each range is moved to the top of the signed bytes, where one comparison finds it. */
	__m128i is_decimal = _mm_cmpgt_epi8(_mm_add_epi8(bytes, _mm_set1_epi8(127 - '9')),
					    _mm_set1_epi8(127 - 10));
	__m128i is_letter = _mm_cmpgt_epi8(_mm_add_epi8(bytes, _mm_set1_epi8(127 - 'f')),
					   _mm_set1_epi8(127 - 6));
	unsigned size =
		(unsigned)__builtin_ctz(~(unsigned)_mm_movemask_epi8(is_decimal | is_letter));
	__m128i digits = _mm_add_epi8(bytes, is_letter & _mm_set1_epi8(9)) & _mm_set1_epi8(15);
	__m128i pairs = _mm_srli_epi16(_mm_slli_epi16(digits, 12) | digits, 8);
	*value = __builtin_bswap64((uint64_t)_mm_packus_epi16(pairs, pairs)[0]) >>
		 ((64 - 4 * size) & 63);
#else
	unsigned size = 0;
	for (*value = 0; size < HEX_MAX_SIZE; size++) {
		unsigned digit = (unsigned)(at[size] - '0'), letter = (unsigned)(at[size] - 'a');
		if (digit > 9 && letter > 5)
			break;
		*value = *value << 4 | (digit > 9 ? letter + 10 : digit);
	}
#endif
	return size;
}
