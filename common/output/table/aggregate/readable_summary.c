#include "base/escape.h"
#include "base/quantity.h"
#include "output/table/aggregate/summary.h"
#include "output/table/terminal_table.h"

/* The line above an event's table, which says what its numbers are parts of. */

static void add_amount(struct buffer *out, const char *before, uint64_t weight, bool is_time)
{
	buffer_add(out, text_of(before));
	if (is_time)
		add_duration(out, (double)weight);
	else
		add_grouped(out, weight);
}

/* "1 row", "1,200 rows" */
static void add_count(struct buffer *out, uint64_t count, const char *noun)
{
	add_grouped(out, count);
	buffer_printf(out, " %s%s", noun, count == 1 ? "" : "s");
}

static void add_totals(struct buffer *out, const struct event_sums *event, bool is_time)
{
	add_count(out, event->all.samples, event->has_intervals ? "interval" : "sample");
	if (event->all.weight != event->all.samples)
		add_amount(out, is_time ? ", " : ", weight ", event->all.weight, is_time);
	if (!event->has_on_cpu && !event->has_off_cpu && event->unknown.weight) {
		buffer_add(out, TEXT(" (on or off CPU)"));
	} else if (event->has_off_cpu || event->unknown.weight) {
		add_amount(out, " (",
			   event->all.weight - event->off_cpu.weight - event->unknown.weight,
			   is_time);
		add_amount(out, " on CPU, ", event->off_cpu.weight, is_time);
		if (event->unknown.weight)
			add_amount(out, " off CPU, ", event->unknown.weight, is_time);
		buffer_add(out, event->unknown.weight ? TEXT(" unknown)") : TEXT(" off CPU)"));
	}
}

static void add_extent(struct buffer *out, const struct summary *summary)
{
	const struct grouping *grouping = summary->grouping;
	const struct extent *extent = &grouping->extent;
	const char *of_all = grouping->input_extents.count > 1 ? " in all inputs" : "";
	if (extent->duration && !extent->lacks_span)
		add_amount(out, extent->omitted ? " in slices that last " : " in a span of ",
			   extent->duration, true);
	if (summary->scale.kind == SCALE_TO)
		add_amount(out, *of_all ? "; each input scaled to " : "; scaled to ",
			   summary->scale.duration, true);
	else if (summary->scale.kind)
		buffer_printf(out, "; %g frames%s", scale_frames(&summary->scale, grouping, extent),
			      of_all);
	if (summary->spread) {
		buffer_add(out, TEXT("; "));
		add_count(out, extent->whole_slices, "slice");
		buffer_printf(out, "%s%s", of_all,
			      extent->has_partial_slices ? " without the first and last" : "");
	}
}

static void add_caveats(struct buffer *out, const struct summary *summary,
			const struct event_sums *event)
{
	const struct grouping *grouping = summary->grouping;
	if (grouping->conditions.count)
		buffer_printf(out, "; --where keeps %.2f%%",
			      percent_of((double)event->shown.weight, event->all.weight));
	if (grouping->within_key) {
		buffer_add(out, TEXT("; shares within each "));
		escape_printable(out, text_of(grouping->keys.items[grouping->within_key]->title));
	}
	if (summary->is_tree && summary->least > 0)
		buffer_printf(out, "; calls of at least %g%%", summary->least);
	if (event->has_off_cpu && summary->gaps.unaccounted)
		buffer_printf(out, "; %.1f%% of the threads' span is unaccounted for",
			      percent_of((double)summary->gaps.unaccounted, summary->gaps.span));
	if (grouping->view->totals.lost) {
		buffer_add(out, TEXT("; the recorder lost "));
		add_count(out, grouping->view->totals.lost,
			  grouping->view->totals.is_traced ? "event" : "sample");
	}
}

