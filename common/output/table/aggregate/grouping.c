#include "output/table/aggregate/grouping.h"

#include "base/limits.h"
#include "match/pattern.h"
#include "stream/record.h"

#define ANY_VALUE UINT32_MAX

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
	/* No branch: it would wait for the row, which is seldom in the cache. */
	uint64_t mask = -(uint64_t)(row->last_counted != serial);
	add_sums(&row->sums, (struct sums){ sums.samples & mask, sums.weight & mask });
	row->last_counted = serial;
}

static void include_and_list(struct grouping *grouping, uint32_t index, struct sums sums)
{
	struct inclusive_row *row = &grouping->inclusive.items[index];
	if (grouping->settings.lists_included && row->last_counted != grouping->serial)
		ARRAY_PUSH(grouping->included, index);
	include(row, grouping->serial, sums);
}

static bool is_default_class(const struct key *key, value_id value)
{
	struct class_list *classes = key_classes(key);
	uint32_t id;
	return classes && string_table_find(&classes->defaults, key_value_text(key, value), &id);
}

/*
 * Fast path: rows that differ only in the last key, remembered by the id of the frame or class name
 * that gives its value. Each id has two numbers: the other keys' values as one, and the row.
 */
struct row_finder {
	struct grouping *grouping;
	value_id *values;
	uint32_t *known;
	uint32_t prefix;
};

static struct row_finder start_finding(struct grouping *grouping, value_id *values)
{
	const struct dictionary *dictionary = grouping->view->dictionary;
	bool is_label = key_is_label(grouping->keys.items[grouping->last_key]);
	size_t ids = is_label ? dictionary->names.strings.count : dictionary->frames.count;
	values[grouping->last_key] = 0;
	uint32_t prefix = grouping->keys.count == 2
				  ? values[EVENT_KEY]
				  : tuple_table_intern(&grouping->prefixes, values,
						       grouping->keys.count * sizeof(*values));
	return (struct row_finder){ grouping, values,
				    memo_values(&grouping->rows_by_id, dictionary, 2 * ids),
				    prefix + 1 };
}

/* NO_ROW for a default class. */
static uint32_t learn_row(const struct row_finder *finder, uint32_t id)
{
	struct grouping *grouping = finder->grouping;
	struct key *key = grouping->keys.items[grouping->last_key];
	value_id value =
		key_is_label(key) ? key_value_of_name(key, id) : key_value_of_frame(key, id);
	finder->values[grouping->last_key] = value;
	return is_default_class(key, value) ? NO_ROW : find_row(grouping, finder->values);
}

static inline uint32_t row_for(const struct row_finder *finder, uint32_t id)
{
	uint32_t *pair = finder->known + 2 * (size_t)id;
	if (pair[0] != finder->prefix) {
		pair[0] = finder->prefix;
		pair[1] = learn_row(finder, id);
	}
	return pair[1];
}

static void include_frames(struct grouping *grouping, struct row_finder finder,
			   const struct sample *sample, struct sums sums)
{
	if (grouping->settings.lists_included) {
		for (size_t i = 0; i < sample->depth; i++)
			include_and_list(grouping, row_for(&finder, sample->frames[i]), sums);
		return;
	}
	uint64_t serial = grouping->serial;
	for (const frame_id *frame = sample->frames, *end = frame + sample->depth; frame < end;
	     frame++) {
		uint32_t row = row_for(&finder, *frame);
		include(&grouping->inclusive.items[row], serial, sums);
	}
}

static void include_classes(struct grouping *grouping, struct row_finder finder,
			    const struct sample *sample, struct sums sums)
{
	const struct dictionary *dictionary = grouping->view->dictionary;
	for (size_t i = 0; i < sample->depth; i++) {
		for (fields_id at = frame_of(dictionary, sample->frames[i])->fields; at;) {
			const struct field *field = field_of(dictionary, at);
			uint32_t row = field->key == grouping->frame_label
					       ? row_for(&finder, field->value)
					       : NO_ROW;
			if (row != NO_ROW)
				include_and_list(grouping, row, sums);
			at = field->previous;
		}
	}
}

