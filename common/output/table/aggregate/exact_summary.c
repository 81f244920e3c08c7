#include "output/table/aggregate/summary.h"

struct exact_writing {
	const struct summary *summary;
	struct table table;
	struct twin_finder twins;
	running_sums running;
	bool has_time_per_frame, has_weight_per_frame;
	bool has_units; /* for people to read */
};

void add_key_columns(struct table *table, const struct grouping *grouping)
{
	for (size_t key = 1; key < grouping->keys.count; key++)
		if (key != grouping->columns_key)
			table_column(table, COLUMN_NAME, "%s", grouping->keys.items[key]->title);
}

void add_key_cells(struct table *table, const struct grouping *grouping, uint32_t row)
{
	for (size_t key = 1; key < grouping->keys.count; key++)
		if (key != grouping->columns_key)
			table_name(table, row_text(grouping, row, key));
}

size_t distance_to_twin(struct twin_finder *finder, const struct summary *summary,
			const struct section *section, size_t index)
{
	if (summary->spread || grouping_has_columns(summary->grouping) ||
	    summary->grouping->input_key || summary->is_tree || summary->is_cumulative)
		return 0;
	const struct line *line = &section->lines[index];
	uint64_t hash = hash_pair(line->own.weight, line->inclusive.weight);
	uint32_t *known = &finder->lines_plus_one[hash % COUNT_OF(finder->lines_plus_one)];
	const struct line *twin = *known ? &section->lines[*known - 1] : line;
	*known = (uint32_t)index + 1;
	bool is_equal = twin->whole == line->whole &&
			memcmp(&twin->own, &line->own, sizeof(line->own)) == 0 &&
			memcmp(&twin->inclusive, &line->inclusive, sizeof(line->inclusive)) == 0;
	return is_equal ? (size_t)(line - twin) : 0;
}

double add_to_running_share(running_sums *sums, const struct grouping *grouping,
			    const struct line *line)
{
	bool has_scope = grouping->within_key && grouping->within_key != grouping->columns_key;
	size_t scope = has_scope ? row_values(grouping, line->row)[grouping->within_key] : 0;
	ARRAY_EXTEND(*sums, scope + 1);
	sums->items[scope] += line->own.weight;
	return percent_of((double)sums->items[scope], line->whole);
}

static void add_weight_cell(struct exact_writing *writing, long double weight, int decimals,
			    value_id event)
{
	if (writing->has_units && grouping_event_is_time(writing->summary->grouping, event))
		table_duration(&writing->table, (double)weight);
	else
		table_number(&writing->table, "%.*Lf", decimals, weight);
}

static void add_sum_columns(struct exact_writing *writing, const char *prefix, const char *suffix)
{
	const char *const names[] = { "samples", "weight", "percent",
				      writing->has_time_per_frame ? "ms_per_frame" : NULL,
				      writing->has_weight_per_frame ? "weight_per_frame" : NULL };
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (names[i])
			table_column(&writing->table, COLUMN_NUMBER, "%s%s%s", prefix, names[i],
				     suffix);
}

static void add_sum_cells(struct exact_writing *writing, const struct line *line, struct sums sums,
			  value_id event)
{
	const struct summary *summary = writing->summary;
	struct table *table = &writing->table;
	table_number(table, "%" PRIu64, sums.samples);
	if (writing->has_units && grouping_event_is_time(summary->grouping, event))
		table_duration(table, (double)sums.weight);
	else
		table_number(table, "%" PRIu64, sums.weight);
	table_number(table, "%.2f", percent_of((double)sums.weight, line->whole));
	if (!summary->scale.kind)
		return;
	bool gives_time = scale_gives_time(&summary->scale, summary->grouping, event);
	if (!gives_time && writing->has_time_per_frame)
		table_name(table, TEXT(""));
	table_number(table, "%.3f",
		     scale_apply(&summary->scale, summary->grouping, line, (double)sums.weight));
	if (gives_time && writing->has_weight_per_frame)
		table_name(table, TEXT(""));
}

static void add_number_columns(struct exact_writing *writing, const char *suffix)
{
	add_sum_columns(writing, "", suffix);
	if (summary_is_inclusive(writing->summary))
		add_sum_columns(writing, "inclusive_", suffix);
}

