#include "input/perfetto/bundle.h"

#include "base/scan.h"
#include "trace/event.h"

#define BAD_TIME "has a kernel event whose time is missing or damaged"

enum {
	BUNDLE_CPU = 1,
	BUNDLE_EVENT,
	BUNDLE_LOST,
	BUNDLE_COMPACT,
	BUNDLE_CLOCK,
	BUNDLE_NOW,
	BUNDLE_BOOT_NOW,
	BUNDLE_ERROR,
	BUNDLE_LAST_READ,
	BUNDLE_PREVIOUS_END,
};
enum {
	SWITCH_TIMES = 1,
	SWITCH_STATES,
	SWITCH_TIDS,
	COMPACT_NAME = 5,
	SWITCH_NAMES,
	WAKING_TIMES,
	WAKING_TIDS,
	WAKING_NAMES = 11,
	WAKING_FLAGS,
};
enum {
	EVENT_TIME = 1,
	EVENT_TID,
	EVENT_SWITCH = 4,
	EVENT_NEW_TASK = 235,
	BITS_MASK = (1 << 30) - 1
};

/* The fields of CompactSched that make one kind of row. */
struct compact_layout {
	enum row_kind kind;
	unsigned times, tids, names, bits;
};

static const struct compact_layout compact_layouts[] = {
	{ ROW_WAKING, WAKING_TIMES, WAKING_TIDS, WAKING_NAMES, WAKING_FLAGS },
	{ ROW_SWITCH, SWITCH_TIMES, SWITCH_TIDS, SWITCH_NAMES, SWITCH_STATES },
};

/* Of at most 8 bytes, which must be there to read. */
ALWAYS_INLINE bool take_short_varint(const char **at, uint64_t *value)
{
	uint64_t word = load_word(*at, *at + WORD_SIZE), lasts = ~word & EVERY_BYTE(0x80);
	if (lasts & 0x80) {
		*value = word & 0x7f;
		++*at;
	} else if (lasts) {
		*value = join_septets(word & (lasts ^ (lasts - 1)));
		*at += first_marked(lasts) + 1;
	}
	return lasts;
}

/*
 * Fast path of next_field() and event_row(), far from the bundle's end: an event of a time, a tid
 * and a body, as Perfetto writes them. It consumes nothing when it returns false.
 */
ALWAYS_INLINE bool take_usual_event(struct cursor *bundle, struct bundle_row *row)
{
	enum { LONGEST_HEAD = 3 + 5 * WORD_SIZE };
	const char *start = (const char *)bundle->base + bundle->at, *at = start;
	uint64_t size, tid, tag, body_size;
	if (cursor_left(bundle) < LONGEST_HEAD || *at++ != (BUNDLE_EVENT << 3 | WIRE_BYTES) ||
	    !take_short_varint(&at, &size))
		return false;
	size += (uint64_t)(at - start);
	if (*at++ != (EVENT_TIME << 3 | WIRE_VARINT) || !take_short_varint(&at, &row->time) ||
	    *at++ != (EVENT_TID << 3 | WIRE_VARINT) || !take_short_varint(&at, &tid) ||
	    !take_short_varint(&at, &tag) || (tag & 7) != WIRE_BYTES ||
	    !take_short_varint(&at, &body_size) || (uint64_t)(at - start) + body_size != size ||
	    size > cursor_left(bundle))
		return false;
	*row = (struct bundle_row){
		row->time, { at, (size_t)body_size }, (int32_t)tid, tag >> 3 & BITS_MASK, ROW_EVENT
	};
	bundle->at += (size_t)size;
	return true;
}

/* A malformed one has NO_TIME. */
static struct bundle_row event_row(struct text event)
{
	uint64_t time = NO_TIME, tid = 0, number = 0;
	struct text body = TEXT("");
	struct cursor rest = cursor_over(event);
	for (struct protobuf_field field; protobuf_next(&rest, &field);) {
		if (field.is_bytes) {
			body = field.bytes;
			number = field.number;
		} else if (field.number == EVENT_TIME) {
			time = field.value;
		} else if (field.number == EVENT_TID) {
			tid = field.value;
		}
	}
	return (struct bundle_row){ rest.bad ? NO_TIME : time, body, (int32_t)tid,
				    number & BITS_MASK, ROW_EVENT };
}

/* Gives the bundle's next field. An event comes as `row`, and sets only the field's number. */
ALWAYS_INLINE bool next_in_bundle(const struct packet_source *source, struct cursor *bundle,
				  struct protobuf_field *field, struct bundle_row *row)
{
	field->number = BUNDLE_EVENT;
	if (take_usual_event(bundle, row))
		return true;
	if (!next_field(source, bundle, field))
		return false;
	if (field->number == BUNDLE_EVENT)
		*row = event_row(field->bytes);
	return true;
}

static inline void note_time(struct bundle_summary *summary, uint64_t time)
{
	summary->has_bad_time |= time > INT64_MAX;
	if (time > INT64_MAX)
		return;
	summary->first_time = MIN(summary->first_time, time);
	summary->last_time = MAX(summary->last_time, time);
	summary->has_events = true;
}

