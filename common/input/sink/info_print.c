/* The tables of --info. Names come last in a row, so that their width never matters. */
#include "input/sink/info.h"

#include "base/escape.h"
#include "base/quantity.h"

enum { MAX_ROWS = 20, TITLE_WIDTH = 20 };

static void add_facts(struct buffer *out, const struct info *info)
{
	struct text rest = buffer_text(&info->facts);
	for (struct text title, value; info_next_fact(&rest, &title, &value);) {
		int padding = title.size < TITLE_WIDTH ? TITLE_WIDTH - (int)title.size : 0;
		buffer_printf(out, "%.*s:%*s %.*s\n", TEXT_ARG(title), padding, "",
			      TEXT_ARG(value));
	}
}

static void add_amount(struct buffer *out, int width, uint64_t amount, bool is_duration)
{
	struct buffer cell = { 0 };
	if (is_duration)
		add_duration(&cell, (double)amount);
	else
		add_grouped(&cell, amount);
	buffer_printf(out, "%*s  ", width, buffer_string(&cell));
	buffer_release(&cell);
}

static void add_id(struct buffer *out, int64_t id)
{
	if (id == NO_ID)
		buffer_printf(out, "%8s  ", "-");
	else
		buffer_printf(out, "%8" PRId64 "  ", id);
}

static void add_events(struct buffer *out, const struct info *info)
{
	info_rows rows = info_events(info);
	buffer_printf(out, "\n%11s  %18s  event\n", "samples", "weight");
	for (const struct info_row *row = rows.items; row < rows.items + rows.count; row++) {
		struct text event = string_table_text(&info->names, row->activity.event);
		add_amount(out, 11, row->tally.samples, false);
		add_amount(out, 18, row->tally.weight, event_is_clock(event));
		escape_printable(out, event);
		if (row->activity.is_interval) {
			buffer_add(out, TEXT(", "));
			escape_printable(out, string_table_text(&info->names, row->activity.sched));
		} else if (row->activity.off_cpu) {
			buffer_add(out, TEXT(", off CPU"));
		}
		buffer_add_byte(out, '\n');
	}
	free(rows.items);
}

static void add_rest(struct buffer *out, size_t rows)
{
	if (rows > MAX_ROWS)
		buffer_printf(out, "and %zu more\n", rows - MAX_ROWS);
}

static bool has_notable_gap(struct info *info, const struct info_row *rows, size_t count)
{
	uint64_t unaccounted;
	for (size_t i = 0; i < count; i++)
		if (info_unaccounted(info, &rows[i].activity, &unaccounted) &&
		    unaccounted_is_notable(unaccounted, info->span))
			return true;
	return false;
}

static void add_unaccounted(struct buffer *out, struct info *info,
			    const struct thread_activity *thread)
{
	uint64_t unaccounted;
	if (!info_unaccounted(info, thread, &unaccounted)) {
		buffer_printf(out, "%18s  ", "-");
		return;
	}
	add_amount(out, 10, unaccounted, true);
	buffer_printf(out, "%5.1f%%  ",
		      100 * (double)unaccounted / (double)(info->span.end - info->span.begin));
}

static void add_threads(struct buffer *out, struct info *info)
{
	info_rows rows = info_threads(info);
	size_t shown = MIN(rows.count, MAX_ROWS);
	bool shows_gaps = has_notable_gap(info, rows.items, shown);
	buffer_printf(out, "\n%11s  %8s  %8s  ", "samples", "pid", "tid");
	if (shows_gaps)
		buffer_printf(out, "%18s  ", "unaccounted");
	buffer_add(out, TEXT("thread\n"));
	for (size_t i = 0; i < shown; i++) {
		const struct thread_activity *thread = &rows.items[i].activity;
		add_amount(out, 11, rows.items[i].tally.samples, false);
		add_id(out, thread->pid);
		add_id(out, thread->tid);
		if (shows_gaps)
			add_unaccounted(out, info, thread);
		escape_printable(out, string_table_text(&info->names, thread->thread_name));
		buffer_add_byte(out, '\n');
	}
	add_rest(out, rows.count);
	if (shows_gaps)
		buffer_add(out, TEXT("Unaccounted time is the part of the span that is in none of "
				     "a thread's samples:\n"
				     "a wait under way when the recording began, or time outside "
				     "the thread's life.\n"));
	free(rows.items);
}

static void add_gaps(struct buffer *out, struct gap_counter *counter)
{
	const struct gap *gaps;
	size_t count = gap_counter_list(counter, &gaps);
	if (!count) {
		buffer_add(out, TEXT("\nNo file lacks symbols.\n"));
		return;
	}
	buffer_printf(out, "\n%11s  %8s  file that lacks symbols, and its share of the weight\n",
		      "as leaf", "on stack");
	struct buffer advice = { 0 };
	for (const struct gap *gap = gaps; gap < gaps + MIN(count, MAX_ROWS); gap++) {
		buffer_printf(out, "%10.2f%%  %7.2f%%  ", 100 * gap->leaf_share,
			      100 * gap->stack_share);
		escape_printable(out, gap->path);
		advice.size = 0;
		add_gap_advice(&advice, gap->path, gap->binary);
		buffer_printf(out, "\n%25s", "");
		escape_printable(out, buffer_text(&advice));
		buffer_add_byte(out, '\n');
	}
	buffer_release(&advice);
	add_rest(out, count);
	buffer_add(out, TEXT("sp-decode takes --symdir and --symfs for a perf.data, and "
			     "sp-symbolize for any stream.\n"));
}

static void add_unread(struct buffer *out, struct info *info)
{
	info_sort_unread(info);
	buffer_printf(out, "\n%11s  event or packet that was not read\n", "count");
	for (size_t i = 0; i < info->unread.count; i++) {
		add_amount(out, 11, info->unread.items[i].count, false);
		escape_printable(
			out, string_table_text(&info->unread_names, info->unread.items[i].name));
		buffer_add_byte(out, '\n');
	}
}

void info_print(struct info *info, struct gap_counter *gaps, struct output *output)
{
	struct buffer *out = &output->buffer;
	if (info->follows_another)
		buffer_add_byte(out, '\n');
	add_facts(out, info);
	if (info->activities.count) {
		add_events(out, info);
		add_threads(out, info);
		add_gaps(out, gaps);
	}
	if (info->unread.count)
		add_unread(out, info);
	output_written(output);
}
