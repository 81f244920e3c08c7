#include "output/diff/comparison.h"

#include <math.h>

#include "base/quantity.h"

static bool differ_by(double a, double b, double ratio)
{
	return a >= b * ratio || b >= a * ratio;
}

/* One count of frames for both sides is wrong where one of them holds several runs as one. */
static void check_frames(const struct side *base, const struct side *new, const value_id *twins)
{
	const double least_span_ratio = 1.4, least_weight_ratio = 1.9;
	if (base->scale.kind != SCALE_FRAMES || base->scale.frames == 0 ||
	    base->scale.frames != new->scale.frames)
		return;
	bool has_runs = base->settings->has_runs, has_spans = base->duration && new->duration;
	double spans[SIDES] = { (double)base->duration / (double)base->runs,
				(double)new->duration / (double)new->runs };
	bool spans_differ =
		has_spans && differ_by(spans[BASE_SIDE], spans[NEW_SIDE], least_span_ratio);
	bool one_may_be_merged =
		has_spans && !spans_differ && MIN(base->segments, new->segments) == 1;
	struct buffer fact = { 0 };
	if (!has_runs && base->segments != new->segments && !one_may_be_merged) {
		buffer_printf(&fact, "BASE and NEW hold %" PRIu64 " and %" PRIu64 " runs",
			      base->segments, new->segments);
	} else if (spans_differ) {
		buffer_printf(&fact, "%sBASE spans ", has_runs ? "a run of " : "");
		add_duration(&fact, spans[BASE_SIDE]);
		buffer_printf(&fact, " and %sNEW ", has_runs ? "one of " : "");
		add_duration(&fact, spans[NEW_SIDE]);
	} else if (!has_spans && twins[0] != NO_EVENT) {
		double ratio = side_event(base, 0)->weight / (double)base->runs /
			       (side_event(new, twins[0])->weight / (double)new->runs);
		if (isfinite(ratio) && ratio >= least_weight_ratio)
			buffer_printf(&fact, "BASE weighs %.1f times as much as NEW", ratio);
	}
	if (fact.size)
		warning("%s, but --frames gives both %g frames; if one side sums several runs, "
			"keep them apart with sp-merge --runs and sp-diff --runs, or give --frames "
			"A,B",
			buffer_string(&fact), base->scale.frames);
	buffer_release(&fact);
}

/* The larger comes first. */
static double sort_value(const struct change *change, enum change_order order)
{
	double base = change->amounts[BASE_SIDE].mean, size = change_size(change);
	const double values[BY_KEY + 1] = { [BY_CHANGE] = fabs(size),
					    [BY_GROWTH] = size,
					    [BY_RATIO] = base > 0   ? size / base
							 : size > 0 ? HUGE_VAL
								    : 0,
					    [BY_BASE] = base,
					    [BY_NEW] = change->amounts[NEW_SIDE].mean };
	return values[order];
}

static int compare_changes(const void *first, const void *second, void *context)
{
	const struct comparison *comparison = context;
	const key_list *keys = &comparison->sides[BASE_SIDE].grouping->keys;
	const struct change *a = first, *b = second;
	int order = text_compare(a->event, b->event);
	order = order ? order
		      : COMPARE(sort_value(b, comparison->order), sort_value(a, comparison->order));
	if (!order && comparison->order != BY_KEY)
		order = COMPARE(b->amounts[NEW_SIDE].mean, a->amounts[NEW_SIDE].mean);
	for (size_t key = 1; key < keys->count && !order; key++) {
		struct text a_text = change_key(comparison, a, key),
			    b_text = change_key(comparison, b, key);
		if (comparison->order == BY_KEY && key_is_numeric(keys->items[key]))
			order = COMPARE(a_text.size, b_text.size);
		order = order ? order : text_compare(a_text, b_text);
	}
	return order;
}

/* A row of one side, which was zero in all runs of the other. */
static struct change lone_change(const struct comparison *comparison, enum side_index index,
				 uint32_t row, const value_id *twins)
{
	const struct side *side = &comparison->sides[index],
			  *other = &comparison->sides[SIDES - 1 - index];
	value_id event = row_values(side->grouping, row)[EVENT_KEY], twin = twins[event];
	struct change change = { index, row, row_text(side->grouping, row, EVENT_KEY),
				 .is_time = side_gives_time(side, event) };
	if (twin != NO_EVENT)
		change.amounts[SIDES - 1 - index].runs = side_event(other, twin)->runs;
	if (twin != NO_EVENT && index == NEW_SIDE)
		change.event = key_value_text(other->grouping->keys.items[EVENT_KEY], twin);
	return change;
}

void compare_sides(struct comparison *comparison)
{
	value_id *twins[SIDES];
	pair_events(comparison->sides, twins);
	check_frames(&comparison->sides[BASE_SIDE], &comparison->sides[NEW_SIDE], twins[BASE_SIDE]);
	struct string_table names = { 0 };
	struct buffer name = { 0 };
	for (enum side_index index = 0; index < SIDES; index++) {
		const struct side *side = &comparison->sides[index];
		for (uint32_t row = 0; row < side->grouping->rows.count; row++) {
			struct change change = lone_change(comparison, index, row, twins[index]);
			name.size = 0;
			for (size_t key = 0; key < side->grouping->keys.count; key++) {
				key_add_identity(side->grouping->keys.items[key],
						 change_key(comparison, &change, key), &name);
				buffer_add_byte(&name, '\n');
			}
			uint32_t id = string_table_intern(&names, buffer_text(&name));
			if (id == comparison->changes.count)
				ARRAY_PUSH(comparison->changes, change);
			comparison->changes.items[id].amounts[index] = side->estimates.items[row];
		}
		free(twins[index]);
	}
	buffer_release(&name);
	string_table_release(&names);
	if (!comparison->changes.count)
		fail("no sample on either side passes --where, so there is nothing to compare");
	qsort_r(comparison->changes.items, comparison->changes.count, sizeof(struct change),
		compare_changes, comparison);
}

void comparison_release(struct comparison *comparison)
{
	for (size_t i = 0; i < SIDES; i++)
		side_release(&comparison->sides[i]);
	free(comparison->changes.items);
}

const char *change_unit(const struct comparison *comparison, const struct change *change)
{
	const struct side *side = &comparison->sides[BASE_SIDE];
	if (side_gives_shares(side))
		return "percent";
	if (side->settings->per_slice)
		return change->is_time ? "ms per slice" : "per slice";
	return change->is_time ? "ms per frame" : "per frame";
}
