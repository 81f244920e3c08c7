#include "input/join/fit.h"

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

struct fit fit_at(const struct pairing *pairing, int64_t offset)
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

struct offsets overlapping_offsets(const struct pairing *pairing)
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

bool find_best_offsets(const struct pairing *pairing, struct offsets range, struct offsets *best)
{
	struct offset_search search = { .pairing = pairing, .stride = stride_for(pairing) };
	explore(&search, range, score_bound(&search, range));
	if (!search.best_score)
		return false;
	best->least = search.best_offset - reach(&search, -1, search.best_offset - range.least);
	best->most = search.best_offset + reach(&search, 1, range.most - search.best_offset);
	return true;
}
