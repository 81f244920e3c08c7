/* From options to a grouping's keys and conditions. */
#include "match/pattern.h"
#include "output/table/aggregate/grouping.h"

#include "base/limits.h"

const struct option_spec grouping_options[] = {
	{ 'b', "by", "KEY", "group by a field, label, wait or [TITLE=]PICK (default: symbol)",
	  INTO(struct grouping_settings, by) },
	{ 0, "where", "PATTERN", "count only matching samples, as shares of the whole input",
	  INTO(struct grouping_settings, where) },
	{ 0, "within", "KEY", "take shares per value of KEY",
	  INTO(struct grouping_settings, within) },
	{ 0, "short", NULL, "drop parameter lists and clone suffixes from names",
	  INTO(struct grouping_settings, shortens) },
	{ 0, "weight", "event|samples", "weigh samples by their event count, or each as 1",
	  INTO(struct grouping_settings, weighs_samples) },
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

static void add_by_keys(struct grouping *grouping, struct stream_view *view, const char *typed)
{
	key_list parsed = { 0 };
	keys_parse(&parsed, view, typed, "--by", grouping->settings.shortens);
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
static void require_key(struct grouping *grouping, struct stream_view *view, const char *typed,
			const char *option, char **title)
{
	key_list *keys = &grouping->keys;
	size_t count = keys->count;
	if (!typed)
		return;
	keys_parse(keys, view, typed, option, grouping->settings.shortens);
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

static void parse_keys(struct grouping *grouping, struct stream_view *view)
{
	const struct grouping_settings *settings = &grouping->settings;
	key_list *keys = &grouping->keys;
	keys_parse(keys, view, "event", "--by", false);
	if (!settings->by.count)
		add_by_keys(grouping, view, "symbol");
	for (size_t i = 0; i < settings->by.count; i++)
		add_by_keys(grouping, view, settings->by.items[i]);
	if (settings->ends_in_frame && keys->items[keys->count - 1]->kind != KEY_OF_LEAF)
		add_by_keys(grouping, view, "symbol");
	char *last = keys->items[keys->count - 1]->title;
	char *within = keys->items[EVENT_KEY]->title;
	char *columns = within;
	require_key(grouping, view, settings->columns, "--columns", &columns);
	require_key(grouping, view, settings->within, "--within", &within);
	if (keys->count > MAX_KEYS)
		fail("--by: more than the limit of %d keys", LIMIT_KEYS);
	grouping->within_key = find_title(keys, keys->count, within);
	grouping->columns_key = find_title(keys, keys->count, columns);
	grouping->last_key = find_title(keys, keys->count, last);
	grouping->has_event_columns = settings->columns && grouping->columns_key == EVENT_KEY;
	for (size_t i = 1; i < keys->count; i++) {
		if (keys->items[i]->kind == KEY_OF_CONTEXT &&
		    keys->items[i]->attribute.kind == ATTRIBUTE_INPUT)
			grouping->input_key = i;
		if (keys->items[i]->time)
			grouping->time_key = i;
	}
}

static void prepare_inclusive(struct grouping *grouping, struct dictionary *dictionary)
{
	const struct key *key = grouping->keys.items[grouping->last_key];
	if (key_is_label(key) || key->attribute.kind == ATTRIBUTE_LIBRARY)
		grouping->frame_label = intern_frame_label_key(
			dictionary, attribute_label(dictionary, key->attribute));
	else if (key->kind != KEY_OF_LEAF || key->attribute.kind == ATTRIBUTE_FRAME_LABEL)
		fail("--inclusive needs symbol, file, source or a label as the last key, not '%s'",
		     key->title);
	if (grouping->within_key == grouping->last_key)
		fail("--within cannot take shares of the key that --inclusive counts, '%s'",
		     key->title);
}

struct grouping *grouping_create(struct stream_view *view, const struct grouping_settings *settings)
{
	struct grouping *grouping = NEW(struct grouping);
	grouping->settings = *settings;
	grouping->view = view;
	view->patterns.see_short_names = settings->shortens;
	parse_keys(grouping, view);
	if (settings->inclusive)
		prepare_inclusive(grouping, view->dictionary);
	for (size_t i = 0; i < settings->where.count; i++)
		ARRAY_PUSH(grouping->conditions,
			   pattern_compile(view, text_of(settings->where.items[i]), "--where"));
	return grouping;
}

bool grouping_reads_only_leaves(const struct grouping *grouping)
{
	for (size_t i = 0; i < grouping->keys.count; i++)
		if (grouping->keys.items[i]->kind > KEY_OF_LEAF)
			return false;
	return !grouping->settings.inclusive && !grouping->conditions.count;
}

bool grouping_reads_leaves(const struct grouping *grouping)
{
	for (size_t i = 0; i < grouping->keys.count; i++)
		if (grouping->keys.items[i]->kind != KEY_OF_CONTEXT)
			return true;
	return false;
}

static bool mentions_slice(const char *typed)
{
	return typed && strstr(typed, SLICE_LABEL);
}

bool grouping_may_divide_time(const struct grouping *grouping)
{
	const struct grouping_settings *settings = &grouping->settings;
	bool may = grouping->time_key || mentions_slice(settings->within) ||
		   mentions_slice(settings->columns);
	for (size_t i = 0; i < settings->by.count; i++)
		may |= mentions_slice(settings->by.items[i]);
	for (size_t i = 0; i < settings->where.count; i++)
		may |= mentions_slice(settings->where.items[i]);
	return may;
}

void grouping_destroy(struct grouping *grouping)
{
	for (size_t i = 0; i < grouping->keys.count; i++)
		key_destroy(grouping->keys.items[i]);
	for (size_t i = 0; i < grouping->conditions.count; i++)
		pattern_destroy(grouping->conditions.items[i]);
	frame_counter_release(&grouping->frames);
	tuple_table_release(&grouping->row_values);
	tuple_table_release(&grouping->scopes);
	tuple_table_release(&grouping->prefixes);
	memo_release(&grouping->rows_by_id);
	free(grouping->keys.items);
	free(grouping->conditions.items);
	free(grouping->rows.items);
	free(grouping->inclusive.items);
	free(grouping->events.items);
	free(grouping->included.items);
	free(grouping->input_extents.items);
	free(grouping->scope_weights.items);
	free(grouping);
}
