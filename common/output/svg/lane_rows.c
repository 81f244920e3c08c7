#include "output/svg/lane_rows.h"

#include <math.h>

#include "output/svg/names.h"

enum {
	MAX_TIME_BARS = 1000,
	MAX_SLICE_BARS = 24000, /* in all lanes together */
	MIN_SLICE_BARS = 100,
	MIN_PERIODS_IN_BAR = 4, /* with fewer, bars would show the sampling more than the program */
	BAR_FUNCTIONS = 3,
	LEVEL_GAP = 26, /* pixels */
};

struct bar {
	uint64_t total, weight[STYLE_COUNT];
	struct function_weight {
		uint64_t weight;
		uint32_t name;
	} functions[BAR_FUNCTIONS]; /* the heaviest, falling; the rest weigh 0 */
	ARRAY(class_id) crowd;	    /* its classes that share a colour */
};

struct lane {
	struct logged_thread thread; /* the first, with the weight of all */
	size_t threads;
	struct bar *bars;
};

struct lanes {
	const struct axis *axis;
	const struct legend *legend;
	const struct string_table *functions;
	ARRAY(struct lane) list;
	uint64_t step;
	size_t bar_count;
	bool shows_load;  /* a bar's height is its share of its time */
	bool *is_partial; /* by bar: it holds a frame that does not count */
	double scales[2]; /* the value at the top of one thread's lane, and of the shared one */
};

/* What is needed only while the bars are filled. */
struct filler {
	uint32_t *lane_of;			      /* by thread */
	struct tuple_table function_keys, crowd_keys; /* lane, bar, and function or class */
	ARRAY(uint64_t) function_weights;
};

static uint64_t divide_up(uint64_t value, uint64_t divisor)
{
	return value / divisor + (value % divisor != 0);
}

static uint64_t choose_step(const struct lanes *lanes)
{
	const struct sample_log *log = lanes->axis->log;
	if (lanes->axis->is_frames) {
		uint64_t most = MAX(MAX_SLICE_BARS / MAX(lanes->list.count, 1), MIN_SLICE_BARS);
		return FRAME_UNITS * round_step(divide_up(lanes->axis->frame_count, most));
	}
	uint64_t period = (lanes->shows_load ? log->run_weight : log->span) / MAX(log->runs, 1);
	return round_step(MAX(divide_up(log->span, MAX_TIME_BARS),
			      log->runs ? MIN_PERIODS_IN_BAR * MIN(period, log->span) : 0));
}

static int compare_threads(const void *left, const void *right, void *all)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	const struct logged_thread *threads = all;
	static const unsigned states[] = { ON_CPU, STATE_UNKNOWN, OFF_CPU };
	for (const unsigned *state = states; state < states + STATE_COUNT; state++)
		if (threads[a].weight[*state] != threads[b].weight[*state])
			return COMPARE(threads[b].weight[*state], threads[a].weight[*state]);
	return COMPARE(a, b);
}

/* Returns each thread's lane. A thread that is only a culprit has no weight, and needs none. */
static uint32_t *assign_lanes(struct lanes *lanes, const struct sample_log *log, uint64_t own_lanes)
{
	size_t count = log->threads.count;
	uint32_t *order = allocate(count, sizeof(*order)),
		 *lane_of = allocate(count, sizeof(*order));
	for (uint32_t i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof(*order), compare_threads, log->threads.items);
	for (size_t rank = 0; rank < count; rank++) {
		const struct logged_thread *thread = &log->threads.items[order[rank]];
		if (!sum_of_states(thread->weight))
			break;
		lane_of[order[rank]] = (uint32_t)MIN(rank, own_lanes);
		if (rank <= own_lanes) {
			ARRAY_PUSH(lanes->list, (struct lane){ *thread, .threads = 1 });
			continue;
		}
		struct lane *shared = &lanes->list.items[own_lanes];
		shared->threads++;
		for (unsigned state = 0; state < STATE_COUNT; state++)
			shared->thread.weight[state] += thread->weight[state];
	}
	free(order);
	return lane_of;
}

static void add_to_bar(struct lanes *lanes, struct filler *filler, const struct log_entry *entry,
		       uint32_t index, uint64_t weight)
{
	const struct situation *situation = situation_at(lanes->axis->log, entry->situation);
	const struct class_total *class = &lanes->legend->classes.items[situation->class];
	uint32_t key[] = { filler->lane_of[situation->thread], index, entry->subject };
	struct bar *bar = &lanes->list.items[key[0]].bars[index];
	bar->total += weight;
	bar->weight[style_of(class->colour, situation->state)] += weight;
	uint32_t id = tuple_table_intern(&filler->function_keys, key, sizeof(key));
	ARRAY_EXTEND(filler->function_weights, (size_t)id + 1);
	filler->function_weights.items[id] += weight;
	if (!class->member || lanes->legend->entries[class->colour].classes == 1)
		return;
	size_t known = filler->crowd_keys.count;
	key[2] = situation->class;
	if (tuple_table_intern(&filler->crowd_keys, key, sizeof(key)) == known)
		ARRAY_PUSH(bar->crowd, situation->class);
}

