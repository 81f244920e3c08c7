#include "frames/find/vsync.h"

#define SHORTEST_PERIOD (3 * MILLISECOND)
#define LONGEST_PERIOD (21 * MILLISECOND)
/* Ticks this much further away than the nearest may be from another refresh rate. */
#define NEARBY (100 * MILLISECOND)

enum { RUN_GAPS = 3, MOST_RUNS_TRIED = 24 };

/* Ticks at even distances. */
struct run {
	uint64_t gap, distance; /* from the time that was asked for */
};

static uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

static uint64_t tick_at(const history *ticks, size_t index)
{
	return ticks->items[index].span.end;
}

void vsyncs_add(struct vsyncs *vsyncs, enum tick_kind kind, uint64_t time)
{
	history *ticks = &vsyncs->ticks[kind];
	if (!QUEUE_SIZE(*ticks) || time > tick_at(ticks, ticks->count - 1))
		history_add(ticks, (struct past_marker){ .span = { time, time } });
}

/* The gap of the run that starts at this tick, or 0 when its gaps differ by over an eighth. */
static uint64_t even_gap(const history *ticks, size_t first, size_t gaps)
{
	uint64_t mean = (tick_at(ticks, first + gaps) - tick_at(ticks, first)) / gaps;
	for (size_t i = first; i < first + gaps; i++)
		if (distance(tick_at(ticks, i + 1) - tick_at(ticks, i), mean) > mean / 8)
			return 0;
	return mean >= SHORTEST_PERIOD && mean <= 3 * LONGEST_PERIOD ? mean : 0;
}

/* Tries the runs that hold the time, and then those further and further away. */
static struct run nearest_run(const history *ticks, uint64_t time, size_t gaps)
{
	size_t at = history_find(ticks, time);
	struct run best = { 0, NO_TIME };
	for (size_t i = 0; i < MOST_RUNS_TRIED && best.distance; i++) {
		size_t first = i % 2 ? at - 2 - i / 2 : at - 1 + i / 2;
		if (first < ticks->first || first >= ticks->count || first + gaps >= ticks->count)
			continue;
		uint64_t begin = tick_at(ticks, first), end = tick_at(ticks, first + gaps);
		uint64_t away = time < begin ? begin - time : time - MIN(time, end);
		uint64_t gap = away < best.distance ? even_gap(ticks, first, gaps) : 0;
		if (gap)
			best = (struct run){ gap, away };
	}
	return best;
}

/* Ticks may come at every second or third refresh. No phone that is drawing refreshes so slowly. */
static uint64_t period_within(uint64_t gap)
{
	static const unsigned rates[] = { 60, 90, 120, 144, 165 };
	for (size_t i = 0; gap > LONGEST_PERIOD && i < COUNT_OF(rates); i++) {
		uint64_t period = 1000 * MILLISECOND / rates[i],
			 count = (gap + period / 2) / period;
		if (distance(gap, count * period) < period / 16)
			return gap / count;
	}
	return gap;
}

static uint64_t shortest_nearby_gap(const struct vsyncs *vsyncs, uint64_t time, size_t gaps)
{
	struct run runs[TICK_KINDS];
	uint64_t nearest = NO_TIME, shortest = NO_TIME;
	for (size_t i = 0; i < TICK_KINDS; i++) {
		runs[i] = nearest_run(&vsyncs->ticks[i], time, gaps);
		nearest = MIN(nearest, runs[i].distance);
	}
	for (size_t i = 0; i < TICK_KINDS; i++)
		if (runs[i].gap && runs[i].distance - nearest <= (nearest ? NEARBY : 0))
			shortest = MIN(shortest, period_within(runs[i].gap));
	return shortest == NO_TIME ? 0 : shortest;
}

uint64_t vsyncs_period(const struct vsyncs *vsyncs, uint64_t time)
{
	uint64_t period = shortest_nearby_gap(vsyncs, time, RUN_GAPS);
	return period ? period : shortest_nearby_gap(vsyncs, time, 1);
}

uint64_t vsyncs_last(const struct vsyncs *vsyncs, uint64_t time)
{
	const history *ticks = &vsyncs->ticks[TICK_APP];
	size_t after = history_find(ticks, time + 1);
	return after > ticks->first ? tick_at(ticks, after - 1) : NO_TIME;
}

size_t vsyncs_count(const struct vsyncs *vsyncs, struct span span)
{
	const history *ticks = &vsyncs->ticks[TICK_APP];
	return history_find(ticks, span.end) - history_find(ticks, span.begin);
}

/* 0.9 periods, or more where the trace says that apps get more. */
static uint64_t least_allowance(const struct vsyncs *vsyncs, uint64_t vsync, uint64_t period)
{
	const history *past = &vsyncs->allowances;
	size_t at = MIN(history_find(past, vsync), past->count - 1);
	uint64_t stated = past->count ? (uint64_t)past->items[at].value : 0;
	return MAX(period * 9 / 10, stated - MIN(stated, period / 2));
}

/* The compositor's first tick after that, where its ticks are extended over holes. */
uint64_t vsyncs_deadline(const struct vsyncs *vsyncs, uint64_t vsync, uint64_t period)
{
	const history *ticks = &vsyncs->ticks[TICK_COMPOSITOR];
	uint64_t soonest = vsync + least_allowance(vsyncs, vsync, period);
	size_t at = history_find(ticks, soonest);
	if (at > ticks->first && (at == ticks->count || tick_at(ticks, at) - soonest > 8 * period))
		at--;
	if (at == ticks->count)
		return vsync + period;
	uint64_t tick = tick_at(ticks, at);
	return tick >= soonest ? soonest + (tick - soonest) % period
			       : soonest + period - (soonest - tick) % period;
}

void vsyncs_release(struct vsyncs *vsyncs)
{
	for (size_t i = 0; i < TICK_KINDS; i++)
		free(vsyncs->ticks[i].items);
	free(vsyncs->allowances.items);
}
