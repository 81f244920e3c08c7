#include "report/stack_sums.h"

void stack_sums_add(struct stack_sums *sums, const word_list *words, const struct sample *sample)
{
	struct text key = { (const char *)words->items, words->count * sizeof(uint32_t) };
	uint32_t id = string_table_intern(&sums->keys, key);
	if (id == sums->stacks.count) {
		const void *kept = string_table_text(&sums->keys, id).at;
		ARRAY_PUSH(sums->stacks, (struct stack_sum){ .words = kept, .size = words->count });
	}
	struct stack_sum *sum = &sums->stacks.items[id];
	sum->weight = checked_add(sum->weight, sample->weight);
	sum->samples = checked_add(sum->samples, sample->count);
}

size_t stack_sums_bytes(const struct stack_sums *sums)
{
	return sums->keys.bytes +
	       sums->stacks.count * (sizeof(struct stack_sum) + sizeof(struct text));
}

void stack_sums_release(struct stack_sums *sums)
{
	free(sums->stacks.items);
	string_table_release(&sums->keys);
	*sums = (struct stack_sums){ 0 };
}
