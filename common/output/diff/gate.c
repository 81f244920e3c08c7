#include "output/diff/gate.h"

#include <math.h>

#include "base/quantity.h"

struct gate gate_parse(struct arguments limits, bool has_scale)
{
	struct gate gate = { 0 };
	for (size_t i = 0; i < limits.count; i++) {
		struct text typed = text_trim(text_of(limits.items[i]));
		if (text_ends_with(typed, "%")) {
			typed.size--;
			gate.percent =
				fmax(gate.percent, parse_real("--fail-above", text_trim(typed)));
			continue;
		}
		double limit = (double)parse_duration("--fail-above", limits.items[i]) / 1e6;
		gate.milliseconds = fmax(gate.milliseconds, limit);
		gate.limits_time = true;
		if (!has_scale)
			fail("--fail-above %s is per frame; add --frames, --frame-time, --scale-to "
			     "or --per slice",
			     limits.items[i]);
	}
	return gate;
}

/* The growth that the limits allow. */
static double allowance(const struct gate *gate, const struct change *change)
{
	return fmax(change->amounts[BASE_SIDE].mean * gate->percent / 100, gate->milliseconds);
}

/* The growth that chance can explain. */
static double noise(const struct change *change)
{
	struct confidence confidence = confidence_for(change->part_of_risk);
	return fmax(margin_of_change(change->amounts, confidence),
		    pooled_margin(change->amounts, confidence));
}

static bool grew_by_more(const struct change *change, double bound)
{
	/* So that rounding does not lift a change that equals a limit above it. */
	return change_size(change) * (1 - 1e-12) > bound;
}

static double larger_amount(const struct change *change)
{
	return fmax(change->amounts[BASE_SIDE].mean, change->amounts[NEW_SIDE].mean);
}

static bool shows_spread(const struct change *change)
{
	return change->amounts[BASE_SIDE].runs > 1 || change->amounts[NEW_SIDE].runs > 1;
}

static const struct change *end_of_event(const struct comparison *comparison,
					 const struct change *first)
{
	const struct change *end = comparison->changes.items + comparison->changes.count,
			    *next = first;
	while (next < end && text_equal(next->event, first->event))
		next++;
	return next;
}

/* Over the runs of both sides, so that it does not tell which has more. */
static double total_amount(const struct change *change)
{
	const struct estimate *base = &change->amounts[BASE_SIDE],
			      *new = &change->amounts[NEW_SIDE];
	return base->mean * (double)base->runs + new->mean *(double)new->runs;
}

/*
 * With few runs, an interval widens fast as its risk falls, and a tail of tiny rows would blind the
 * gate to the large ones. So half of the risk then goes by size, and only half in equal parts.
 */
static void share_risk(struct comparison *comparison)
{
	struct change *changes = comparison->changes.items,
		      *end = changes + comparison->changes.count;
	double rows = 0;
	for (const struct change *change = changes; change < end; change++)
		rows += larger_amount(change) > 0;
	rows = fmax(rows, 1);
	for (struct change *first = changes; first < end;) {
		const struct change *next = end_of_event(comparison, first);
		double total = 0, count = 0;
		for (const struct change *change = first; change < next; change++) {
			total += total_amount(change);
			count += larger_amount(change) > 0;
		}
		for (; first < next; first++) {
			bool goes_by_size = shows_spread(first) && total > 0;
			first->part_of_risk =
				(goes_by_size ? (1 + count * total_amount(first) / total) / 2 : 1) /
				rows;
		}
	}
}

size_t gate_judge(const struct gate *gate, struct comparison *comparison)
{
	size_t failures = 0;
	share_risk(comparison);
	for (size_t i = 0; i < comparison->changes.count; i++) {
		struct change *change = &comparison->changes.items[i];
		if (gate->limits_time && !change->is_time)
			fail("--fail-above: the weights of %.*s are not times; give a percentage, "
			     "or use --scale-to",
			     TEXT_BRIEF(change->event));
		change->fails_gate = grew_by_more(change, allowance(gate, change)) &&
				     grew_by_more(change, noise(change));
		failures += change->fails_gate;
	}
	return failures;
}

static void add_row_name(struct buffer *out, const struct comparison *comparison,
			 const struct change *change)
{
	for (size_t key = 1; key < comparison->sides[BASE_SIDE].grouping->keys.count; key++)
		buffer_printf(out, "%.*s, ", TEXT_ARG(change_key(comparison, change, key)));
	buffer_add(out, change->event);
}

