#include "input/perfetto/clocks.h"

enum { SNAPSHOT_CLOCK = 1, SNAPSHOT_PRIMARY };
enum { CLOCK_ID = 1, CLOCK_TIMESTAMP, CLOCK_IS_INCREMENTAL, CLOCK_UNIT };
enum { MOST_HOPS = 4 };

/* At one moment a clock showed `own`, and the one that leads towards the trace's showed `next`. */
struct anchor {
	uint64_t own, next;
	uint32_t next_clock;
};

struct perfetto_clock {
	uint64_t id, unit;
	bool is_incremental;
	uint64_t last;		      /* ns */
	ARRAY(struct anchor) anchors; /* by rising `own` */
};

static uint64_t primary_id(const struct perfetto_clocks *clocks)
{
	return clocks->primary ? clocks->primary : PERFETTO_BOOTTIME;
}

static enum trace_clock common_clock(uint64_t id)
{
	switch (id) {
	case PERFETTO_REALTIME:
		return TRACE_CLOCK_REALTIME;
	case PERFETTO_MONOTONIC:
		return TRACE_CLOCK_MONOTONIC;
	case PERFETTO_MONOTONIC_RAW:
		return TRACE_CLOCK_MONOTONIC_RAW;
	case PERFETTO_BOOTTIME:
		return TRACE_CLOCK_BOOTTIME;
	default:
		return TRACE_CLOCK_UNKNOWN;
	}
}

static uint32_t find_clock(struct perfetto_clocks *clocks, uint64_t sequence, uint64_t id)
{
	uint64_t key[2] = { id, perfetto_clock_is_private(id) ? sequence : 0 };
	uint32_t index = tuple_table_intern(&clocks->keys, key, sizeof(key));
	if (index == clocks->clocks.count)
		ARRAY_PUSH(clocks->clocks, (struct perfetto_clock){ .id = id, .unit = 1 });
	return index;
}

/* How well a clock serves the others of its snapshot as their way to the trace's clock. */
static int merit_as_hub(const struct perfetto_clocks *clocks, uint32_t index)
{
	const struct perfetto_clock *clock = &clocks->clocks.items[index];
	if (clock->id == primary_id(clocks))
		return 4;
	if (perfetto_clock_is_private(clock->id))
		return clock->anchors.count ? 1 : 0;
	return clock->anchors.count ? 3 : 2;
}

static void add_anchor(struct perfetto_clock *clock, struct anchor anchor)
{
	/* A clock that was set back starts afresh. */
	while (clock->anchors.count &&
	       clock->anchors.items[clock->anchors.count - 1].own >= anchor.own)
		clock->anchors.count--;
	ARRAY_PUSH(clock->anchors, anchor);
}

static uint32_t read_clock(struct perfetto_clocks *clocks, const struct packet_source *source,
			   uint64_t sequence, struct text bytes)
{
	struct small_message message;
	read_small_message(source, bytes, &message);
	uint32_t index = find_clock(clocks, sequence, field_value(&message, CLOCK_ID));
	struct perfetto_clock *clock = &clocks->clocks.items[index];
	clock->unit = MAX(field_value(&message, CLOCK_UNIT), 1);
	clock->is_incremental = field_value(&message, CLOCK_IS_INCREMENTAL);
	clock->last = field_value(&message, CLOCK_TIMESTAMP) * clock->unit;
	return index;
}

static void link_clocks(struct perfetto_clocks *clocks, const uint32_t *indexes, size_t count)
{
	uint32_t best = indexes[0];
	for (size_t i = 1; i < count; i++)
		if (merit_as_hub(clocks, indexes[i]) > merit_as_hub(clocks, best))
			best = indexes[i];
	const struct perfetto_clock *hub = &clocks->clocks.items[best];
	for (size_t i = 0; i < count; i++) {
		struct perfetto_clock *clock = &clocks->clocks.items[indexes[i]];
		if (clock == hub)
			continue;
		add_anchor(clock, (struct anchor){ clock->last, hub->last, best });
		struct clock_reading reading = { common_clock(clock->id), hub->last, clock->last,
						 0 };
		if (hub->id == primary_id(clocks) && reading.clock != TRACE_CLOCK_UNKNOWN)
			ARRAY_PUSH(clocks->facts.readings, reading);
	}
}

