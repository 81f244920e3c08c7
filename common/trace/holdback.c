#include "trace/holdback.h"

/* About 20 MB each, counting what is released and not yet removed. */
enum { MAX_HELD = 1 << 17, MAX_HELD_FRAMES = 1 << 21 };

static size_t visit_held(void *owner, struct keeper *keeper, id_rewriter *rewrite)
{
	struct holdback *holdback = owner;
	for (size_t i = holdback->released; i < holdback->held.count; i++) {
		struct held_sample *held = &holdback->held.items[i];
		rewrite(keeper, &held->sample.context, holdback->stacks.items + held->stack_at,
			held->sample.depth);
	}
	return holdback->held.count - holdback->released;
}

uint64_t holdback_add(struct holdback *holdback, const struct sample *sample, struct hold hold,
		      uint64_t older)
{
	holdback->latest_end = sample_end(sink_dictionary(holdback->sink), sample);
	if (!hold.awaits && !holdback->held.count && !holdback->is_paused && !holdback->delay) {
		sink_sample(holdback->sink, sample);
		return 0;
	}
	if (!holdback->held.items)
		sink_add_holder(holdback->sink, (struct id_holder){ visit_held, holdback });
	frame_list *stacks = &holdback->stacks;
	size_t stack_at = stacks->count + 1; /* after room for a leaf */
	ARRAY_RESERVE(*stacks, stack_at + sample->depth);
	memcpy(stacks->items + stack_at, sample->frames, sample->depth * sizeof(frame_id));
	stacks->count = stack_at + sample->depth;
	ARRAY_PUSH(holdback->held, (struct held_sample){ *sample, hold, stack_at, older });
	return holdback_last_position(holdback);
}

struct summed_intervals {
	uint64_t weight, count, end;
};

void holdback_add_to_sum(struct holdback *holdback, const struct sample *interval)
{
	ARRAY_EXTEND(holdback->sums, (size_t)interval->context + 1);
	struct summed_intervals *sum = &holdback->sums.items[interval->context];
	if (!sum->weight)
		ARRAY_PUSH(holdback->summed, (struct keyed_index){ .index = interval->context });
	sum->weight += interval->weight;
	sum->count += interval->count;
	holdback->latest_end = sum->end = interval->time + interval->weight;
}

/* In the order of their ends, so that a thread's last name comes last. */
static void add_sums(struct holdback *holdback)
{
	size_t count = holdback->summed.count;
	ARRAY_RESERVE(holdback->summed, 2 * count + 1);
	struct keyed_index *summed = holdback->summed.items;
	for (size_t i = 0; i < count; i++)
		summed[i].key = holdback->sums.items[summed[i].index].end;
	radix_sort(summed, summed + count, count);
	for (size_t i = 0; i < count; i++) {
		frame_id frame = intern_empty_frame(sink_dictionary(holdback->sink));
		struct summed_intervals *sum = &holdback->sums.items[summed[i].index];
		struct sample sample = { .time = holdback->latest_end - sum->weight,
					 .weight = sum->weight,
					 .count = sum->count,
					 .context = summed[i].index,
					 .depth = 1,
					 .frames = &frame };
		holdback_add(holdback, &sample, (struct hold){ 0 }, 0);
		*sum = (struct summed_intervals){ 0 };
	}
	holdback->summed.count = 0;
}

void holdback_add_leaf(struct holdback *holdback, struct held_sample *held, frame_id leaf)
{
	frame_id former = holdback->stacks.items[held->stack_at];
	if (frame_of(sink_dictionary(holdback->sink), former)->file) {
		held->stack_at--;
		held->sample.depth++;
	}
	holdback->stacks.items[held->stack_at] = leaf;
}

bool holdback_is_full(const struct holdback *holdback)
{
	size_t count = holdback->held.count - holdback->released;
	if (!count)
		return false;
	size_t frames = holdback->stacks.count - holdback->held.items[holdback->released].stack_at;
	return count > MAX_HELD || frames > MAX_HELD_FRAMES;
}

static uint64_t end_of(const struct holdback *holdback, const struct held_sample *held)
{
	return sample_end(sink_dictionary(holdback->sink), &held->sample);
}

static bool must_wait(const struct holdback *holdback, const struct held_sample *held)
{
	return held->hold.awaits || holdback->is_paused ||
	       (holdback->delay &&
		holdback->now - MIN(holdback->now, end_of(holdback, held)) < holdback->delay);
}

static void write_oldest(struct holdback *holdback)
{
	struct held_sample *held = &holdback->held.items[holdback->released++];
	held->sample.frames = holdback->stacks.items + held->stack_at;
	if (holdback->delay)
		holdback->make_way(holdback->owner, end_of(holdback, held));
	if (!held->hold.is_void)
		sink_sample(holdback->sink, &held->sample);
}

static void remove_released(struct holdback *holdback)
{
	size_t kept = holdback->held.count - holdback->released;
	if (!holdback->released || holdback->released < kept / 4)
		return;
	struct held_sample *held = holdback->held.items;
	const struct held_sample *last = &held[holdback->released - 1];
	size_t dead_frames = last->stack_at + last->sample.depth;
	frame_list *stacks = &holdback->stacks;
	stacks->count -= dead_frames;
	memmove(stacks->items, stacks->items + dead_frames, stacks->count * sizeof(frame_id));
	for (size_t i = 0; i < kept; i++) {
		held[i] = held[holdback->released + i];
		held[i].stack_at -= dead_frames;
	}
	holdback->removed += holdback->released;
	holdback->held.count = kept;
	holdback->released = 0;
}

uint64_t holdback_release(struct holdback *holdback)
{
	uint64_t without_outcome = 0;
	while (holdback->released < holdback->held.count) {
		const struct held_sample *oldest = &holdback->held.items[holdback->released];
		if (must_wait(holdback, oldest) && !holdback_is_full(holdback))
			break;
		without_outcome += (oldest->hold.awaits & AWAITS_OUTCOME) != 0;
		write_oldest(holdback);
	}
	remove_released(holdback);
	if (holdback->summed.count && dictionary_is_full(sink_dictionary(holdback->sink)))
		add_sums(holdback);
	sink_checkpoint(holdback->sink);
	return without_outcome;
}

void holdback_finish(struct holdback *holdback)
{
	add_sums(holdback);
	free(holdback->sums.items);
	free(holdback->summed.items);
	while (holdback->released < holdback->held.count)
		write_oldest(holdback);
	sink_remove_holder(holdback->sink, holdback);
	free(holdback->held.items);
	free(holdback->stacks.items);
}
