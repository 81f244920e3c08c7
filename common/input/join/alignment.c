#include "input/join/alignment.h"

#include "base/quantity.h"
#include "input/join/evidence.h"

/* How well an offset between two files' clocks fits, and the search for the one that fits best. */

/* An offset is what is added to the trace's times to give the recording's. */
struct pairing {
	const struct evidence *seen; /* its sightings are held against */
	const struct evidence *ran;  /* this one's edges */
	bool trace_is_seen;
};

/* Sightings inside and outside their thread's running time; the others cannot be judged. */
struct fit {
	uint64_t inside, outside;
};

/* Both ends included. */
struct offsets {
	int64_t least, most;
};

enum {
	/* In ns. Trace text is rounded to 1 us, and two recorders see one switch a few us apart. */
	RESOLUTION = 1000,
	SWITCH_SLACK = 8000,
	CHECK_SLACK = 20000,

	MISS_PENALTY = 4,
	SEARCHED_SIGHTINGS = 1024,
	MAX_LOOKUPS = 1 << 27,
};

struct offset_search {
	const struct pairing *pairing;
	size_t stride;
	uint64_t lookups;
	int64_t best_score, best_offset;
};

/* Where a sighting lies on the other file's clock, for these offsets. */
static struct offsets moved(const struct pairing *pairing, int64_t time, struct offsets range)
{
	if (pairing->trace_is_seen)
		return (struct offsets){ time + range.least, time + range.most };
	return (struct offsets){ time - range.most, time - range.least };
}

static struct fit fit_at(const struct pairing *pairing, int64_t offset)
{
	struct fit fit = { 0 };
	struct offsets near = { offset - CHECK_SLACK, offset + CHECK_SLACK };
	for (size_t i = 0; i < pairing->seen->sightings.count; i++) {
		const struct sighting *sighting = &pairing->seen->sightings.items[i];
		struct offsets times = moved(pairing, sighting->time, near);
		enum presence presence =
			evidence_presence(pairing->ran, sighting->thread, times.least, times.most);
		fit.inside += presence == PRESENCE_RUNNING;
		fit.outside += presence == PRESENCE_AWAY;
	}
	return fit;
}

/* Those at which the sightings and the edges overlap at all. */
static struct offsets overlapping_offsets(const struct pairing *pairing)
{
	int64_t least = pairing->ran->first_edge - pairing->seen->last_sighting;
	int64_t most = pairing->ran->last_edge - pairing->seen->first_sighting;
	return pairing->trace_is_seen ? (struct offsets){ least, most }
				      : (struct offsets){ -most, -least };
}

/* No offset in the range scores more. For a single offset it is that one's score. */
static int64_t score_bound(struct offset_search *search, struct offsets range)
{
	const struct pairing *pairing = search->pairing;
	int64_t score = 0;
	for (size_t i = 0; i < pairing->seen->sightings.count; i += search->stride) {
		const struct sighting *sighting = &pairing->seen->sightings.items[i];
		struct offsets times = moved(pairing, sighting->time, range);
		enum presence presence = sighting->is_leaving
						 ? evidence_leaving(pairing->ran, sighting->thread,
								    times.least - SWITCH_SLACK,
								    times.most + SWITCH_SLACK)
						 : evidence_presence(pairing->ran, sighting->thread,
								     times.least, times.most);
		score += presence == PRESENCE_RUNNING;
		score -= presence == PRESENCE_AWAY ? MISS_PENALTY : 0;
		search->lookups++;
	}
	return score;
}

static int64_t score_at(struct offset_search *search, int64_t offset)
{
	return score_bound(search, (struct offsets){ offset, offset });
}

/* Branch and bound: halves the range, the more promising half first. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as an offset has bits */
static void explore(struct offset_search *search, struct offsets range, int64_t bound)
{
	if (bound <= search->best_score || search->lookups > MAX_LOOKUPS)
		return;
	int64_t middle = range.least + (range.most - range.least) / 2;
	if (range.most - range.least <= RESOLUTION) {
		int64_t score = score_at(search, middle);
		if (score > search->best_score) {
			search->best_score = score;
			search->best_offset = middle;
		}
		return;
	}
	struct offsets halves[2] = { { range.least, middle }, { middle, range.most } };
	int64_t bounds[2] = { score_bound(search, halves[0]), score_bound(search, halves[1]) };
	bool first = bounds[1] > bounds[0];
	explore(search, halves[first], bounds[first]);
	explore(search, halves[!first], bounds[!first]);
}

