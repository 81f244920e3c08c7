/* Fast hashes for in-memory tables. Their values never reach any output. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/number.h"

static inline uint64_t hash_pair(uint64_t a, uint64_t b)
{
	uint128 product = (uint128)(a ^ 0x9e3779b97f4a7c15) * (b ^ 0xd1b54a32d192ed03);
	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_bytes(const void *data, size_t size)
{
	const char *at = data;
	uint64_t hash = size;
	uint64_t words[2] = { 0, 0 };
	if (size < sizeof(words)) {
		if (size)
			memcpy(words, at, size);
	} else {
		const char *last = at + size - sizeof(words);
		for (; at < last; at += sizeof(words)) {
			memcpy(words, at, sizeof(words));
			hash = hash_pair(words[0], words[1] ^ hash);
		}
		memcpy(words, last, sizeof(words));
	}
	return hash_pair(hash_pair(words[0], words[1] ^ hash), size);
}
