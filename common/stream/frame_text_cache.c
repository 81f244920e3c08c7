#include "stream/frame_text_cache.h"

enum { MOST_TEXT_BYTES = 24 << 20 };

void remember_frame_text(struct frame_text_cache *cache, struct text text, frame_id frame)
{
	if (cache->text_bytes > MOST_TEXT_BYTES)
		frame_text_cache_release(cache);
	if (!cache->entries)
		cache->entries = allocate(FRAME_TEXT_ENTRIES, sizeof(*cache->entries));
	cache->text_bytes += text.size;
	cache->entries[frame_text_index(text.at)] =
		(struct known_frame){ arena_copy(&cache->texts, text).at, (uint32_t)text.size,
				      frame };
}

void frame_text_cache_release(struct frame_text_cache *cache)
{
	free(cache->entries);
	arena_release(&cache->texts);
	*cache = (struct frame_text_cache){ 0 };
}
