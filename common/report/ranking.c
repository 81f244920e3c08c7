#include "report/ranking.h"

enum { MAX_COLUMNS = 256 };

struct ordering {
	const struct grouping *grouping;
	enum sort_order order;
	const struct line *lines;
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

static int compare_lines(const struct ordering *ordering, const struct line *a,
			 const struct line *b)
{
	const struct grouping *grouping = ordering->grouping;
	int order = 0;
	if (ordering->order == SORT_RULES) {
		order = compare_keys(grouping, a, b, compare_by_rules);
		order = order ? order : COMPARE(b->own.weight, a->own.weight);
	}
	return order ? order : compare_keys(grouping, a, b, key_compare_values);
}

/* What settles most comparisons, gathered so that sorting seldom looks at the lines themselves. */
struct sort_key {
	uint64_t amount;  /* falling */
	const char *name; /* the first key's value, where that goes next and by bytes; else NULL */
	value_id event;
	uint32_t line;
};

static struct sort_key sort_key_of(const struct ordering *ordering, uint32_t index)
{
	const struct grouping *grouping = ordering->grouping;
	const struct line *line = &ordering->lines[index];
	const uint64_t amounts[SORT_RULES + 1] = { [SORT_WEIGHT] = line->own.weight,
						   [SORT_SAMPLES] = line->own.samples,
						   [SORT_INCLUSIVE] = line->inclusive.weight };
	bool goes_by_name = ordering->order != SORT_RULES && grouping->keys.count > 1 &&
			    grouping->columns_key != 1 && !key_is_numeric(grouping->keys.items[1]);
	return (struct sort_key){ amounts[ordering->order],
				  goes_by_name ? row_text(grouping, line->row, 1).at : NULL,
				  row_values(grouping, line->row)[EVENT_KEY], index };
}

static int compare_sort_keys(const void *first, const void *second, void *context)
{
	const struct ordering *ordering = context;
	const struct sort_key *a = first, *b = second;
	if (a->event != b->event)
		return key_compare_values(ordering->grouping->keys.items[EVENT_KEY], a->event,
					  b->event);
	if (a->amount != b->amount)
		return COMPARE(b->amount, a->amount);
	int order = a->name ? strcmp(a->name, b->name) : 0;
	return order ? order
		     : compare_lines(ordering, &ordering->lines[a->line],
				     &ordering->lines[b->line]);
}

static void sort_lines(struct ranking *ranking, const struct grouping *grouping,
		       enum sort_order order)
{
	size_t count = ranking->lines.count;
	struct line *unsorted = ranking->lines.items;
	struct ordering ordering = { grouping, order, unsorted };
	struct sort_key *keys = allocate(count, sizeof(*keys));
	for (uint32_t i = 0; i < count; i++)
		keys[i] = sort_key_of(&ordering, i);
	qsort_r(keys, count, sizeof(*keys), compare_sort_keys, &ordering);
	ranking->lines.items = allocate(count, sizeof(*unsorted));
	ranking->lines.capacity = count;
	for (size_t i = 0; i < count; i++)
		ranking->lines.items[i] = unsorted[keys[i].line];
	free(unsorted);
	free(keys);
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
	sort_lines(&ranking, grouping, order);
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