static void add_number_cells(struct exact_writing *writing, struct line line, value_id event)
{
	add_sum_cells(writing, &line, line.own, event);
	if (summary_is_inclusive(writing->summary))
		add_sum_cells(writing, &line, line.inclusive, event);
}

static void add_columns(struct exact_writing *writing)
{
	const struct summary *summary = writing->summary;
	const struct grouping *grouping = summary->grouping;
	add_key_columns(&writing->table, grouping);
	if (!grouping->has_event_columns) {
		table_column(&writing->table, COLUMN_NAME, "event");
		add_number_columns(writing, "");
	}
	if (summary->is_cumulative)
		table_column(&writing->table, COLUMN_NUMBER, "cumulative_percent");
	if (summary->is_tree)
		table_column(&writing->table, COLUMN_NUMBER, "depth");
	for (size_t i = 0; summary->spread && i < SPREAD_FIGURES; i++)
		table_column(&writing->table, COLUMN_NUMBER, "%s", spread_figure_names[i]);
	struct buffer suffix = { 0 };
	for (size_t i = 0; i < summary->ranking.columns.count; i++) {
		suffix.size = 0;
		buffer_add_byte(&suffix, ':');
		buffer_add(&suffix, key_value_text(grouping->keys.items[grouping->columns_key],
						   summary->ranking.columns.items[i]));
		add_number_columns(writing, buffer_string(&suffix));
	}
	buffer_release(&suffix);
}

static void add_line(struct exact_writing *writing, const struct section *section, size_t index)
{
	const struct summary *summary = writing->summary;
	const struct line *line = &section->lines[index];
	value_id event = section->event;
	load_keys_ahead(summary->grouping, section, index);
	add_key_cells(&writing->table, summary->grouping, line->row);
	bool has_one_event = !summary->grouping->has_event_columns;
	if (has_one_event)
		table_name(&writing->table, row_text(summary->grouping, line->row, EVENT_KEY));
	size_t distance = distance_to_twin(&writing->twins, summary, section, index);
	if (distance) {
		table_repeat_numbers(&writing->table, distance);
		return;
	}
	if (has_one_event)
		add_number_cells(writing, *line, event);
	if (summary->is_cumulative)
		table_number(&writing->table, "%.2f",
			     add_to_running_share(&writing->running, summary->grouping, line));
	if (summary->is_tree)
		table_number(&writing->table, "%" PRIu32, summary_depth(summary, line));
	if (summary->spread) {
		long double figures[SPREAD_FIGURES];
		slice_spread_figures(summary->spread, line->row, figures);
		for (size_t i = 0; i < SPREAD_FIGURES; i++)
			add_weight_cell(writing, figures[i], i == SPREAD_MEAN ? 3 : 0, event);
	}
	for (size_t i = 0; i < summary->ranking.columns.count; i++) {
		value_id column = summary->ranking.columns.items[i];
		add_number_cells(writing, line_part(summary->grouping, line, column),
				 has_one_event ? event : column);
	}
}

void write_exact_summary(const struct summary *summary, enum table_format format,
			 struct output *output)
{
	struct exact_writing writing = { .summary = summary,
					 .has_units = format == FORMAT_MARKDOWN };
	for (value_id event = 0; summary->scale.kind && event < summary->grouping->events.count;
	     event++) {
		bool gives_time = scale_gives_time(&summary->scale, summary->grouping, event);
		writing.has_time_per_frame |= gives_time;
		writing.has_weight_per_frame |= !gives_time;
	}
	writing.has_time_per_frame |= summary->scale.kind && !writing.has_weight_per_frame;
	add_columns(&writing);
	table_expect_rows(&writing.table, summary->ranking.lines.count);
	for (size_t i = 0; i < summary->ranking.sections.count; i++) {
		const struct section *section = &summary->ranking.sections.items[i];
		writing.twins = (struct twin_finder){ 0 };
		writing.running.count = 0;
		for (size_t line = 0; line < section->count; line++)
			add_line(&writing, section, line);
	}
	table_write(&writing.table, format, output);
	free(writing.running.items);
}
