#include "output/diff/side.h"

#include <math.h>

#include "stream/record.h"

void side_start(struct side *side, struct stream_view *view)
{
	struct grouping_settings settings = side->settings->grouping;
	settings.lists_included = settings.inclusive;
	side->grouping = grouping_create(view, &settings);
	for (size_t i = 0; i < side->grouping->keys.count; i++)
		key_join_installs(side->grouping->keys.items[i]);
	if (side->settings->has_runs && side->grouping->input_key)
		fail("--runs takes the mean of the inputs, so input cannot be a key; leave out "
		     "--runs or that key");
	if (side->settings->per_slice)
		side->spread = slice_spread_create(view);
}

/* Counts the current run as one that recorded the event, and returns the event's id. */
static uint32_t count_run(struct side *side, struct text name)
{
	uint32_t id = string_table_intern(&side->event_names, name);
	ARRAY_EXTEND(side->events, (size_t)id + 1);
	struct side_event *event = &side->events.items[id];
	event->runs += event->last_run != side->runs + 1;
	event->last_run = side->runs + 1;
	return id;
}

static void note_mode(struct side *side, const struct sample *sample)
{
	const struct dictionary *dictionary = side->grouping->view->dictionary;
	struct key *key = side->grouping->keys.items[EVENT_KEY];
	value_id value = key_value(key, sample);
	if (value == side->event_ids.count)
		ARRAY_PUSH(side->event_ids, count_run(side, key_value_text(key, value)));
	if (context_of(dictionary, sample->context)->off_cpu)
		return;
	uint32_t *mode = memo_at(&side->modes, dictionary, sample->frames[0]);
	if (!*mode)
		*mode = 1 + frame_is_kernel(dictionary, frame_of(dictionary, sample->frames[0]));
	struct side_event *event = side_event(side, value);
	*(*mode == 2 ? &event->has_kernel_code : &event->has_user_code) = true;
}

static void note_use(struct side *side, uint32_t row)
{
	ARRAY_EXTEND(side->is_used, (size_t)row + 1);
	if (!side->is_used.items[row])
		ARRAY_PUSH(side->used, row);
	side->is_used.items[row] = true;
}

void side_take_sample(struct side *side, const struct sample *sample)
{
	struct grouping *grouping = side->grouping;
	uint32_t row = grouping_add(grouping, sample);
	uint64_t weight = grouping_weight_of(grouping, sample);
	note_mode(side, sample);
	if (row != NO_ROW)
		note_use(side, row);
	if (side->spread)
		slice_spread_add(side->spread, sample, grouping->settings.inclusive ? NO_ROW : row,
				 weight);
	if (!grouping->included.count)
		return;
	uint128 variance = grouping_variance_of(grouping, sample);
	ARRAY_EXTEND(side->squares, grouping->rows.count);
	for (size_t i = 0; i < grouping->included.count; i++) {
		row = grouping->included.items[i];
		note_use(side, row);
		side->squares.items[row] = checked_add128(side->squares.items[row], variance);
		if (side->spread)
			slice_spread_add(side->spread, sample, row, weight);
	}
}

/* In the unit of weight. A slice is sampled as densely as the whole row is. */
static struct observation observe_slices(const struct side *side, uint32_t row, double weight,
					 double squares)
{
	int figure = side->settings->figure;
	long double figures[SPREAD_FIGURES];
	slice_spread_figures(side->spread, row, figures);
	double amount = (double)figures[figure];
	double lone = pow(slice_spread_error(side->spread, row, figure), 2);
	double sampling = amount * squares / weight;
	if (figure == SPREAD_MEAN)
		sampling /= (double)row_extent(side->grouping, row)->whole_slices;
	return (struct observation){ amount, fmin(sampling, lone), lone };
}

