#include "frames/path/schedule.h"

#include "hold/sorter.h"
#include "stream/fields.h"

/* The stream is nearly in order, so more memory would make the sort no faster. */
enum { SCHEDULE_BYTES = 16 << 20, TRAITS_NUMBERS = sizeof(struct traits) / sizeof(uint32_t) };

/* A packed interval is this, a passenger's `struct sample`, and the stack's kept ids. */
struct held_header {
	struct traits traits;
	kept_id context, depth;
	uint64_t length;
};

void schedule_init(struct schedule *schedule, struct dictionary *dictionary)
{
	*schedule = (struct schedule){ .keeper = { .dictionary = dictionary },
				       .sorter = sorter_create(SCHEDULE_BYTES) };
}

void schedule_release(struct schedule *schedule)
{
	keeper_release(&schedule->keeper);
	tuple_table_release(&schedule->places);
	free(schedule->has_intervals.items);
	sorter_destroy(schedule->sorter);
	memo_release(&schedule->by_context);
	buffer_release(&schedule->packed);
}

static uint32_t place_of(struct schedule *schedule, int64_t number, bool is_cpu)
{
	struct place place = { number, is_cpu };
	uint32_t index = tuple_table_intern(&schedule->places, &place, sizeof(place));
	ARRAY_EXTEND(schedule->has_intervals, (size_t)index + 1);
	return index;
}

static struct traits learn_traits(struct schedule *schedule, const struct context *context)
{
	const struct dictionary *dictionary = schedule->keeper.dictionary;
	name_id sched = fields_find(dictionary, context->fields, KEY_SCHED);
	struct traits traits = {
		.thread = place_of(schedule, context->tid, false),
		.name = keep_name(&schedule->keeper, context->thread_name),
		.sched = keep_name(&schedule->keeper, sched),
		.cpu = context->cpu == NO_ID ? NOWHERE : place_of(schedule, context->cpu, true),
		.off_cpu = context->off_cpu,
		.preempted = context->preempted,
	};
	traits.link = traits.cpu;
	if (context->state_unknown)
		traits.doing = DOES_UNKNOWN;
	else if (!context->off_cpu)
		traits.doing = DOES_RUN;
	else if (context->preempted || text_is(name_text(dictionary, sched), "runnable"))
		traits.doing = DOES_QUEUE;
	else
		traits.doing = DOES_WAIT;
	if (traits.doing >= DOES_WAIT)
		traits.link = NOWHERE;
	int64_t waker;
	if (traits.doing == DOES_WAIT &&
	    parse_signed(
		    name_text(dictionary, fields_find(dictionary, context->fields, KEY_WAKER_TID)),
		    &waker))
		traits.link = place_of(schedule, waker, false);
	schedule->has_wakers |= fields_find(dictionary, context->fields, KEY_WAKER) ||
				(traits.doing == DOES_WAIT && traits.link != NOWHERE);
	return traits;
}

static struct traits traits_of(struct schedule *schedule, context_id context)
{
	const struct dictionary *dictionary = schedule->keeper.dictionary;
	size_t first = (size_t)context * TRAITS_NUMBERS;
	uint32_t *known =
		memo_values(&schedule->by_context, dictionary, first + TRAITS_NUMBERS) + first;
	struct traits traits;
	memcpy(&traits, known, sizeof(traits));
	if (!traits.name) {
		traits = learn_traits(schedule, context_of(dictionary, context));
		memcpy(known, &traits, sizeof(traits));
	}
	return traits;
}

uint32_t schedule_thread(struct schedule *schedule, const struct sample *sample)
{
	return place_of(schedule, context_of(schedule->keeper.dictionary, sample->context)->tid,
			false);
}

static void pack(struct schedule *schedule, uint64_t time, struct held_header header,
		 const struct sample *sample)
{
	size_t most = sizeof(header) + sizeof(*sample) + sample->depth * sizeof(kept_id);
	char *start = buffer_reserve(&schedule->packed, most);
	header.depth = sample->depth;
	char *at = put_text(start, (struct text){ (const char *)&header, sizeof(header) });
	if (header.traits.is_passenger)
		at = put_text(at, (struct text){ (const char *)sample, sizeof(*sample) });
	for (size_t i = 0; i < sample->depth; i++) {
		kept_id frame = keep_frame(&schedule->keeper, sample->frames[i]);
		at = put_text(at, (struct text){ (const char *)&frame, sizeof(frame) });
	}
	sorter_add(schedule->sorter,
		   (struct sorter_item){ .time = time, .bytes = text_between(start, at) });
}

void schedule_add_interval(struct schedule *schedule, const struct sample *sample, bool is_waiter)
{
	struct held_header header = { traits_of(schedule, sample->context),
				      .length = sample->weight };
	if (is_waiter)
		header.context = keep_context(&schedule->keeper, sample->context);
	schedule->has_intervals.items[header.traits.thread] = true;
	schedule->has_scheduler |= header.traits.doing != DOES_UNKNOWN;
	pack(schedule, sample->time, header, sample);
}

void schedule_add_passenger(struct schedule *schedule, const struct sample *sample)
{
	struct held_header header = { .traits.is_passenger = true,
				      .context = keep_context(&schedule->keeper, sample->context) };
	pack(schedule, sample_end(schedule->keeper.dictionary, sample), header, sample);
}

bool schedule_next(struct schedule *schedule, struct held_interval *next)
{
	struct sorter_item item;
	if (!sorter_next(schedule->sorter, &item))
		return false;
	struct held_header header;
	memcpy(&header, item.bytes.at, sizeof(header));
	next->traits = header.traits;
	next->begin = item.time;
	next->end = item.time + header.length;
	next->context = header.context;
	if (header.traits.is_passenger)
		memcpy(&next->passenger, item.bytes.at + sizeof(header), sizeof(next->passenger));
	ARRAY_RESERVE(next->stack, header.depth);
	next->stack.count = header.depth;
	size_t size = header.depth * sizeof(kept_id);
	memcpy(next->stack.items, text_end(item.bytes) - size, size);
	return true;
}
