/* --info for scripts: every row, and numbers without units. sp-decode(1) lists the members. */
#include "input/sink/info.h"

#include "base/escape.h"

static void add_optional(struct buffer *out, const char *key, bool is_known, uint64_t value)
{
	if (is_known)
		buffer_printf(out, "\"%s\": %" PRIu64, key, value);
	else
		buffer_printf(out, "\"%s\": null", key);
}

static void add_id(struct buffer *out, const char *key, int64_t id)
{
	if (id == NO_ID)
		buffer_printf(out, ", \"%s\": null", key);
	else
		buffer_printf(out, ", \"%s\": %" PRId64, key, id);
}

/* Starts a row of a list with its first member, which is a string. */
static void start_row(struct buffer *out, size_t index, const char *key, struct text value)
{
	buffer_printf(out, "%s\n    {\"%s\": ", index ? "," : "", key);
	escape_json(out, value);
}

/* These lines of the text have members of their own. */
static bool is_typed_fact(struct text title)
{
	return text_is(title, "events") || text_is(title, "span") || text_is(title, "samples") ||
	       text_is(title, "markers") || text_is(title, "counter values");
}

typedef ARRAY(struct buffer) fact_values;

static void add_fact(struct buffer *out, struct text title, const struct buffer *value)
{
	size_t start = out->size;
	escape_json(out, title);
	for (size_t i = start; i < out->size; i++)
		if (out->bytes[i] == ' ')
			out->bytes[i] = '_';
	buffer_add(out, TEXT(": "));
	escape_json(out, buffer_text(value));
}

/* The values of a title that repeats are joined. The first two are the input and its format. */
static void add_facts(struct buffer *out, const struct info *info)
{
	enum { OWN_MEMBERS = 2 };
	struct string_table titles = { 0 };
	fact_values values = { 0 };
	struct text rest = buffer_text(&info->facts);
	for (struct text title, value; info_next_fact(&rest, &title, &value);) {
		if (is_typed_fact(title))
			continue;
		size_t index = string_table_intern(&titles, title);
		ARRAY_EXTEND(values, index + 1);
		if (values.items[index].size)
			buffer_add(&values.items[index], TEXT("; "));
		buffer_add(&values.items[index], value);
	}
	for (uint32_t i = 0; i < values.count; i++) {
		if (i < OWN_MEMBERS)
			buffer_add(out, TEXT("  "));
		else
			buffer_add(out, i == OWN_MEMBERS ? TEXT("  \"facts\": {\n    ")
							 : TEXT(",\n    "));
		add_fact(out, string_table_text(&titles, i), &values.items[i]);
		if (i < OWN_MEMBERS)
			buffer_add(out, TEXT(",\n"));
		buffer_release(&values.items[i]);
	}
	buffer_add(out, values.count > OWN_MEMBERS ? TEXT("},\n") : TEXT("  \"facts\": {},\n"));
	free(values.items);
	string_table_release(&titles);
}

static void add_totals(struct buffer *out, const struct info *info)
{
	buffer_printf(out,
		      "  \"samples\": %" PRIu64 ", \"lost\": %" PRIu64 ", \"markers\": %" PRIu64
		      ", \"counter_values\": %" PRIu64 ",\n  ",
		      info->samples, info->lost, info->markers, info->counter_values);
	add_optional(out, "begin", info->has_span, info->span.begin);
	buffer_add(out, TEXT(", "));
	add_optional(out, "end", info->has_span, info->span.end);
	buffer_add(out, TEXT(", "));
	add_optional(out, "span", info->has_span, info->span.end - info->span.begin);
	buffer_add(out, TEXT(",\n"));
}

static void add_events(struct buffer *out, const struct info *info)
{
	info_rows rows = info_events(info);
	buffer_add(out, TEXT("  \"events\": ["));
	for (size_t i = 0; i < rows.count; i++) {
		const struct info_row *row = &rows.items[i];
		struct text event = string_table_text(&info->names, row->activity.event);
		const char *state = row->activity.off_cpu ? "off-cpu" : "on-cpu";
		start_row(out, i, "event", event);
		if (row->activity.is_interval) {
			buffer_add(out, TEXT(", \"sched\": "));
			escape_json(out, string_table_text(&info->names, row->activity.sched));
		}
		buffer_printf(out,
			      ", \"state\": \"%s\", \"samples\": %" PRIu64 ", \"weight\": %" PRIu64
			      ", \"unit\": \"%s\"}",
			      row->activity.state_unknown ? "unknown" : state, row->tally.samples,
			      row->tally.weight, event_is_clock(event) ? "ns" : "count");
	}
	buffer_add(out, TEXT("],\n"));
	free(rows.items);
}

static void add_threads(struct buffer *out, struct info *info)
{
	info_rows rows = info_threads(info);
	buffer_add(out, TEXT("  \"threads\": ["));
	for (size_t i = 0; i < rows.count; i++) {
		const struct thread_activity *thread = &rows.items[i].activity;
		start_row(out, i, "thread", string_table_text(&info->names, thread->thread_name));
		add_id(out, "pid", thread->pid);
		add_id(out, "tid", thread->tid);
		buffer_printf(out, ", \"samples\": %" PRIu64 ", ", rows.items[i].tally.samples);
		uint64_t unaccounted = 0;
		bool is_known = info_unaccounted(info, thread, &unaccounted);
		add_optional(out, "unaccounted", is_known, unaccounted);
		buffer_add_byte(out, '}');
	}
	buffer_add(out, TEXT("],\n"));
	free(rows.items);
}

static void add_gaps(struct buffer *out, struct gap_counter *counter)
{
	const struct gap *gaps;
	size_t count = gap_counter_list(counter, &gaps);
	struct buffer advice = { 0 };
	buffer_add(out, TEXT("  \"missing_symbols\": ["));
	for (size_t i = 0; i < count; i++) {
		start_row(out, i, "file", gaps[i].path);
		buffer_printf(out,
			      ", \"leaf_percent\": %.2f, \"stack_percent\": %.2f, \"advice\": ",
			      100 * gaps[i].leaf_share, 100 * gaps[i].stack_share);
		advice.size = 0;
		add_gap_advice(&advice, gaps[i].path, gaps[i].binary);
		escape_json(out, buffer_text(&advice));
		buffer_add_byte(out, '}');
	}
	buffer_add(out, TEXT("]\n"));
	buffer_release(&advice);
}

void info_print_json(struct info *info, struct gap_counter *gaps, struct output *output)
{
	struct buffer *out = &output->buffer;
	buffer_add(out, info->follows_another ? TEXT(", {\n") : TEXT("[{\n"));
	add_facts(out, info);
	add_totals(out, info);
	add_events(out, info);
	add_threads(out, info);
	add_gaps(out, gaps);
	buffer_add_byte(out, '}');
	output_written(output);
}

void info_end_json(const struct info *info, struct output *output)
{
	output_add(output, info->follows_another ? TEXT("]\n") : TEXT("[]\n"));
}
