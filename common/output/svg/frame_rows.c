#include "output/svg/frame_rows.h"

#include <math.h>

#include "base/quantity.h"
#include "frames/causes/summary.h"
#include "output/svg/names.h"

enum {
	HEIGHT = 130,
	PEAK_ROOM = 14,
	LOG_ROOM = 30,
	LEVEL_GAP = 24,
	LABEL_HEIGHT = 12
};			   /* pixels */
enum { MOST_BARS = 8000 }; /* past that, the worst of its neighbours stands for them */

/* Lengths are to scale up to `linear`. The few that are longer share the room above it, by logs. */
struct frame_scale {
	double linear, longest;
};

struct frame_drawer {
	struct chart *chart;
	const struct hitches *hitches;
	struct frame_scale scale;
	uint64_t step; /* the units of the axis in a bar */
};

struct hitches *plot_hitches_create(struct stream_view *view, const struct plot_options *options)
{
	struct hitch_settings settings = { options->budget != 0, options->budget, .causes = 2,
					   .is_for_summary = true };
	return hitches_create(view, &settings);
}

static double y_of(struct frame_scale scale, double length)
{
	double log_room = scale.longest > scale.linear ? LOG_ROOM : 0;
	double room = HEIGHT - PEAK_ROOM - log_room;
	if (length <= scale.linear)
		return HEIGHT - room * length / scale.linear;
	if (length >= scale.longest)
		return PEAK_ROOM;
	return HEIGHT - room -
	       log_room * log(length / scale.linear) / log(scale.longest / scale.linear);
}

bool shows_budget(const struct frame_table *table, const struct surface *surface)
{
	return surface->budget && (table->has_budget || surface->uses_budget);
}

static struct frame_scale choose_scale(const struct axis *axis, size_t first, size_t count)
{
	double usual = 1, least = 1, longest = 1;
	for (size_t i = first; i < first + count; i++) {
		const struct surface *surface = axis->series.items[i].surface;
		if (!surface)
			continue;
		double budget = shows_budget(axis->frames, surface) ? (double)surface->budget : 0;
		least = fmax(least, fmax(1.15 * budget, 1.3 * (double)surface->period));
		usual = fmax(usual, 2 * (double)surface_percentile(surface, 90));
		longest = fmax(longest, (double)surface_percentile(surface, 100));
	}
	double linear = fmax(usual, 3 * least);
	if (longest < 1.5 * linear)
		linear = longest = fmax(longest, least);
	return (struct frame_scale){ linear, longest };
}

static void add_level(struct frame_drawer *drawer, struct chart_row *row, struct span span,
		      double length, const char *look)
{
	struct chart *chart = drawer->chart;
	struct chart_level level = { span, y_of(drawer->scale, length),
				     .label = chart_take_text(chart) };
	level.look = chart_name(chart, text_of(look));
	for (size_t i = 0; i < row->levels.count; i++)
		if (fabs(row->levels.items[i].y - level.y) < LABEL_HEIGHT)
			level.label = 0;
	ARRAY_PUSH(row->levels, level);
}

static struct span series_span(const struct axis *axis, const struct series *series)
{
	if (!axis->is_frames)
		return (struct span){ 0, axis_size(axis) };
	return (struct span){ series->offset * FRAME_UNITS,
			      (series->offset + series->count) * FRAME_UNITS };
}

static void add_levels(struct frame_drawer *drawer, struct chart_row *row, size_t first,
		       size_t count)
{
	const struct axis *axis = drawer->chart->axis;
	struct buffer *text = &drawer->chart->text;
	for (size_t i = first; i < first + count; i++) {
		const struct series *series = &axis->series.items[i];
		if (!series->surface || !shows_budget(axis->frames, series->surface))
			continue;
		if (i == first)
			add_picture_duration(text, (double)series->surface->budget);
		add_level(drawer, row, series_span(axis, series), (double)series->surface->budget,
			  "budget");
	}
	double linear = drawer->scale.linear;
	uint64_t step =
		round_step((uint64_t)(linear * LEVEL_GAP / (HEIGHT - y_of(drawer->scale, linear))));
	for (uint64_t length = 0; (double)length <= linear; length += step) {
		add_round_value(text, (double)length, true);
		add_level(drawer, row, (struct span){ 0, axis_size(axis) }, (double)length,
			  length ? "grid" : "axis");
	}
}

/* Its verdict, and what is known of its cause. */
static void add_remarks(struct frame_drawer *drawer, uint32_t index)
{
	struct chart *chart = drawer->chart;
	const struct slow_frame *slow = find_slow_frame(drawer->hitches, index);
	if (!slow)
		return;
	struct text cause = cause_name(drawer->hitches, chief_cause(drawer->hitches, slow));
	if (!text_is(cause, "-"))
		chart_add_box(chart, (struct chart_box){ .name = chart_function(chart, cause) });
	add_frame_sentence(&chart->text, drawer->hitches, slow);
	if (chart->text.size)
		chart_add_box(chart, (struct chart_box){ .name = chart_take_text(chart) });
}

