#include "report/ranking.h"

enum { MAX_COLUMNS = 256 };

struct ordering {
	const struct grouping *grouping;
	enum sort_order order;
};

static struct line line_of_row(struct grouping *grouping, uint32_t row)
{
	struct line line = { row, grouping->rows.items[row].own,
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

/* Classes in rule order, then the default, then anything else. */
static uint32_t rule_rank(const struct key *key, value_id value)
{
	struct class_list *list = key_classes(key);
	uint32_t rank;
	if (!list)
		return 0;
	if (string_table_find(&list->classes, key_value_text(key, value), &rank))
		return rank;
	return UINT32_MAX - string_table_find(&list->defaults, key_value_text(key, value), &rank);
}

static int compare_by_rules(const struct key *key, value_id a, value_id b)
{
	uint32_t first = rule_rank(key, a), second = rule_rank(key, b);
	return COMPARE(first, second);
}

static int compare_keys(const struct grouping *grouping, const struct line *a, const struct line *b,
			int (*compare)(const struct key *, value_id, value_id))
{
	int order = 0;
	for (size_t i = 1; i < grouping->keys.count && !order; i++)
		if (i != grouping->columns_key)
			order = compare(grouping->keys.items[i], row_values(grouping, a->row)[i],
					row_values(grouping, b->row)[i]);
	return order;
}

static int compare_lines(const void *first, const void *second, void *context)
{
	const struct ordering *ordering = context;
	const struct grouping *grouping = ordering->grouping;
	const struct line *a = first, *b = second;
	value_id events[] = { row_values(grouping, a->row)[EVENT_KEY],
			      row_values(grouping, b->row)[EVENT_KEY] };
	if (events[0] != events[1])
		return key_compare_values(grouping->keys.items[EVENT_KEY], events[0], events[1]);
	int order = 0;
	if (ordering->order == SORT_SAMPLES)
		order = COMPARE(b->own.samples, a->own.samples);
	else if (ordering->order == SORT_INCLUSIVE)
		order = COMPARE(b->inclusive.weight, a->inclusive.weight);
	else if (ordering->order == SORT_RULES)
		order = compare_keys(grouping, a, b, compare_by_rules);
	if (!order && (ordering->order == SORT_WEIGHT || ordering->order == SORT_RULES))
		order = COMPARE(b->own.weight, a->own.weight);
	return order ? order : compare_keys(grouping, a, b, key_compare_values);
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
	if (ranking->columns.count == MAX_COLUMNS)
		fail("--columns: '%s' has more than the limit of %d values; use it with --by",
		     key->title, MAX_COLUMNS);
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

static void check_order(const struct grouping *grouping, enum sort_order order)
{
	bool has_classes = false;
	for (size_t i = 0; i < grouping->keys.count; i++)
		has_classes |= key_classes(grouping->keys.items[i]) != NULL;
	if (order == SORT_RULES && !has_classes)
		fail("--sort rules needs a label from sp-classify among the keys");
}

struct ranking rank_rows(struct grouping *grouping, enum sort_order order, uint64_t top)
{
	check_order(grouping, order);
	struct ranking ranking = { 0 };
	if (grouping->columns_key)
		join_rows(&ranking, grouping);
	for (uint32_t row = 0; row < grouping->rows.count && !grouping->columns_key; row++)
		ARRAY_PUSH(ranking.lines, line_of_row(grouping, row));
	if (ranking.lines.count)
		qsort_r(ranking.lines.items, ranking.lines.count, sizeof(struct line),
			compare_lines, &(struct ordering){ grouping, order });
	struct section *section = NULL;
	for (size_t i = 0; i < ranking.lines.count; i++) {
		const struct line *line = &ranking.lines.items[i];
		value_id event = row_values(grouping, line->row)[EVENT_KEY];
		if (!section || section->event != event) {
			ARRAY_PUSH(ranking.sections,
				   (struct section){ .event = event, .lines = line });
			section = &ranking.sections.items[ranking.sections.count - 1];
		}
		if (!top || section->count < top) {
			section->count++;
		} else {
			section->hidden_count++;
			section->hidden_weight += line->own.weight;
		}
	}
	return ranking;
}

void ranking_release(struct ranking *ranking)
{
	free(ranking->sections.items);
	free(ranking->columns.items);
	free(ranking->lines.items);
}
