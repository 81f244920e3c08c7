/* In a compact stack, a frame's number is four digits of base 64, '0' to 'o', the lowest first. */
#pragma once

#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { FRAME_CODE_SIZE = 4, MOST_CODES_AT_ONCE = 512 };

static inline uint32_t frame_code_of(uint32_t number)
{
	uint32_t digits = (number & 0x3f) | (number & 0xfc0) << 2 | (number & 0x3f000) << 4 |
			  (number & 0xfc0000) << 6;
	return htole32(digits + 0x30303030);
}

/* A bad digit gives a number past every limit. */
static inline uint32_t frame_code_number(const char *code)
{
	uint32_t digits;
	memcpy(&digits, code, sizeof(digits));
	digits = le32toh(digits) - 0x30303030;
	if (digits & 0xc0c0c0c0)
		return UINT32_MAX;
	return (digits & 0x3f) | (digits >> 2 & 0xfc0) | (digits >> 4 & 0x3f000) |
	       (digits >> 6 & 0xfc0000);
}

/*
 * Reads codes up to the first that is bad or not below `limit`, and returns their count. It may
 * look 16 bytes past that one. SSE2 is the fast path.
 */
static inline size_t read_frame_codes(const char *at, uint32_t limit,
				      uint32_t numbers[static MOST_CODES_AT_ONCE])
{
	size_t count = 0;
#ifdef __SSE2__
	const __m128i last = _mm_set1_epi32((int)limit - 1);
	for (; count < MOST_CODES_AT_ONCE; count += sizeof(__m128i) / FRAME_CODE_SIZE) {
		__m128i codes = _mm_loadu_si128((const __m128i *)(at + count * FRAME_CODE_SIZE));
		__m128i digits = _mm_sub_epi8(codes, _mm_set1_epi8('0'));
		__m128i excess =
			_mm_mullo_epi16(_mm_srli_epi16(digits, 8), _mm_set1_epi16(256 - 64));
		__m128i whole = _mm_madd_epi16(_mm_sub_epi16(digits, excess),
					       _mm_set1_epi32(4096 << 16 | 1));
		_mm_storeu_si128((__m128i *)(numbers + count), whole);
		/* A digit past 63 has one of its two top bits set. */
		int stops = _mm_movemask_epi8(digits | _mm_add_epi8(digits, digits) |
					      _mm_cmpgt_epi32(whole, last));
		if (stops)
			return count + (size_t)__builtin_ctz((unsigned)stops) / FRAME_CODE_SIZE;
	}
#else
	while (count < MOST_CODES_AT_ONCE &&
	       (numbers[count] = frame_code_number(at + count * FRAME_CODE_SIZE)) < limit)
		count++;
#endif
	return count;
}
