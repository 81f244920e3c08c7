#include "input/sink/backlog.h"

#include "base/radix_sort.h"

/* The backlog outgrows the CPU's cache, so both its ends are loaded this many samples ahead. */
enum { AHEAD = 3, USUAL_DEPTH = 48 };

static size_t push_stack(frame_list *stacks, const frame_id *frames, size_t depth)
{
	ARRAY_RESERVE(*stacks, stacks->count + depth);
	memcpy(stacks->items + stacks->count, frames, depth * sizeof(*frames));
	stacks->count += depth;
	if (stacks->count + AHEAD * USUAL_DEPTH < stacks->capacity)
		prefetch_bytes(stacks->items + stacks->count + (AHEAD - 1) * USUAL_DEPTH,
			       USUAL_DEPTH * sizeof(*frames));
	return stacks->count - depth;
}

void backlog_add(struct backlog *backlog, const struct sink_moment *moment)
{
	struct held_moment held = { .moment = *moment };
	if (!moment->is_switch)
		held.stack_at =
			push_stack(&backlog->stacks, moment->sample.frames, moment->sample.depth);
	if (backlog->held.count + AHEAD < backlog->held.capacity)
		prefetch_bytes(backlog->held.items + backlog->held.count + AHEAD, sizeof(held));
	backlog->is_disordered |= moment->time < backlog->latest;
	backlog->latest = MAX(backlog->latest, moment->time);
	ARRAY_PUSH(backlog->held, held);
}

/* Those of equal times keep their order. */
static void sort_held(struct backlog *backlog)
{
	size_t count = backlog->held.count;
	struct keyed_index *order = reallocate(NULL, 2 * count, sizeof(*order));
	for (uint32_t i = 0; i < count; i++)
		order[i] = (struct keyed_index){ backlog->held.items[i].moment.time, i };
	radix_sort(order, order + count, count);
	ARRAY_RESERVE(backlog->spare, count);
	for (size_t i = 0; i < count; i++)
		backlog->spare.items[i] = backlog->held.items[order[i].index];
	moment_list unsorted = backlog->held;
	backlog->held = backlog->spare;
	backlog->held.count = count;
	backlog->spare = unsorted;
	free(order);
}

static frame_id *stack_of(const struct backlog *backlog, const struct held_moment *held)
{
	return (held->is_older ? backlog->older_stacks : backlog->stacks).items + held->stack_at;
}

/* What is left nearly always leaves the next time, so its stacks stay where they are until then. */
static void drop_taken(struct backlog *backlog)
{
	backlog->held.count -= backlog->taken;
	for (size_t i = 0; i < backlog->held.count; i++) {
		struct held_moment held = backlog->held.items[backlog->taken + i];
		if (held.is_older && !held.moment.is_switch)
			held.stack_at = push_stack(&backlog->stacks, stack_of(backlog, &held),
						   held.moment.sample.depth);
		held.is_older = true;
		backlog->held.items[i] = held;
	}
	backlog->taken = 0;
	frame_list emptied = backlog->older_stacks;
	emptied.count = 0;
	backlog->older_stacks = backlog->stacks;
	backlog->stacks = emptied;
}

const struct sink_moment *backlog_take(struct backlog *backlog, const struct dictionary *dictionary,
				       uint64_t until)
{
	if (backlog->is_disordered)
		sort_held(backlog);
	backlog->is_disordered = false;
	if (backlog->taken == backlog->held.count) {
		backlog->taken = backlog->held.count = backlog->stacks.count = 0;
		backlog->latest = 0;
		return NULL;
	}
	struct held_moment *held = &backlog->held.items[backlog->taken];
	if (held->moment.time > until) {
		drop_taken(backlog);
		return NULL;
	}
	if (++backlog->taken + 2 * AHEAD < backlog->held.count) {
		prefetch_bytes(held + 2 * AHEAD, sizeof(*held));
		if (!held[AHEAD].moment.is_switch) {
			prefetch_bytes(stack_of(backlog, held + AHEAD),
				       USUAL_DEPTH * sizeof(frame_id));
			prefetch(context_of(dictionary, held[AHEAD].moment.sample.context));
		}
	}
	if (!held->moment.is_switch)
		held->moment.sample.frames = stack_of(backlog, held);
	return &held->moment;
}

size_t backlog_visit(void *owner, struct keeper *keeper, id_rewriter *rewrite)
{
	struct backlog *backlog = owner;
	for (size_t i = backlog->taken; i < backlog->held.count; i++) {
		struct held_moment *held = &backlog->held.items[i];
		if (!held->moment.is_switch)
			rewrite(keeper, &held->moment.sample.context, stack_of(backlog, held),
				held->moment.sample.depth);
	}
	return backlog->held.count - backlog->taken;
}

void backlog_release(struct backlog *backlog)
{
	free(backlog->held.items);
	free(backlog->spare.items);
	free(backlog->stacks.items);
	free(backlog->older_stacks.items);
	*backlog = (struct backlog){ 0 };
}
