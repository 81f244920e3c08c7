/* Finds what two stacks, or their texts, share on the root side. */
#pragma once

#include <stdint.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/memory.h"
#include "base/text.h"

enum { SUFFIX_BLOCK = 32 };

/* How many bytes are equal at the ends of two runs of SUFFIX_BLOCK; SSE2 is the fast path. */
static inline size_t block_suffix_size(const char *a, const char *b)
{
#ifdef __SSE2__
	const __m128i *first = (const __m128i *)a, *second = (const __m128i *)b;
	__m128i low = _mm_cmpeq_epi8(_mm_loadu_si128(first), _mm_loadu_si128(second));
	__m128i high = _mm_cmpeq_epi8(_mm_loadu_si128(first + 1), _mm_loadu_si128(second + 1));
	uint32_t unequal =
		~((uint32_t)_mm_movemask_epi8(high) << 16 | (uint32_t)_mm_movemask_epi8(low));
	return unequal ? (size_t)__builtin_clz(unequal) : SUFFIX_BLOCK;
#else
	for (size_t at = SUFFIX_BLOCK; at; at -= sizeof(uint64_t)) {
		uint64_t first, second;
		memcpy(&first, a + at - sizeof(first), sizeof(first));
		memcpy(&second, b + at - sizeof(second), sizeof(second));
		if (first != second)
			return SUFFIX_BLOCK - at +
			       (size_t)__builtin_clzll(le64toh(first ^ second)) / 8;
	}
	return SUFFIX_BLOCK;
#endif
}

/* How many bytes at their ends are equal. */
static inline size_t common_suffix_size(struct text a, struct text b)
{
	enum { STRIDE = 256, LONG = 1024 };
	size_t most = MIN(a.size, b.size), left = most;
	const char *first = text_after(a, a.size - most).at,
		   *second = text_after(b, b.size - most).at;
	if (most < SUFFIX_BLOCK) {
		while (left && first[left - 1] == second[left - 1])
			left--;
		return most - left;
	}
	/* The C library has wider vectors, which repay the call on a long text. */
	while (left >= LONG && memcmp(first + left - STRIDE, second + left - STRIDE, STRIDE) == 0)
		left -= STRIDE;
	for (; left > SUFFIX_BLOCK; left -= SUFFIX_BLOCK) {
		size_t size = block_suffix_size(first + left - SUFFIX_BLOCK,
						second + left - SUFFIX_BLOCK);
		if (size < SUFFIX_BLOCK)
			return most - left + size;
	}
	return most - SUFFIX_BLOCK + block_suffix_size(first, second);
}
