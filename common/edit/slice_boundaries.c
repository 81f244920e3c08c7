#include "edit/slice_boundaries.h"

#include "base/limits.h"
#include "edit/thread_tally.h"
#include "edit/window.h"
#include "stream/thread_state.h"

/* A sample of the deciding thread. */
struct boundary_sighting {
	uint64_t begin, end;
	enum {
		SEEN_OTHER,	/* it does not match */
		SEEN_RUNNING,	/* these do */
		SEEN_PREEMPTED, /* or runnable after a wait */
		SEEN_WAIT,
	} kind;
	bool is_piece; /* of a trace, or divided, and so not the luck of sampling */
};

typedef ARRAY(struct boundary_sighting) sighting_list;

void check_slice_count(const char *option, uint64_t count, const char *remedy)
{
	if (count > LIMIT_SLICES)
		fail("%s would make more than the limit of %d slices; %s", option, LIMIT_SLICES,
		     remedy);
}

struct slice_boundaries boundaries_every(struct span span, uint64_t length)
{
	struct slice_boundaries boundaries = { 0 };
	uint64_t count = span.end > span.begin ? (span.end - span.begin - 1) / length : 0;
	check_slice_count("--every", count + 1, "make them longer");
	for (uint64_t i = 1; i <= count; i++)
		ARRAY_PUSH(boundaries.times, span.begin + i * length);
	return boundaries;
}

static void tally_matches(const struct stream_view *view, struct segment_spool *spool,
			  struct span span, struct pattern *pattern, struct thread_tally *tally)
{
	struct clipper clipper = { .dictionary = view->dictionary, .span = span };
	for (struct stream_item item; next_clipped(&clipper, spool, &item);)
		if (item.kind == ITEM_SAMPLE && pattern_matches(pattern, &item.sample))
			tally_add(tally, view->dictionary, &item.sample, 1);
	if (!tally->sums.count)
		fail_missing_marker(view, pattern);
	pattern_check_fields(pattern);
}

static int compare_sightings(const void *first, const void *second)
{
	const struct boundary_sighting *a = first, *b = second;
	return a->end != b->end ? COMPARE(a->end, b->end) : COMPARE(b->kind, a->kind);
}

static struct boundary_sighting sight(const struct dictionary *dictionary,
				      const struct sample *sample, bool matches)
{
	const struct context *context = context_of(dictionary, sample->context);
	struct boundary_sighting sighting = { sample->time, sample_end(dictionary, sample),
					      SEEN_OTHER,
					      context->kind == KIND_INTERVAL || !sample->count };
	if (matches && !context->off_cpu)
		sighting.kind = SEEN_RUNNING;
	else if (matches)
		sighting.kind = context_state(dictionary, context) == THREAD_RUNNABLE
					? SEEN_PREEMPTED
					: SEEN_WAIT;
	return sighting;
}

static sighting_list watch_leader(const struct stream_view *view, struct segment_spool *spool,
				  struct span span, struct pattern *pattern,
				  struct thread_tally *tally)
{
	const struct dictionary *dictionary = view->dictionary;
	struct clipper clipper = { .dictionary = dictionary, .span = span };
	uint32_t leader = tally_leader(tally);
	sighting_list seen = { 0 };
	bool is_sampled = false;
	for (struct stream_item item; next_clipped(&clipper, spool, &item);) {
		const struct sample *sample = &item.sample;
		if (item.kind != ITEM_SAMPLE || tally_thread(tally, dictionary, sample) != leader)
			continue;
		struct boundary_sighting sighting =
			sight(dictionary, sample, pattern_matches(pattern, sample));
		is_sampled |= sighting.kind == SEEN_RUNNING && !sighting.is_piece;
		/* In an ordered stream only the last of a run of these matters. */
		if (view->segment.decoded && seen.count && sighting.kind <= SEEN_RUNNING &&
		    seen.items[seen.count - 1].kind == sighting.kind)
			seen.count--;
		ARRAY_PUSH(seen, sighting);
	}
	if (!view->segment.decoded)
		ARRAY_SORT(seen, compare_sightings);
	if (is_sampled)
		warning("--split-at matches on-CPU samples, and sampling misses some of those, "
			"which joins slices; a wait is always seen: record with --trace-offcpu and "
			"add 'state=off-cpu and'");
	return seen;
}

static uint64_t gap_after(const struct boundary_sighting *sighting)
{
	return sighting[1].begin - MIN(sighting[1].begin, sighting->end);
}

/*
 * The last sighting of the run of matches that starts at `first`. A second wait starts another run,
 * unless no time passes between the two, or a sample shows the thread running in the same place.
 * Preemptions between two waits go to the nearer one.
 */
static size_t end_of_run(const sighting_list *seen, size_t first, bool *is_only_preempted)
{
	const struct boundary_sighting *all = seen->items;
	size_t last = first, widest = first;
	bool follows_wait = all[first].kind == SEEN_WAIT;
	*is_only_preempted = all[first].kind == SEEN_PREEMPTED;
	for (; last + 1 < seen->count && all[last + 1].kind != SEEN_OTHER; last++) {
		const struct boundary_sighting *next = &all[last + 1];
		if (all[last].kind == SEEN_WAIT || gap_after(&all[last]) >= gap_after(&all[widest]))
			widest = last;
		bool goes_on = all[last].kind == SEEN_WAIT && !gap_after(&all[last]);
		if (next->kind == SEEN_WAIT && follows_wait && !goes_on)
			return widest;
		if (next->kind != SEEN_PREEMPTED) {
			follows_wait = next->kind == SEEN_WAIT;
			*is_only_preempted = false;
		}
	}
	return last;
}

static void add_run_ends(struct slice_boundaries *boundaries, const sighting_list *seen)
{
	bool has_waits = false, is_only_preempted;
	for (size_t i = 0; i < seen->count; i++)
		has_waits |= seen->items[i].kind == SEEN_WAIT;
	for (size_t i = 0; i < seen->count; i++) {
		if (seen->items[i].kind == SEEN_OTHER)
			continue;
		i = end_of_run(seen, i, &is_only_preempted);
		size_t count = boundaries->times.count;
		if (!(has_waits && is_only_preempted) &&
		    (!count || seen->items[i].end > boundaries->times.items[count - 1]))
			ARRAY_PUSH(boundaries->times, seen->items[i].end);
	}
}

struct slice_boundaries boundaries_at_samples(const struct stream_view *view,
					      struct segment_spool *spool, struct text meta_info,
					      struct span span, struct pattern *pattern)
{
	struct thread_tally tally = { 0 };
	tally_matches(view, spool, span, pattern, &tally);
	tally_choose(&tally, meta_info, "--split-at", pattern_source(pattern));
	sighting_list seen = watch_leader(view, spool, span, pattern, &tally);
	struct slice_boundaries boundaries = { .belongs_to_earlier = true };
	add_run_ends(&boundaries, &seen);
	check_slice_count("--split-at", boundaries.times.count + 1, "narrow the window");
	free(seen.items);
	tally_release(&tally);
	return boundaries;
}

void boundaries_release(struct slice_boundaries *boundaries)
{
	free(boundaries->times.items);
	free(boundaries->slices.items);
	free(boundaries->named.items);
	string_table_release(&boundaries->texts);
}

size_t region_at(const struct slice_boundaries *boundaries, uint64_t begin, uint64_t end)
{
	bool stays_before = boundaries->belongs_to_earlier && begin == end;
	size_t low = 0, high = boundaries->times.count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		uint64_t time = boundaries->times.items[middle];
		if (time < begin || (time == begin && !stays_before))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