/* How far the best score holds from the best offset, in one direction and up to `room`. */
static int64_t reach(struct offset_search *search, int direction, int64_t room)
{
	int64_t reached = 0, step = RESOLUTION;
	for (bool grows = true; step >= RESOLUTION; step = grows ? step * 2 : step / 2) {
		int64_t tried = reached + step;
		if (tried <= room &&
		    score_at(search, search->best_offset + direction * tried) >= search->best_score)
			reached = tried;
		else
			grows = false;
	}
	return reached;
}

/* Leaves about SEARCHED_SIGHTINGS in the overlap, also where the sightings span far more. */
static size_t stride_for(const struct pairing *pairing)
{
	double seen = (double)(pairing->seen->last_sighting - pairing->seen->first_sighting);
	double ran = (double)(pairing->ran->last_edge - pairing->ran->first_edge);
	double overlapping = (double)pairing->seen->sightings.count * (ran < seen ? ran / seen : 1);
	return (size_t)(overlapping / SEARCHED_SIGHTINGS) + 1;
}

/*
 * Finds the neighbouring offsets that fit best among `range`; false when none fits. Its work is
 * bounded, so over hours of a busy trace it may miss the best.
 */
static bool find_best_offsets(const struct pairing *pairing, struct offsets range,
			      struct offsets *best)
{
	struct offset_search search = { .pairing = pairing, .stride = stride_for(pairing) };
	explore(&search, range, score_bound(&search, range));
	if (!search.best_score)
		return false;
	best->least = search.best_offset - reach(&search, -1, search.best_offset - range.least);
	best->most = search.best_offset + reach(&search, 1, range.most - search.best_offset);
	return true;
}

enum {
	GOOD_FIT_PERCENT = 90,
	/* A given offset that nothing betters is taken down to this, since clocks can drift. */
	BEARABLE_FIT_PERCENT = 60,
	FEWEST_SIGHTINGS_TO_ADVISE = 8,
	/* How long after reading the clock a program may write its sync marker, in ns. */
	SYNC_DELAY = 2000000,
};

/* An offset that the files state, and how far off it may be. */
struct statement {
	int64_t offset, error;
};

struct aligner {
	struct parts *parts;
	struct layer *layer;
	bool can_check;
	struct pairing pairing;
};

static bool reaches(struct fit fit, unsigned percent)
{
	return fit.inside && fit.inside * 100 >= (fit.inside + fit.outside) * percent;
}

static bool contains(struct offsets range, int64_t offset)
{
	return range.least <= offset && offset <= range.most;
}