static void write_summary_heading(const struct summary *summary, value_id event,
				  struct output *output)
{
	const struct grouping *grouping = summary->grouping;
	struct buffer line = { 0 };
	escape_printable(&line, key_value_text(grouping->keys.items[EVENT_KEY], event));
	buffer_add(&line, TEXT(": "));
	add_totals(&line, &grouping->events.items[event], grouping_event_is_time(grouping, event));
	add_extent(&line, summary);
	add_caveats(&line, summary, &grouping->events.items[event]);
	write_heading(output, buffer_text(&line));
	buffer_release(&line);
}

struct readable_writing {
	const struct summary *summary;
	const struct section *section;
	struct table table;
	bool is_time, gives_time, is_inclusive;
	bool shows_weight; /* not when it only repeats the count of samples */
	double largest_share;
	uint64_t largest_weight;
	running_sums running;
};

/* One unit for a whole column, so that its digits line up. */
static void add_weight_cell(struct readable_writing *writing, uint64_t weight)
{
	if (!writing->is_time)
		table_grouped(&writing->table, weight);
	else if (writing->largest_weight >= 10000000000)
		table_number(&writing->table, "%.3f s", (double)weight / 1e9);
	else
		table_number(&writing->table, "%.*f ms",
			     writing->largest_weight >= 10000000 ? 2 : 4, (double)weight / 1e6);
}

static void add_share_cell(struct readable_writing *writing, const struct line *line,
			   uint64_t weight)
{
	table_number(&writing->table, "%.2f%%", percent_of((double)weight, line->whole));
}

static void add_scaled_cell(struct readable_writing *writing, const struct line *line,
			    uint64_t weight)
{
	table_number(&writing->table, "%.3f",
		     scale_apply(&writing->summary->scale, writing->summary->grouping, line,
				 (double)weight));
}

static void add_running_column(struct readable_writing *writing)
{
	if (writing->summary->is_cumulative)
		table_column(&writing->table, COLUMN_NUMBER, "so far");
}

static void add_running_cell(struct readable_writing *writing, const struct line *line)
{
	if (writing->summary->is_cumulative)
		table_number(
			&writing->table, "%.2f%%",
			add_to_running_share(&writing->running, writing->summary->grouping, line));
}

static const char *per_frame_title(const struct readable_writing *writing)
{
	return writing->gives_time ? "ms/frame" : "per frame";
}

static void add_plain_columns(struct readable_writing *writing)
{
	const struct summary *summary = writing->summary;
	struct table *table = &writing->table;
	table_column(table, COLUMN_NUMBER, writing->is_inclusive ? "self" : "share");
	add_running_column(writing);
	if (writing->is_inclusive)
		table_column(table, COLUMN_NUMBER, "incl.");
	table_column(table, COLUMN_BAR, "%s", "");
	if (summary->scale.kind)
		table_column(table, COLUMN_NUMBER, "%s", per_frame_title(writing));
	if (summary->scale.kind && writing->is_inclusive)
		table_column(table, COLUMN_NUMBER, "incl. %s", per_frame_title(writing));
	const char *weight = writing->is_time ? "time" : "weight";
	if (writing->shows_weight)
		table_column(table, COLUMN_NUMBER, "%s", weight);
	if (writing->is_inclusive && !summary->scale.kind)
		table_column(table, COLUMN_NUMBER, "incl. %s",
			     writing->shows_weight ? weight : "samples");
	table_column(table, COLUMN_NUMBER, "samples");
	for (size_t i = 0; summary->spread && i < SPREAD_FIGURES; i++)
		table_column(table, COLUMN_NUMBER, "%s%s", spread_figure_names[i],
			     writing->is_time ? " ms" : "");
}

static double bar_length(const struct readable_writing *writing, uint64_t weight, uint64_t whole)
{
	return weight ? percent_of((double)weight, whole) / writing->largest_share : 0;
}

