/* Prints a chart's boxes as plain SVG, for where no script runs. */
#include <math.h>

#include "base/limits.h"
#include "base/quantity.h"
#include "output/svg/chart.h"
#include "output/svg/names.h"

enum { PLOT_LEFT = 76, PLOT_WIDTH = PAGE_WIDTH - PAGE_MARGIN - PLOT_LEFT };
enum {
	CAPTION_HEIGHT = 28,
	PEAK_HEIGHT = 10,
	CAPTION_COLUMNS = 160,
	RULER_HEIGHT = 24,
	TICK_ROOM = 90
};
enum { MOST_BETWEEN_RULERS = 600, PEAK_ROOM = 50 }; /* pixels */

struct still {
	const struct chart *chart;
	struct page *page;
	double scale; /* pixels for a unit of the axis */
	/* By depth and pixel: the tallest item that is narrower than a pixel, and the tallest peak.
	 */
	const struct chart_item *narrow[LIMIT_MARKER_ROWS][PLOT_WIDTH + 1], *peaks[PLOT_WIDTH + 1];
};

static struct text name_of(const struct still *still, uint32_t name)
{
	return string_table_text(&still->chart->names, name);
}

static double x_of(const struct still *still, uint64_t place)
{
	return fmin((double)place * still->scale, PLOT_WIDTH);
}

static double top_of(const struct still *still, const struct chart_item *item)
{
	double top = INFINITY;
	for (size_t i = item->first_box; i < item->first_box + item->box_count; i++)
		if (still->chart->boxes.items[i].look)
			top = fmin(top, still->chart->boxes.items[i].top);
	return top;
}

/* One that has a peak wins over any that has none. */
static void keep_taller(const struct still *still, const struct chart_item **kept,
			const struct chart_item *item)
{
	if (!*kept || (!item->peak != !(*kept)->peak ? item->peak != 0
						     : top_of(still, item) < top_of(still, *kept)))
		*kept = item;
}

/* NULL for an item that has a pixel to itself. */
static const struct chart_item **narrow_slot(struct still *still, const struct chart_row *row,
					     const struct chart_item *item)
{
	double x = x_of(still, item->span.begin);
	size_t depth = row->kind == CHART_MARKERS ? (size_t)top_of(still, item) / MARKER_HEIGHT : 0;
	return x_of(still, item->span.end) - x < 1 ? &still->narrow[depth][(size_t)x] : NULL;
}

static void draw_box(struct still *still, const struct chart_row *row, const struct chart_box *box,
		     double x, double width)
{
	struct buffer *body = &still->page->body;
	const char *look = name_of(still, box->look).at;
	if (row->kind == CHART_MARKERS)
		buffer_printf(body, "<g class=\"%s\"><path", look);
	else
		buffer_printf(body, "<path class=\"%s\"", look);
	buffer_printf(body, " d=\"M%.1f %.1fh%.1fv%.1fH%.1fz\"/>", x, box->top, width, box->height,
		      x);
	if (row->kind == CHART_MARKERS) {
		page_put_label(still->page, name_of(still, box->name), x, (unsigned)box->top + 11,
			       width);
		buffer_add(body, TEXT("</g>"));
	}
}

static void draw_item(struct still *still, const struct chart_row *row,
		      const struct chart_item *item)
{
	double x = x_of(still, item->span.begin), width = x_of(still, item->span.end) - x;
	bool stands_apart = row->kind == CHART_MARKERS || row->kind == CHART_FRAMES ||
			    (row->kind == CHART_LANE && still->chart->axis->is_frames);
	if (width < 1)
		x = floor(x);
	width = fmax(width - (stands_apart && width >= 3 ? 0.7 : 0), 1);
	for (size_t i = item->first_box; i < item->first_box + item->box_count; i++)
		if (still->chart->boxes.items[i].look)
			draw_box(still, row, &still->chart->boxes.items[i], x, width);
	buffer_add_byte(&still->page->body, '\n');
	if (item->peak)
		keep_taller(still, &still->peaks[(size_t)fmin(x + width / 2, PLOT_WIDTH)], item);
}

static void draw_peaks(struct still *still)
{
	for (int x = 0; x <= PLOT_WIDTH; x++) {
		const struct chart_item *tallest = NULL;
		for (int near = MAX(x - PEAK_ROOM, 0);
		     still->peaks[x] && near <= MIN(x + PEAK_ROOM, PLOT_WIDTH); near++)
			if (still->peaks[near])
				keep_taller(still, &tallest, still->peaks[near]);
		if (tallest && tallest == still->peaks[x])
			buffer_printf(
				&still->page->body,
				"<text class=\"peak tick middle\" x=\"%d\" y=\"%.1f\">%s</text>\n",
				MIN(x, PLOT_WIDTH - 10), top_of(still, tallest) - 3,
				name_of(still, tallest->peak).at);
	}
}

