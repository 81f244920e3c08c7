#include "stream/coverage.h"

struct thread_coverage {
	struct span sampled; /* begins after its end until a sample has a time */
	uint64_t accounted;  /* the largest of its sums, since two clocks measure the same time */
	uint32_t event,
		clock; /* of its latest context: most threads have one. `event` is plus 1. */
};

struct clock_coverage {
	uint64_t sum;
	uint32_t thread;
	bool is_time;
};

static uint32_t clock_of(struct coverage *coverage, uint32_t thread, uint32_t event)
{
	uint32_t key[2] = { thread, event };
	uint32_t index = tuple_table_intern(&coverage->clocks, key, sizeof(key));
	if (index == coverage->sums.count)
		ARRAY_PUSH(coverage->sums,
			   (struct clock_coverage){
				   0, thread,
				   event_is_clock(string_table_text(&coverage->events, event)) });
	return index;
}

static uint32_t add_sum(struct coverage *coverage, const struct dictionary *dictionary,
			const struct context *context)
{
	uint32_t index = tuple_table_intern(&coverage->tids, &context->tid, sizeof(context->tid));
	if (index == coverage->threads.count)
		ARRAY_PUSH(coverage->threads,
			   (struct thread_coverage){ .sampled = { UINT64_MAX, 0 } });
	uint32_t *event = memo_at(&coverage->event_of_name, dictionary, context->event);
	if (!*event)
		*event = 1 + string_table_intern(&coverage->events,
						 name_text(dictionary, context->event));
	struct thread_coverage *thread = &coverage->threads.items[index];
	if (thread->event != *event)
		thread->clock = clock_of(coverage, index, *event - 1);
	thread->event = *event;
	coverage->has_waits |= context->off_cpu;
	coverage->has_running_time |=
		!context->off_cpu && coverage->sums.items[thread->clock].is_time;
	return thread->clock;
}

void coverage_add(struct coverage *coverage, const struct dictionary *dictionary,
		  const struct sample *sample)
{
	uint32_t *known = memo_at(&coverage->sum_of_context, dictionary, sample->context);
	if (!*known)
		*known = add_sum(coverage, dictionary, context_of(dictionary, sample->context)) + 1;
	struct clock_coverage *clock = &coverage->sums.items[*known - 1];
	struct thread_coverage *thread = &coverage->threads.items[clock->thread];
	if (clock->is_time) {
		clock->sum += MIN(sample->weight, UINT64_MAX - clock->sum);
		thread->accounted = MAX(thread->accounted, clock->sum);
	}
	if (sample->time != NO_TIME) {
		thread->sampled.begin = MIN(thread->sampled.begin, sample->time);
		thread->sampled.end = MAX(thread->sampled.end, sample_end(dictionary, sample));
	}
}

static uint64_t length_of(struct span span)
{
	return span.end > span.begin ? span.end - span.begin : 0;
}

bool coverage_unaccounted(struct coverage *coverage, int64_t tid, struct span span,
			  uint64_t *unaccounted)
{
	uint32_t index;
	if (!coverage->has_waits || tid == NO_ID ||
	    !tuple_table_find(&coverage->tids, &tid, sizeof(tid), &index))
		return false;
	const struct thread_coverage *thread = &coverage->threads.items[index];
	uint64_t accounted = thread->accounted;
	if (!coverage->has_running_time)
		accounted = MAX(accounted, length_of(thread->sampled));
	*unaccounted = length_of(span) - MIN(accounted, length_of(span));
	return true;
}

bool unaccounted_is_notable(uint64_t unaccounted, struct span span)
{
	enum { SHORTEST_NS = 5000000 };
	return unaccounted >= SHORTEST_NS && unaccounted >= length_of(span) / 100;
}

void coverage_release(struct coverage *coverage)
{
	tuple_table_release(&coverage->tids);
	tuple_table_release(&coverage->clocks);
	string_table_release(&coverage->events);
	memo_release(&coverage->event_of_name);
	free(coverage->threads.items);
	free(coverage->sums.items);
	memo_release(&coverage->sum_of_context);
	*coverage = (struct coverage){ 0 };
}
