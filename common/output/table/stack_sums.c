#include "output/table/stack_sums.h"

enum { WORDS_PER_CACHE_LINE = 16, MOST_PREFETCHED_WORDS = 256 };

static void add_waiting(struct stack_sums *sums, const struct waiting_stack *stack)
{
	const uint32_t *words = sums->waiting_words.items + stack->start;
	size_t bytes = stack->size * sizeof(*words);
	struct hash_slot *slot = hash_index_first(&sums->index, stack->hash);
	for (; slot->id_plus_one; slot = hash_index_next(&sums->index, slot)) {
		struct stack_sum *sum = &sums->stacks.items[slot->id_plus_one - 1];
		if (slot->hash == stack->hash && sum->size == stack->size &&
		    memcmp(sum->words, words, bytes) == 0) {
			sum->weight = checked_add(sum->weight, stack->weight);
			sum->samples = checked_add(sum->samples, stack->samples);
			return;
		}
	}
	hash_index_fill(&sums->index, slot, stack->hash, (uint32_t)sums->stacks.count);
	const uint32_t *kept = memcpy(arena_allocate(&sums->arena, bytes), words, bytes);
	ARRAY_PUSH(sums->stacks,
		   (struct stack_sum){ kept, stack->size, stack->weight, stack->samples });
	sums->word_count += stack->size;
}

/* Starts to load the sums that the waiting stacks probably belong to, and then their words. */
static void prefetch_sums(struct stack_sums *sums)
{
	const struct stack_sum *likely[STACK_BATCH_SIZE];
	size_t count = 0;
	for (size_t i = 0; i < sums->waiting_count; i++) {
		struct hash_slot *slot = hash_index_first(&sums->index, sums->waiting[i].hash);
		while (slot->id_plus_one && slot->hash != sums->waiting[i].hash)
			slot = hash_index_next(&sums->index, slot);
		if (slot->id_plus_one) {
			likely[count] = &sums->stacks.items[slot->id_plus_one - 1];
			prefetch(likely[count++]);
		}
	}
	for (size_t i = 0; i < count; i++)
		for (size_t at = 0; at < MIN(likely[i]->size, MOST_PREFETCHED_WORDS);
		     at += WORDS_PER_CACHE_LINE)
			prefetch(likely[i]->words + at);
}

void stack_sums_finish(struct stack_sums *sums)
{
	prefetch_sums(sums);
	for (size_t i = 0; i < sums->waiting_count; i++)
		add_waiting(sums, &sums->waiting[i]);
	sums->waiting_count = sums->waiting_words.count = 0;
}

void stack_sums_add(struct stack_sums *sums, const word_list *words, const struct sample *sample)
{
	size_t start = sums->waiting_words.count, bytes = words->count * sizeof(uint32_t);
	uint32_t hash = (uint32_t)hash_bytes(words->items, bytes);
	prefetch(hash_index_first(&sums->index, hash));
	ARRAY_RESERVE(sums->waiting_words, start + words->count);
	memcpy(sums->waiting_words.items + start, words->items, bytes);
	sums->waiting_words.count += words->count;
	sums->waiting[sums->waiting_count++] =
		(struct waiting_stack){ start, words->count, sample->weight, sample->count, hash };
	if (sums->waiting_count == STACK_BATCH_SIZE)
		stack_sums_finish(sums);
}

size_t stack_sums_bytes(const struct stack_sums *sums)
{
	return sums->word_count * sizeof(uint32_t) +
	       sums->stacks.count * (sizeof(struct stack_sum) + 2 * sizeof(struct hash_slot));
}

void stack_sums_release(struct stack_sums *sums)
{
	free(sums->stacks.items);
	free(sums->waiting_words.items);
	hash_index_release(&sums->index);
	arena_release(&sums->arena);
	*sums = (struct stack_sums){ 0 };
}
