#include "symbols/symbolizer/chains.h"

#include "symbols/demangle.h"

static name_id intern_scratch(struct chain_cache *cache)
{
	return intern_foreign_name(cache->dictionary, buffer_text(&cache->scratch));
}

static name_id intern_function(struct chain_cache *cache, const char *name)
{
	if (!name || !*name)
		return 0;
	cache->scratch.size = 0;
	add_demangled(&cache->scratch, name);
	return intern_scratch(cache);
}

static name_id intern_source(struct chain_cache *cache, const struct source_frame *frame)
{
	char digits[NUMBER_MAX_SIZE];
	if (!cache->wants_lines || !frame->path)
		return 0;
	cache->scratch.size = 0;
	buffer_add(&cache->scratch, text_of(frame->path));
	buffer_add_byte(&cache->scratch, ':');
	buffer_add(&cache->scratch, text_between(digits, put_decimal(digits, frame->line)));
	return intern_scratch(cache);
}

/* The symbol table names the real function best: DWARF lacks the arguments of static ones. */
static struct chain look_up(struct chain_cache *cache, struct location location)
{
	struct binary *binary = location.file->binary;
	const struct source_frame *frames = NULL;
	size_t count = 0;
	if (cache->wants_inlines || cache->wants_lines || !location.symbol)
		count = binary_source_frames(binary, location.address, &frames);

	struct chain chain = { (uint32_t)cache->functions.count, (uint32_t)MAX(count, 1) };
	for (size_t i = 0; i < chain.count; i++) {
		struct function function = { .source =
						     count ? intern_source(cache, &frames[i]) : 0 };
		if (i + 1 == chain.count && location.symbol)
			function.symbol = intern_foreign_name(
				cache->dictionary,
				symbol_name(binary_symbols(binary), location.symbol));
		else if (count)
			function.symbol = intern_function(cache, frames[i].function);
		ARRAY_PUSH(cache->functions, function);
	}
	return chain;
}

struct chain chain_at(struct chain_cache *cache, struct location location)
{
	uint64_t place[] = { (uintptr_t)location.file->binary, location.address };
	uint32_t id = tuple_table_intern(&cache->places, place, sizeof(place));
	if (id == cache->chains.count)
		ARRAY_PUSH(cache->chains, look_up(cache, location));
	return cache->chains.items[id];
}

void chain_cache_forget(struct chain_cache *cache)
{
	tuple_table_release(&cache->places);
	cache->chains.count = cache->functions.count = 0;
}

void chain_cache_release(struct chain_cache *cache)
{
	tuple_table_release(&cache->places);
	free(cache->chains.items);
	free(cache->functions.items);
	buffer_release(&cache->scratch);
}
