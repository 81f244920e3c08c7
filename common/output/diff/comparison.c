#include "output/diff/comparison.h"

#include <math.h>

#include "base/quantity.h"

/* What perf lets a name say about how an event is sampled, rather than about what it counts. */
#define SAMPLING_TERMS                                                                   \
	"freq period call-graph stack-size max-stack time inherit no-inherit overwrite " \
	"no-overwrite"
#define SAMPLING_MODIFIERS "pPSDWHeb"
#define COUNTING_MODIFIERS "ukhGI"

struct modes {
	bool user, kernel;
};

static bool is_made_of(struct text text, const char *letters)
{
	for (size_t i = 0; i < text.size; i++)
		if (!strchr(letters, text.at[i]))
			return false;
	return true;
}

/* Writes NAME/TERMS/MODIFIERS or NAME:MODIFIERS without the sampling, and returns its modes. */
static struct modes add_essence(struct buffer *out, struct text name)
{
	size_t size = name.size;
	while (size && name.at[size - 1] != ':' && name.at[size - 1] != '/')
		size--;
	struct text modifiers = text_after(name, size);
	if (size && is_made_of(modifiers, SAMPLING_MODIFIERS COUNTING_MODIFIERS))
		name.size = size - 1;
	else
		modifiers.size = 0;
	buffer_add(out, text_take_until(&name, '/'));
	name.size -= text_ends_with(name, "/");
	while (name.size) {
		struct text term = text_take_until(&name, ','), rest = term;
		if (!text_is_among(text_take_until(&rest, '='), SAMPLING_TERMS))
			buffer_printf(out, "/%.*s", TEXT_ARG(term));
	}
	for (const char *const *letter = (const char *const[]){ "G", "I", NULL }; *letter; letter++)
		if (text_find(modifiers, *letter))
			buffer_printf(out, ":%s", *letter);
	struct modes modes = { text_find(modifiers, "u"), text_find(modifiers, "k") };
	bool is_limited = modes.user || modes.kernel || text_find(modifiers, "h");
	return is_limited ? modes : (struct modes){ true, true };
}

static struct text name_of(const struct side *side, value_id event)
{
	return key_value_text(side->grouping->keys.items[EVENT_KEY], event);
}

/* The events that have no twin of their own name, and that count one thing. */
struct family {
	size_t counts[SIDES];
	value_id events[SIDES];
	struct modes modes[SIDES];
};

/* Says in `reason` why the two cannot be compared, or leaves it empty. */
static void find_obstacle(const struct side sides[SIDES], const struct family *family,
			  struct buffer *reason)
{
	struct text names[SIDES] = { name_of(&sides[BASE_SIDE], family->events[BASE_SIDE]),
				     name_of(&sides[NEW_SIDE], family->events[NEW_SIDE]) };
	if (family->counts[BASE_SIDE] > 1 || family->counts[NEW_SIDE] > 1) {
		buffer_printf(reason,
			      "one side has several variants of %.*s; keep one with sp-select",
			      TEXT_BRIEF(names[BASE_SIDE]));
		return;
	}
	for (size_t own = 0, other = 1; own < SIDES && !reason->size; own++, other--) {
		const struct side_event *event = side_event(&sides[own], family->events[own]);
		bool lacks_kernel = event->has_kernel_code && !family->modes[other].kernel;
		if (lacks_kernel || (event->has_user_code && !family->modes[other].user))
			buffer_printf(reason,
				      "%.*s in %s leaves out %s code, which %.*s in %s has; record "
				      "both alike, or put %s through sp-select mode=%s",
				      TEXT_BRIEF(names[other]), sides[other].name,
				      lacks_kernel ? "kernel" : "user", TEXT_BRIEF(names[own]),
				      sides[own].name, sides[own].name,
				      lacks_kernel ? "user" : "kernel");
	}
	bool has_terms = text_find(names[BASE_SIDE], "=") || text_find(names[NEW_SIDE], "=");
	bool counts_samples = sides->settings->grouping.weighs_samples &&
			      !side_gives_shares(sides) && sides->scale.kind != SCALE_TO;
	if (!reason->size && has_terms && counts_samples)
		buffer_printf(reason,
			      "%.*s and %.*s are not sampled alike; compare them without --weight "
			      "samples",
			      TEXT_BRIEF(names[BASE_SIDE]), TEXT_BRIEF(names[NEW_SIDE]));
}

