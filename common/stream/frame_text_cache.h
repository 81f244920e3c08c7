/*
 * Fast path of the text reader: knows a caller's text again by comparison, without parsing it.
 * Empty when zeroed. Its ids belong to one epoch of a dictionary.
 */
#pragma once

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

#define CALLER_START "    vaddr_in_file: "

/* Chosen by the address. Reads 16 bytes after CALLER_START, which an input's padding allows. */
static inline size_t frame_text_index(const struct frame_text_cache *cache, const char *text)
{
	return hash_bytes(text + strlen(CALLER_START), 16) & cache->mask;
}

/* Removes the first caller from a text of whole callers, if it is known. */
static inline bool take_known_frame(const struct frame_text_cache *cache, struct text *callers,
				    frame_id *frame)
{
	if (!cache->entries)
		return false;
	const struct known_frame *known = &cache->entries[frame_text_index(cache, callers->at)];
	if (!known->size || known->size > callers->size ||
	    memcmp(known->text, callers->at, known->size) != 0)
		return false;
	struct text rest = text_after(*callers, known->size);
	if (rest.size && !text_starts_with(rest, CALLER_START))
		return false;
	*callers = rest;
	*frame = known->frame;
	return true;
}

/* `text` is all of the frame's lines, where they stand in the input. */
void remember_frame_text(struct frame_text_cache *cache, struct text text, frame_id frame);
/* Leaves it empty. */
void frame_text_cache_release(struct frame_text_cache *cache);
