#include "report/grouping.h"

#include "match/pattern.h"

struct grouping_settings grouping_settings;

const struct option_spec grouping_options[] = {
	{ 'b', "by", "KEY", "group by a field, label, wait or [TITLE=]PICK (default: symbol)",
	  .list = &grouping_settings.by },
	{ 0, "where", "PATTERN", "count only matching samples, as shares of the whole input",
	  .list = &grouping_settings.where },
	{ 0, "within", "KEY", "take shares per value of KEY", .text = &grouping_settings.within },
	{ 0, "short", NULL, "drop parameter lists and clone suffixes from names",
	  .flag = &grouping_settings.shortens },
	{ 0, "weight", "event|samples", "weigh samples by their event count, or each as 1",
	  .choice = &grouping_settings.weighs_samples },
	{ 0 },
};

/* The index of the first of `count` keys with this title, or `count`. */
static size_t find_title(const key_list *keys, size_t count, const char *title)
{
	size_t i = 0;
	while (i < count && strcmp(keys->items[i]->title, title) != 0)
		i++;
	return i;
}

static void add_by_keys(struct grouping *grouping, struct stream_reader *reader, const char *typed)
{
	key_list parsed = { 0 };
	keys_parse(&parsed, reader, typed, "--by", grouping->settings.shortens);
	for (size_t i = 0; i < parsed.count; i++) {
		struct key *key = parsed.items[i];
		size_t twin = find_title(&grouping->keys, grouping->keys.count, key->title);
		if (twin == grouping->keys.count)
			ARRAY_PUSH(grouping->keys, key);
		else if (twin == EVENT_KEY && !key->pick)
			key_destroy(key);
		else
			fail("--by: two keys are called '%s'; TITLE=PICK names a pick", key->title);
	}
	free(parsed.items);
}

/* Makes the key of --within or --columns the first after the event, unless it is a key already. */
static void require_key(struct grouping *grouping, struct stream_reader *reader, const char *typed,
			const char *option, char **title)
{
	key_list *keys = &grouping->keys;
	size_t count = keys->count;
	if (!typed)
		return;
	keys_parse(keys, reader, typed, option, grouping->settings.shortens);
	if (keys->count != count + 1)
		fail("%s takes one key", option);
	struct key *key = keys->items[count];
	size_t twin = find_title(keys, count, key->title);
	if (twin < count) {
		key_destroy(key);
		keys->count--;
		key = keys->items[twin];
	} else {
		for (size_t i = count; i > 1; i--)
			keys->items[i] = keys->items[i - 1];
		keys->items[1] = key;
	}
	*title = key->title;
}

/* A pick may be named by the title that --by gave it, which is then no unknown label. */
static void parse_keys(struct grouping *grouping, struct stream_reader *reader)
{
	const struct grouping_settings *settings = &grouping->settings;
	key_list *keys = &grouping->keys;
	keys_parse(keys, reader, "event", "--by", false);
	if (!settings->by.count)
		add_by_keys(grouping, reader, "symbol");
	for (size_t i = 0; i < settings->by.count; i++)
		add_by_keys(grouping, reader, settings->by.items[i]);
	char *last = keys->items[keys->count - 1]->title;
	char *within = keys->items[EVENT_KEY]->title;
	char *columns = within;
	require_key(grouping, reader, settings->columns, "--columns", &columns);
	require_key(grouping, reader, settings->within, "--within", &within);
	if (keys->count > MAX_KEYS)
		fail("--by: more than the limit of %d keys", MAX_KEYS - 1);
	grouping->within_key = find_title(keys, keys->count, within);
	grouping->columns_key = find_title(keys, keys->count, columns);
	grouping->inclusive_key = find_title(keys, keys->count, last);
	if (settings->columns && grouping->columns_key == EVENT_KEY)
		fail("--columns: different events have different units, so each gets its own rows");
}

static void prepare_inclusive(struct grouping *grouping, struct dictionary *dictionary)
{
	const struct key *key = grouping->keys.items[grouping->inclusive_key];
	if (key_is_label(key))
		grouping->frame_label = intern_frame_label_key(
			dictionary, attribute_label(dictionary, key->attribute));
	else if (key->kind != KEY_OF_LEAF || key->attribute.kind == ATTRIBUTE_FRAME_LABEL)
		fail("--inclusive needs symbol, file, source or a label as the last key, not '%s'",
		     key->title);
	if (grouping->within_key == grouping->inclusive_key)
		fail("--within cannot take shares of the key that --inclusive counts, '%s'",
		     key->title);
}

