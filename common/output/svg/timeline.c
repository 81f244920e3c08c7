/* A timeline: for each thread, stacked bars over slices or time. */
#include <math.h>

#include "base/quantity.h"
#include "output/svg/plot.h"
#include "output/svg/timeline_tracks.h"

static const unsigned char script[] = {
#include "output/svg/script/timeline_picture.bundle.inc"
};

enum { X_TICKS = 12 };
#define BUDGET_HEADROOM 1.15

/* What a bar's weights are divided by to give its height: its slices, or 1. */
static double bar_divisor(const struct timeline_data *timeline, size_t bar)
{
	uint64_t step = timeline->bars.step;
	return timeline->history.is_sliced ? (double)MIN(step, timeline->history.size - bar * step)
					   : 1;
}

/* Start-up and teardown fall into the outer slices, and must not flatten the frames between. */
static void mark_partial_bars(struct timeline_data *timeline)
{
	const struct history *history = &timeline->history;
	timeline->is_partial = allocate(timeline->bars.count, sizeof(bool));
	for (size_t i = 0; history->is_sliced && i < history->segments.count; i++) {
		const struct stretch *segment = &history->segments.items[i];
		if (segment->is_whole)
			continue;
		timeline->is_partial[segment->offset / timeline->bars.step] = true;
		timeline->is_partial[(segment->offset + segment->size - 1) / timeline->bars.step] =
			true;
	}
}

static bool shows_load(const struct timeline_data *timeline)
{
	return timeline->is_clock && !timeline->history.is_sliced;
}

/* The value at the top of a lane. Lanes of one thread share it, so they can be compared. */
static double lane_scale(const struct timeline_data *timeline, bool of_several)
{
	double tallest[2] = { shows_load(timeline) ? (double)timeline->bars.step : 0, 1 };
	for (size_t i = 0; i < timeline->bars.lanes.count; i++) {
		const struct lane *lane = &timeline->bars.lanes.items[i];
		for (size_t bar = 0;
		     (lane->threads > 1) == of_several && bar < timeline->bars.count; bar++) {
			double *kept = &tallest[timeline->is_partial[bar]];
			*kept = fmax(*kept,
				     (double)lane->bars[bar].total / bar_divisor(timeline, bar));
		}
	}
	return fmax(tallest[0] > 0 ? tallest[0] : tallest[1],
		    of_several ? 0 : BUDGET_HEADROOM * (double)timeline->budget);
}

/* A round value, with the largest unit that it reaches. */
static void add_tick(struct buffer *out, double value, bool is_time)
{
	static const char *const units[2][4] = { { "", " k", " M", " G" },
						 { " ns", " µs", " ms", " s" } };
	double scaled = value;
	size_t unit = 0;
	for (; scaled >= 1000 && unit < 3; unit++)
		scaled /= 1000;
	buffer_printf(out, "%.10g%s", scaled, value > 0 ? units[is_time][unit] : "");
}

static void draw_grid(struct timeline_data *timeline, unsigned base, double scale)
{
	struct buffer *body = &timeline->page.body;
	double unit = shows_load(timeline) ? (double)timeline->bars.step / 100 : 1;
	double least = scale / unit * 26 / timeline->lane_height; /* so that labels stay apart */
	uint64_t step = round_step((uint64_t)fmin(ceil(least), 1e18));
	for (double value = 0; value * unit <= scale;) {
		double y = round(base - value * unit / scale * timeline->lane_height) + 0.5;
		buffer_printf(body,
			      "<line class=\"%s\" x1=\"%d\" x2=\"100%%\" y1=\"%.1f\" y2=\"%.1f\"/>"
			      "<text class=\"tick end\" x=\"%d\" y=\"%.1f\">",
			      value > 0 ? "grid" : "axis", PLOT_LEFT, y, y, PLOT_LEFT - 8, y + 3.5);
		if (shows_load(timeline))
			buffer_printf(body, "%.0f %%", value);
		else
			add_tick(body, value, timeline->is_clock);
		buffer_add(body, TEXT("</text>\n"));
		value += (double)step;
	}
}