static int64_t middle_of(struct offsets range)
{
	return range.least + (range.most - range.least) / 2;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

/* By the reading of `clock` that is nearest to `near` on that clock, as its value minus its time.
 */
static bool find_statement(const struct trace_clocks *clocks, enum trace_clock clock, uint64_t near,
			   struct statement *statement)
{
	const struct clock_reading *best = NULL;
	for (size_t i = 0; i < clocks->readings.count; i++) {
		const struct clock_reading *reading = &clocks->readings.items[i];
		if (reading->clock == clock &&
		    MAX(MAX(reading->time, reading->value), reading->error) < LATEST_ALIGNED_TIME &&
		    (!best || distance(reading->value, near) < distance(best->value, near)))
			best = reading;
	}
	if (best)
		*statement =
			(struct statement){ (int64_t)best->value - (int64_t)best->time,
					    best->error ? (int64_t)best->error + SYNC_DELAY : 0 };
	return best;
}

/* False when the files name one clock, or say nothing. */
static bool stated_offset(const struct aligner *aligner, struct statement *statement)
{
	const struct heading *recording = &aligner->parts->heading;
	const struct trace_clocks *traced = &aligner->layer->heading.clocks;
	enum trace_clock clock = recording->clocks.clock;
	if (clock != TRACE_CLOCK_UNKNOWN && clock == traced->clock)
		return false;
	/* Like the monotonic clock, perf's own stops in suspend. */
	if (clock == TRACE_CLOCK_UNKNOWN || clock == TRACE_CLOCK_LOCAL)
		clock = TRACE_CLOCK_MONOTONIC;
	if (find_statement(traced, clock, recording->span.begin, statement))
		return true;
	if (!find_statement(&recording->clocks, traced->clock, aligner->layer->times.begin,
			    statement))
		return false;
	statement->offset = -statement->offset;
	return true;
}

/* The offset within the statement's error that fits best; none at all where that does as well. */
static int64_t refine(const struct aligner *aligner, struct statement statement)
{
	struct offsets range = { statement.offset - statement.error,
				 statement.offset + statement.error };
	if (aligner->can_check && statement.error)
		find_best_offsets(&aligner->pairing, range, &range);
	if (contains(range, 0))
		return 0;
	return contains(range, statement.offset) ? statement.offset : middle_of(range);
}

/* The ns that the recording and the trace have in common; negative for a gap between them. */
static int64_t overlap_at(const struct aligner *aligner, int64_t offset)
{
	struct span recorded = aligner->parts->heading.span, traced = aligner->layer->times;
	return MIN((int64_t)recorded.end, (int64_t)traced.end + offset) -
	       MAX((int64_t)recorded.begin, (int64_t)traced.begin + offset);
}

static bool fits(const struct aligner *aligner, int64_t offset)
{
	return aligner->can_check ? reaches(fit_at(&aligner->pairing, offset), GOOD_FIT_PERCENT)
				  : overlap_at(aligner, offset) >= 0;
}

static int64_t offset_from_files(const struct aligner *aligner)
{
	struct statement statement;
	if (!stated_offset(aligner, &statement))
		return 0;
	int64_t offset = refine(aligner, statement);
	return !fits(aligner, offset) && fits(aligner, 0) ? 0 : offset;
}

/* A fit at the very edges of the two files, or of a few samples, could be chance. */
static bool find_fitting_offset(const struct aligner *aligner, int64_t *offset)
{
	struct span recorded = aligner->parts->heading.span, traced = aligner->layer->times;
	uint64_t shorter = MIN(recorded.end - recorded.begin, traced.end - traced.begin);
	struct offsets best;
	if (!find_best_offsets(&aligner->pairing, overlapping_offsets(&aligner->pairing), &best))
		return false;
	*offset = middle_of(best);
	int64_t rounded = *offset - *offset % 1000;
	*offset = contains(best, 0) ? 0 : contains(best, rounded) ? rounded : *offset;
	struct fit fit = fit_at(&aligner->pairing, *offset);
	return reaches(fit, GOOD_FIT_PERCENT) && fit.inside >= FEWEST_SIGHTINGS_TO_ADVISE &&
	       overlap_at(aligner, *offset) >= (int64_t)(shorter / 4);
}

/* Exactly, and as --trace-offset takes it. */
static void add_offset(struct buffer *out, int64_t offset)
{
	uint64_t size = (uint64_t)(offset < 0 ? -offset : offset);
	buffer_printf(out, "%s%" PRIu64 ".%09" PRIu64, offset < 0 ? "-" : "", size / 1000000000,
		      size % 1000000000);
	while (out->bytes[out->size - 1] == '0')
		out->size--;
	out->size -= out->bytes[out->size - 1] == '.';
	buffer_add_byte(out, 's');
}

static void describe_fit(const struct aligner *aligner, int64_t offset, struct buffer *out)
{
	buffer_add(out, TEXT("at an offset of "));
	add_offset(out, offset);
	struct fit fit = aligner->can_check ? fit_at(&aligner->pairing, offset) : (struct fit){ 0 };
	int64_t overlap = overlap_at(aligner, offset);
	if (overlap < 0) {
		buffer_add(out, TEXT(" the two are "));
		add_duration(out, (double)-overlap);
		buffer_add(out, TEXT(" apart"));
	} else if (fit.inside + fit.outside) {
		buffer_printf(out, ", %" PRIu64 "%% of the %s fall in their thread's running time",
			      fit.inside * 100 / (fit.inside + fit.outside),
			      aligner->pairing.trace_is_seen ? "markers" : "samples");
	} else {
		buffer_add(out, TEXT(", no sample can be checked against the trace"));
	}
}

static _Noreturn void refuse(const struct aligner *aligner, const char *reason)
{
	fail("%s is from another boot or run than %s: %s; record the two at the same time, as "
	     "sp-record does",
	     aligner->layer->heading.name, aligner->parts->heading.name, reason);
}

/* By the search, or else, when the user gave an offset, by what the files say. */
static bool find_better_offset(const struct aligner *aligner, bool is_given, int64_t *offset)
{
	if (aligner->can_check && find_fitting_offset(aligner, offset))
		return true;
	*offset = offset_from_files(aligner);
	return is_given && fits(aligner, *offset);
}

/* A few markers may all lie where the recording does not know their threads' states. */
static bool is_beyond_checking(const struct aligner *aligner)
{
	struct fit fit = fit_at(&aligner->pairing, aligner->layer->offset);
	return aligner->pairing.trace_is_seen && !fit.inside && !fit.outside &&
	       overlap_at(aligner, aligner->layer->offset) >= 0;
}

static void handle_poor_fit(const struct aligner *aligner, bool is_given, struct buffer *summary)
{
	const char *trace = aligner->layer->heading.name, *recording = aligner->parts->heading.name;
	int64_t better;
	if (find_better_offset(aligner, is_given, &better)) {
		buffer_add(summary, TEXT("; they would fit with --trace-offset "));
		add_offset(summary, better);
		fail("%s does not fit the clock of %s: %s", trace, recording,
		     buffer_string(summary));
	}
	if (!aligner->can_check)
		fail("%s does not fit %s: %s; if they are from one run, and not from another boot, "
		     "pass --trace-offset with what must be added to the trace's times",
		     trace, recording, buffer_string(summary));
	if (is_beyond_checking(aligner))
		return;
	if (is_given &&
	    reaches(fit_at(&aligner->pairing, aligner->layer->offset), BEARABLE_FIT_PERCENT)) {
		warning("%s fits %s poorly: %s, and no offset fits well; the clocks may drift, so "
			"record both on one",
			trace, recording, buffer_string(summary));
		return;
	}
	buffer_add(summary, TEXT(", and no offset fits"));
	refuse(aligner, buffer_string(summary));
}

static void refuse_strangers(const struct aligner *aligner)
{
	if (aligner->layer->has_threads && !aligner->layer->shares_threads)
		refuse(aligner, "they have no thread in common (in a container, the ids differ)");
	if (MAX(aligner->parts->heading.span.end, aligner->layer->times.end) >= LATEST_ALIGNED_TIME)
		refuse(aligner, "their times are not those of a clock");
}

/* Samples against the trace's switches, or else markers against the recording's. */
static struct aligner aligner_for(struct parts *parts, struct layer *layer)
{
	struct aligner aligner = {
		parts, layer, true, { &parts->evidence, &layer->evidence, false }
	};
	if (layer->evidence.edge_count && parts->evidence.offered)
		return aligner;
	const struct layer *first = parts->layers.items[0];
	const struct evidence *ran = first->is_own ? &first->evidence : &parts->evidence;
	aligner.pairing = (struct pairing){ &layer->evidence, ran, true };
	aligner.can_check = (first->is_own || parts->notes.has_switch_records) && ran->edge_count &&
			    layer->evidence.offered;
	return aligner;
}

void align_layer(struct parts *parts, struct layer *layer, const int64_t *given,
		 struct buffer *summary)
{
	struct aligner aligner = aligner_for(parts, layer);
	refuse_strangers(&aligner);
	layer->offset = given ? *given : offset_from_files(&aligner);
	describe_fit(&aligner, layer->offset, summary);
	if (!fits(&aligner, layer->offset))
		handle_poor_fit(&aligner, given, summary);
	if ((int64_t)layer->times.begin + layer->offset < 0)
		refuse(&aligner, "it would begin before the recording's clock did");
}