struct grouping *grouping_create(struct stream_reader *reader,
				 const struct grouping_settings *settings)
{
	struct grouping *grouping = NEW(struct grouping);
	grouping->settings = *settings;
	grouping->reader = reader;
	parse_keys(grouping, reader);
	if (settings->inclusive)
		prepare_inclusive(grouping, reader->dictionary);
	for (size_t i = 0; i < settings->where.count; i++)
		ARRAY_PUSH(grouping->conditions,
			   pattern_compile(reader, text_of(settings->where.items[i]), "--where"));
	return grouping;
}

void grouping_destroy(struct grouping *grouping)
{
	for (size_t i = 0; i < grouping->keys.count; i++)
		key_destroy(grouping->keys.items[i]);
	for (size_t i = 0; i < grouping->conditions.count; i++)
		pattern_destroy(grouping->conditions.items[i]);
	tuple_table_release(&grouping->row_values);
	tuple_table_release(&grouping->scopes);
	tuple_table_release(&grouping->prefixes);
	memo_release(&grouping->inclusive_rows);
	free(grouping->keys.items);
	free(grouping->conditions.items);
	free(grouping->rows.items);
	free(grouping->inclusive.items);
	free(grouping->events.items);
	free(grouping->scope_weights.items);
	free(grouping);
}

static uint32_t find_row(struct grouping *grouping, const value_id *values)
{
	size_t size = grouping->keys.count * sizeof(*values);
	/* The usual single key gets a copy of the lookup made for its size. */
	uint32_t row = size == 8 ? tuple_table_intern(&grouping->row_values, values, 8)
				 : tuple_table_intern(&grouping->row_values, values, size);
	ARRAY_EXTEND(grouping->rows, (size_t)row + 1);
	if (grouping->settings.inclusive)
		ARRAY_EXTEND(grouping->inclusive, (size_t)row + 1);
	return row;
}

static inline void include(struct inclusive_row *row, uint64_t serial, struct sums sums)
{
	if (row->last_counted != serial)
		add_sums(&row->sums, sums);
	row->last_counted = serial;
}

static bool is_default_class(const struct key *key, value_id value)
{
	struct class_list *classes = key_classes(key);
	uint32_t id;
	return classes && string_table_find(&classes->defaults, key_value_text(key, value), &id);
}

/*
 * The row that a frame, or a class on one, counts towards; NO_ROW for a default class. It is
 * remembered by the frame's or the class name's id, while the other keys' values stay the same.
 */
static uint32_t learn_inclusive_row(struct grouping *grouping, value_id *values, uint32_t id)
{
	struct key *key = grouping->keys.items[grouping->inclusive_key];
	value_id value =
		key_is_label(key) ? key_value_of_name(key, id) : key_value_of_frame(key, id);
	values[grouping->inclusive_key] = value;
	return is_default_class(key, value) ? NO_ROW : find_row(grouping, values);
}

static inline void include_id(struct grouping *grouping, value_id *values, uint32_t *known,
			      uint32_t prefix, uint32_t id, struct sums sums)
{
	uint32_t *pair = known + 2 * (size_t)id;
	if (pair[0] != prefix) {
		pair[0] = prefix;
		pair[1] = learn_inclusive_row(grouping, values, id);
	}
	if (pair[1] != NO_ROW)
		include(&grouping->inclusive.items[pair[1]], grouping->serial, sums);
}

static void include_stack(struct grouping *grouping, value_id *values, const struct sample *sample,
			  struct sums sums)
{
	const struct dictionary *dictionary = grouping->reader->dictionary;
	bool is_label = key_is_label(grouping->keys.items[grouping->inclusive_key]);
	values[grouping->inclusive_key] = 0;
	uint32_t prefix = 1 + tuple_table_intern(&grouping->prefixes, values,
						 grouping->keys.count * sizeof(*values));
	size_t ids = is_label ? dictionary->names.strings.count : dictionary->frames.count;
	uint32_t *known = memo_values(&grouping->inclusive_rows, dictionary, 2 * ids);
	const frame_id *end = sample->frames + sample->depth;
	for (const frame_id *frame = sample->frames; frame < end && !is_label; frame++)
		include_id(grouping, values, known, prefix, *frame, sums);
	for (const frame_id *frame = sample->frames; frame < end && is_label; frame++) {
		for (fields_id at = frame_of(dictionary, *frame)->fields; at;) {
			const struct field *field = field_of(dictionary, at);
			if (field->key == grouping->frame_label)
				include_id(grouping, values, known, prefix, field->value, sums);
			at = field->previous;
		}
	}
}