/* Over time, a wait or an interval is divided among the bars that it crosses. */
static void add_entry(struct lanes *lanes, struct filler *filler, const struct log_entry *entry)
{
	bool spreads =
		!lanes->axis->is_frames && situation_at(lanes->axis->log, entry->situation)->lasts;
	uint64_t place, rest = entry->weight;
	if (!axis_place_entry(lanes->axis, entry, &place))
		return;
	for (uint64_t part; rest; rest -= part, place += part) {
		uint64_t bar = MIN(place / lanes->step, lanes->bar_count - 1);
		bool goes_on = spreads && bar + 1 < lanes->bar_count;
		part = goes_on ? MIN(rest, lanes->step - place % lanes->step) : rest;
		add_to_bar(lanes, filler, entry, (uint32_t)bar, part);
	}
}

static void keep_heaviest_functions(struct lanes *lanes, const struct filler *filler)
{
	const uint32_t *key = filler->function_keys.keys;
	for (size_t id = 0; id < filler->function_weights.count; id++, key += 3) {
		struct function_weight *kept = lanes->list.items[key[0]].bars[key[1]].functions;
		struct function_weight function = { filler->function_weights.items[id], key[2] };
		for (size_t i = BAR_FUNCTIONS; i-- && kept[i].weight < function.weight;) {
			if (i + 1 < BAR_FUNCTIONS)
				kept[i + 1] = kept[i];
			kept[i] = function;
		}
	}
}

static struct span bar_span(const struct lanes *lanes, size_t bar)
{
	return (struct span){ bar * lanes->step,
			      MIN((bar + 1) * lanes->step, axis_size(lanes->axis)) };
}

/* What a bar's weights are divided by to give its height: its frames, or 1. */
static double bar_divisor(const struct lanes *lanes, size_t bar)
{
	struct span span = bar_span(lanes, bar);
	return lanes->axis->is_frames ? (double)(span.end - span.begin) / FRAME_UNITS : 1;
}

/* Start-up and teardown fall into the outer slices, and must not flatten the frames between. */
static void mark_partial_bars(struct lanes *lanes)
{
	const struct axis *axis = lanes->axis;
	lanes->is_partial = allocate(lanes->bar_count, sizeof(bool));
	for (size_t i = 0; axis->is_frames && i < axis->frames->rows.count; i++) {
		const struct frame_row *row = &axis->frames->rows.items[i];
		if (!axis->series_of[i] || (row->is_whole && !row->is_first))
			continue;
		const struct series *series = &axis->series.items[axis->series_of[i] - 1];
		if (i == series->rows.items[0] || i == series->rows.items[series->rows.count - 1])
			lanes->is_partial[axis_place_frame(axis, series, row).begin / lanes->step] =
				true;
	}
}

/* Lanes of one thread share their scale, so they can be compared. */
static double lane_scale(const struct lanes *lanes, bool of_several)
{
	double tallest[2] = { lanes->shows_load ? (double)lanes->step : 0, 1 };
	for (size_t i = 0; i < lanes->list.count; i++) {
		const struct lane *lane = &lanes->list.items[i];
		for (size_t bar = 0; (lane->threads > 1) == of_several && bar < lanes->bar_count;
		     bar++) {
			double *kept = &tallest[lanes->is_partial[bar]];
			*kept = fmax(*kept,
				     (double)lane->bars[bar].total / bar_divisor(lanes, bar));
		}
	}
	return tallest[0] > 0 ? tallest[0] : tallest[1];
}

struct lanes *lanes_build(struct sample_log *log, const struct axis *axis,
			  const struct legend *legend, const struct string_table *functions,
			  uint64_t own_lanes)
{
	struct lanes *lanes = NEW(struct lanes);
	*lanes = (struct lanes){ axis, legend, functions,
				 .shows_load = legend->is_clock && !axis->is_frames };
	struct filler filler = { assign_lanes(lanes, log, own_lanes) };
	assert(lanes->list.count); /* the legend has weight */
	lanes->step = choose_step(lanes);
	lanes->bar_count = divide_up(axis_size(axis), lanes->step);
	for (size_t i = 0; i < lanes->list.count; i++)
		lanes->list.items[i].bars = allocate(lanes->bar_count, sizeof(struct bar));
	sample_log_rewind(log);
	for (struct log_entry entry; sample_log_next(log, &entry);)
		add_entry(lanes, &filler, &entry);
	keep_heaviest_functions(lanes, &filler);
	mark_partial_bars(lanes);
	lanes->scales[0] = lane_scale(lanes, false);
	lanes->scales[1] = lane_scale(lanes, true);

	free(filler.lane_of);
	tuple_table_release(&filler.function_keys);
	tuple_table_release(&filler.crowd_keys);
	free(filler.function_weights.items);
	return lanes;
}

void lanes_destroy(struct lanes *lanes)
{
	for (size_t i = 0; i < lanes->list.count; i++) {
		for (size_t bar = 0; bar < lanes->bar_count; bar++)
			free(lanes->list.items[i].bars[bar].crowd.items);
		free(lanes->list.items[i].bars);
	}
	free(lanes->list.items);
	free(lanes->is_partial);
	free(lanes);
}

