#include "input/join/alignment.h"

#include "base/quantity.h"
#include "input/join/fit.h"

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