/* Each time is the sum so far, and a step back wraps around. */
static void summarise_compact(const struct packet_source *source, struct text compact,
			      struct bundle_summary *summary)
{
	uint64_t sums[2] = { 0, 0 };
	struct cursor rest = cursor_over(compact);
	for (struct protobuf_field field; next_field(source, &rest, &field);) {
		if (field.number != SWITCH_TIMES && field.number != WAKING_TIMES)
			continue;
		uint64_t *sum = &sums[field.number == WAKING_TIMES];
		summary->has_switches |= field.number == SWITCH_TIMES;
		if (!field.is_bytes)
			note_time(summary, *sum += field.value);
		for (struct cursor steps = cursor_over(field.bytes); cursor_left(&steps);)
			note_time(summary, *sum += protobuf_varint(&steps));
	}
}

struct bundle_summary summarise_bundle(const struct packet_source *source, struct text bundle,
				       row_list *births)
{
	births->count = 0;
	struct bundle_summary summary = { .first_time = UINT64_MAX };
	struct cursor rest = cursor_over(bundle);
	struct bundle_row row = { 0 };
	for (struct protobuf_field field = { 0 }; next_in_bundle(source, &rest, &field, &row);) {
		if (field.number == BUNDLE_EVENT) {
			note_time(&summary, row.time);
			summary.has_switches |= row.bits == EVENT_SWITCH;
			if (row.bits == EVENT_NEW_TASK && row.time <= INT64_MAX)
				ARRAY_PUSH(*births, row);
		} else if (field.number == BUNDLE_COMPACT) {
			summarise_compact(source, field.bytes, &summary);
		} else if (field.number == BUNDLE_CPU) {
			summary.cpu = field.value;
		} else if (field.number == BUNDLE_LOST) {
			summary.follows_loss = field.value;
		} else if (field.number == BUNDLE_CLOCK) {
			summary.clock = field.value;
		} else if (field.number == BUNDLE_NOW) {
			summary.now = field.value;
		} else if (field.number == BUNDLE_BOOT_NOW) {
			summary.boot_now = field.value;
		} else if (field.number == BUNDLE_ERROR) {
			summary.errors++;
		} else if (field.number == BUNDLE_LAST_READ ||
			   field.number == BUNDLE_PREVIOUS_END) {
			summary.previous_end = field.value;
			summary.end_is_any_sessions = field.number == BUNDLE_LAST_READ;
		}
	}
	if (summary.has_bad_time && !summary.has_events)
		packets_flaw(source, BAD_TIME);
	return summary;
}

static void read_columns(const struct packet_source *source, struct text compact,
			 struct bundle_scratch *scratch)
{
	static const unsigned wanted = 1 << SWITCH_TIMES | 1 << SWITCH_STATES | 1 << SWITCH_TIDS |
				       1 << SWITCH_NAMES | 1 << WAKING_TIMES | 1 << WAKING_TIDS |
				       1 << WAKING_NAMES | 1 << WAKING_FLAGS;
	scratch->names.count = 0;
	for (size_t i = 0; i < COMPACT_FIELDS; i++)
		scratch->columns[i].count = 0;
	struct cursor rest = cursor_over(compact);
	for (struct protobuf_field field; next_field(source, &rest, &field);) {
		if (field.number == COMPACT_NAME)
			ARRAY_PUSH(scratch->names, field.bytes);
		else if (field.number < COMPACT_FIELDS && wanted >> field.number & 1)
			add_repeated(source, &field, &scratch->columns[field.number]);
	}
}

static void add_compact_rows(const struct packet_source *source, struct bundle_scratch *scratch,
			     const struct compact_layout *layout)
{
	const number_list *times = &scratch->columns[layout->times],
			  *tids = &scratch->columns[layout->tids],
			  *names = &scratch->columns[layout->names];
	number_list *bits = &scratch->columns[layout->bits];
	if (layout->kind == ROW_WAKING && !bits->count)
		while (bits->count < times->count)
			ARRAY_PUSH(*bits, NO_FLAGS);
	if (tids->count != times->count || names->count != times->count ||
	    bits->count != times->count) {
		packets_flaw(source, "has lists of scheduler events that differ in length");
		return;
	}
	row_list *rows = &scratch->lists[layout->kind];
	ARRAY_RESERVE(*rows, rows->count + times->count);
	uint64_t time = 0;
	for (size_t i = 0; i < times->count; i++) {
		bool has_name = names->items[i] < scratch->names.count;
		scratch->nameless += !has_name;
		time += times->items[i];
		rows->items[rows->count++] = (struct bundle_row){
			time, has_name ? scratch->names.items[names->items[i]] : TEXT(""),
			(int32_t)tids->items[i], bits->items[i] & BITS_MASK, layout->kind & 3
		};
	}
}

