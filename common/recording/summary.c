#include "recording/summary.h"

#include "base/escape.h"
#include "base/quantity.h"
#include "stream/record.h"

enum { TITLE_WIDTH = 20 };

void summary_add_fact(struct summary *summary, struct text title, struct text value)
{
	escape_printable(&summary->facts, title);
	int padding = title.size < TITLE_WIDTH ? TITLE_WIDTH - (int)title.size : 0;
	buffer_printf(&summary->facts, ":%*s ", padding, "");
	escape_printable(&summary->facts, value);
	buffer_add_byte(&summary->facts, '\n');
}

static uint64_t number_in(struct text record, const char *key)
{
	struct text value;
	uint64_t number;
	return record_find(record, key, &value) && parse_decimal(value, &number) ? number : 0;
}

static void add_meta_info(struct summary *summary, struct text record)
{
	struct buffer events = { 0 };
	for (struct text key, value; record_next_field(&record, &key, &value);) {
		if (text_is(key, "event_type"))
			buffer_printf(&events, "%s%.*s", events.size ? ", " : "", TEXT_ARG(value));
		else if (!text_is(key, "input") && !text_is(key, "stream_version"))
			summary_add_fact(summary, key, value);
	}
	if (events.size)
		summary_add_fact(summary, TEXT("events"), buffer_text(&events));
	buffer_release(&events);
}

void summary_add_record(struct summary *summary, struct text record)
{
	struct buffer value = { 0 };
	if (record_is(record, "meta_info")) {
		add_meta_info(summary, record);
	} else if (record_is(record, "span")) {
		uint64_t begin = number_in(record, "begin"), end = number_in(record, "end");
		add_duration(&value, (double)(end - begin));
		buffer_printf(&value, ", from @%" PRIu64 " to @%" PRIu64, begin, end);
		summary_add_fact(summary, TEXT("span"), buffer_text(&value));
	} else if (record_is(record, "lost_situation")) {
		add_grouped(&value, summary->samples);
		buffer_add(&value, TEXT(", and "));
		add_grouped(&value, number_in(record, "lost_count"));
		buffer_add(&value, TEXT(" lost"));
		summary_add_fact(summary, TEXT("samples"), buffer_text(&value));
	}
	buffer_release(&value);
}

static uint32_t own_name(struct summary *summary, const struct dictionary *dictionary, name_id name)
{
	return string_table_intern(&summary->names, name_text(dictionary, name));
}

static struct tally *tally_of(struct summary *summary, const struct dictionary *dictionary,
			      context_id id)
{
	uint32_t *known = memo_at(&summary->activity_of_context, dictionary, id);
	if (!*known) {
		const struct context *context = context_of(dictionary, id);
		struct activity activity = {
			.pid = context->pid,
			.tid = context->tid,
			.thread_name = own_name(summary, dictionary, context->thread_name),
			.event = own_name(summary, dictionary, context->event),
			.off_cpu = context->off_cpu,
		};
		*known = tuple_table_intern(&summary->activities, &activity, sizeof(activity)) + 1;
		ARRAY_EXTEND(summary->tallies, *known);
	}
	return &summary->tallies.items[*known - 1];
}

void summary_add_sample(struct summary *summary, const struct dictionary *dictionary,
			const struct sample *sample)
{
	summary->samples = checked_add(summary->samples, sample->count);
	struct tally *tally = tally_of(summary, dictionary, sample->context);
	tally->samples += sample->count;
	tally->weight = checked_add(tally->weight, sample->weight);
}

void summary_clear(struct summary *summary)
{
	buffer_release(&summary->facts);
	string_table_release(&summary->names);
	tuple_table_release(&summary->activities);
	free(summary->tallies.items);
	memo_release(&summary->activity_of_context);
	*summary = (struct summary){ .follows_another = true };
}