static void draw_caption(struct timeline_data *timeline, const struct lane *lane, unsigned top)
{
	struct page *page = &timeline->page;
	buffer_printf(&page->body, "<text x=\"%d\" y=\"%u\"><tspan class=\"thread\">", PLOT_LEFT,
		      top - 12);
	add_lane_name(timeline, lane);
	page_put_text(page, 60);
	buffer_add(&page->body, TEXT("</tspan><tspan class=\"quiet\" dx=\"10\">"));
	if (lane->threads == 1 && lane->thread.tid != NO_ID)
		buffer_printf(&page->body, "thread %" PRId64 " · ", lane->thread.tid);
	legend_add_states(page->legend, &page->body, lane->thread.weight);
	if (!timeline->is_clock) {
		buffer_printf(&page->text, " %s", page->legend->event);
		page_put_text(page, 60);
	}
	if (timeline->budget && lane->threads == 1 && timeline->bars.step == 1) {
		size_t late = 0;
		for (size_t bar = 0; bar < timeline->bars.count; bar++)
			late += !timeline->is_partial[bar] &&
				lane->bars[bar].total > timeline->budget;
		buffer_printf(&page->body, " · %zu over the budget", late);
	}
	buffer_add(&page->body, TEXT("</tspan></text>\n"));
}

/* One path holds a style's part of every bar; `floors` has the heights stacked so far. */
static void draw_series(struct timeline_data *timeline, const struct lane *lane, unsigned style,
			double scale, double *floors)
{
	struct buffer *body = &timeline->page.body;
	double height = timeline->lane_height, pitch = timeline->bar_width;
	double width = timeline->history.is_sliced && pitch >= 3 ? pitch * 0.82 : pitch;
	size_t start = body->size;
	for (size_t bar = 0; bar < timeline->bars.count; bar++) {
		if (!lane->bars[bar].weight[style] || floors[bar] >= height)
			continue;
		if (body->size == start)
			buffer_printf(body, "<path class=\"s%u\" d=\"", style);
		double part = (double)lane->bars[bar].weight[style] / bar_divisor(timeline, bar);
		double ceiling = fmin(floors[bar] + part / scale * height, height);
		double x = (double)bar * pitch + (pitch - width) / 2;
		buffer_printf(body, "M%.2f %.1fV%.1fH%.2fV%.1fz", x, height - floors[bar],
			      height - ceiling, x + width, height - floors[bar]);
		floors[bar] = ceiling;
	}
	if (body->size != start)
		buffer_add(body, TEXT("\"/>\n"));
}

/* Bars thinner than a pixel fade, so a line along their tops keeps the spikes in sight. */
static void draw_outline(struct timeline_data *timeline, const double *heights)
{
	struct buffer *body = &timeline->page.body;
	buffer_add(body, TEXT("<path class=\"outline\" d=\""));
	for (size_t bar = 0; bar < timeline->bars.count; bar++)
		buffer_printf(body, "%c%.2f %.1f", bar ? ' ' : 'M',
			      ((double)bar + 0.5) * timeline->bar_width,
			      timeline->lane_height - heights[bar]);
	buffer_add(body, TEXT("\"/>\n"));
}

static void draw_overflows(struct timeline_data *timeline, const struct lane *lane, unsigned top,
			   double scale)
{
	struct buffer *body = &timeline->page.body;
	for (size_t bar = 0; bar < timeline->bars.count; bar++) {
		double value = (double)lane->bars[bar].total / bar_divisor(timeline, bar);
		if (value <= scale)
			continue;
		bool is_left = 2 * bar < timeline->bars.count;
		buffer_printf(body,
			      "<g class=\"overflow\" transform=\"translate(%.1f "
			      "%u)\"><path d=\"M-4 0l4-6 4 6z\"/><text class=\"tick%s\" x=\"%d\" "
			      "y=\"9\">",
			      PLOT_LEFT + ((double)bar + 0.5) * timeline->bar_width, top,
			      is_left ? "" : " end", is_left ? 7 : -7);
		legend_add_weight(timeline->page.legend, body, (uint64_t)fmin(value, 1.8e19));
		buffer_add(body, TEXT("</text></g>\n"));
	}
}