/* In ns. A CPU's events can step back, but by far less than this. */
enum { LONGEST_DETOUR = 1000000000 };

static bool is_out_of_line(const row_list *rows, size_t kept, size_t at)
{
	const struct bundle_row *list = rows->items;
	uint64_t time = list[at].time;
	if (time > INT64_MAX || rows->count - at + kept < 3)
		return time > INT64_MAX;
	if (at + 1 == rows->count)
		return time > list[kept - 1].time + TRACE_LONGEST_EDGE_GAP ||
		       time + LONGEST_DETOUR < list[kept - 1].time;
	uint64_t after = list[at + 1].time;
	if (!kept)
		return after <= list[at + 2].time && list[at + 2].time <= INT64_MAX &&
		       (time > list[at + 2].time + LONGEST_DETOUR ||
			time + TRACE_LONGEST_EDGE_GAP < after);
	uint64_t before = list[kept - 1].time;
	return before <= after && after <= INT64_MAX &&
	       (time > after + LONGEST_DETOUR || time + LONGEST_DETOUR < before);
}

static void drop_damaged_times(const struct packet_source *source, row_list *rows)
{
	size_t kept = 0;
	for (size_t at = 0; at < rows->count; at++)
		if (!is_out_of_line(rows, kept, at))
			rows->items[kept++] = rows->items[at];
	if (kept < rows->count)
		packets_flaw(source, BAD_TIME);
	rows->count = kept;
}

static void sort_rows(const struct packet_source *source, row_list *rows)
{
	size_t ordered = 1;
	while (ordered < rows->count && rows->items[ordered - 1].time <= rows->items[ordered].time)
		ordered++;
	if (!rows->count)
		return;
	uint64_t last = rows->items[rows->count - 1].time;
	if (ordered == rows->count && last <= INT64_MAX &&
	    last - rows->items[0].time <= TRACE_LONGEST_EDGE_GAP)
		return;
	drop_damaged_times(source, rows);
	if (!rows->count)
		return;
	struct keyed_index *order = reallocate(NULL, 2 * rows->count, sizeof(*order));
	for (size_t i = 0; i < rows->count; i++)
		order[i] = (struct keyed_index){ rows->items[i].time, (uint32_t)i };
	radix_sort(order, order + rows->count, rows->count);
	rows->items = rearrange(rows->items, sizeof(*rows->items), order, rows->count);
	rows->capacity = rows->count;
	free(order);
}

/* At equal times, those of `first` come first. */
static void merge_rows(const row_list *first, const row_list *second, row_list *out)
{
	out->count = first->count + second->count;
	ARRAY_RESERVE(*out, out->count);
	size_t a = 0, b = 0;
	while (a < first->count && b < second->count) {
		bool takes_second = second->items[b].time < first->items[a].time;
		out->items[a + b] = *(takes_second ? &second->items[b] : &first->items[a]);
		a += !takes_second;
		b += takes_second;
	}
	for (; a < first->count; a++)
		out->items[a + b] = first->items[a];
	for (; b < second->count; b++)
		out->items[a + b] = second->items[b];
}

void read_bundle_rows(const struct packet_source *source, struct text bundle,
		      struct bundle_scratch *scratch, row_list *rows)
{
	row_list *lists = scratch->lists;
	for (size_t i = 0; i < COUNT_OF(scratch->lists); i++)
		lists[i].count = 0;
	struct cursor rest = cursor_over(bundle);
	struct bundle_row row = { 0 };
	for (struct protobuf_field field = { 0 }; next_in_bundle(source, &rest, &field, &row);) {
		if (field.number == BUNDLE_EVENT) {
			ARRAY_PUSH(lists[ROW_EVENT], row);
		} else if (field.number == BUNDLE_COMPACT) {
			read_columns(source, field.bytes, scratch);
			for (size_t i = 0; i < COUNT_OF(compact_layouts); i++)
				add_compact_rows(source, scratch, &compact_layouts[i]);
		}
	}
	for (size_t i = 0; i < COUNT_OF(scratch->lists); i++)
		sort_rows(source, &lists[i]);
	if (scratch->nameless)
		packets_flaw(source, "refers to a thread name that it lacks");
	scratch->nameless = 0;
	/* At one time, what a thread does is likelier to precede its switch-out than to follow a
	 * switch-in. */
	merge_rows(&lists[ROW_WAKING], &lists[ROW_SWITCH], &scratch->merged);
	if (scratch->merged.count) {
		merge_rows(&lists[ROW_EVENT], &scratch->merged, rows);
	} else {
		row_list former = *rows;
		*rows = lists[ROW_EVENT];
		lists[ROW_EVENT] = former;
	}
}

void bundle_scratch_release(struct bundle_scratch *scratch)
{
	for (size_t i = 0; i < COMPACT_FIELDS; i++)
		free(scratch->columns[i].items);
	for (size_t i = 0; i < COUNT_OF(scratch->lists); i++)
		free(scratch->lists[i].items);
	free(scratch->merged.items);
	free(scratch->names.items);
}
