#include "output/table/aggregate/summary_heading.h"

#include "base/escape.h"
#include "base/quantity.h"
#include "output/table/terminal_table.h"

static void add_amount(struct buffer *out, const char *before, uint64_t weight, bool is_time)
{
	buffer_add(out, text_of(before));
	if (is_time)
		add_duration(out, (double)weight);
	else
		add_grouped(out, weight);
}

void add_count(struct buffer *out, uint64_t count, const char *noun)
{
	add_grouped(out, count);
	buffer_printf(out, " %s%s", noun, count == 1 ? "" : "s");
}

static void add_totals(struct buffer *out, const struct event_sums *event, bool is_time)
{
	add_count(out, event->all.samples, event->has_intervals ? "interval" : "sample");
	if (event->all.weight != event->all.samples)
		add_amount(out, is_time ? ", " : ", weight ", event->all.weight, is_time);
	if (!event->has_on_cpu && !event->has_off_cpu && event->unknown.weight) {
		buffer_add(out, TEXT(" (on or off CPU)"));
	} else if (event->has_off_cpu || event->unknown.weight) {
		add_amount(out, " (",
			   event->all.weight - event->off_cpu.weight - event->unknown.weight,
			   is_time);
		add_amount(out, " on CPU, ", event->off_cpu.weight, is_time);
		if (event->unknown.weight)
			add_amount(out, " off CPU, ", event->unknown.weight, is_time);
		buffer_add(out, event->unknown.weight ? TEXT(" unknown)") : TEXT(" off CPU)"));
	}
}

static void add_extent(struct buffer *out, const struct summary *summary)
{
	const struct grouping *grouping = summary->grouping;
	const struct extent *extent = &grouping->extent;
	const char *of_all = grouping->input_extents.count > 1 ? " in all inputs" : "";
	if (extent->duration && !extent->lacks_span)
		add_amount(out, extent->omitted ? " in slices that last " : " in a span of ",
			   extent->duration, true);
	if (summary->scale.kind == SCALE_TO)
		add_amount(out, *of_all ? "; each input scaled to " : "; scaled to ",
			   summary->scale.duration, true);
	else if (summary->scale.kind)
		buffer_printf(out, "; %g frames%s", scale_frames(&summary->scale, grouping, extent),
			      of_all);
	if (summary->spread) {
		buffer_add(out, TEXT("; "));
		add_count(out, extent->whole_slices, "slice");
		buffer_printf(out, "%s%s", of_all,
			      extent->has_partial_slices ? " without the first and last" : "");
	}
}

static void add_caveats(struct buffer *out, const struct summary *summary,
			const struct event_sums *event)
{
	const struct grouping *grouping = summary->grouping;
	if (grouping->conditions.count)
		buffer_printf(out, "; --where keeps %.2f%%",
			      percent_of((double)event->shown.weight, event->all.weight));
	if (grouping->within_key) {
		buffer_add(out, TEXT("; shares within each "));
		escape_printable(out, text_of(grouping->keys.items[grouping->within_key]->title));
	}
	if (summary->is_tree && summary->least > 0)
		buffer_printf(out, "; calls of at least %g%%", summary->least);
	if (event->has_off_cpu && summary->gaps.unaccounted)
		buffer_printf(out, "; %.1f%% of the threads' span is unaccounted for",
			      percent_of((double)summary->gaps.unaccounted, summary->gaps.span));
	if (grouping->view->totals.lost) {
		buffer_add(out, TEXT("; the recorder lost "));
		add_count(out, grouping->view->totals.lost,
			  grouping->view->totals.is_traced ? "event" : "sample");
	}
}

void write_summary_heading(const struct summary *summary, value_id event, struct output *output)
{
	const struct grouping *grouping = summary->grouping;
	struct buffer line = { 0 };
	escape_printable(&line, key_value_text(grouping->keys.items[EVENT_KEY], event));
	buffer_add(&line, TEXT(": "));
	add_totals(&line, &grouping->events.items[event], grouping_event_is_time(grouping, event));
	add_extent(&line, summary);
	add_caveats(&line, summary, &grouping->events.items[event]);
	write_heading(output, buffer_text(&line));
	buffer_release(&line);
}
