#include "output/svg/page.h"

#include "base/escape.h"
#include "base/utf8.h"
#include "stream/short_name.h"

static const unsigned char drawing_sheet[] = {
#include "output/svg/script/drawing.css.inc"
};
static const unsigned char widget_sheet[] = {
#include "output/svg/script/widgets.css.inc"
};
static const unsigned char style_sheet[] = {
#include "output/svg/script/picture.css.inc"
};

enum {
	LEGEND_TOP = 72,
	LEGEND_ROW = 40,
	LEGEND_GAP = 22,
	LEGEND_NAME_COLUMNS = 32,
	SWATCH_ROOM = 18
};
enum { COLUMN_WIDTH = 7 }; /* of 12 px text in a wide font */
enum { NOTE_COLUMNS = 175, NOTE_ROW = 17, LABEL_INSET = 4, LEAST_LABEL_COLUMNS = 3 };
#define LABEL_CHARACTER_WIDTH 6.63 /* of 11 px monospace */

void page_put_text(struct page *page, struct text text, size_t columns)
{
	struct buffer printable = { 0 }, fitted = { 0 };
	escape_printable(&printable, text);
	add_fitted_prose(&fitted, buffer_text(&printable), columns);
	escape_xml(&page->body, buffer_text(&fitted));
	buffer_release(&printable);
	buffer_release(&fitted);
}

void page_put_label(struct page *page, struct text name, double x, unsigned y, double width)
{
	double columns = (width - 1.5 * LABEL_INSET) / LABEL_CHARACTER_WIDTH;
	if (columns < LEAST_LABEL_COLUMNS)
		return;
	struct buffer printable = { 0 }, fitted = { 0 };
	escape_printable(&printable, name);
	add_fitted_name(&fitted, buffer_text(&printable), (size_t)columns + strlen(".::"));
	struct text label = buffer_text(&fitted);
	text_take_prefix(&label, "…::"); /* which a small box has no room for */
	buffer_printf(&page->body, "<text x=\"%.1f\" y=\"%u\">", x + LABEL_INSET, y);
	page_put_text(page, label, (size_t)columns);
	buffer_add(&page->body, TEXT("</text>"));
	buffer_release(&printable);
	buffer_release(&fitted);
}

void add_style_element(struct buffer *out, struct text own_sheet)
{
	buffer_add(out, TEXT("<style>\n"));
	for (unsigned colour = 0; colour < COLOUR_COUNT; colour++)
		for (unsigned state = OFF_CPU; state < STATE_COUNT; state++)
			buffer_printf(out, ".s%u { fill: url(#fill%u) }\n", style_of(colour, state),
				      style_of(colour, state));
	buffer_add(out, EMBEDDED_TEXT(drawing_sheet));
	buffer_add(out, EMBEDDED_TEXT(widget_sheet));
	buffer_add(out, own_sheet);
	buffer_add(out, TEXT("</style>\n"));
}

/* They are translucent, and so suit light and dark paper. */
void add_fill_patterns(struct buffer *out)
{
	static const char *const marks[] = {
		[OFF_CPU] = "M0 0h1.5v4H0z", [STATE_UNKNOWN] = "M0 0h2v2H0z"
	};
	buffer_add(out, TEXT("<defs>\n"));
	for (unsigned colour = 0; colour < COLOUR_COUNT; colour++)
		for (unsigned state = OFF_CPU; state < STATE_COUNT; state++)
			buffer_printf(
				out,
				"<pattern id=\"fill%u\" class=\"s%u\" width=\"4\" height=\"4\" "
				"patternUnits=\"userSpaceOnUse\" patternTransform=\"rotate(45)\">"
				"<path d=\"M0 0h4v4H0z\" opacity=\".26\"/><path d=\"%s\" "
				"opacity=\".32\"/></pattern>\n",
				style_of(colour, state), style_of(colour, ON_CPU), marks[state]);
	buffer_add(out, TEXT("</defs>\n"));
}

void page_put_note(struct page *page)
{
	struct text rest = buffer_text(&page->text);
	if (!rest.size)
		return;
	buffer_add(&page->body, TEXT("<text class=\"note quiet\">"));
	for (; rest.size; page->top += NOTE_ROW) {
		struct text line = utf8_head(rest, NOTE_COLUMNS);
		while (line.size < rest.size && line.size > 1 && line.at[line.size - 1] != ' ')
			line.size--;
		buffer_printf(&page->body, "<tspan x=\"%d\" y=\"%u\">", PAGE_MARGIN, page->top + 6);
		escape_xml(&page->body, line);
		buffer_add(&page->body, TEXT("</tspan>"));
		rest = text_after(rest, line.size);
	}
	buffer_add(&page->body, TEXT("</text>\n"));
	page->text.size = 0;
}

void write_name_pair(struct json_writer *json, struct text full, struct text drawn)
{
	json_open(json, NULL, '[');
	json_string(json, NULL, full);
	if (!text_equal(full, drawn))
		json_string(json, NULL, drawn);
	json_close(json, ']');
}

static bool has_swatch(const struct page *page, unsigned colour, unsigned state)
{
	const uint64_t *weight = page->legend->entries[colour].weight;
	return weight[state] || (state == ON_CPU && !sum_of_states(weight));
}