/* `reason` gets that of a pair that could not be made. */
static void pair_variants(const struct side sides[SIDES], value_id *twins[SIDES],
			  struct buffer *reason)
{
	struct string_table essences = { 0 };
	ARRAY(struct family) families = { 0 };
	struct buffer text = { 0 };
	for (size_t side = 0; side < SIDES; side++) {
		for (value_id event = 0; event < sides[side].grouping->events.count; event++) {
			if (twins[side][event] != NO_EVENT)
				continue;
			text.size = 0;
			struct modes modes = add_essence(&text, name_of(&sides[side], event));
			size_t id = string_table_intern(&essences, buffer_text(&text));
			ARRAY_EXTEND(families, id + 1);
			families.items[id].counts[side]++;
			families.items[id].events[side] = event;
			families.items[id].modes[side] = modes;
		}
	}
	for (size_t i = 0; i < families.count; i++) {
		const struct family *family = &families.items[i];
		if (!family->counts[BASE_SIDE] || !family->counts[NEW_SIDE])
			continue;
		text.size = 0;
		find_obstacle(sides, family, &text);
		if (text.size && !reason->size)
			buffer_add(reason, buffer_text(&text));
		if (text.size)
			continue;
		value_id base = family->events[BASE_SIDE], new = family->events[NEW_SIDE];
		twins[BASE_SIDE][base] = new;
		twins[NEW_SIDE][new] = base;
		note("comparing %.*s in BASE with %.*s in NEW",
		     TEXT_BRIEF(name_of(&sides[BASE_SIDE], base)),
		     TEXT_BRIEF(name_of(&sides[NEW_SIDE], new)));
	}
	buffer_release(&text);
	string_table_release(&essences);
	free(families.items);
}

static void check_pair(const struct side sides[SIDES], value_id base_event, value_id new_event)
{
	const struct grouping *base = sides[BASE_SIDE].grouping, *new = sides[NEW_SIDE].grouping;
	if (grouping_event_is_time(base, base_event) != grouping_event_is_time(new, new_event))
		fail("the weights of %.*s are times on one side only; record both sides with the "
		     "same event",
		     TEXT_BRIEF(name_of(&sides[BASE_SIDE], base_event)));
	if (base->events.items[base_event].has_off_cpu != new->events.items[new_event].has_off_cpu)
		warning("only one side has off-CPU samples; sp-select state=on-cpu makes them "
			"alike");
}

/*
 * Lists, by each side's events, the twin in the other side or NO_EVENT. The caller frees the lists.
 * Warns of events without a twin, and fails when none has one.
 */
static void pair_events(const struct side sides[SIDES], value_id *twins[SIDES])
{
	for (size_t own = 0, other = 1; own < SIDES; own++, other--) {
		size_t count = sides[own].grouping->events.count;
		if (!count)
			fail("%s has no samples, so there is nothing to compare", sides[own].name);
		twins[own] = allocate(count, sizeof(**twins));
		for (value_id event = 0; event < count; event++)
			if (!string_table_find(
				    &sides[other].grouping->keys.items[EVENT_KEY]->values,
				    name_of(&sides[own], event), &twins[own][event]))
				twins[own][event] = NO_EVENT;
	}
	struct buffer reason = { 0 };
	pair_variants(sides, twins, &reason);
	bool shares_one = false;
	for (value_id event = 0; event < sides[BASE_SIDE].grouping->events.count; event++) {
		if (twins[BASE_SIDE][event] == NO_EVENT)
			continue;
		check_pair(sides, event, twins[BASE_SIDE][event]);
		shares_one = true;
	}
	if (!shares_one && reason.size)
		fail("BASE and NEW have no event in common: %s", buffer_string(&reason));
	if (!shares_one)
		fail("BASE and NEW have no event in common, but %.*s and %.*s; record both with "
		     "the same -e",
		     TEXT_BRIEF(name_of(&sides[BASE_SIDE], 0)),
		     TEXT_BRIEF(name_of(&sides[NEW_SIDE], 0)));
	for (size_t side = 0; side < SIDES; side++)
		for (value_id event = 0; event < sides[side].grouping->events.count; event++)
			if (twins[side][event] == NO_EVENT)
				warning("only %s has the event %.*s", sides[side].name,
					TEXT_BRIEF(name_of(&sides[side], event)));
	if (reason.size)
		warning("%s", buffer_string(&reason));
	buffer_release(&reason);
}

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