static void draw_levels(struct still *still, const struct chart_row *row)
{
	for (size_t i = 0; i < row->levels.count; i++) {
		const struct chart_level *level = &row->levels.items[i];
		const char *look = name_of(still, level->look).at;
		double y = round(level->y) + 0.5;
		buffer_printf(&still->page->body, "<path class=\"%s\" d=\"M%.1f %.1fH%.1f\"/>",
			      look, x_of(still, level->span.begin), y,
			      x_of(still, level->span.end));
		if (level->label)
			buffer_printf(
				&still->page->body,
				"<text class=\"tick end %s-label\" x=\"-8\" y=\"%.1f\">%s</text>\n",
				look, y + 3.5, name_of(still, level->label).at);
	}
}

/* A lane's bars that are cut off have their values above it. */
static unsigned headroom(const struct chart_row *row)
{
	return row->kind == CHART_LANE ? PEAK_HEIGHT : 0;
}

static void draw_row(struct still *still, const struct chart_row *row, unsigned top)
{
	struct page *page = still->page;
	buffer_printf(&page->body, "<g class=\"%.*s\" transform=\"translate(%d %u)\">\n",
		      TEXT_ARG(nth_word(CHART_KIND_NAMES, row->kind)), PLOT_LEFT, top);
	if (row->title) {
		buffer_printf(&page->body,
			      "<text class=\"caption\" y=\"-%u\"><tspan class=\"strong\">",
			      6 + headroom(row));
		page_put_text(page, name_of(still, row->title), CAPTION_COLUMNS);
		buffer_add(&page->body, TEXT("</tspan> <tspan class=\"quiet\" dx=\"6\">"));
		page_put_text(page, name_of(still, row->note), CAPTION_COLUMNS);
		buffer_add(&page->body, TEXT("</tspan></text>\n"));
	}
	memset(still->narrow, 0, sizeof(still->narrow));
	memset(still->peaks, 0, sizeof(still->peaks));
	for (size_t i = 0; i < row->items.count; i++) {
		const struct chart_item **slot = narrow_slot(still, row, &row->items.items[i]);
		if (slot)
			keep_taller(still, slot, &row->items.items[i]);
	}
	for (size_t i = 0; i < row->items.count; i++) {
		const struct chart_item **slot = narrow_slot(still, row, &row->items.items[i]);
		if (!slot || *slot == &row->items.items[i])
			draw_item(still, row, &row->items.items[i]);
	}
	draw_levels(still, row);
	draw_peaks(still);
	buffer_add(&page->body, TEXT("</g>\n"));
}

/* Takes its label from page->text. */
static void draw_tick(struct still *still, uint64_t place)
{
	struct page *page = still->page;
	double x = x_of(still, place);
	buffer_printf(
		&page->body,
		"<path class=\"axis\" d=\"M%.1f 0v5\"/><text class=\"tick middle\" x=\"%.1f\" "
		"y=\"17\">%s</text>\n",
		x, x, buffer_string(&page->text));
	page->text.size = 0;
}

/* Each series has its own numbers. */
static void draw_frame_ticks(struct still *still, const struct series *series)
{
	double pitch = FRAME_UNITS * still->scale;
	uint64_t step = round_step((uint64_t)(TICK_ROOM / pitch) + 1);
	uint64_t end = series->first + series->count;
	for (uint64_t number = round_up(series->first, step);
	     number < end && (double)(end - number) * pitch > TICK_ROOM / 3.0; number += step) {
		add_grouped(&still->page->text, number);
		draw_tick(still, (series->offset + number - series->first) * FRAME_UNITS +
					 FRAME_UNITS / 2);
	}
}

static unsigned draw_ruler(struct still *still, unsigned top)
{
	const struct axis *axis = still->chart->axis;
	const char *noun = axis->frames->has_frames ? "frame" : "slice";
	uint64_t step = round_step((uint64_t)(TICK_ROOM / still->scale) + 1);
	buffer_printf(&still->page->body,
		      "<g class=\"ruler\" transform=\"translate(%d %u)\"><text class=\"tick end\" "
		      "x=\"-14\" y=\"17\">%s</text>\n",
		      PLOT_LEFT, top, axis->is_frames ? noun : "time");
	for (size_t i = 0; axis->is_frames && i < axis->series.count; i++)
		draw_frame_ticks(still, &axis->series.items[i]);
	for (uint64_t time = 0; !axis->is_frames && time < axis_size(axis); time += step) {
		add_round_value(&still->page->text, (double)time, true);
		draw_tick(still, time);
	}
	buffer_add(&still->page->body, TEXT("</g>\n"));
	return top + RULER_HEIGHT;
}

unsigned chart_draw_still(const struct chart *chart, struct page *page)
{
	struct still *still = NEW(struct still);
	still->chart = chart;
	still->page = page;
	still->scale = PLOT_WIDTH / (double)axis_size(chart->axis);
	unsigned bottom = page->top, ruler = bottom;
	for (size_t i = 0; i < chart->rows.count; i++) {
		const struct chart_row *row = &chart->rows.items[i];
		if (row->title && bottom - ruler > MOST_BETWEEN_RULERS)
			ruler = bottom = draw_ruler(still, bottom + 2);
		bottom += row->title ? CAPTION_HEIGHT + headroom(row) : 3;
		draw_row(still, row, bottom);
		bottom += row->height;
	}
	bottom = draw_ruler(still, bottom + 2);
	free(still);
	return bottom;
}