static uint64_t *scope_weight(struct grouping *grouping, const value_id *values)
{
	value_id scope[] = { values[EVENT_KEY], values[grouping->within_key] };
	size_t index = tuple_table_intern(&grouping->scopes, scope, sizeof(scope));
	ARRAY_EXTEND(grouping->scope_weights, index + 1);
	return &grouping->scope_weights.items[index];
}

static struct event_sums *add_to_event(struct grouping *grouping, value_id value,
				       const struct sample *sample, struct sums sums)
{
	ARRAY_EXTEND(grouping->events, (size_t)value + 1);
	struct event_sums *event = &grouping->events.items[value];
	event->all.samples = checked_add(event->all.samples, sums.samples);
	event->all.weight = checked_add(event->all.weight, sums.weight);
	if (context_of(grouping->reader->dictionary, sample->context)->off_cpu) {
		event->has_off_cpu = true;
		add_sums(&event->off_cpu, sums);
	} else {
		event->has_on_cpu = true;
	}
	return event;
}

uint32_t grouping_add(struct grouping *grouping, const struct sample *sample)
{
	struct sums sums = { sample->count, grouping_weight_of(grouping, sample) };
	struct key **keys = grouping->keys.items;
	value_id values[MAX_KEYS];
	values[EVENT_KEY] = key_value(keys[EVENT_KEY], sample);
	struct event_sums *event = add_to_event(grouping, values[EVENT_KEY], sample, sums);
	if (grouping->within_key) {
		values[grouping->within_key] = key_value(keys[grouping->within_key], sample);
		*scope_weight(grouping, values) += sums.weight;
	}
	bool is_shown = true;
	for (size_t i = 0; i < grouping->conditions.count; i++)
		is_shown &= pattern_matches(grouping->conditions.items[i], sample);
	if (!is_shown)
		return NO_ROW;
	add_sums(&event->shown, sums);

	for (size_t i = 1; i < grouping->keys.count; i++)
		values[i] = key_value(keys[i], sample);
	uint32_t index = find_row(grouping, values);
	struct row *row = &grouping->rows.items[index];
	add_sums(&row->own, sums);
	row->squares = checked_add128(row->squares, grouping->settings.weighs_samples
							    ? sample->count
							    : sample_weight_squares(sample));
	if (grouping->settings.inclusive) {
		include(&grouping->inclusive.items[index], ++grouping->serial, sums);
		include_stack(grouping, values, sample, sums);
	}
	return index;
}

static void add_empty_rows(struct grouping *grouping, const struct string_table *classes)
{
	struct string_table *values = &grouping->keys.items[1]->values;
	for (value_id event = 0; event < grouping->events.count; event++)
		for (uint32_t i = 0; i < classes->strings.count; i++)
			find_row(grouping,
				 (value_id[MAX_KEYS]){
					 event, string_table_intern(
							values, string_table_text(classes, i)) });
}

void grouping_finish(struct grouping *grouping)
{
	bool has_rows = grouping->rows.count;
	for (size_t i = 0; i < grouping->conditions.count && grouping->events.count; i++)
		pattern_finish(grouping->conditions.items[i]);
	for (size_t i = 0; i < grouping->keys.count; i++)
		if (has_rows || !grouping->keys.items[i]->pick)
			key_finish(grouping->keys.items[i]);
	if (!has_rows)
		warning(grouping->events.count ? "no sample passes --where, so the table is empty"
					       : "the input has no samples, so the table is empty");
	const struct class_list *classes =
		grouping->keys.count == 2 ? key_classes(grouping->keys.items[1]) : NULL;
	if (classes) {
		add_empty_rows(grouping, &classes->classes);
		add_empty_rows(grouping, &classes->defaults);
	}
}

uint64_t row_whole(struct grouping *grouping, uint32_t row)
{
	const value_id *values = row_values(grouping, row);
	if (grouping->within_key)
		return *scope_weight(grouping, values);
	return grouping->events.items[values[EVENT_KEY]].all.weight;
}

bool grouping_event_is_time(const struct grouping *grouping, value_id event)
{
	return !grouping->settings.weighs_samples &&
	       (!grouping->events.items[event].has_on_cpu ||
		event_is_clock(key_value_text(grouping->keys.items[EVENT_KEY], event)));
}
