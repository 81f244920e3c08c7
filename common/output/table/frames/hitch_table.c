#include "output/table/frames/hitch_table.h"

#include "base/quantity.h"
#include "output/table/terminal_table.h"

struct hitch_writing {
	const struct hitches *hitches;
	bool is_readable;
	bool shows_thread, shows_via, shows_input;
	struct table table;
};

struct hitch_group {
	const struct charge *first;
	const struct timed_slice *worst;
	uint64_t slices, excess;
};

static bool has_key(const struct suspects *suspects, const char *title)
{
	for (size_t i = 0; i < suspects->keys.count; i++)
		if (strcmp(suspect_column_title(suspects, i), title) == 0)
			return true;
	return false;
}

static const char *thread_title(const struct hitches *hitches)
{
	return hitches->parties.has_blame ? "culprit" : "thread";
}

/* Programs get the keys that they asked for; people also get whose time it was. */
static struct hitch_writing start_writing(const struct hitches *hitches, enum table_format format)
{
	struct hitch_writing writing = { hitches, .is_readable = format == FORMAT_TABLE };
	const struct suspects *suspects = &hitches->suspects;
	bool has_blame = hitches->parties.has_blame;
	if (writing.is_readable) {
		writing.shows_thread = (has_blame || hitches->parties.has_several_threads) &&
				       !has_key(suspects, thread_title(hitches));
		writing.shows_via = !has_key(suspects, "via");
	} else {
		writing.shows_thread = writing.shows_via = has_blame && !suspects->keys.count;
	}
	writing.shows_input =
		hitches->times.view->totals.segments > 1 && !has_key(suspects, "input");
	return writing;
}

static void add_number_columns(struct table *table, const char *titles)
{
	for (struct text rest = text_of(titles); rest.size;) {
		struct text title = text_take_word(&rest);
		table_column(table, COLUMN_NUMBER, "%.*s", TEXT_ARG(title));
	}
}

static void add_cause_columns(struct hitch_writing *writing)
{
	const struct hitches *hitches = writing->hitches;
	struct table *table = &writing->table;
	for (size_t i = 0; i < suspect_column_count(&hitches->suspects); i++)
		table_column(table, COLUMN_NAME, "%s", suspect_column_title(&hitches->suspects, i));
	if (writing->shows_thread)
		table_column(table, COLUMN_NAME, "%s", thread_title(hitches));
	if (writing->shows_via) {
		table_column(table, COLUMN_NAME, hitches->parties.has_blame ? "via" : "how");
		table->columns.items[table->columns.count - 1].is_prose = true;
	}
}

static void add_cause_cells(struct hitch_writing *writing, const struct charge *cause)
{
	const struct hitches *hitches = writing->hitches;
	struct table *table = &writing->table;
	for (size_t i = 0; i < suspect_column_count(&hitches->suspects); i++)
		table_name(table, suspect_text(&hitches->suspects, cause->suspect, i));
	if (writing->shows_thread)
		table_name(table, cause_thread(hitches, cause));
	if (!writing->shows_via)
		return;
	struct text via = cause_via(hitches, cause);
	if (!writing->is_readable)
		table_name(table, via);
	else if (text_is(via, "-"))
		table_name(table, text_of(cause_manner(hitches, cause)));
	else
		table_number(table, "%.*s: %s", TEXT_ARG(via), cause_manner(hitches, cause));
}

static void add_milliseconds(struct hitch_writing *writing, const char *sign, uint64_t time)
{
	if (writing->is_readable)
		table_number(&writing->table, "%s%.*f", sign,
			     writing->hitches->budget < 1000000 ? 3 : 1, (double)time / 1e6);
	else
		table_number(&writing->table, "%.3f", (double)time / 1e6);
}

static const struct timed_slice *slice_of(const struct hitch_writing *writing,
					  const struct charge *cause)
{
	return &writing->hitches->times.all.items[cause->slice];
}

static void add_readable_rows(struct hitch_writing *writing)
{
	const charge_list *causes = &writing->hitches->causes;
	struct table *table = &writing->table;
	add_number_columns(table, "slice ms excess");
	add_cause_columns(writing);
	if (writing->shows_input)
		table_column(table, COLUMN_NAME, "input");
	for (size_t i = 0; i < causes->count; i++) {
		const struct charge *cause = &causes->items[i];
		const struct timed_slice *slice = slice_of(writing, cause);
		if (i && cause[-1].slice == cause->slice) {
			table_name(table, TEXT(""));
			table_name(table, TEXT(""));
		} else {
			table_number(table, "%" PRIu32, slice->number);
			add_milliseconds(writing, "", slice_length(slice));
		}
		if (cause->suspect == NO_SUSPECT)
			table_name(table, TEXT(""));
		else
			add_milliseconds(writing, "+", charge_excess(cause));
		add_cause_cells(writing, cause);
		if (writing->shows_input)
			table_name(table, slice->input);
	}
}

