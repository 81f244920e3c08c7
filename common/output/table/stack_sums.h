/*
 * Adds up the weight of equal stacks, each a run of words that the caller gives meaning to. A stack
 * is hashed whole, where a prefix tree would cost a cache miss a frame, and stacks are looked up in
 * batches, so that their misses overlap. Empty when zeroed.
 */
#pragma once

#include "stream/sample.h"

enum { STACK_BATCH_SIZE = 16 };

typedef ARRAY(uint32_t) word_list;

struct stack_sum {
	const uint32_t *words;
	size_t size;
	uint64_t weight, samples;
};

struct waiting_stack {
	size_t start, size; /* in waiting_words */
	uint64_t weight, samples;
	uint32_t hash;
};

struct stack_sums {
	ARRAY(struct stack_sum) stacks; /* in order of first appearance; see stack_sums_finish() */
	struct hash_index index;
	struct arena arena;
	size_t word_count;
	struct waiting_stack waiting[STACK_BATCH_SIZE];
	size_t waiting_count;
	word_list waiting_words;
};

/* `words` is not empty. */
void stack_sums_add(struct stack_sums *sums, const word_list *words, const struct sample *sample);
/* Brings `stacks` up to date. */
void stack_sums_finish(struct stack_sums *sums);
size_t stack_sums_bytes(const struct stack_sums *sums);
/* Frees everything and leaves the table empty. */
void stack_sums_release(struct stack_sums *sums);