static void report_failure(const struct comparison *comparison, const struct change *change)
{
	struct buffer name = { 0 };
	add_row_name(&name, comparison, change);
	int decimals = amount_decimals(comparison);
	note("gate failed: %s grew from %.*f to %.*f %s", buffer_string(&name), decimals,
	     change->amounts[BASE_SIDE].mean, decimals, change->amounts[NEW_SIDE].mean,
	     change_unit(comparison, change));
	buffer_release(&name);
}

/* Says so when an event's failing rows grew hardly more than its total did. */
static void report_drift(const struct gate *gate, const struct change *begin,
			 const struct change *end)
{
	double base = 0, growth = 0, largest = 0;
	for (const struct change *change = begin; change < end; change++) {
		base += change->amounts[BASE_SIDE].mean;
		growth += change_size(change);
		largest = fmax(largest, change->amounts[BASE_SIDE].mean);
	}
	if (largest >= 0.75 * base)
		return; /* that row is most of the total, so they would agree anyway */
	bool has_failed = false;
	for (const struct change *change = begin; change < end; change++) {
		double expected = change->amounts[BASE_SIDE].mean * growth / base;
		if (change->fails_gate &&
		    grew_by_more(change, expected + allowance(gate, change) / 2))
			return;
		has_failed |= change->fails_gate;
	}
	if (has_failed)
		note("all of %.*s grew about as much, by %.1f%%, as it does when the machine is "
		     "slower; record both builds by turns, or compare shares",
		     TEXT_BRIEF(begin->event), 100 * growth / base);
}

static void report_doubt(const struct gate *gate, const struct comparison *comparison,
			 const struct change *change)
{
	struct buffer text = { 0 };
	double base = change->amounts[BASE_SIDE].mean, least = noise(change);
	int decimals = amount_decimals(comparison);
	buffer_printf(&text, "%.*f %s", decimals, least, change_unit(comparison, change));
	if (base > 0)
		buffer_printf(&text, " (%.1f%% of base)", 100 * least / base);
	buffer_add(&text, TEXT(" in "));
	add_row_name(&text, comparison, change);
	if (grew_by_more(change, allowance(gate, change)))
		buffer_printf(&text, ", which grew by %.*f", decimals, change_size(change));
	note("gate passed, but could only have seen a growth above %s; %s", buffer_string(&text),
	     shows_spread(change) ? "more or quieter runs would see less"
				  : "longer recordings would see less");
	buffer_release(&text);
}

/*
 * Of one event's rows: the one that grew most past the limits, and the largest, if noise hides more
 * than the limits allow. Some tiny row always passes a limit in percent, and is not worth naming.
 */
static void report_doubts(const struct gate *gate, const struct comparison *comparison,
			  const struct change *begin, const struct change *end)
{
	const struct change *largest = begin, *grown = NULL;
	for (const struct change *change = begin; change < end; change++)
		if (larger_amount(change) > larger_amount(largest))
			largest = change;
	for (const struct change *change = begin; change < end; change++)
		if (grew_by_more(change, allowance(gate, change)) &&
		    (!grown || change_size(change) > change_size(grown)) &&
		    (gate->limits_time || larger_amount(change) >= larger_amount(largest) / 10))
			grown = change;
	if (grown)
		report_doubt(gate, comparison, grown);
	if (largest != grown && shows_spread(largest) && noise(largest) > allowance(gate, largest))
		report_doubt(gate, comparison, largest);
}

void gate_report(const struct gate *gate, const struct comparison *comparison)
{
	const struct side *base = &comparison->sides[BASE_SIDE],
			  *new = &comparison->sides[NEW_SIDE];
	if (base->runs == 1 && new->runs == 1)
		warning("with one run a side, the gate cannot see the spread between runs, and may "
			"fail an unchanged program; %s",
			base->settings->has_runs
				? "record several, and keep them apart with sp-merge --runs"
				: "record several, and give --runs");
	const struct change *changes = comparison->changes.items,
			    *end = changes + comparison->changes.count;
	bool has_failed = false;
	for (const struct change *change = changes; change < end; change++) {
		if (change->fails_gate)
			report_failure(comparison, change);
		has_failed |= change->fails_gate;
	}
	for (const struct change *first = changes, *next; first < end; first = next) {
		next = end_of_event(comparison, first);
		if (!has_failed)
			report_doubts(gate, comparison, first, next);
		else if (shows_spread(first) && base->scale.kind != SCALE_TO &&
			 !side_gives_shares(base))
			report_drift(gate, first, next);
	}
}