static void add_bar(struct frame_drawer *drawer, uint32_t index, struct span span)
{
	struct chart *chart = drawer->chart;
	const struct frame_row *row = &drawer->hitches->table.rows.items[index];
	double length = (double)frame_length(row), top = y_of(drawer->scale, length);
	bool is_judged = row->counts && !row->is_first;
	struct chart_item *item = chart_add_item(chart, span);
	item->frame = index;
	item->number = row->number;
	if (frame_is_slow(row) || length > drawer->scale.linear) {
		add_picture_duration(&chart->text, length);
		item->peak = chart_take_text(chart);
	}
	struct text verdict = is_judged	      ? nth_word(FRAME_VERDICT_NAMES, row->verdict)
			      : row->is_first ? TEXT("the program's start")
					      : TEXT("not a whole frame");
	struct chart_box bar = { fmin(top, HEIGHT - 1), fmax(HEIGHT - top, 1),
				 .name = chart_name(chart, verdict), .value = length };
	bar.look = chart_name(chart, is_judged ? verdict : TEXT("partial"));
	chart_add_box(chart, bar);
	if (row->deadline != NO_TIME && row->deadline > row->span.begin &&
	    !drawer->hitches->table.has_budget) {
		struct chart_box line = { .height = 1,
					  .value = (double)(row->deadline - row->span.begin) };
		line.top = y_of(drawer->scale, fmin(line.value, drawer->scale.linear));
		line.look = line.name = chart_name(chart, TEXT("deadline"));
		chart_add_box(chart, line);
	}
	add_remarks(drawer, index);
}

static bool is_worse(const struct frame_row *row, const struct frame_row *other)
{
	return frame_is_slow(row) != frame_is_slow(other) ? frame_is_slow(row)
							  : frame_length(row) > frame_length(other);
}

static void add_bars(struct frame_drawer *drawer, const struct series *series)
{
	const struct axis *axis = drawer->chart->axis;
	const struct frame_row *rows = axis->frames->rows.items;
	for (size_t i = 0; i < series->rows.count;) {
		uint32_t worst = series->rows.items[i];
		struct span span = axis_place_frame(axis, series, &rows[worst]);
		for (i++; i < series->rows.count; i++) {
			const struct frame_row *row = &rows[series->rows.items[i]];
			struct span next = axis_place_frame(axis, series, row);
			if (next.begin / drawer->step != span.begin / drawer->step)
				break;
			span.end = MAX(span.end, next.end);
			worst = is_worse(row, &rows[worst]) ? series->rows.items[i] : worst;
		}
		if (rows[worst].is_known)
			add_bar(drawer, worst, span);
	}
}

static void add_caption(struct frame_drawer *drawer, struct chart_row *row, size_t first,
			size_t count)
{
	struct chart *chart = drawer->chart;
	const struct frame_table *table = &drawer->hitches->table;
	const struct series *series = chart->axis->series.items + first;
	uint64_t frames = 0, slow = 0;
	for (size_t i = 0; i < count; i++) {
		frames += series[i].judged;
		slow += series[i].slow;
	}
	if (count == 1)
		add_series_name(&chart->text, chart->axis, series, true);
	if (!chart->text.size)
		buffer_add(&chart->text, TEXT("Frame times"));
	row->title = chart_take_text(chart);
	add_grouped(&chart->text, slow);
	buffer_add(&chart->text, TEXT(" of "));
	add_grouped(&chart->text, frames);
	buffer_printf(&chart->text, " frame%s %s ", frames == 1 ? "" : "s",
		      slow == 1 ? "is" : "are");
	if (table->has_budget) {
		buffer_add(&chart->text, TEXT("over the budget of "));
		add_round_value(&chart->text, (double)table->budget, true);
	} else {
		buffer_add(&chart->text, TEXT("slow"));
	}
	row->note = chart_take_text(chart);
}

void add_frame_row(struct chart *chart, const struct hitches *hitches, size_t first, size_t count)
{
	const struct axis *axis = chart->axis;
	uint64_t units = series_span(axis, &axis->series.items[first + count - 1]).end -
			 series_span(axis, &axis->series.items[first]).begin;
	struct frame_drawer drawer = { chart, hitches, choose_scale(axis, first, count),
				       units / MOST_BARS + 1 };
	struct chart_row *row = chart_add_row(chart, CHART_FRAMES, HEIGHT);
	add_caption(&drawer, row, first, count);
	add_levels(&drawer, row, first, count);
	for (size_t i = first; i < first + count; i++)
		add_bars(&drawer, &axis->series.items[i]);
}
