#include "stream/encoding/frame_text_cache.h"

enum { FIRST_ENTRIES = 1 << 11, MOST_ENTRIES = 1 << 17, MOST_TEXT_BYTES = 24 << 20 };

void remember_frame_text(struct frame_text_cache *cache, struct text text, const char *start,
			 frame_id frame)
{
	/* A small recording never pays for the large table. */
	bool grows =
		cache->entries && cache->mask < MOST_ENTRIES - 1 && ++cache->stores > FIRST_ENTRIES;
	if (!cache->entries || grows || cache->text_bytes > MOST_TEXT_BYTES) {
		size_t count = cache->entries ? MOST_ENTRIES : FIRST_ENTRIES;
		frame_text_cache_release(cache);
		cache->entries = allocate(count, sizeof(*cache->entries));
		cache->mask = count - 1;
	}
	cache->text_bytes += text.size;
	cache->entries[frame_text_index(cache, text, start)] =
		(struct known_frame){ arena_copy(&cache->texts, text).at, (uint32_t)text.size,
				      frame };
}

void frame_text_cache_release(struct frame_text_cache *cache)
{
	free(cache->entries);
	arena_release(&cache->texts);
	*cache = (struct frame_text_cache){ 0 };
}
