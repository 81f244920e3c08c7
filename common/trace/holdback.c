#include "trace/holdback.h"

/* About 12 MB each. */
enum { MAX_HELD = 1 << 17, MAX_HELD_FRAMES = 1 << 21 };

static size_t held_count(const struct holdback *holdback)
{
	return (size_t)(holdback->added - holdback->released);
}

static struct held_sample *oldest_held(const struct holdback *holdback)
{
	return &holdback->blocks.items[0][holdback->released % HELD_PER_BLOCK];
}

static frame_id *stack_of(const struct holdback *holdback, const struct held_sample *held)
{
	return holdback->stacks.items + (held->stack_at - holdback->removed_frames);
}

/* Those of released samples, which are still at the front of the stacks. */
static size_t dead_frames(const struct holdback *holdback)
{
	return held_count(holdback)
		       ? (size_t)(oldest_held(holdback)->stack_at - holdback->removed_frames)
		       : holdback->stacks.count;
}

static size_t visit_held(void *owner, struct keeper *keeper, id_rewriter *rewrite)
{
	struct holdback *holdback = owner;
	for (uint64_t position = holdback->released + 1; position <= holdback->added; position++) {
		struct held_sample *held = holdback_find(holdback, position);
		rewrite(keeper, &held->sample.context, stack_of(holdback, held),
			held->sample.depth);
	}
	return held_count(holdback);
}

uint64_t holdback_add(struct holdback *holdback, const struct sample *sample, struct hold hold,
		      uint64_t older)
{
	holdback->latest_end = sample_end(sink_dictionary(holdback->sink), sample);
	if (!hold.awaits && !held_count(holdback) && !holdback->is_paused && !holdback->delay) {
		sink_sample(holdback->sink, sample);
		return 0;
	}
	if (!holdback->added)
		sink_add_holder(holdback->sink, (struct id_holder){ visit_held, holdback });
	frame_list *stacks = &holdback->stacks;
	size_t stack_at = stacks->count + 1; /* after room for a leaf */
	ARRAY_RESERVE(*stacks, stack_at + sample->depth);
	memcpy(stacks->items + stack_at, sample->frames, sample->depth * sizeof(frame_id));
	stacks->count = stack_at + sample->depth;
	if (holdback->added % HELD_PER_BLOCK == 0)
		ARRAY_PUSH(holdback->blocks,
			   reallocate(NULL, HELD_PER_BLOCK, sizeof(struct held_sample)));
	holdback->blocks.items[holdback->blocks.count - 1][holdback->added % HELD_PER_BLOCK] =
		(struct held_sample){ *sample, hold, holdback->removed_frames + stack_at, older };
	return ++holdback->added;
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
	frame_id former = *stack_of(holdback, held);
	if (frame_of(sink_dictionary(holdback->sink), former)->file) {
		held->stack_at--;
		held->sample.depth++;
	}
	*stack_of(holdback, held) = leaf;
}

bool holdback_is_full(const struct holdback *holdback)
{
	return held_count(holdback) > MAX_HELD ||
	       holdback->stacks.count - dead_frames(holdback) > MAX_HELD_FRAMES;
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
	struct held_sample *held = oldest_held(holdback), *spent = NULL;
	if (++holdback->released % HELD_PER_BLOCK == 0) {
		spent = holdback->blocks.items[0];
		memmove(holdback->blocks.items, holdback->blocks.items + 1,
			--holdback->blocks.count * ARRAY_ITEM_SIZE(holdback->blocks));
	}
	held->sample.frames = stack_of(holdback, held);
	if (holdback->delay)
		holdback->make_way(holdback->owner, end_of(holdback, held));
	if (!held->hold.is_void)
		sink_sample(holdback->sink, &held->sample);
	if (spent)
		free(spent);
}

/* The oldest sample keeps its room for a leaf. */
static void remove_dead_frames(struct holdback *holdback)
{
	frame_list *stacks = &holdback->stacks;
	size_t dead = dead_frames(holdback);
	if (dead < 2 || dead < stacks->count / 3)
		return;
	dead--;
	stacks->count -= dead;
	memmove(stacks->items, stacks->items + dead, stacks->count * sizeof(frame_id));
	holdback->removed_frames += dead;
}

uint64_t holdback_release(struct holdback *holdback)
{
	uint64_t without_outcome = 0;
	while (held_count(holdback)) {
		const struct held_sample *oldest = oldest_held(holdback);
		if (must_wait(holdback, oldest) && !holdback_is_full(holdback))
			break;
		without_outcome += (oldest->hold.awaits & AWAITS_OUTCOME) != 0;
		write_oldest(holdback);
	}
	remove_dead_frames(holdback);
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
	while (held_count(holdback))
		write_oldest(holdback);
	sink_remove_holder(holdback->sink, holdback);
	if (holdback->blocks.count)
		free(holdback->blocks.items[0]);
	free(holdback->blocks.items);
	free(holdback->stacks.items);
}