void perfetto_clocks_add_snapshot(struct perfetto_clocks *clocks,
				  const struct packet_source *source, uint64_t sequence,
				  struct text snapshot)
{
	ARRAY(uint32_t) indexes = { 0 };
	struct cursor rest = cursor_over(snapshot);
	for (struct protobuf_field field; next_field(source, &rest, &field);) {
		if (field.number == SNAPSHOT_CLOCK)
			ARRAY_PUSH(indexes, read_clock(clocks, source, sequence, field.bytes));
		else if (field.number == SNAPSHOT_PRIMARY && !clocks->first_end && !clocks->primary)
			clocks->primary = field.value;
	}
	if (indexes.count)
		link_clocks(clocks, indexes.items, indexes.count);
	free(indexes.items);
}

void perfetto_clocks_relate(struct perfetto_clocks *clocks, uint64_t id, uint64_t time,
			    uint64_t boot_time)
{
	uint32_t indexes[2] = { find_clock(clocks, 0, PERFETTO_BOOTTIME),
				find_clock(clocks, 0, id) };
	clocks->clocks.items[indexes[0]].last = boot_time;
	clocks->clocks.items[indexes[1]].last = time;
	link_clocks(clocks, indexes, COUNT_OF(indexes));
}

/* The latest at or before the time, else the first. */
static const struct anchor *anchor_for(const struct perfetto_clock *clock, uint64_t time)
{
	size_t low = 0, high = clock->anchors.count;
	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;
		if (clock->anchors.items[middle].own <= time)
			low = middle;
		else
			high = middle;
	}
	return &clock->anchors.items[low];
}

static void note_end(struct perfetto_clocks *clocks, uint64_t id)
{
	if (!clocks->first_end)
		clocks->first_end = id;
	else if (id != clocks->first_end)
		clocks->other_end = id;
}

uint64_t perfetto_clocks_convert(struct perfetto_clocks *clocks, uint64_t sequence, uint64_t id,
				 uint64_t timestamp)
{
	uint64_t primary = primary_id(clocks);
	if (id == primary) {
		note_end(clocks, id);
		return timestamp;
	}
	uint32_t index = find_clock(clocks, sequence, id);
	struct perfetto_clock *clock = &clocks->clocks.items[index];
	uint64_t time;
	if (__builtin_mul_overflow((int64_t)timestamp, clock->unit, (int64_t *)&time) ||
	    (!clock->is_incremental && time > INT64_MAX))
		return UINT64_MAX;
	if (clock->is_incremental)
		time = clock->last += time;
	for (int hop = 0; hop < MOST_HOPS && clock->id != primary && clock->anchors.count; hop++) {
		const struct anchor *anchor = anchor_for(clock, time);
		bool precedes_zero = time < anchor->own && anchor->own - time > anchor->next;
		time = precedes_zero ? 0 : time - anchor->own + anchor->next;
		clock = &clocks->clocks.items[anchor->next_clock];
	}
	note_end(clocks, clock->id);
	return time;
}

void perfetto_clocks_report(struct perfetto_clocks *clocks, const char *input,
			    struct trace_clocks *into)
{
	if (clocks->other_end)
		warning("%s: no snapshot relates its clocks %" PRIu64 " and %" PRIu64
			", so their events may be out of step; the trace may have lost its start",
			input, clocks->first_end, clocks->other_end);
	bool is_on_primary = !clocks->first_end || clocks->first_end == primary_id(clocks);
	into->clock = common_clock(is_on_primary ? primary_id(clocks) : clocks->first_end);
	for (size_t i = 0; is_on_primary && i < clocks->facts.readings.count; i++)
		ARRAY_PUSH(into->readings, clocks->facts.readings.items[i]);
}

void perfetto_clocks_release(struct perfetto_clocks *clocks)
{
	for (size_t i = 0; i < clocks->clocks.count; i++)
		free(clocks->clocks.items[i].anchors.items);
	free(clocks->clocks.items);
	tuple_table_release(&clocks->keys);
	trace_clocks_release(&clocks->facts);
}
