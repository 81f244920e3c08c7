/* --info for scripts: every row, and numbers without units. sp-decode(1) lists the members. */
#include "input/sink/info.h"

#include "base/json_writer.h"

#define MEMBER_GAP "\n  "
#define ROW_GAP "\n    "

static void add_optional(struct json_writer *json, const char *key, bool is_known, uint64_t value)
{
	if (is_known)
		json_number(json, key, value);
	else
		json_null(json, key);
}

static void add_id(struct json_writer *json, const char *key, int64_t id)
{
	if (id == NO_ID)
		json_null(json, key);
	else
		json_signed(json, key, id);
}

static void add_percent(struct json_writer *json, const char *key, double share)
{
	json_raw(json, key, TEXT(""));
	buffer_printf(json->out, "%.2f", 100 * share);
}

static void open_member(struct json_writer *json, const char *key, char bracket)
{
	json_gap(json, MEMBER_GAP);
	json_open(json, key, bracket);
}

/* Starts a row of a list with its first member, which is a string. */
static void open_row(struct json_writer *json, const char *key, struct text value)
{
	json_gap(json, ROW_GAP);
	json_open(json, NULL, '{');
	json_string(json, key, value);
}

/* These lines of the text have members of their own. */
static bool is_typed_fact(struct text title)
{
	return text_is_among(title, "events span samples markers") ||
	       text_is(title, "counter values") || text_is(title, "GPU jobs");
}

static void add_fact(struct json_writer *json, struct text title, const struct buffer *value)
{
	char *key = text_copy(title);
	for (char *at = key; (at = strchr(at, ' '));)
		*at = '_';
	json_key(json, text_of(key));
	json_string(json, NULL, buffer_text(value));
	free(key);
}

/* The values of a title that repeats are joined. The first two are the input and its format. */
static void add_facts(struct json_writer *json, const struct info *info)
{
	enum { OWN_MEMBERS = 2 };
	struct string_table titles = { 0 };
	ARRAY(struct buffer) values = { 0 };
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
		json_gap(json, i < OWN_MEMBERS ? MEMBER_GAP : ROW_GAP);
		add_fact(json, string_table_text(&titles, i), &values.items[i]);
		buffer_release(&values.items[i]);
		if (i + 1 == OWN_MEMBERS)
			open_member(json, "facts", '{');
	}
	json_close(json, '}');
	free(values.items);
	string_table_release(&titles);
}

static void add_totals(struct json_writer *json, const struct info *info)
{
	json_gap(json, MEMBER_GAP);
	json_number(json, "samples", info->samples);
	json_number(json, "lost", info->lost);
	json_number(json, "markers", info->markers);
	json_number(json, "counter_values", info->counter_values);
	json_number(json, "gpu_jobs", info->jobs);
	json_gap(json, MEMBER_GAP);
	add_optional(json, "begin", info->has_span, info->span.begin);
	add_optional(json, "end", info->has_span, info->span.end);
	add_optional(json, "span", info->has_span, info->span.end - info->span.begin);
}

static void add_events(struct json_writer *json, const struct info *info)
{
	info_rows rows = info_events(info);
	open_member(json, "events", '[');
	for (size_t i = 0; i < rows.count; i++) {
		const struct info_row *row = &rows.items[i];
		struct text event = string_table_text(&info->names, row->activity.event);
		const char *state = row->activity.off_cpu ? "off-cpu" : "on-cpu";
		open_row(json, "event", event);
		if (row->activity.is_interval)
			json_string(json, "sched",
				    string_table_text(&info->names, row->activity.sched));
		json_string(json, "state",
			    text_of(row->activity.state_unknown ? "unknown" : state));
		json_number(json, "samples", row->tally.samples);
		json_number(json, "weight", row->tally.weight);
		json_string(json, "unit", text_of(event_is_clock(event) ? "ns" : "count"));
		json_close(json, '}');
	}
	json_close(json, ']');
	free(rows.items);
}

static void add_threads(struct json_writer *json, struct info *info)
{
	info_rows rows = info_threads(info);
	open_member(json, "threads", '[');
	for (size_t i = 0; i < rows.count; i++) {
		const struct thread_activity *thread = &rows.items[i].activity;
		open_row(json, "thread", string_table_text(&info->names, thread->thread_name));
		add_id(json, "pid", thread->pid);
		add_id(json, "tid", thread->tid);
		json_number(json, "samples", rows.items[i].tally.samples);
		uint64_t unaccounted = 0;
		bool is_known = info_unaccounted(info, thread, &unaccounted);
		add_optional(json, "unaccounted", is_known, unaccounted);
		json_close(json, '}');
	}
	json_close(json, ']');
	free(rows.items);
}

static void add_unread(struct json_writer *json, struct info *info)
{
	info_sort_unread(info);
	open_member(json, "unread", '[');
	for (size_t i = 0; i < info->unread.count; i++) {
		const struct unread *unread = &info->unread.items[i];
		open_row(json, "name", string_table_text(&info->unread_names, unread->name));
		json_number(json, "count", unread->count);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void add_gaps(struct json_writer *json, struct gap_counter *counter)
{
	const struct gap *gaps;
	size_t count = gap_counter_list(counter, &gaps);
	struct buffer advice = { 0 };
	open_member(json, "missing_symbols", '[');
	for (size_t i = 0; i < count; i++) {
		open_row(json, "file", gaps[i].path);
		add_percent(json, "leaf_percent", gaps[i].leaf_share);
		add_percent(json, "stack_percent", gaps[i].stack_share);
		advice.size = 0;
		add_gap_advice(&advice, gaps[i].path, gaps[i].binary);
		json_string(json, "advice", buffer_text(&advice));
		json_close(json, '}');
	}
	json_close(json, ']');
	buffer_release(&advice);
}

/* Inside the array of segments. */
static struct json_writer resume_array(const struct info *info, struct output *output)
{
	struct json_writer json = { &output->buffer, true, .needs_comma = info->follows_another };
	if (!info->follows_another)
		json_open(&json, NULL, '[');
	return json;
}

void info_print_json(struct info *info, struct gap_counter *gaps, struct output *output)
{
	struct json_writer json = resume_array(info, output);
	json_open(&json, NULL, '{');
	add_facts(&json, info);
	add_totals(&json, info);
	add_events(&json, info);
	add_threads(&json, info);
	add_unread(&json, info);
	add_gaps(&json, gaps);
	json_gap(&json, "\n");
	json_close(&json, '}');
	output_written(output);
}

void info_end_json(const struct info *info, struct output *output)
{
	struct json_writer json = resume_array(info, output);
	json_close(&json, ']');
	output_add(output, TEXT("\n"));
}
