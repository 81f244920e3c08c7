/*
 * Adds up the weight of equal stacks, each a run of words that the caller gives meaning to. A stack
 * is hashed whole, which costs one cache miss a sample where a prefix tree costs one a frame.
 * Empty when zeroed.
 */
#pragma once

#include "stream/sample.h"

typedef ARRAY(uint32_t) word_list;

struct stack_sum {
	const uint32_t *words;
	size_t size;
	uint64_t weight, samples;
};

struct stack_sums {
	ARRAY(struct stack_sum) stacks; /* in order of first appearance */
	struct string_table keys;
};

void stack_sums_add(struct stack_sums *sums, const word_list *words, const struct sample *sample);
size_t stack_sums_bytes(const struct stack_sums *sums);
/* Frees everything and leaves the table empty. */
void stack_sums_release(struct stack_sums *sums);