static unsigned swatch_width(struct page *page, unsigned colour, unsigned state)
{
	legend_add_weight(page->legend, &page->text, page->legend->entries[colour].weight[state]);
	unsigned columns = (unsigned)page->text.size;
	page->text.size = 0;
	return has_swatch(page, colour, state) ? SWATCH_ROOM + columns * COLUMN_WIDTH + 8 : 0;
}

static unsigned entry_width(struct page *page, unsigned colour)
{
	unsigned swatches = 0;
	for (unsigned state = 0; state < STATE_COUNT; state++)
		swatches += swatch_width(page, colour, state);
	legend_add_name(page->legend, &page->text, colour);
	unsigned columns = (unsigned)MIN(page->text.size, LEGEND_NAME_COLUMNS);
	page->text.size = 0;
	return MAX(swatches, columns * (COLUMN_WIDTH + 1));
}

/* A name, above a swatch and a weight for each state. */
static void draw_entry(struct page *page, unsigned colour, unsigned x, unsigned y)
{
	struct buffer *body = &page->body;
	buffer_printf(
		body,
		"<g class=\"entry\" data-colour=\"%u\"><text class=\"strong\" x=\"%u\" y=\"%u\">",
		colour, x, y + 11);
	legend_add_name(page->legend, &page->text, colour);
	page_put_text(page, buffer_text(&page->text), LEGEND_NAME_COLUMNS);
	page->text.size = 0;
	buffer_add(body, TEXT("</text>"));
	for (unsigned state = 0; state < STATE_COUNT; state++) {
		if (!has_swatch(page, colour, state))
			continue;
		buffer_printf(body,
			      " <rect class=\"s%u\" x=\"%u\" y=\"%u\" width=\"13\" height=\"13\" "
			      "rx=\"2\"/>",
			      style_of(colour, state), x, y + 17);
		buffer_printf(body, "<text class=\"quiet\" x=\"%u\" y=\"%u\">", x + SWATCH_ROOM,
			      y + 28);
		legend_add_weight(page->legend, body, page->legend->entries[colour].weight[state]);
		buffer_add(body, TEXT("</text>"));
		x += swatch_width(page, colour, state);
	}
	buffer_add(body, TEXT("</g>\n"));
}

static void draw_legend(struct page *page)
{
	unsigned x = PAGE_MARGIN, y = LEGEND_TOP;
	for (unsigned colour = 0; colour < COLOUR_COUNT; colour++) {
		if (!page->legend->entries[colour].classes)
			continue;
		unsigned width = entry_width(page, colour);
		if (x + width > PAGE_WIDTH - PAGE_MARGIN) {
			x = PAGE_MARGIN;
			y += LEGEND_ROW;
		}
		draw_entry(page, colour, x, y);
		x += width + LEGEND_GAP;
	}
	page->top = x == PAGE_MARGIN ? y : y + LEGEND_ROW + 6;
}

void page_start(struct page *page, const struct legend *legend, const char *title, const char *kind)
{
	*page = (struct page){ .legend = legend, .json = { &page->data } };
	if (title)
		buffer_add(&page->title, text_of(title));
	else
		buffer_printf(&page->title, "%s by %s", kind, legend->by);
	legend_add_summary(legend, &page->subtitle);
	draw_legend(page);
	json_open(&page->json, NULL, '{');
	legend_write(legend, &page->json);
}

/* Unlike escape_xml(), this spares the quotes, of which JSON is full. */
static void write_data(struct buffer *out, struct text json)
{
	buffer_add(out, TEXT("<metadata id=\"data\">"));
	for (size_t i = 0; i < json.size; i++) {
		if (json.at[i] == '<' || json.at[i] == '>' || json.at[i] == '&')
			escape_xml(out, (struct text){ json.at + i, 1 });
		else
			buffer_add_byte(out, json.at[i]);
	}
	buffer_add(out, TEXT("</metadata>\n"));
}

void page_finish(struct page *page, struct output *output, unsigned bottom, struct text script)
{
	struct buffer *out = &output->buffer;
	unsigned height = bottom + PAGE_MARGIN;
	buffer_printf(out,
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
		      "viewBox=\"0 0 %d %u\" role=\"img\" aria-labelledby=\"title subtitle\">\n",
		      PAGE_WIDTH, height, PAGE_WIDTH, height);
	add_style_element(out, EMBEDDED_TEXT(style_sheet));
	add_fill_patterns(out);
	buffer_printf(out,
		      "<g id=\"still\"><rect class=\"paper\" width=\"100%%\" height=\"100%%\"/>\n"
		      "<text id=\"title\" x=\"%d\" y=\"34\">",
		      PAGE_MARGIN);
	escape_xml(out, buffer_text(&page->title));
	buffer_printf(out, "</text>\n<text id=\"subtitle\" class=\"quiet\" x=\"%d\" y=\"55\">",
		      PAGE_MARGIN);
	escape_xml(out, buffer_text(&page->subtitle));
	buffer_add(out, TEXT("</text>\n"));
	buffer_add(out, buffer_text(&page->body));
	buffer_add(out, TEXT("</g>\n"));
	json_close(&page->json, '}');
	write_data(out, buffer_text(&page->data));
	output_printf(output, "<script><![CDATA[\n%.*s]]></script>\n</svg>\n", TEXT_ARG(script));

	buffer_release(&page->title);
	buffer_release(&page->subtitle);
	buffer_release(&page->body);
	buffer_release(&page->data);
	buffer_release(&page->text);
}
