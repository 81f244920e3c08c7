#include "output/table/aggregate/ranking.h"

#include "base/limits.h"
#include "output/table/aggregate/line_order.h"

struct line line_of_row(struct grouping *grouping, uint32_t row)
{
	struct line line = { row, .own = grouping->rows.items[row].own,
			     .whole = row_whole(grouping, row) };
	if (grouping->settings.inclusive)
		line.inclusive = grouping->inclusive.items[row].sums;
	return line;
}

struct line line_part(struct grouping *grouping, const struct line *line, value_id column)
{
	value_id values[MAX_KEYS];
	size_t size = grouping->keys.count * sizeof(*values);
	memcpy(values, row_values(grouping, line->row), size);
	values[grouping->columns_key] = column;
	uint32_t row;
	if (!tuple_table_find(&grouping->row_values, values, size, &row))
		return (struct line){ .row = NO_ROW };
	return line_of_row(grouping, row);
}

static int compare_columns(const void *first, const void *second, void *key)
{
	value_id a = *(const value_id *)first, b = *(const value_id *)second;
	int order = compare_by_rules(key, a, b);
	return order ? order : key_compare_values(key, a, b);
}

static void add_column(struct ranking *ranking, const struct key *key, value_id value)
{
	for (size_t i = 0; i < ranking->columns.count; i++)
		if (ranking->columns.items[i] == value)
			return;
	if (ranking->columns.count == LIMIT_COLUMNS)
		fail("--columns: '%s' has more than the limit of %d values; use it with --by",
		     key->title, LIMIT_COLUMNS);
	ARRAY_PUSH(ranking->columns, value);
}

static void join_rows(struct ranking *ranking, struct grouping *grouping)
{
	struct key *key = grouping->keys.items[grouping->columns_key];
	struct tuple_table joined = { 0 };
	for (uint32_t row = 0; row < grouping->rows.count; row++) {
		value_id values[MAX_KEYS];
		size_t size = grouping->keys.count * sizeof(*values);
		memcpy(values, row_values(grouping, row), size);
		add_column(ranking, key, values[grouping->columns_key]);
		values[grouping->columns_key] = 0;
		struct line part = line_of_row(grouping, row);
		part.is_joined = true;
		if (grouping->within_key == grouping->columns_key)
			part.whole = grouping->events.items[values[EVENT_KEY]].all.weight;
		uint32_t index = tuple_table_intern(&joined, values, size);
		if (index == ranking->lines.count) {
			ARRAY_PUSH(ranking->lines, part);
			continue;
		}
		add_sums(&ranking->lines.items[index].own, part.own);
		add_sums(&ranking->lines.items[index].inclusive, part.inclusive);
	}
	tuple_table_release(&joined);
	if (ranking->columns.count)
		qsort_r(ranking->columns.items, ranking->columns.count, sizeof(value_id),
			compare_columns, key);
}

/* Events cannot be summed, so each line is a row of the input's first event, perhaps an empty one.
 */
static void join_events(struct ranking *ranking, struct grouping *grouping)
{
	for (value_id event = 0; event < grouping->events.count; event++)
		add_column(ranking, grouping->keys.items[EVENT_KEY], event);
	for (uint32_t row = 0; row < grouping->rows.count; row++)
		if (row_with_value(grouping, row, EVENT_KEY, 0) == row)
			ARRAY_PUSH(ranking->lines, line_of_row(grouping, row));
}

static void list_rows(struct ranking *ranking, struct grouping *grouping)
{
	ARRAY_RESERVE(ranking->lines, grouping->rows.count);
	for (uint32_t row = 0; row < grouping->rows.count; row++)
		ARRAY_PUSH(ranking->lines, line_of_row(grouping, row));
}

static void check_order(const struct grouping *grouping, enum sort_order order)
{
	bool has_classes = false;
	for (size_t i = 0; i < grouping->keys.count; i++)
		has_classes |= key_classes(grouping->keys.items[i]) != NULL;
	if (order == SORT_RULES && !has_classes)
		fail("--sort rules needs a label from sp-classify among the keys");
}

static bool reaches(struct line line, double least)
{
	return percent_of((double)MAX(line.own.weight, line.inclusive.weight), line.whole) >= least;
}

static bool is_large(const struct ranking *ranking, struct grouping *grouping,
		     const struct line *line, double least)
{
	if (least <= 0 || reaches(*line, least))
		return true;
	for (size_t i = 0; i < ranking->columns.count; i++)
		if (reaches(line_part(grouping, line, ranking->columns.items[i]), least))
			return true;
	return false;
}

struct ranking rank_rows(struct grouping *grouping, enum sort_order order, uint64_t top)
{
	return rank_rows_above(grouping, order, top, 0);
}

struct ranking rank_rows_above(struct grouping *grouping, enum sort_order order, uint64_t top,
			       double least)
{
	check_order(grouping, order);
	struct ranking ranking = { 0 };
	if (grouping->has_event_columns)
		join_events(&ranking, grouping);
	else if (grouping->columns_key)
		join_rows(&ranking, grouping);
	else
		list_rows(&ranking, grouping);
	sort_lines(&ranking, grouping, order);
	struct section *section = NULL;
	struct line *kept = ranking.lines.items;
	for (size_t i = 0; i < ranking.lines.count; i++) {
		const struct line *line = &ranking.lines.items[i];
		value_id event = row_values(grouping, line->row)[EVENT_KEY];
		if (!section || section->event != event) {
			ARRAY_PUSH(ranking.sections,
				   (struct section){ .event = event, .lines = kept });
			section = &ranking.sections.items[ranking.sections.count - 1];
		}
		if ((!top || section->count < top) && is_large(&ranking, grouping, line, least)) {
			*kept++ = *line;
			section->count++;
		} else {
			section->hidden_count++;
			section->hidden_weight += line->own.weight;
		}
	}
	ranking.lines.count = kept ? (size_t)(kept - ranking.lines.items) : 0;
	return ranking;
}

void ranking_release(struct ranking *ranking)
{
	free(ranking->sections.items);
	free(ranking->columns.items);
	free(ranking->lines.items);
	free(ranking->depths.items);
}
