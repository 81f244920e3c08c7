#include "edit/slice_boundaries.h"

#include "base/limits.h"
#include "edit/thread_tally.h"
#include "edit/window.h"

/* A sample of the deciding thread. */
struct sighting {
	uint64_t end;
	uint64_t is_marker;
};

typedef ARRAY(struct sighting) sighting_list;

struct slice_boundaries boundaries_every(struct span span, uint64_t length)
{
	struct slice_boundaries boundaries = { 0 };
	uint64_t count = span.end > span.begin ? (span.end - span.begin - 1) / length : 0;
	if (count >= LIMIT_SLICES)
		fail("--every would make more than the limit of %d slices; make them longer",
		     LIMIT_SLICES);
	for (uint64_t i = 1; i <= count; i++)
		ARRAY_PUSH(boundaries.times, span.begin + i * length);
	return boundaries;
}

static void tally_markers(const struct stream_reader *reader, struct spool *spool, struct span span,
			  struct pattern *marker, struct thread_tally *tally)
{
	for (struct sample sample; next_clipped_sample(spool, reader->dictionary, span, &sample);)
		if (pattern_matches(marker, &sample))
			tally_add(tally, reader->dictionary, &sample, 1);
	if (!tally->sums.count)
		fail_missing_marker(reader, marker);
	pattern_check_fields(marker);
}

static int compare_sightings(const void *first, const void *second)
{
	const struct sighting *a = first, *b = second;
	return a->end != b->end ? COMPARE(a->end, b->end) : COMPARE(b->is_marker, a->is_marker);
}

static sighting_list watch_leader(const struct stream_reader *reader, struct spool *spool,
				  struct span span, struct pattern *marker,
				  struct thread_tally *tally)
{
	const struct dictionary *dictionary = reader->dictionary;
	uint32_t leader = tally_leader(tally);
	sighting_list seen = { 0 };
	bool is_on_cpu = false;
	for (struct sample sample; next_clipped_sample(spool, dictionary, span, &sample);) {
		if (tally_thread(tally, dictionary, &sample) != leader)
			continue;
		struct sighting sighting = { sample_end(dictionary, &sample),
					     pattern_matches(marker, &sample) };
		is_on_cpu |= sighting.is_marker && !context_of(dictionary, sample.context)->off_cpu;
		/* In an ordered stream only the last sample of each run matters. */
		if (reader->segment.decoded && seen.count &&
		    seen.items[seen.count - 1].is_marker == sighting.is_marker)
			seen.count--;
		ARRAY_PUSH(seen, sighting);
	}
	if (!reader->segment.decoded)
		ARRAY_SORT(seen, compare_sightings);
	if (is_on_cpu)
		warning("--split-at matches on-CPU samples, and sampling misses some of those, "
			"which joins "
			"slices; a wait is always seen: record with --trace-offcpu and add "
			"'state=off-cpu and'");
	return seen;
}

struct slice_boundaries boundaries_at_marker(const struct stream_reader *reader,
					     struct spool *spool, struct span span,
					     struct pattern *marker)
{
	struct thread_tally tally = { 0 };
	tally_markers(reader, spool, span, marker, &tally);
	sighting_list seen = watch_leader(reader, spool, span, marker, &tally);
	struct slice_boundaries boundaries = { .belongs_to_earlier = true };
	for (size_t i = 0; i < seen.count; i++) {
		bool ends_run = seen.items[i].is_marker &&
				(i + 1 == seen.count || !seen.items[i + 1].is_marker);
		size_t count = boundaries.times.count;
		if (ends_run && (!count || seen.items[i].end > boundaries.times.items[count - 1]))
			ARRAY_PUSH(boundaries.times, seen.items[i].end);
	}
	if (boundaries.times.count >= LIMIT_SLICES)
		fail("--split-at would make more than the limit of %d slices; narrow the window",
		     LIMIT_SLICES);
	free(seen.items);
	tally_release(&tally);
	return boundaries;
}

size_t slice_at(const struct slice_boundaries *boundaries, uint64_t begin, uint64_t end)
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
