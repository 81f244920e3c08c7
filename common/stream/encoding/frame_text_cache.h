/*
 * Fast path of the text reader: knows a frame's text again by comparison, without parsing it.
 * Empty when zeroed. Its ids belong to one epoch of a dictionary.
 */
#pragma once

#include "base/scan.h"
#include "stream/dictionary.h"

struct known_frame {
	const char *text;
	uint32_t size;
	frame_id frame;
};

struct frame_text_cache {
	struct known_frame *entries;
	size_t mask, stores;
	struct arena texts;
	size_t text_bytes;
};

#define LEAF_START "  vaddr_in_file: "
#define CALLER_START "  " LEAF_START

/*
 * Chosen by the address, of which it reads 16 bytes, as an input's padding allows. A frame without
 * an address, such as a marker, is chosen by its next two lines.
 */
static inline size_t frame_text_index(const struct frame_text_cache *cache, struct text frames,
				      const char *start)
{
	const char *address = frames.at + strlen(start), *end = text_end(frames);
	if (end - address < 2 || memcmp(address, "0\n", 2) != 0)
		return hash_bytes(address, 16) & cache->mask;
	const char *file_end = scan_to(address + 2, end, '\n');
	const char *symbol_end = file_end < end ? scan_to(file_end + 1, end, '\n') : end;
	return hash_bytes(frames.at, (size_t)(symbol_end - frames.at)) & cache->mask;
}

/* Removes the first of the frames, if it is known and `next` or nothing follows it. */
static inline bool take_known_frame(const struct frame_text_cache *cache, struct text *frames,
				    const char *start, const char *next, frame_id *frame)
{
	if (!cache->entries)
		return false;
	const struct known_frame *known = &cache->entries[frame_text_index(cache, *frames, start)];
	if (!known->size || known->size > frames->size ||
	    memcmp(known->text, frames->at, known->size) != 0)
		return false;
	struct text rest = text_after(*frames, known->size);
	if (rest.size && !text_starts_with(rest, next))
		return false;
	*frames = rest;
	*frame = known->frame;
	return true;
}

/* `text` is all of the frame's lines, where they stand in the input. */
void remember_frame_text(struct frame_text_cache *cache, struct text text, const char *start,
			 frame_id frame);
/* Leaves it empty. */
void frame_text_cache_release(struct frame_text_cache *cache);
