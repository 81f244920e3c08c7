#include "output/svg/bars.h"

enum {
	MAX_TIME_BARS = 1000,
	MAX_SLICE_BARS = 24000, /* in all lanes together */
	MIN_SLICE_BARS = 100,
	MIN_PERIODS_IN_BAR = 4, /* with fewer, bars would show the sampling more than the program */
};

struct filler {
	struct bars bars;
	uint32_t *thread_lanes;
	struct tuple_table function_keys; /* lane, bar, function */
	ARRAY(uint64_t) function_weights;
};

uint64_t round_step(uint64_t value)
{
	uint64_t power = 1;
	while (5 * power < value)
		power *= 10;
	return value <= power ? power : value <= 2 * power ? 2 * power : 5 * power;
}

static uint64_t divide_up(uint64_t value, uint64_t divisor)
{
	return value / divisor + (value % divisor != 0);
}

static uint64_t choose_step(const struct history *history, const struct legend *legend,
			    size_t lanes)
{
	if (history->is_sliced)
		return round_step(divide_up(history->size,
					    MAX(MAX_SLICE_BARS / MAX(lanes, 1), MIN_SLICE_BARS)));
	uint64_t period = 0;
	if (history->runs)
		period = (event_is_clock(text_of(legend->event)) ? history->run_weight
								 : history->size) /
			 history->runs;
	return round_step(MAX(divide_up(history->size, MAX_TIME_BARS),
			      MIN_PERIODS_IN_BAR * MIN(period, history->size)));
}

static int compare_threads(const void *left, const void *right, void *totals)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	const struct thread_total *threads = totals;
	static const unsigned states[] = { ON_CPU, STATE_UNKNOWN, OFF_CPU };
	for (const unsigned *state = states; state < states + STATE_COUNT; state++)
		if (threads[a].weight[*state] != threads[b].weight[*state])
			return COMPARE(threads[b].weight[*state], threads[a].weight[*state]);
	return COMPARE(a, b);
}

static void assign_lanes(struct filler *filler, const struct history *history, uint64_t own_lanes)
{
	size_t count = history->threads.count;
	uint32_t *order = allocate(count, sizeof(*order));
	for (uint32_t i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof(*order), compare_threads, history->threads.items);
	filler->thread_lanes = allocate(count, sizeof(*filler->thread_lanes));
	for (size_t rank = 0; rank < count; rank++) {
		const struct thread_total *thread = &history->threads.items[order[rank]];
		if (rank <= own_lanes) {
			ARRAY_PUSH(filler->bars.lanes,
				   (struct lane){ .thread = *thread, .threads = 1 });
		} else {
			struct lane *lane = &filler->bars.lanes.items[own_lanes];
			lane->threads++;
			for (unsigned state = 0; state < STATE_COUNT; state++)
				lane->thread.weight[state] += thread->weight[state];
		}
		filler->thread_lanes[order[rank]] = (uint32_t)MIN(rank, own_lanes);
	}
	free(order);
}

/* Over time, a wait or an interval is divided among the bars that it crosses. */
static void add_moment(struct filler *filler, struct moment moment, unsigned style, bool spreads)
{
	uint64_t step = filler->bars.step;
	while (moment.weight) {
		uint32_t key[] = { filler->thread_lanes[moment.thread],
				   (uint32_t)(moment.position / step), moment.function };
		uint64_t part =
			spreads ? MIN(moment.weight, step - moment.position % step) : moment.weight;
		struct bar *bar = &filler->bars.lanes.items[key[0]].bars[key[1]];
		bar->total += part;
		bar->weight[style] += part;
		uint32_t id = tuple_table_intern(&filler->function_keys, key, sizeof(key));
		ARRAY_EXTEND(filler->function_weights, (size_t)id + 1);
		filler->function_weights.items[id] += part;
		moment.weight -= part;
		moment.position += part;
	}
}

static void keep_heaviest_functions(struct filler *filler)
{
	const uint32_t *key = filler->function_keys.keys;
	for (size_t id = 0; id < filler->function_weights.count; id++, key += 3) {
		struct function_weight *kept =
			filler->bars.lanes.items[key[0]].bars[key[1]].functions;
		struct function_weight function = { filler->function_weights.items[id], key[2] };
		for (size_t i = BAR_FUNCTIONS; i-- && kept[i].weight < function.weight;) {
			if (i + 1 < BAR_FUNCTIONS)
				kept[i + 1] = kept[i];
			kept[i] = function;
		}
	}
}

struct bars bars_build(struct history *history, const struct legend *legend, uint64_t own_lanes)
{
	struct filler filler = { 0 };
	struct bars *bars = &filler.bars;
	assign_lanes(&filler, history, own_lanes);
	bars->step = choose_step(history, legend, bars->lanes.count);
	bars->count = divide_up(history->size, bars->step);
	for (size_t i = 0; i < bars->lanes.count; i++)
		bars->lanes.items[i].bars = allocate(bars->count, sizeof(struct bar));
	for (struct moment moment; history_next(history, &moment);)
		add_moment(&filler, moment,
			   style_of(legend->classes.items[moment.class].colour, moment.state),
			   moment.lasts && !history->is_sliced);
	keep_heaviest_functions(&filler);

	free(filler.thread_lanes);
	tuple_table_release(&filler.function_keys);
	free(filler.function_weights.items);
	return filler.bars;
}

void bars_release(struct bars *bars)
{
	for (size_t i = 0; i < bars->lanes.count; i++)
		free(bars->lanes.items[i].bars);
	free(bars->lanes.items);
}
