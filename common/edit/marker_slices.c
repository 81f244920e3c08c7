#include "edit/marker_slices.h"

#include "frames/table.h"
#include "stream/fields.h"
#include "stream/short_name.h"

void marker_slices_note(struct marker_slices *slices, const struct dictionary *dictionary,
			const struct sample *timed)
{
	const struct context *context = context_of(dictionary, timed->context);
	if (context->kind != KIND_MARKER)
		return;
	slices->has_markers = true;
	if (!pattern_matches(slices->pattern, timed))
		return;
	struct text name = name_text(dictionary, frame_of(dictionary, timed->frames[0])->symbol);
	struct marker_match match = {
		.span = { timed->time, sample_end(dictionary, timed) },
		.thread = tally_thread(&slices->tally, dictionary, timed),
		.name = string_table_intern(&slices->names, name),
		.is_partial = fields_find(dictionary, context->fields, KEY_PARTIAL) != 0,
		.may_enclose = !fields_find(dictionary, context->fields, KEY_TRACK) ||
			       timed->self < timed->weight,
	};
	ARRAY_PUSH(slices->matches, match);
}

/* A marker comes before those inside it; of two alike, the outer one came later. */
static int compare_matches(const void *first, const void *second)
{
	const struct marker_match *a = first, *b = second;
	if (a->thread != b->thread)
		return COMPARE(a->thread, b->thread);
	if (a->span.begin != b->span.begin)
		return COMPARE(a->span.begin, b->span.begin);
	return a->span.end != b->span.end ? COMPARE(b->span.end, a->span.end)
					  : COMPARE(b->name, a->name);
}

static bool is_inside(const struct marker_match *match, const struct marker_match *outer)
{
	return outer->may_enclose && match->thread == outer->thread &&
	       match->span.end <= outer->span.end &&
	       (match->span.begin < outer->span.end || match->span.begin == outer->span.begin);
}

static struct text stem_of(const struct marker_slices *slices, const struct marker_match *match)
{
	return short_marker_name(string_table_text(&slices->names, match->name));
}

/* A marker whose end is missing seems to hold all later ones. Its next occurrence shows that. */
static void mark_missing_ends(struct marker_slices *slices)
{
	struct string_table stems = { 0 };
	for (size_t i = slices->matches.count; i--;) {
		struct marker_match *match = &slices->matches.items[i];
		if (i + 1 < slices->matches.count && match[1].thread != match->thread)
			string_table_release(&stems);
		size_t known = stems.strings.count;
		if (string_table_intern(&stems, stem_of(slices, match)) < known &&
		    match->is_partial)
			match->may_enclose = false;
	}
	string_table_release(&stems);
}

/* Leaves each thread's outermost matches that begin in the span, and counts them in the tally. */
static void keep_outermost(struct marker_slices *slices, struct span span)
{
	ARRAY_SORT(slices->matches, compare_matches);
	mark_missing_ends(slices);
	size_t count = 0;
	struct marker_match outer = { 0 };
	for (size_t i = 0; i < slices->matches.count; i++) {
		struct marker_match match = slices->matches.items[i];
		if (is_inside(&match, &outer))
			continue;
		outer = match;
		if (match.span.begin < span.begin || match.span.begin > span.end)
			continue;
		slices->matches.items[count++] = match;
		ARRAY_EXTEND(slices->tally.sums, (size_t)match.thread + 1);
		slices->tally.sums.items[match.thread]++;
	}
	slices->matches.count = count;
}

static void find_slices(struct slice_boundaries *boundaries, const struct marker_slices *slices,
			uint32_t thread, struct span window)
{
	const struct marker_match *end = slices->matches.items + slices->matches.count;
	uint64_t cut = 0;
	for (const struct marker_match *match = slices->matches.items; match < end; match++) {
		if (match->thread != thread)
			continue;
		bool is_last = match + 1 == end || match[1].thread != thread;
		struct named_slice slice = { .number = boundaries->named.count,
					     .name = string_table_text(&slices->names, match->name),
					     .span = match->span,
					     .is_unfinished = is_last && (match->is_partial ||
									  slices->is_between) };
		if (slices->is_between && !is_last) {
			slice.span.end = match[1].span.begin;
		} else if ((match->is_partial && !is_last) || slice.span.end > window.end) {
			cut += !slices->is_between;
			continue;
		}
		if (slice.span.begin < slice.span.end)
			ARRAY_PUSH(boundaries->named, slice);
	}
	if (cut)
		note("%s: left out %" PRIu64
		     " matching marker%s whose end is missing or lies outside the window",
		     slices->option, cut, cut == 1 ? "" : "s");
}

