/*
 * What both pictures share: the SVG document, its heading and legend, and its script's data.
 * A picture is whole without its script, which redraws it to fill the window, with zoom and search.
 */
#pragma once

#include "os/output.h"
#include "output/svg/legend.h"
#include "output/svg/styles.h"

enum { PAGE_WIDTH = 1200, PAGE_MARGIN = 20 };

struct page {
	const struct legend *legend;
	struct buffer title;
	struct buffer subtitle; /* the totals; add to it */
	unsigned top;		/* where the heading ends */
	struct buffer body;	/* SVG elements */
	struct buffer data; /* further members of the script's JSON object, each after a comma */
	struct buffer text; /* for one piece of text at a time */
};

/* `title` may be NULL. */
struct page page_start(const struct legend *legend, const char *title, const char *kind);
/* Writes the document, down to `bottom`, and frees the page. */
void page_finish(struct page *page, struct output *output, unsigned bottom, struct text script);

/* Moves page->text into the body, escaped, and cut to `columns` with an ellipsis. */
void page_put_text(struct page *page, size_t columns);
/* Writes as much of a printable name as fits a box that starts at `x`. */
void page_put_label(struct page *page, struct text name, double x, unsigned y, double width);
/* Moves page->text, if there is any, under the heading, which grows. */
void page_put_note(struct page *page);

/* Appends them as an array. */
void add_json_strings(struct buffer *json, const struct string_table *strings);
