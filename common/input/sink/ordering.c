#include "input/sink/ordering.h"

/* For ORDER_NEARLY, in ns. With an interval above the lateness, no stack is copied twice. */
enum { RELEASE_INTERVAL = 2 * NEARLY_LATENESS };

/* For ORDER_PROMISED: so many moments are worth a sort, however little time they cover. */
enum { PROMISE_INTERVAL = 100000000, RELEASE_COUNT = 1 << 14 };

static void release(struct ordering *ordering, uint64_t until)
{
	for (const struct sink_moment *moment;
	     (moment = backlog_take(&ordering->backlog, ordering->dictionary, until));)
		ordering->deliver(ordering->receiver, moment);
}

static void add_nearly_ordered(struct ordering *ordering, const struct sink_moment *moment)
{
	backlog_add(&ordering->backlog, moment);
	if (backlog_bytes(&ordering->backlog) > ordering->sort_bytes) {
		release(ordering, NO_TIME);
	} else if (moment->time >= ordering->next_release && moment->time >= NEARLY_LATENESS) {
		release(ordering, moment->time - NEARLY_LATENESS);
		ordering->next_release =
			moment->time + MIN(RELEASE_INTERVAL, NO_TIME - moment->time);
	}
}

/* An item is a byte that tells a switch from a sample, and then that. */
static void add_unordered(struct ordering *ordering, const struct sink_moment *moment)
{
	struct buffer *packed = &ordering->packed;
	if (!ordering->sorter) {
		ordering->sorter = sorter_create(ordering->sort_bytes);
		keeper_switch(&ordering->keeper, ordering->dictionary);
	}
	packed->size = 0;
	buffer_add_byte(packed, (char)moment->is_switch);
	if (moment->is_switch)
		buffer_add(packed,
			   (struct text){ (const char *)&moment->change, sizeof(moment->change) });
	else
		keep_sample(&ordering->keeper, &moment->sample, packed);
	sorter_add(ordering->sorter, (struct sorter_item){ moment->time, 0, buffer_text(packed) });
}

static void add_promised(struct ordering *ordering, const struct sink_moment *moment)
{
	struct backlog *backlog = &ordering->backlog;
	backlog_add(backlog, moment);
	if (backlog_bytes(backlog) <= ordering->sort_bytes)
		return;
	ordering->order = ORDER_NONE;
	for (const struct sink_moment *held;
	     (held = backlog_take(backlog, ordering->dictionary, NO_TIME));)
		add_unordered(ordering, held);
	backlog_release(backlog);
}

/* What is left over is sorted again, so a release waits until enough is new. */
void ordering_promise(struct ordering *ordering, uint64_t time)
{
	size_t count = ordering->backlog.held.count, added = count - ordering->left_over;
	if (ordering->order != ORDER_PROMISED || added < ordering->left_over / 8 ||
	    (time < ordering->next_release && added < MAX(RELEASE_COUNT, ordering->left_over)))
		return;
	release(ordering, time);
	ordering->left_over = ordering->backlog.held.count;
	ordering->next_release = time + MIN(PROMISE_INTERVAL, NO_TIME - time);
}

void ordering_add(struct ordering *ordering, const struct sink_moment *moment)
{
	if (ordering->order == ORDER_NONE)
		add_unordered(ordering, moment);
	else if (ordering->order == ORDER_PROMISED)
		add_promised(ordering, moment);
	else if (ordering->order == ORDER_NEARLY && moment->time != NO_TIME)
		add_nearly_ordered(ordering, moment);
	else
		ordering->deliver(ordering->receiver, moment);
}

static void drain_sorter(struct ordering *ordering, void (*checkpoint)(void *receiver))
{
	for (struct sorter_item item; sorter_next(ordering->sorter, &item);) {
		struct sink_moment moment = { .time = item.time, .is_switch = item.bytes.at[0] };
		struct text rest = text_after(item.bytes, 1);
		if (moment.is_switch)
			memcpy(&moment.change, rest.at, sizeof(moment.change));
		else
			moment.sample = restore_sample(&ordering->keeper, &rest);
		ordering->deliver(ordering->receiver, &moment);
		if (checkpoint)
			checkpoint(ordering->receiver);
	}
	sorter_destroy(ordering->sorter);
	ordering->sorter = NULL;
	keeper_release(&ordering->keeper);
	buffer_release(&ordering->packed);
}

void ordering_drain(struct ordering *ordering, void (*checkpoint)(void *receiver))
{
	if (ordering->sorter)
		drain_sorter(ordering, checkpoint);
	release(ordering, NO_TIME);
	backlog_release(&ordering->backlog);
	ordering->next_release = ordering->left_over = 0;
}
