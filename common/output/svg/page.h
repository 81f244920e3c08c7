/*
 * What both pictures share: the SVG document, its heading and legend, and its script's data.
 * A picture is whole without its script, which redraws it to fill the window, with zoom and search.
 */
#pragma once

#include "os/output.h"
#include "output/svg/legend.h"

/* Of an array that an .inc file fills. */
#define EMBEDDED_TEXT(array) ((struct text){ (const char *)(array), sizeof(array) })

enum { PAGE_WIDTH = 1200, PAGE_MARGIN = 20 };

struct page {
	const struct legend *legend;
	struct buffer title;
	struct buffer subtitle; /* the totals; add to it */
	unsigned top;		/* where the heading ends */
	struct buffer body;	/* SVG elements */
	struct buffer data;
	struct json_writer json; /* inside the script's object, in `data` */
	struct buffer text;	 /* for one piece of text at a time */
};

/* `title` may be NULL. */
void page_start(struct page *page, const struct legend *legend, const char *title,
		const char *kind);
/* Writes the document, down to `bottom`, and frees the page. */
void page_finish(struct page *page, struct output *output, unsigned bottom, struct text script);

/* Adds it to the body, escaped, and cut to `columns` with an ellipsis. */
void page_put_text(struct page *page, struct text text, size_t columns);
/* Writes as much of a name as fits a box that starts at `x`. */
void page_put_label(struct page *page, struct text name, double x, unsigned y, double width);
/* Moves page->text, if there is any, under the heading, which grows. */
void page_put_note(struct page *page);

/* Writes an array: the name in full and then, if that differs, as it is drawn. */
void write_name_pair(struct json_writer *json, struct text full, struct text drawn);

/* For the report too. Appends a <style> element, which ends with `own_sheet`. */
void add_style_element(struct buffer *out, struct text own_sheet);
/* Appends SVG's <defs> with the hatched and dotted fills that it refers to. */
void add_fill_patterns(struct buffer *out);