static struct observation observe(struct side *side, uint32_t row)
{
	struct grouping *grouping = side->grouping;
	value_id event = row_values(grouping, row)[EVENT_KEY];
	struct line line = line_of_row(grouping, row);
	bool is_inclusive = grouping->settings.inclusive;
	double weight = (double)(is_inclusive ? line.inclusive : line.own).weight;
	if (weight == 0)
		return (struct observation){ 0 };
	double squares = (double)(is_inclusive ? side->squares.items[row]
					       : grouping->rows.items[row].squares);
	struct observation seen = { weight, squares, squares };
	if (side->spread)
		seen = observe_slices(side, row, weight, squares);
	if (grouping->events.items[event].has_intervals)
		seen.sampling_variance = 0; /* a trace measures them */
	double unit = side->scale.kind		     ? scale_apply(&side->scale, grouping, &line, 1)
		      : !side->spread		     ? percent_of(1, line.whole)
		      : side_gives_time(side, event) ? 1e-6
						     : 1;
	double amount = side->scale.kind ? scale_apply(&side->scale, grouping, &line, weight)
			: side->spread	 ? seen.amount * unit
					 : percent_of(weight, line.whole);
	return (struct observation){ amount, seen.sampling_variance * unit * unit,
				     seen.lone_variance * unit * unit };
}

/* A row was zero in the runs of its event that did not use it. */
static void pad_estimate(struct side *side, uint32_t row, uint64_t unfinished_runs)
{
	ARRAY_EXTEND(side->estimates, (size_t)row + 1);
	estimate_pad(&side->estimates.items[row],
		     side_event(side, row_values(side->grouping, row)[EVENT_KEY])->runs -
			     unfinished_runs);
}

static void observe_used_rows(struct side *side)
{
	for (size_t i = 0; i < side->used.count; i++) {
		uint32_t row = side->used.items[i];
		if (side_event(side, row_values(side->grouping, row)[EVENT_KEY])->last_run ==
		    side->runs) {
			pad_estimate(side, row, 1);
			estimate_add(&side->estimates.items[row], observe(side, row));
		}
		side->is_used.items[row] = false;
		if (row < side->squares.count)
			side->squares.items[row] = 0;
	}
}

static void end_run(struct side *side)
{
	struct grouping *grouping = side->grouping;
	bool is_empty = true;
	for (value_id value = 0; value < grouping->events.count; value++) {
		struct sums sums = grouping->events.items[value].all;
		if (!sums.samples && !sums.weight)
			continue;
		count_run(side, key_value_text(grouping->keys.items[EVENT_KEY], value));
		side_event(side, value)->weight += (double)sums.weight;
		is_empty = false;
	}
	side->empty_runs += is_empty;
	if (!is_empty)
		scale_check(&side->scale, grouping);
	if (!is_empty && side->spread)
		slice_spread_finish(side->spread, grouping);
	side->runs++;
	observe_used_rows(side);
	grouping_restart(grouping, side->used.items, side->used.count);
	side->used.count = 0;
	if (side->spread)
		slice_spread_restart(side->spread);
}

void side_take(struct side *side, const struct stream_item *item)
{
	grouping_note(side->grouping, item);
	/* An event without a sample took no time in this run, but it has no shares. */
	if (item->kind == ITEM_BEGIN && !side_gives_shares(side) && side->scale.kind != SCALE_TO)
		for (struct text rest = item->record, key, value;
		     record_next_field(&rest, &key, &value);)
			if (text_is(key, "event_type"))
				count_run(side, value);
	if (item->kind == ITEM_END && side->spread)
		slice_spread_end_segment(side->spread, side->grouping);
	if (item->kind == ITEM_END && side->settings->has_runs)
		end_run(side);
}

void side_finish(struct side *side)
{
	grouping_finish(side->grouping);
	if (!side->settings->has_runs)
		end_run(side);
	for (uint32_t row = 0; row < side->grouping->rows.count; row++)
		pad_estimate(side, row, 0);
	const struct stream_totals *totals = &side->grouping->view->totals;
	side->segments = totals->segments;
	side->duration = totals->lacks_span ? 0 : totals->duration;
	if (side->empty_runs && side->empty_runs < side->runs)
		warning("%" PRIu64 " of the %" PRIu64
			" runs of %s had no samples; take out any that failed to record",
			side->empty_runs, side->runs, side->name);
}

void side_release(struct side *side)
{
	if (side->spread)
		slice_spread_destroy(side->spread);
	grouping_destroy(side->grouping);
	string_table_release(&side->event_names);
	memo_release(&side->modes);
	free(side->estimates.items);
	free(side->squares.items);
	free(side->used.items);
	free(side->is_used.items);
	free(side->events.items);
	free(side->event_ids.items);
}
