#include "output/table/aggregate/ranking.h"

#include "base/limits.h"
#include "base/radix_sort.h"

/* The order of a table's lines: by event, then as --sort says, then by their keys. */

/* Lines are sorted by one number after another. A name counts as one for every 8 bytes. */
enum { LEVEL_EVENT, LEVEL_AMOUNT, LEVEL_NAME, LEVEL_COUNT = LEVEL_NAME + 32 };

struct line_ordering {
	const struct grouping *grouping;
	enum sort_order order;
	const struct line *lines;
	uint32_t *event_ranks; /* by the event's value */
	struct text *names; /* by line: its first key, where that goes next and by bytes; or NULL */
	struct keyed_index *spare;
};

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

/* Classes in rule order, then the default, then anything else. */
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

/* For lines of one event and amount. */
static int compare_tied(const void *first, const void *second, void *context)
{
	const struct line_ordering *ordering = context;
	const struct line *a = &ordering->lines[((const struct keyed_index *)first)->index];
	const struct line *b = &ordering->lines[((const struct keyed_index *)second)->index];
	int order = 0;
	if (ordering->order == SORT_RULES) {
		order = compare_keys(ordering->grouping, a, b, compare_by_rules);
		order = order ? order : COMPARE(b->own.weight, a->own.weight);
	}
	return order ? order : compare_keys(ordering->grouping, a, b, key_compare_values);
}

static uint64_t amount_of(const struct line *line, enum sort_order order)
{
	const uint64_t amounts[SORT_RULES + 1] = { [SORT_WEIGHT] = line->own.weight,
						   [SORT_SAMPLES] = line->own.samples,
						   [SORT_INCLUSIVE] = line->inclusive.weight };
	return amounts[order];
}

/* The bytes of a name from `at`, and zeros after its end. */
static uint64_t word_of(struct text name, size_t at)
{
	uint64_t word = 0;
	if (at + sizeof(word) <= name.size)
		memcpy(&word, name.at + at, sizeof(word));
	else if (at < name.size)
		memcpy(&word, name.at + at, name.size - at);
	return be64toh(word);
}

static inline uint64_t number_at(const struct line_ordering *ordering, uint32_t index,
				 unsigned level)
{
	const struct line *line = &ordering->lines[index];
	if (level == LEVEL_EVENT)
		return ordering->event_ranks[row_values(ordering->grouping, line->row)[EVENT_KEY]];
	if (level == LEVEL_AMOUNT)
		return ~amount_of(line, ordering->order);
	return word_of(ordering->names[index], (level - LEVEL_NAME) * sizeof(uint64_t));
}

/* The items are equal at all earlier levels. */
static void sort_from(struct line_ordering *ordering, struct keyed_index *items, size_t count,
		      unsigned level)
{
	enum { AHEAD = 8 };
	for (size_t i = 0; i < count; i++) {
		if (level == LEVEL_NAME && i + AHEAD < count)
			prefetch(ordering->names[items[i + AHEAD].index].at);
		items[i].key = number_at(ordering, items[i].index, level);
	}
	radix_sort(items, ordering->spare, count);
	for (size_t begin = 0, end = 0; begin < count; begin = end) {
		uint64_t key = items[begin].key;
		while (end < count && items[end].key == key)
			end++;
		if (end - begin == 1)
			continue;
		bool name_has_ended = level >= LEVEL_NAME && !(uint8_t)key;
		if (name_has_ended || level + 1 == (ordering->names ? LEVEL_COUNT : LEVEL_NAME))
			qsort_r(items + begin, end - begin, sizeof(*items), compare_tied, ordering);
		else
			sort_from(ordering, items + begin, end - begin, level + 1);
	}
}

static int compare_events(const void *first, const void *second, void *key)
{
	return key_compare_values(key, *(const value_id *)first, *(const value_id *)second);
}

static uint32_t *rank_events(const struct grouping *grouping)
{
	struct key *key = grouping->keys.items[EVENT_KEY];
	size_t count = key->values.strings.count;
	value_id *events = allocate(count, sizeof(*events));
	uint32_t *ranks = allocate(count, sizeof(*ranks));
	for (value_id event = 0; event < count; event++)
		events[event] = event;
	qsort_r(events, count, sizeof(*events), compare_events, key);
	for (uint32_t rank = 0; rank < count; rank++)
		ranks[events[rank]] = rank;
	free(events);
	return ranks;
}

static struct text *list_names(const struct ranking *ranking, const struct grouping *grouping)
{
	if (grouping->keys.count < 2 || grouping->columns_key == 1 ||
	    key_is_numeric(grouping->keys.items[1]))
		return NULL;
	struct text *names = reallocate(NULL, ranking->lines.count, sizeof(*names));
	for (size_t i = 0; i < ranking->lines.count; i++)
		names[i] = row_text(grouping, ranking->lines.items[i].row, 1);
	return names;
}

static void sort_lines(struct ranking *ranking, const struct grouping *grouping,
		       enum sort_order order)
{
	size_t count = ranking->lines.count;
	struct line *unsorted = ranking->lines.items;
	struct keyed_index *items = reallocate(NULL, 2 * count, sizeof(*items));
	struct line_ordering ordering = { grouping,
					  order,
					  unsorted,
					  rank_events(grouping),
					  order == SORT_RULES ? NULL
							      : list_names(ranking, grouping),
					  items + count };
	for (uint32_t i = 0; i < count; i++)
		items[i].index = i;
	sort_from(&ordering, items, count, LEVEL_EVENT);
	free(ordering.event_ranks);
	free(ordering.names);
	ranking->lines.items = rearrange(unsorted, sizeof(*unsorted), items, count);
	ranking->lines.capacity = count;
	free(items);
}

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