size_t lanes_count(const struct lanes *lanes)
{
	return lanes->list.count;
}

uint64_t lanes_step(const struct lanes *lanes)
{
	return lanes->step;
}

static void add_caption(struct chart *chart, struct chart_row *row, const struct lanes *lanes,
			const struct lane *lane)
{
	struct buffer place = { 0 };
	if (lane->threads > 1)
		buffer_printf(&chart->text, "%zu other threads", lane->threads);
	else
		add_logged_thread(&chart->text, &place, lanes->axis->log, &lane->thread);
	row->title = chart_take_text(chart);
	buffer_printf(&chart->text, "%s%s", buffer_string(&place), place.size ? " · " : "");
	legend_add_states(lanes->legend, &chart->text, lane->thread.weight);
	if (!lanes->legend->is_clock)
		buffer_printf(&chart->text, " %s", lanes->legend->event);
	row->note = chart_take_text(chart);
	buffer_release(&place);
}

static void add_levels(struct chart *chart, struct chart_row *row, const struct lanes *lanes,
		       double scale)
{
	double unit = lanes->shows_load ? (double)lanes->step / 100 : 1;
	uint64_t step =
		round_step((uint64_t)fmin(ceil(scale / unit * LEVEL_GAP / row->height), 1e18));
	for (double value = 0; value * unit <= scale;) {
		if (lanes->shows_load)
			buffer_printf(&chart->text, "%.0f %%", value);
		else
			add_round_value(&chart->text, value, lanes->legend->is_clock);
		uint32_t label = chart_take_text(chart);
		ARRAY_PUSH(row->levels,
			   (struct chart_level){
				   { 0, axis_size(lanes->axis) },
				   row->height * (1 - value * unit / scale),
				   chart_name(chart, value > 0 ? TEXT("grid") : TEXT("axis")),
				   label });
		value += (double)step;
	}
}

/* `pixels` is the height of a unit of weight. What is too tall is cut off. */
static void stack_boxes(struct chart *chart, const struct legend *legend, const struct bar *bar,
			double floor, double pixels)
{
	for (unsigned state = 0; state < STATE_COUNT; state++) {
		for (unsigned colour = 0; colour < COLOUR_COUNT; colour++) {
			double weight = (double)bar->weight[style_of(colour, state)];
			if (!(weight > 0))
				continue;
			struct chart_box box = { .height = fmin(weight * pixels, floor),
						 .value = weight };
			box.top = floor -= box.height;
			buffer_printf(&chart->text, "s%u", style_of(colour, state));
			box.look = chart_take_text(chart);
			legend_add_name(legend, &chart->text, colour);
			box.name = chart_take_text(chart);
			chart_add_box(chart, box);
		}
	}
}

static void add_bar(struct chart *chart, const struct lanes *lanes, const struct lane *lane,
		    size_t index, unsigned height)
{
	const struct bar *bar = &lane->bars[index];
	double scale = lanes->scales[lane->threads > 1], divisor = bar_divisor(lanes, index);
	struct chart_item *item = chart_add_item(chart, bar_span(lanes, index));
	if ((double)bar->total / divisor > scale) {
		legend_add_weight(lanes->legend, &chart->text,
				  (uint64_t)fmin((double)bar->total / divisor, 1.8e19));
		item->peak = chart_take_text(chart);
	}
	stack_boxes(chart, lanes->legend, bar, height, height / divisor / scale);
	for (size_t i = 0; i < BAR_FUNCTIONS && bar->functions[i].weight; i++) {
		struct text name = string_table_text(lanes->functions, bar->functions[i].name);
		chart_add_box(chart,
			      (struct chart_box){ .name = chart_function(chart, name),
						  .value = (double)bar->functions[i].weight });
	}
	for (size_t i = 0; i < bar->crowd.count; i++)
		chart_add_term(chart, chart_name(chart, string_table_text(&lanes->legend->names,
									  bar->crowd.items[i])));
}

const struct logged_thread *add_lane_row(struct chart *chart, const struct lanes *lanes,
					 size_t index)
{
	const struct lane *lane = &lanes->list.items[index];
	size_t count = lanes->list.count;
	struct chart_row *row = chart_add_row(chart, CHART_LANE,
					      count <= 2   ? 170
					      : count <= 4 ? 120
							   : 72);
	add_caption(chart, row, lanes, lane);
	add_levels(chart, row, lanes, lanes->scales[lane->threads > 1]);
	for (size_t bar = 0; bar < lanes->bar_count; bar++)
		if (lane->bars[bar].total)
			add_bar(chart, lanes, lane, bar, row->height);
	return lane->threads > 1 ? NULL : &lane->thread;
}

void add_load_note(struct buffer *out, const struct lanes *lanes)
{
	if (lanes->shows_load && lanes->scales[0] > (double)lanes->step)
		buffer_add(out,
			   TEXT("A thread can pass 100 % in a bar, as each sample counts whole "
				"in the bar where it was taken. "));
	if (lanes->shows_load && lanes->scales[1] > (double)lanes->step)
		buffer_add(out, TEXT("In the shared lane, each thread adds up to 100 %."));
}