static void draw_lane(struct timeline_data *timeline, const struct lane *lane)
{
	struct buffer *body = &timeline->page.body;
	double *floors = allocate(timeline->bars.count, sizeof(*floors)), scale = lane->scale;
	unsigned top = lane->top;
	buffer_printf(body,
		      "<svg x=\"%d\" y=\"%u\" width=\"%d\" height=\"%u\"><g class=\"bars\">\n",
		      PLOT_LEFT, top, PLOT_WIDTH, timeline->lane_height);
	for (unsigned state = 0; state < STATE_COUNT; state++)
		for (unsigned colour = 0; colour < COLOUR_COUNT; colour++)
			draw_series(timeline, lane, style_of(colour, state), scale, floors);
	if (timeline->bar_width < 1)
		draw_outline(timeline, floors);
	if (timeline->budget && lane->threads == 1)
		buffer_printf(body, "<path class=\"budget\" d=\"M0 %.1fH%d\"/>\n",
			      timeline->lane_height * (1 - (double)timeline->budget / scale),
			      PLOT_WIDTH);
	buffer_add(body, TEXT("</g></svg>\n"));
	draw_overflows(timeline, lane, top, scale);
	free(floors);
}

static void draw_x_axis(struct timeline_data *timeline, unsigned base)
{
	struct buffer *body = &timeline->page.body;
	bool is_sliced = timeline->history.is_sliced;
	uint64_t step = round_step(timeline->history.size / X_TICKS + 1);
	buffer_add(body, TEXT("<g id=\"ticks\">"));
	for (uint64_t value = 0; value < timeline->history.size; value += step) {
		double x = PLOT_LEFT + ((double)value + (is_sliced ? 0.5 : 0)) /
					       (double)timeline->bars.step * timeline->bar_width;
		buffer_printf(body,
			      "<path class=\"axis\" d=\"M%.1f %uv5\"/><text class=\"tick middle\" "
			      "x=\"%.1f\" y=\"%u\">",
			      x, base, x, base + 19);
		if (is_sliced)
			add_grouped(body, value);
		else
			add_tick(body, (double)value, true);
		buffer_add(body, TEXT("</text>\n"));
	}
	buffer_add(body, TEXT("</g>\n"));
}

/* What a zoom leaves as it is. Its lines run to the window's edge. */
static void draw_scenery(struct timeline_data *timeline)
{
	struct buffer *body = &timeline->page.body;
	buffer_add(body, TEXT("<g id=\"scenery\">\n"));
	for (size_t i = 0; i < timeline->bars.lanes.count; i++) {
		const struct lane *lane = &timeline->bars.lanes.items[i];
		draw_caption(timeline, lane, lane->top);
		draw_grid(timeline, lane->top + timeline->lane_height, lane->scale);
	}
	for (size_t i = 0; i < timeline->tracks.count; i++)
		draw_track_caption(timeline, &timeline->tracks.items[i]);
	buffer_printf(body, "<text class=\"tick end\" x=\"%d\" y=\"%u\">%s</text></g>\n",
		      PLOT_LEFT - 14, timeline->bottom + 19,
		      timeline->history.is_sliced ? "slice" : "time");
	buffer_printf(body,
		      "<rect class=\"paper\" x=\"%d\" y=\"%u\" width=\"%d\" height=\"100%%\"/>\n",
		      PLOT_LEFT + PLOT_WIDTH, timeline->page.top, PAGE_MARGIN);
}

static void draw_timeline(struct timeline_data *timeline)
{
	draw_scenery(timeline);
	for (size_t i = 0; i < timeline->bars.lanes.count; i++)
		draw_lane(timeline, &timeline->bars.lanes.items[i]);
	for (size_t i = 0; i < timeline->tracks.count; i++)
		draw_track(timeline, &timeline->tracks.items[i]);
	draw_x_axis(timeline, timeline->bottom);
	if (timeline->upper_axis)
		buffer_printf(&timeline->page.body, "<use href=\"#ticks\" y=\"-%u\"/>\n",
			      timeline->bottom - timeline->upper_axis);
}

