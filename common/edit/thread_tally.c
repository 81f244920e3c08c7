#include "edit/thread_tally.h"

uint32_t tally_thread(struct thread_tally *tally, const struct dictionary *dictionary,
		      const struct sample *sample)
{
	uint32_t *known = memo_at(&tally->by_context, dictionary, sample->context);
	if (!*known) {
		const struct context *context = context_of(dictionary, sample->context);
		/* No name holds an LF. */
		char digits[1 + NUMBER_MAX_SIZE] = "\n";
		struct text identity =
			context->tid == NO_ID
				? name_text(dictionary, context->thread_name)
				: text_between(digits, put_signed(digits + 1, context->tid));
		*known = 1 + string_table_intern(&tally->threads, identity);
	}
	return *known - 1;
}

void tally_add(struct thread_tally *tally, const struct dictionary *dictionary,
	       const struct sample *sample, uint64_t amount)
{
	size_t thread = tally_thread(tally, dictionary, sample);
	ARRAY_EXTEND(tally->sums, thread + 1);
	tally->sums.items[thread] = checked_add(tally->sums.items[thread], amount);
}

uint32_t tally_leader(const struct thread_tally *tally)
{
	uint32_t leader = 0;
	for (uint32_t thread = 1; thread < tally->sums.count; thread++)
		if (tally->sums.items[thread] > tally->sums.items[leader])
			leader = thread;
	return leader;
}

void tally_release(struct thread_tally *tally)
{
	string_table_release(&tally->threads);
	memo_release(&tally->by_context);
	free(tally->sums.items);
	*tally = (struct thread_tally){ 0 };
}