/* An unfinished last slice gets its samples only if it is slow, so it changes no usual total. */
static size_t count_kept(const struct slice_boundaries *boundaries)
{
	size_t count = boundaries->named.count;
	if (!count || !boundaries->named.items[count - 1].is_unfinished)
		return count;
	struct span last = boundaries->named.items[--count].span;
	struct span *spans = allocate(count + 1, sizeof(*spans));
	for (size_t i = 0; i < count; i++)
		spans[i] = boundaries->named.items[i].span;
	bool is_slow = count && last.end - last.begin > default_budget(spans, count);
	free(spans);
	return count + is_slow;
}

static uint64_t last_time(const struct slice_boundaries *boundaries)
{
	return boundaries->times.count ? boundaries->times.items[boundaries->times.count - 1] : 0;
}

/* `slices` has one entry for each region so far: the last is the time after the last slice. */
static void add_region(struct slice_boundaries *boundaries, struct span span, uint32_t slice)
{
	if (!boundaries->times.count || span.begin > last_time(boundaries)) {
		ARRAY_PUSH(boundaries->times, span.begin);
		ARRAY_PUSH(boundaries->slices, NO_SLICE);
	}
	boundaries->slices.items[boundaries->slices.count - 1] = slice;
	ARRAY_PUSH(boundaries->times, span.end);
	ARRAY_PUSH(boundaries->slices, NO_SLICE);
}

static void add_regions(struct slice_boundaries *boundaries, const char *option)
{
	uint64_t overlapping = 0;
	ARRAY_PUSH(boundaries->slices, NO_SLICE);
	for (uint32_t slice = 0; slice < boundaries->count; slice++) {
		struct span span = boundaries->named.items[slice].span;
		overlapping += span.begin < last_time(boundaries);
		span.begin = MAX(span.begin, last_time(boundaries));
		if (span.begin < span.end)
			add_region(boundaries, span, slice);
	}
	if (overlapping)
		warning("%s: %" PRIu64 " matching markers overlap an earlier one; each keeps its "
			"length, but shared time goes to the earliest; sp-frames --marker gives "
			"each frame all of its time",
			option, overlapping);
}

static _Noreturn void fail_without_slices(const struct marker_slices *slices,
					  const struct stream_view *view)
{
	if (!slices->has_markers && view->segment.is_traced)
		fail("%s needs markers, and this trace has none; record some, or if sp-select has "
		     "dropped them, select after sp-window",
		     slices->option);
	if (!slices->has_markers)
		fail("%s needs markers, and this stream has none; decode a trace, or a recording "
		     "with --markers TRACE or --trace TRACE, or cut at samples with --split-at",
		     slices->option);
	pattern_check_fields(slices->pattern);
	struct text pattern = pattern_source(slices->pattern);
	if (!slices->names.strings.count)
		fail("%s: '%.*s' matched no marker%s; sp-markers lists them, and sp-markers "
		     "--async the others",
		     slices->option, TEXT_BRIEF(pattern),
		     view->segment.number > 1 ? " in a later segment" : "");
	fail("%s: '%.*s' gives no whole slice in the window; %s", slices->option,
	     TEXT_BRIEF(pattern),
	     slices->is_between ? "it takes two matching markers on one thread"
				: "its markers are unfinished, outside it or instants, for which "
				  "there is --between");
}

struct slice_boundaries marker_slices_take(struct marker_slices *slices,
					   const struct stream_view *view, struct text meta_info,
					   struct span *span)
{
	struct slice_boundaries boundaries = { .clips_markers = !slices->is_between };
	keep_outermost(slices, *span);
	uint32_t thread = tally_choose(&slices->tally, meta_info, slices->option,
				       pattern_source(slices->pattern));
	if (slices->matches.count)
		find_slices(&boundaries, slices, thread, *span);
	boundaries.count = count_kept(&boundaries);
	if (!boundaries.count)
		fail_without_slices(slices, view);
	pattern_check_fields(slices->pattern);
	check_slice_count(slices->option, boundaries.named.count, "narrow the window");
	add_regions(&boundaries, slices->option);
	*span = (struct span){ boundaries.times.items[0], last_time(&boundaries) };
	boundaries.texts = slices->names;
	free(slices->matches.items);
	tally_release(&slices->tally);
	*slices = (struct marker_slices){ .pattern = slices->pattern,
					  .option = slices->option,
					  .is_between = slices->is_between };
	return boundaries;
}