static void add_exact_rows(struct hitch_writing *writing)
{
	const charge_list *causes = &writing->hitches->causes;
	struct table *table = &writing->table;
	add_number_columns(table, "slice");
	table_column(table, COLUMN_NAME, "name");
	add_number_columns(table, "begin ms");
	add_cause_columns(writing);
	add_number_columns(table, "cause_ms typical_ms excess_ms");
	if (writing->shows_input)
		table_column(table, COLUMN_NAME, "input");
	for (size_t i = 0; i < causes->count; i++) {
		const struct charge *cause = &causes->items[i];
		const struct timed_slice *slice = slice_of(writing, cause);
		table_number(table, "%" PRIu32, slice->number);
		table_name(table, slice->name);
		table_number(table, "%" PRIu64, slice->span.begin);
		add_milliseconds(writing, "", slice_length(slice));
		add_cause_cells(writing, cause);
		add_milliseconds(writing, "", cause->time);
		add_milliseconds(writing, "", cause->typical);
		add_milliseconds(writing, "", charge_excess(cause));
		if (writing->shows_input)
			table_name(table, slice->input);
	}
}

static int compare_groups(const void *first, const void *second)
{
	const struct hitch_group *a = first, *b = second;
	return a->excess != b->excess ? COMPARE(b->excess, a->excess) : COMPARE(a->first, b->first);
}

/* Causes that print alike are one group. Returns their number; the caller frees them. */
static size_t gather_groups(const struct hitch_writing *writing, struct hitch_group **groups)
{
	const struct hitches *hitches = writing->hitches;
	struct tuple_table index = { 0 };
	*groups = allocate(hitches->causes.count + 1, sizeof(**groups));
	for (size_t i = 0; i < hitches->causes.count; i++) {
		const struct charge *cause = &hitches->causes.items[i];
		struct party party = { 0 };
		if (cause->party != NO_PARTY && !hitches->suspects.keys.count &&
		    hitches->parties.has_blame)
			party = *party_at(&hitches->parties, cause->party);
		uint32_t key[] = { cause->suspect, party.thread, party.via };
		struct hitch_group *group =
			&(*groups)[tuple_table_intern(&index, key, sizeof(key))];
		const struct timed_slice *slice = slice_of(writing, cause);
		if (!group->slices++ || slice_length(slice) > slice_length(group->worst)) {
			group->worst = slice;
			group->first = cause;
		}
		group->excess += charge_excess(cause);
	}
	size_t count = index.count;
	tuple_table_release(&index);
	qsort(*groups, count, sizeof(**groups), compare_groups);
	return count;
}

static void add_group_rows(struct hitch_writing *writing)
{
	struct table *table = &writing->table;
	if (writing->is_readable) {
		add_number_columns(table, "slices excess");
		table_column(table, COLUMN_NUMBER, "worst ms");
		table_column(table, COLUMN_NUMBER, "in slice");
	}
	add_cause_columns(writing);
	if (!writing->is_readable)
		add_number_columns(table, "slices excess_ms worst_ms worst_slice");
	struct hitch_group *groups;
	size_t count = gather_groups(writing, &groups);
	for (const struct hitch_group *group = groups; group < groups + count; group++) {
		if (!writing->is_readable)
			add_cause_cells(writing, group->first);
		table_number(table, "%" PRIu64, group->slices);
		add_milliseconds(writing, "+", group->excess);
		add_milliseconds(writing, "", slice_length(group->worst));
		table_number(table, "%" PRIu32, group->worst->number);
		if (writing->is_readable)
			add_cause_cells(writing, group->first);
	}
	free(groups);
}

static void write_opening(const struct hitches *hitches, struct output *output)
{
	static const unsigned percents[] = { 50, 95, 99, 100 };
	static const char *const names[] = { "; typically ", ", p95 ", ", p99 ", ", max " };
	struct buffer line = { 0 };
	add_grouped(&line, hitches->lengths.count);
	buffer_printf(&line, " frames, %.1f a second", hitches_rate(hitches));
	for (size_t i = 0; i < COUNT_OF(percents); i++) {
		buffer_add(&line, text_of(names[i]));
		add_duration(&line, (double)hitches_percentile(hitches, percents[i]));
	}
	write_heading(output, buffer_text(&line));
	line.size = 0;
	add_grouped(&line, hitches->slow_count);
	buffer_add(&line, TEXT(" over "));
	add_duration(&line, (double)hitches->budget);
	if (!hitches->settings.has_budget)
		buffer_add(&line, TEXT(", twice the typical"));
	buffer_printf(&line, " (%.1f%%)",
		      100.0 * (double)hitches->slow_count / (double)hitches->lengths.count);
	write_heading(output, buffer_text(&line));
	buffer_release(&line);
}

void write_hitch_table(const struct hitches *hitches, bool groups, enum table_format format,
		       struct output *output)
{
	struct hitch_writing writing = start_writing(hitches, format);
	if (writing.is_readable)
		write_opening(hitches, output);
	if (writing.is_readable && !hitches->slow_count)
		return;
	if (groups)
		add_group_rows(&writing);
	else if (writing.is_readable)
		add_readable_rows(&writing);
	else
		add_exact_rows(&writing);
	table_write(&writing.table, format, output);
}
