#include "input/sink/info.h"

#include "base/escape.h"
#include "base/quantity.h"
#include "stream/fields.h"
#include "stream/record.h"
#include "stream/timed.h"

void info_add_fact(struct info *info, struct text title, struct text value)
{
	escape_printable(&info->facts, title);
	buffer_add_byte(&info->facts, '\t');
	escape_printable(&info->facts, value);
	buffer_add_byte(&info->facts, '\n');
}

bool info_next_fact(struct text *rest, struct text *title, struct text *value)
{
	if (!rest->size)
		return false;
	*value = text_take_until(rest, '\n');
	*title = text_take_until(value, '\t');
	return true;
}

static uint64_t number_in(struct text record, const char *key)
{
	struct text value;
	uint64_t number;
	return record_find(record, key, &value) && parse_decimal(value, &number) ? number : 0;
}

static void add_meta_info(struct info *info, struct text record)
{
	struct buffer events = { 0 };
	for (struct text key, value; record_next_field(&record, &key, &value);) {
		if (text_is(key, "event_type"))
			buffer_printf(&events, "%s%.*s", events.size ? ", " : "", TEXT_ARG(value));
		else if (!text_is(key, "input") && !text_is(key, "stream_version"))
			info_add_fact(info, key, value);
	}
	if (events.size)
		info_add_fact(info, TEXT("events"), buffer_text(&events));
	buffer_release(&events);
}

static void add_count_fact(struct info *info, const char *title, uint64_t count)
{
	if (!count)
		return;
	struct buffer value = { 0 };
	add_grouped(&value, count);
	info_add_fact(info, text_of(title), buffer_text(&value));
	buffer_release(&value);
}

void info_add_record(struct info *info, struct text record)
{
	struct buffer value = { 0 };
	if (record_is(record, "meta_info")) {
		add_meta_info(info, record);
	} else if (record_is(record, "span")) {
		uint64_t begin = number_in(record, "begin"), end = number_in(record, "end");
		info->has_span = begin <= end;
		info->span = (struct span){ begin, end };
		add_duration(&value, (double)(end - begin));
		buffer_printf(&value, ", from @%" PRIu64 " to @%" PRIu64, begin, end);
		info_add_fact(info, TEXT("span"), buffer_text(&value));
	} else if (record_is(record, "lost_situation")) {
		info->lost = number_in(record, "lost_count");
		add_count_fact(info, "markers", info->markers);
		add_count_fact(info, "counter values", info->counter_values);
		add_count_fact(info, "GPU jobs", info->jobs);
		add_grouped(&value, info->samples);
		buffer_add(&value, TEXT(", and "));
		add_grouped(&value, info->lost);
		buffer_add(&value, TEXT(" lost"));
		info_add_fact(info, TEXT("samples"), buffer_text(&value));
	}
	buffer_release(&value);
}

static uint32_t own_name(struct info *info, const struct dictionary *dictionary, name_id name)
{
	return string_table_intern(&info->names, name_text(dictionary, name));
}

static struct info_tally *tally_of(struct info *info, const struct dictionary *dictionary,
				   context_id id)
{
	uint32_t *known = memo_at(&info->activity_of_context, dictionary, id);
	if (!*known) {
		const struct context *context = context_of(dictionary, id);
		struct thread_activity activity = {
			.pid = context->pid,
			.tid = context->tid,
			.thread_name = own_name(info, dictionary, context->thread_name),
			.event = own_name(info, dictionary, context->event),
			.sched = own_name(info, dictionary,
					  fields_find(dictionary, context->fields, KEY_SCHED)),
			.is_interval = context->kind == KIND_INTERVAL,
			.off_cpu = context->off_cpu,
			.state_unknown = context->state_unknown,
		};
		*known = tuple_table_intern(&info->activities, &activity, sizeof(activity)) + 1;
		ARRAY_EXTEND(info->tallies, *known);
	}
	return &info->tallies.items[*known - 1];
}

void info_add_sample(struct info *info, const struct dictionary *dictionary,
		     const struct sample *sample)
{
	enum sample_kind kind = context_of(dictionary, sample->context)->kind;
	info->markers += kind == KIND_MARKER;
	info->counter_values += kind == KIND_COUNTER;
	info->jobs += kind == KIND_JOB;
	if (sample_is_timed_record(dictionary, sample))
		return;
	coverage_add(&info->coverage, dictionary, sample);
	info->samples = checked_add(info->samples, sample->count);
	struct info_tally *tally = tally_of(info, dictionary, sample->context);
	tally->samples += sample->count;
	tally->weight = checked_add(tally->weight, sample->weight);
}

void info_add_unread(struct info *info, struct text name, uint64_t count)
{
	uint32_t id = string_table_intern(&info->unread_names, name);
	ARRAY_EXTEND(info->unread, (size_t)id + 1);
	info->unread.items[id] =
		(struct unread){ id, checked_add(info->unread.items[id].count, count) };
}

static int compare_unread(const void *left, const void *right)
{
	const struct unread *a = left, *b = right;
	return a->count != b->count ? COMPARE(b->count, a->count) : COMPARE(a->name, b->name);
}

void info_sort_unread(struct info *info)
{
	ARRAY_SORT(info->unread, compare_unread);
}

static int compare_rows(const void *left, const void *right)
{
	const struct info_row *a = left, *b = right;
	if (a->tally.samples != b->tally.samples)
		return COMPARE(b->tally.samples, a->tally.samples);
	return COMPARE(a->arrival, b->arrival);
}

/* Sums the activities by event and state, or else by thread. */
static info_rows sum_rows(const struct info *info, bool by_event)
{
	info_rows rows = { .items = allocate(info->activities.count, sizeof(struct info_row)) };
	struct tuple_table keys = { 0 };
	for (size_t i = 0; i < info->activities.count; i++) {
		struct thread_activity key =
			((const struct thread_activity *)info->activities.keys)[i];
		if (by_event)
			key.pid = key.tid = key.thread_name = 0;
		else
			key = (struct thread_activity){ .pid = key.pid,
							.tid = key.tid,
							.thread_name = key.thread_name };
		uint32_t id = tuple_table_intern(&keys, &key, sizeof(key));
		rows.items[id].activity = key;
		rows.items[id].arrival = id;
		struct info_tally *sum = &rows.items[id].tally;
		sum->samples += info->tallies.items[i].samples;
		if (by_event)
			sum->weight = checked_add(sum->weight, info->tallies.items[i].weight);
	}
	rows.count = keys.count;
	tuple_table_release(&keys);
	ARRAY_SORT(rows, compare_rows);
	return rows;
}

info_rows info_events(const struct info *info)
{
	return sum_rows(info, true);
}

info_rows info_threads(const struct info *info)
{
	return sum_rows(info, false);
}

bool info_unaccounted(struct info *info, const struct thread_activity *thread,
		      uint64_t *unaccounted)
{
	return info->has_span &&
	       coverage_unaccounted(&info->coverage, thread->tid, info->span, unaccounted);
}

void info_clear(struct info *info)
{
	buffer_release(&info->facts);
	coverage_release(&info->coverage);
	string_table_release(&info->names);
	tuple_table_release(&info->activities);
	free(info->tallies.items);
	string_table_release(&info->unread_names);
	free(info->unread.items);
	memo_release(&info->activity_of_context);
	*info = (struct info){ .follows_another = true };
}