/* Finds the sample's own row, and under --inclusive adds it to those of its stack. */
static uint32_t place_sample(struct grouping *grouping, value_id *values,
			     const struct sample *sample, struct sums sums)
{
	struct key **keys = grouping->keys.items;
	bool ends_in_leaf = keys[grouping->last_key]->kind == KEY_OF_LEAF;
	for (size_t i = 1; i < grouping->keys.count; i++)
		if (i != grouping->last_key || !ends_in_leaf)
			values[i] = key_value(keys[i], sample);
	grouping->serial++;
	if (ends_in_leaf) {
		struct row_finder finder = start_finding(grouping, values);
		if (grouping->settings.inclusive)
			include_frames(grouping, finder, sample, sums);
		return row_for(&finder, sample->frames[0]);
	}
	uint32_t row = find_row(grouping, values);
	if (grouping->settings.inclusive) {
		include_and_list(grouping, row, sums);
		include_classes(grouping, start_finding(grouping, values), sample, sums);
	}
	return row;
}

static uint64_t *scope_weight(struct grouping *grouping, const value_id *values, bool is_within,
			      bool is_in_input)
{
	value_id scope[] = { values[EVENT_KEY],
			     is_within ? values[grouping->within_key] : ANY_VALUE,
			     is_in_input ? values[grouping->input_key] : ANY_VALUE };
	size_t index = tuple_table_intern(&grouping->scopes, scope, sizeof(scope));
	ARRAY_EXTEND(grouping->scope_weights, index + 1);
	return &grouping->scope_weights.items[index];
}

static void add_to_scopes(struct grouping *grouping, value_id *values, const struct sample *sample,
			  uint64_t weight)
{
	size_t within = grouping->within_key, input = grouping->input_key;
	if (within) {
		values[within] = key_value(grouping->keys.items[within], sample);
		*scope_weight(grouping, values, true, false) += weight;
	}
	if (input) {
		grouping->input = values[input] = key_value(grouping->keys.items[input], sample);
		*scope_weight(grouping, values, false, true) += weight;
	}
	if (within && input)
		*scope_weight(grouping, values, true, true) += weight;
}

static struct event_sums *add_to_event(struct grouping *grouping, value_id value,
				       const struct sample *sample, struct sums sums)
{
	ARRAY_EXTEND(grouping->events, (size_t)value + 1);
	struct event_sums *event = &grouping->events.items[value];
	event->all.samples = checked_add(event->all.samples, sums.samples);
	event->all.weight = checked_add(event->all.weight, sums.weight);
	const struct context *context = context_of(grouping->view->dictionary, sample->context);
	event->has_intervals |= context->kind == KIND_INTERVAL;
	if (context->off_cpu) {
		event->has_off_cpu = true;
		add_sums(&event->off_cpu, sums);
	} else if (context->state_unknown) {
		add_sums(&event->unknown, sums);
	} else {
		event->has_on_cpu = true;
	}
	return event;
}

static uint32_t add_undivided(struct grouping *grouping, const struct sample *sample)
{
	struct sums sums = { sample->count, grouping_weight_of(grouping, sample) };
	struct key **keys = grouping->keys.items;
	for (size_t i = 1; i < grouping->keys.count; i++)
		if (keys[i]->attribute.kind == ATTRIBUTE_LIBRARY && key_yield_to_label(keys[i]))
			memo_forget(&grouping->rows_by_id);
	value_id values[MAX_KEYS];
	values[EVENT_KEY] = key_value(keys[EVENT_KEY], sample);
	struct event_sums *event = add_to_event(grouping, values[EVENT_KEY], sample, sums);
	add_to_scopes(grouping, values, sample, sums.weight);
	bool is_shown = true;
	for (size_t i = 0; i < grouping->conditions.count; i++)
		is_shown &= pattern_matches(grouping->conditions.items[i], sample);
	if (!is_shown)
		return NO_ROW;
	add_sums(&event->shown, sums);

	uint32_t index = place_sample(grouping, values, sample, sums);
	struct row *row = &grouping->rows.items[index];
	add_sums(&row->own, sums);
	row->squares = checked_add128(row->squares, grouping_variance_of(grouping, sample));
	return index;
}