/* Sets each lane's scale, and explains a load above 100 %. */
static void scale_lanes(struct timeline_data *timeline)
{
	const double scales[] = { lane_scale(timeline, false), lane_scale(timeline, true) };
	struct buffer *note = &timeline->page.text;
	for (size_t i = 0; i < timeline->bars.lanes.count; i++) {
		struct lane *lane = &timeline->bars.lanes.items[i];
		lane->scale = scales[lane->threads > 1];
	}
	if (shows_load(timeline) && scales[0] > (double)timeline->bars.step)
		buffer_add(note,
			   TEXT("A thread can pass 100 % in a bar, as each sample counts whole "
				"in the bar where it was taken. "));
	if (shows_load(timeline) && scales[1] > (double)timeline->bars.step)
		buffer_add(note, TEXT("In the shared lane, each thread adds up to 100 %."));
	page_put_note(&timeline->page);
}

static void describe_bars(struct timeline_data *timeline)
{
	struct buffer *subtitle = &timeline->page.subtitle;
	buffer_add(subtitle, TEXT(" Each bar is "));
	if (!timeline->history.is_sliced)
		add_tick(subtitle, (double)timeline->bars.step, true);
	else if (timeline->bars.step > 1)
		buffer_printf(subtitle, "the mean of %" PRIu64 " slices", timeline->bars.step);
	else
		buffer_add(subtitle, TEXT("one slice"));
	buffer_add_byte(subtitle, '.');
	if (timeline->budget) {
		buffer_add(subtitle, TEXT(" The dashed line is the budget, "));
		add_tick(subtitle, (double)timeline->budget, true);
		buffer_add_byte(subtitle, '.');
	}
	if (timeline->history.segments.count > 1)
		buffer_printf(subtitle, " %zu recordings lie end to end.",
			      timeline->history.segments.count);
}

struct timeline_plot {
	struct stage stage;
	struct plot_options options;
	struct legend legend;
	struct recorder *recorder;
};

static void start(struct stage *stage)
{
	struct timeline_plot *plot = (struct timeline_plot *)stage;
	plot->legend = (struct legend){ .view = stage->view, .by = plot->options.by };
	plot->recorder = recorder_create(stage->view);
}

static void take_item(struct stage *stage, const struct stream_item *item)
{
	struct timeline_plot *plot = (struct timeline_plot *)stage;
	recorder_add(plot->recorder, item, &plot->legend);
}

static void finish(struct stage *stage)
{
	struct timeline_plot *plot = (struct timeline_plot *)stage;
	struct timeline_data timeline = { .history = recorder_finish(plot->recorder) };
	legend_finish(&plot->legend);
	timeline.is_clock = event_is_clock(text_of(plot->legend.event));
	timeline.budget = plot->options.budget;
	if (timeline.budget && !timeline.history.is_sliced)
		fail("--budget is a slice's time, and the input has no slices; cut it into frames "
		     "with sp-window --during, --between or --split-at");
	if (timeline.budget && !timeline.is_clock)
		fail("--budget is a time, and %s is no clock; record cpu-clock, or use sp-plot "
		     "report",
		     plot->legend.event);
	timeline.bars = bars_build(&timeline.history, &plot->legend, plot->options.threads);
	timeline.bar_width = (double)PLOT_WIDTH / (double)timeline.bars.count;
	timeline.page = page_start(&plot->legend, plot->options.title, "Timeline");
	mark_partial_bars(&timeline);
	describe_bars(&timeline);
	scale_lanes(&timeline);
	lay_out_timeline(&timeline);
	draw_timeline(&timeline);
	add_timeline_data(&timeline);
	page_finish(&timeline.page, stage->output, timeline.bottom + 16, EMBEDDED_TEXT(script));

	free(timeline.tracks.items);
	free(timeline.is_partial);
	bars_release(&timeline.bars);
	history_release(&timeline.history);
	legend_release(&plot->legend);
}

struct stage *timeline_plot_create(struct plot_options options)
{
	static const struct stage_type type = { .size = sizeof(struct timeline_plot),
						.start = start,
						.item = take_item,
						.finish = finish };
	struct timeline_plot *plot = (struct timeline_plot *)stage_create(&type);
	plot->options = options;
	return &plot->stage;
}
