#include "output/svg/page.h"

#include "base/escape.h"
#include "base/utf8.h"
#include "output/svg/brief_name.h"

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

void page_put_text(struct page *page, size_t columns)
{
	struct buffer printable = { 0 };
	escape_printable(&printable, buffer_text(&page->text));
	struct text text = buffer_text(&printable);
	bool is_cut = utf8_width(text) > columns;
	escape_xml(&page->body, is_cut ? utf8_head(text, columns - 1) : text);
	if (is_cut)
		buffer_add(&page->body, TEXT("…"));
	buffer_release(&printable);
	page->text.size = 0;
}

void page_put_label(struct page *page, struct text name, double x, unsigned y, double width)
{
	double columns = (width - 1.5 * LABEL_INSET) / LABEL_CHARACTER_WIDTH;
	if (columns < LEAST_LABEL_COLUMNS)
		return;
	buffer_printf(&page->body, "<text x=\"%.1f\" y=\"%u\">", x + LABEL_INSET, y);
	add_unqualified_name(&page->text, name, (size_t)columns);
	page_put_text(page, (size_t)columns);
	buffer_add(&page->body, TEXT("</text>"));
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

void add_json_strings(struct buffer *json, const struct string_table *strings)
{
	buffer_add_byte(json, '[');
	for (uint32_t i = 0; i < strings->strings.count; i++) {
		buffer_add(json, i ? TEXT(",") : TEXT(""));
		escape_json(json, string_table_text(strings, i));
	}
	buffer_add_byte(json, ']');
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
	page_put_text(page, LEGEND_NAME_COLUMNS);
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

struct page page_start(const struct legend *legend, const char *title, const char *kind)
{
	struct page page = { .legend = legend };
	if (title)
		buffer_add(&page.title, text_of(title));
	else
		buffer_printf(&page.title, "%s by %s", kind, legend->by);
	legend_add_summary(legend, &page.subtitle);
	draw_legend(&page);
	legend_add_data(legend, &page.data);
	return page;
}

/* Unlike escape_xml(), this spares the quotes, of which JSON is full. */
static void write_data(struct buffer *out, struct text json)
{
	buffer_add(out, TEXT("<metadata id=\"data\">{"));
	for (size_t i = 0; i < json.size; i++) {
		if (json.at[i] == '<' || json.at[i] == '>' || json.at[i] == '&')
			escape_xml(out, (struct text){ json.at + i, 1 });
		else
			buffer_add_byte(out, json.at[i]);
	}
	buffer_add(out, TEXT("}</metadata>\n"));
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
	write_data(out, buffer_text(&page->data));
	output_printf(output, "<script><![CDATA[\n%.*s]]></script>\n</svg>\n", TEXT_ARG(script));

	buffer_release(&page->title);
	buffer_release(&page->subtitle);
	buffer_release(&page->body);
	buffer_release(&page->data);
	buffer_release(&page->text);
}