static void add_plain_cells(struct readable_writing *writing, const struct line *line)
{
	const struct summary *summary = writing->summary;
	add_share_cell(writing, line, line->own.weight);
	add_running_cell(writing, line);
	if (writing->is_inclusive)
		add_share_cell(writing, line, line->inclusive.weight);
	table_bar(&writing->table, bar_length(writing, line->own.weight, line->whole),
		  bar_length(writing, line->inclusive.weight, line->whole));
	if (summary->scale.kind)
		add_scaled_cell(writing, line, line->own.weight);
	if (summary->scale.kind && writing->is_inclusive)
		add_scaled_cell(writing, line, line->inclusive.weight);
	if (writing->shows_weight)
		add_weight_cell(writing, line->own.weight);
	if (writing->is_inclusive && !summary->scale.kind)
		add_weight_cell(writing, line->inclusive.weight);
	table_grouped(&writing->table, line->own.samples);
	if (!summary->spread)
		return;
	long double figures[SPREAD_FIGURES];
	slice_spread_figures(summary->spread, line->row, figures);
	for (size_t i = 0; i < SPREAD_FIGURES; i++)
		table_number(&writing->table, "%.*Lf", writing->is_time ? 3 : i == SPREAD_MEAN,
			     writing->is_time ? figures[i] / 1e6 : figures[i]);
}

/* A tree leads with the inclusive numbers, and leaves room for its names. */
static void add_tree_columns(struct readable_writing *writing)
{
	struct table *table = &writing->table;
	table_column(table, COLUMN_NUMBER, "incl.");
	table_column(table, COLUMN_NUMBER, "self");
	table_column(table, COLUMN_NUMBER, "incl. %s",
		     writing->summary->scale.kind ? per_frame_title(writing)
		     : writing->is_time		  ? "time"
		     : writing->shows_weight	  ? "weight"
						  : "samples");
	add_key_columns(table, writing->summary->grouping);
	table->columns.items[table->columns.count - 1].is_indented = true;
}

static void add_tree_cells(struct readable_writing *writing, const struct line *line)
{
	const struct summary *summary = writing->summary;
	const struct grouping *grouping = summary->grouping;
	add_share_cell(writing, line, line->inclusive.weight);
	add_share_cell(writing, line, line->own.weight);
	if (summary->scale.kind)
		add_scaled_cell(writing, line, line->inclusive.weight);
	else
		add_weight_cell(writing, line->inclusive.weight);
	for (size_t key = 1; key < grouping->last_key; key++)
		table_name(&writing->table, row_text(grouping, line->row, key));
	table_branch(&writing->table, row_text(grouping, line->row, grouping->last_key),
		     summary_depth(summary, line));
}

/*
 * Under --columns each value gets one figure, two with --inclusive: per frame, or else a share. An
 * event gets both its amount and its share.
 */
static void add_side_columns(struct readable_writing *writing, struct text title, value_id event)
{
	const struct summary *summary = writing->summary;
	table_column(&writing->table, COLUMN_NUMBER, "%.*s%s", TEXT_ARG(title),
		     !summary->scale.kind					   ? ""
		     : scale_gives_time(&summary->scale, summary->grouping, event) ? " ms/frame"
										   : "/frame");
	if (summary->grouping->has_event_columns)
		table_column(&writing->table, COLUMN_NUMBER,
			     writing->is_inclusive ? "self" : "share");
	if (writing->is_inclusive)
		table_column(&writing->table, COLUMN_NUMBER, "incl.");
}

static void add_event_cell(struct readable_writing *writing, const struct line *part,
			   value_id event)
{
	const struct grouping *grouping = writing->summary->grouping;
	writing->is_time = grouping_event_is_time(grouping, event);
	writing->largest_weight = grouping->events.items[event].shown.weight;
	if (writing->summary->scale.kind)
		add_scaled_cell(writing, part, part->own.weight);
	else
		add_weight_cell(writing, part->own.weight);
}

static void add_side_cells(struct readable_writing *writing, const struct line *part)
{
	const struct summary *summary = writing->summary;
	bool is_scaled = summary->scale.kind && !summary->grouping->has_event_columns;
	(is_scaled ? add_scaled_cell : add_share_cell)(writing, part, part->own.weight);
	if (writing->is_inclusive)
		(is_scaled ? add_scaled_cell : add_share_cell)(writing, part,
							       part->inclusive.weight);
}

