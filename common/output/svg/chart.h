/*
 * A timeline, laid out: rows of items, each a stretch of the axis with its boxes. Every size,
 * colour and caption is settled here and in the *_rows.c that fill it. The SVG and the report both
 * show it with timeline_view.js, and chart_still.c prints the same boxes for where no script runs.
 */
#pragma once

#include "output/svg/axis.h"
#include "output/svg/page.h"

/* What the boxes' values mean. */
enum chart_kind { CHART_FRAMES, CHART_LANE, CHART_MARKERS, CHART_COUNTER };
#define CHART_KIND_NAMES "frames lane markers counter"

enum { MARKER_HEIGHT = 15 };

/* One without a look is not drawn: it adds a line to the tooltip, and can be searched for. */
struct chart_box {
	double top, height; /* pixels, from the top of the row */
	uint32_t look;	    /* a CSS class, in chart.names, where 0 is "" */
	uint32_t name;
	double value;
};

struct chart_item {
	struct span span;
	uint32_t peak;		/* a name to write above it, where no neighbour is taller */
	uint32_t frame, number; /* of CHART_FRAMES: its row in the table, and its number */
	size_t first_box, box_count;
	size_t first_term, term_count; /* more names that a search finds it by */
};

/* A line across the row, or a part of it. */
struct chart_level {
	struct span span;
	double y;
	uint32_t look, label;
};

struct chart_row {
	enum chart_kind kind;
	uint32_t title, note; /* names; a row without a title belongs to the one above */
	unsigned height;
	int64_t tid; /* of the thread on which its markers nest, or NO_ID */
	uint32_t segment;
	bool is_gpu;
	ARRAY(struct chart_item) items; /* by their beginnings */
	ARRAY(struct chart_level) levels;
};

struct chart {
	const struct axis *axis;
	ARRAY(struct chart_row) rows;
	ARRAY(struct chart_box) boxes;
	ARRAY(uint32_t) terms;
	struct string_table names;
	ARRAY(bool) is_function; /* by name: it is shown in brief */
	struct buffer text;	 /* for one name at a time */
};

struct chart chart_create(const struct axis *axis);
void chart_release(struct chart *chart);

uint32_t chart_name(struct chart *chart, struct text name);
uint32_t chart_function(struct chart *chart, struct text name);
/* Moves chart->text into the names. */
uint32_t chart_take_text(struct chart *chart);

/* Each adds to the last of the one before. A pointer lasts until the next of its kind is added. */
struct chart_row *chart_add_row(struct chart *chart, enum chart_kind kind, unsigned height);
struct chart_item *chart_add_item(struct chart *chart, struct span span);
void chart_add_box(struct chart *chart, struct chart_box box);
void chart_add_term(struct chart *chart, uint32_t name);

/* Writes chart.js's Chart. */
void chart_write(const struct chart *chart, struct json_writer *json, const char *key);
/* Prints it from page->top down, and returns where it ends. */
unsigned chart_draw_still(const struct chart *chart, struct page *page);
