/* The functions and lines at an address, looked up once and interned. */
#pragma once

#include "symbols/locator.h"

/* One of the functions at an address. Either name is 0 when it is unknown. */
struct function {
	name_id symbol, source;
};

/* The functions at an address, innermost first: at least the real one. */
struct chain {
	uint32_t first, count;
};

struct chain_cache {
	/* To set; the rest starts zeroed. */
	struct dictionary *dictionary;
	bool wants_inlines, wants_lines;

	struct tuple_table places;  /* a binary and an address */
	ARRAY(struct chain) chains; /* by place */
	ARRAY(struct function) functions;
	struct buffer scratch;
};

struct chain chain_at(struct chain_cache *cache, struct location location);

static inline struct function function_at(const struct chain_cache *cache, struct chain chain,
					  uint32_t index)
{
	return cache->functions.items[chain.first + index];
}

/* Call it when the dictionary has been reset. */
void chain_cache_forget(struct chain_cache *cache);
void chain_cache_release(struct chain_cache *cache);