static void fill_side_by_side(struct readable_writing *writing)
{
	const struct ranking *ranking = &writing->summary->ranking;
	struct grouping *grouping = writing->summary->grouping;
	const struct section *section = writing->section;
	bool has_events = grouping->has_event_columns;
	for (size_t i = 0; i < ranking->columns.count; i++) {
		value_id column = ranking->columns.items[i];
		add_side_columns(
			writing,
			key_value_text(grouping->keys.items[grouping->columns_key], column),
			has_events ? column : section->event);
	}
	if (!has_events)
		add_side_columns(writing, TEXT("all"), section->event);
	add_running_column(writing);
	add_key_columns(&writing->table, grouping);
	for (const struct line *line = section->lines; line < section->lines + section->count;
	     line++) {
		for (size_t i = 0; i < ranking->columns.count; i++) {
			struct line part = line_part(grouping, line, ranking->columns.items[i]);
			if (has_events)
				add_event_cell(writing, &part, ranking->columns.items[i]);
			add_side_cells(writing, &part);
		}
		if (!has_events)
			add_side_cells(writing, line);
		add_running_cell(writing, line);
		add_key_cells(&writing->table, grouping, line->row);
	}
}

static void fill_tree(struct readable_writing *writing)
{
	add_tree_columns(writing);
	for (size_t row = 0; row < writing->section->count; row++)
		add_tree_cells(writing, &writing->section->lines[row]);
}

static void fill_plain(struct readable_writing *writing)
{
	const struct summary *summary = writing->summary;
	add_plain_columns(writing);
	add_key_columns(&writing->table, summary->grouping);
	table_expect_rows(&writing->table, writing->section->count);
	struct twin_finder twins = { 0 };
	for (size_t row = 0; row < writing->section->count; row++) {
		const struct line *line = &writing->section->lines[row];
		size_t distance = distance_to_twin(&twins, summary, writing->section, row);
		if (distance)
			table_repeat_numbers(&writing->table, distance);
		else
			add_plain_cells(writing, line);
		load_keys_ahead(summary->grouping, writing->section, row);
		add_key_cells(&writing->table, summary->grouping, line->row);
	}
}

static void write_section(const struct summary *summary, const struct section *section,
			  struct output *output)
{
	const struct grouping *grouping = summary->grouping;
	const struct event_sums *event = &grouping->events.items[section->event];
	struct readable_writing writing = {
		.summary = summary,
		.section = section,
		.is_time = grouping_event_is_time(grouping, section->event),
		.gives_time = scale_gives_time(&summary->scale, grouping, section->event),
		.is_inclusive = grouping->settings.inclusive,
		.shows_weight = event->all.weight != event->all.samples,
	};
	for (const struct line *line = section->lines; line < section->lines + section->count;
	     line++) {
		uint64_t weight = MAX(line->own.weight, line->inclusive.weight);
		writing.largest_weight = MAX(writing.largest_weight, weight);
		writing.largest_share =
			MAX(writing.largest_share, percent_of((double)weight, line->whole));
	}
	write_summary_heading(summary, section->event, output);
	for (size_t i = 1; grouping->has_event_columns && i < summary->ranking.columns.count; i++)
		write_summary_heading(summary, summary->ranking.columns.items[i], output);
	if (grouping_has_columns(grouping))
		fill_side_by_side(&writing);
	else if (summary->is_tree)
		fill_tree(&writing);
	else
		fill_plain(&writing);
	free(writing.running.items);
	table_write(&writing.table, FORMAT_TABLE, output);
	if (section->hidden_count) {
		output_add(output, TEXT("and "));
		add_count(&output->buffer, section->hidden_count, "more row");
		output_printf(output, ", with %.2f%% of the weight\n",
			      percent_of((double)section->hidden_weight, event->all.weight));
	}
}

void write_readable_summary(const struct summary *summary, struct output *output)
{
	if (!summary->ranking.sections.count)
		output_add(output, TEXT("no samples\n"));
	for (size_t i = 0; i < summary->ranking.sections.count; i++) {
		if (i)
			output_add(output, TEXT("\n"));
		write_section(summary, &summary->ranking.sections.items[i], output);
	}
}