/* A sample that lasts gives each stretch of time its part. Returns the row of the last. */
static uint32_t add_divided(struct grouping *grouping, const struct sample *sample,
			    uint64_t stretch)
{
	uint64_t end = sample_end(grouping->view->dictionary, sample);
	if ((end - sample->time) / stretch > LIMIT_SLICES)
		stream_fail(
			grouping->view,
			"this sample lasts for more than the limit of %d stretches of time; make "
			"them longer, as in time=1s",
			LIMIT_SLICES);
	struct sample piece = *sample;
	while (end - piece.time > stretch - piece.time % stretch) {
		struct sample first = piece;
		first.weight = stretch - piece.time % stretch;
		first.weight_squares =
			sample_weight_squares(sample) / sample->weight * first.weight;
		add_undivided(grouping, &first);
		piece.time += first.weight;
		piece.weight -= first.weight;
		piece.weight_squares =
			sample_weight_squares(sample) / sample->weight * piece.weight;
		piece.count = 0;
	}
	return add_undivided(grouping, &piece);
}

uint32_t grouping_add(struct grouping *grouping, const struct sample *sample)
{
	grouping->included.count = 0;
	uint64_t stretch =
		grouping->time_key ? key_stretch(grouping->keys.items[grouping->time_key]) : 0;
	return stretch && sample->time != NO_TIME ? add_divided(grouping, sample, stretch)
						  : add_undivided(grouping, sample);
}

static void extend(struct extent *extent, const struct grouping *grouping)
{
	const struct segment *segment = &grouping->view->segment;
	frame_count_add(&extent->frames, &grouping->frames.count);
	extent->segments++;
	extent->duration += segment->span.end - segment->span.begin - segment->omitted;
	extent->omitted += segment->omitted;
	extent->whole_slices += grouping->frames.whole_slices;
	extent->has_partial_slices |= segment->slices && !segment->slices_are_whole;
	extent->lacks_span |= segment->samples && !segment->has_span && !segment->has_times;
}

void grouping_note(struct grouping *grouping, const struct stream_item *item)
{
	frame_counter_add(&grouping->frames, grouping->view, item);
	if (item->kind == ITEM_BEGIN && grouping->input_key) {
		/* For a segment that turns out to have no samples. */
		struct text name = text_of(grouping->view->input);
		record_find(item->record, "input", &name);
		grouping->input = string_table_intern(
			&grouping->keys.items[grouping->input_key]->values, name);
	}
	if (item->kind != ITEM_END)
		return;
	extend(&grouping->extent, grouping);
	if (grouping->input_key) {
		ARRAY_EXTEND(grouping->input_extents, (size_t)grouping->input + 1);
		extend(&grouping->input_extents.items[grouping->input], grouping);
	}
}

void grouping_restart(struct grouping *grouping, const uint32_t *used, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		grouping->rows.items[used[i]] = (struct row){ 0 };
		if (grouping->settings.inclusive)
			grouping->inclusive.items[used[i]] = (struct inclusive_row){ 0 };
	}
	tuple_table_release(&grouping->scopes);
	grouping->scope_weights.count = 0;
	for (size_t i = 0; i < grouping->input_extents.count; i++)
		grouping->input_extents.items[i] = (struct extent){ 0 };
	grouping->extent = (struct extent){ 0 };
	for (size_t i = 0; i < grouping->events.count; i++) {
		struct event_sums *event = &grouping->events.items[i];
		event->all = event->shown = event->off_cpu = event->unknown = (struct sums){ 0 };
	}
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
		warning(grouping->events.count
				? "no sample passes --where; leave it out to see what there is"
				: "the input has no samples");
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
		return *scope_weight(grouping, values, true, false);
	return grouping->events.items[values[EVENT_KEY]].all.weight;
}

uint64_t row_whole_in_input(struct grouping *grouping, uint32_t row, bool ignores_within)
{
	return *scope_weight(grouping, row_values(grouping, row),
			     grouping->within_key && !ignores_within, true);
}

const struct extent *row_extent(const struct grouping *grouping, uint32_t row)
{
	static const struct extent none;
	if (!grouping->input_key)
		return &grouping->extent;
	value_id input = row_values(grouping, row)[grouping->input_key];
	return input < grouping->input_extents.count ? &grouping->input_extents.items[input]
						     : &none;
}

uint32_t row_with_value(struct grouping *grouping, uint32_t row, size_t key, value_id value)
{
	value_id values[MAX_KEYS];
	memcpy(values, row_values(grouping, row), grouping->keys.count * sizeof(*values));
	values[key] = value;
	return find_row(grouping, values);
}

bool grouping_event_is_time(const struct grouping *grouping, value_id event)
{
	return !grouping->settings.weighs_samples &&
	       (!grouping->events.items[event].has_on_cpu ||
		event_is_clock(key_value_text(grouping->keys.items[EVENT_KEY], event)));
}
