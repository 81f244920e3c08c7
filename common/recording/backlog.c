#include "recording/backlog.h"

static size_t push_stack(frame_list *stacks, const frame_id *frames, size_t depth)
{
	ARRAY_RESERVE(*stacks, stacks->count + depth);
	memcpy(stacks->items + stacks->count, frames, depth * sizeof(*frames));
	stacks->count += depth;
	return stacks->count - depth;
}

void backlog_add(struct backlog *backlog, const struct moment *moment)
{
	struct held_moment held = { .moment = *moment, .arrival = backlog->arrivals++ };
	if (!moment->is_switch)
		held.stack_at =
			push_stack(&backlog->stacks, moment->sample.frames, moment->sample.depth);
	backlog->is_disordered |= moment->time < backlog->latest;
	backlog->latest = MAX(backlog->latest, moment->time);
	ARRAY_PUSH(backlog->held, held);
}

static int compare_held(const void *left, const void *right)
{
	const struct held_moment *a = left, *b = right;
	if (a->moment.time != b->moment.time)
		return COMPARE(a->moment.time, b->moment.time);
	return COMPARE(a->arrival, b->arrival);
}

static void drop_taken(struct backlog *backlog)
{
	frame_list kept = backlog->spare_stacks;
	kept.count = 0;
	backlog->held.count -= backlog->taken;
	for (size_t i = 0; i < backlog->held.count; i++) {
		struct held_moment held = backlog->held.items[backlog->taken + i];
		if (!held.moment.is_switch)
			held.stack_at = push_stack(&kept, backlog->stacks.items + held.stack_at,
						   held.moment.sample.depth);
		backlog->held.items[i] = held;
	}
	backlog->taken = 0;
	backlog->spare_stacks = backlog->stacks;
	backlog->stacks = kept;
}

const struct moment *backlog_take(struct backlog *backlog, uint64_t until)
{
	if (backlog->is_disordered)
		ARRAY_SORT(backlog->held, compare_held);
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
	backlog->taken++;
	if (!held->moment.is_switch)
		held->moment.sample.frames = backlog->stacks.items + held->stack_at;
	return &held->moment;
}

void backlog_import(struct backlog *backlog, struct importer *importer)
{
	for (size_t i = backlog->taken; i < backlog->held.count; i++) {
		struct held_moment *held = &backlog->held.items[i];
		if (!held->moment.is_switch)
			importer_rewrite(importer, &held->moment.sample.context,
					 backlog->stacks.items + held->stack_at,
					 held->moment.sample.depth);
	}
}

void backlog_release(struct backlog *backlog)
{
	free(backlog->held.items);
	free(backlog->stacks.items);
	free(backlog->spare_stacks.items);
	*backlog = (struct backlog){ 0 };
}
