#include "report/plot/page.h"

#include "base/escape.h"
#include "base/quantity.h"
#include "base/utf8.h"

static const unsigned char style_sheet[] = {
#include "report/plot/page.css.inc"
};
static const unsigned char shared_script[] = {
#include "report/plot/page.js.inc"
};

enum {
	LEGEND_TOP = 72,
	LEGEND_ROW = 40,
	LEGEND_GAP = 22,
	LEGEND_NAME_COLUMNS = 32,
	SWATCH_ROOM = 18
};
enum { COLUMN_WIDTH = 7 }; /* of 12 px text in a wide font */
enum { DARK_INK = 0x1b1f24, LIGHT_INK = 0xffffff };

/* Okabe and Ito's seven colours, and two of Paul Tol's, all made for colour-blind readers. */
static const struct {
	unsigned fill, ink;
} palette[COLOUR_COUNT] = {
	{ 0xd55e00, LIGHT_INK },
	{ 0x0072b2, LIGHT_INK },
	{ 0x009e73, LIGHT_INK },
	{ 0x56b4e9, DARK_INK },
	{ 0xe69f00, DARK_INK },
	{ 0xcc79a7, DARK_INK },
	{ 0xf0e442, DARK_INK },
	{ 0x332288, LIGHT_INK },
	{ 0x882255, LIGHT_INK },
	[COLOUR_CROWD] = { 0x1f1f1f, LIGHT_INK },
	[COLOUR_DEFAULT] = { 0xc2c0bb, DARK_INK },
	[COLOUR_MIXED] = { 0xe4e7eb, DARK_INK },
};

static unsigned tint(unsigned colour, unsigned percent)
{
	unsigned tinted = 0;
	for (unsigned shift = 0; shift < 24; shift += 8)
		tinted |= (255 - (255 - (colour >> shift & 255)) * percent / 100) << shift;
	return tinted;
}

static void write_styles(struct buffer *out)
{
	buffer_printf(out, "<style>\n%.*s", (int)sizeof(style_sheet), (const char *)style_sheet);
	for (unsigned colour = 0; colour < COLOUR_COUNT; colour++)
		buffer_printf(out,
			      ".s%u { fill: #%06x; color: #%06x } .s%u { fill: url(#hatch%u) }\n",
			      style_of(colour, ON_CPU), palette[colour].fill, palette[colour].ink,
			      style_of(colour, OFF_CPU), colour);
	buffer_add(out, TEXT("</style>\n<defs>\n"));
	for (unsigned colour = 0; colour < COLOUR_COUNT; colour++)
		buffer_printf(out,
			      "<pattern id=\"hatch%u\" width=\"4\" height=\"4\" "
			      "patternUnits=\"userSpaceOnUse\" patternTransform=\"rotate(45)\">"
			      "<path d=\"M0 0h4v4H0z\" fill=\"#%06x\"/><path d=\"M0 0h1.5v4H0z\" "
			      "fill=\"#%06x\"/></pattern>\n",
			      colour, tint(palette[colour].fill, 26),
			      tint(palette[colour].fill, 50));
	buffer_add(out, TEXT("</defs>\n"));
}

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

static bool has_swatch(const struct page *page, unsigned colour, unsigned state)
{
	return state == ON_CPU || page->legend->entries[colour].weight[OFF_CPU];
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
	unsigned swatches =
		swatch_width(page, colour, ON_CPU) + swatch_width(page, colour, OFF_CPU);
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
	for (unsigned state = 0; state < STATE_COUNT && has_swatch(page, colour, state); state++) {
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
	page->top = y + LEGEND_ROW + 6;
}

static void add_shared_data(struct page *page)
{
	const struct legend *legend = page->legend;
	buffer_add(&page->data, TEXT("\"event\":"));
	escape_json(&page->data, text_of(legend->event));
	buffer_printf(&page->data, ",\"isClock\":%s,\"total\":%" PRIu64 ",\"classes\":",
		      event_is_clock(text_of(legend->event)) ? "true" : "false", legend->total);
	for (unsigned colour = 0; colour < COLOUR_COUNT; colour++) {
		buffer_add_byte(&page->data, colour ? ',' : '[');
		legend_add_name(legend, &page->text, colour);
		escape_json(&page->data, buffer_text(&page->text));
		page->text.size = 0;
	}
	buffer_add_byte(&page->data, ']');
}

struct page page_start(const struct legend *legend, const char *title, const char *kind)
{
	struct page page = { .legend = legend };
	if (title)
		buffer_add(&page.title, text_of(title));
	else
		buffer_printf(&page.title, "%s by %s", kind, legend->by);
	add_grouped(&page.subtitle, legend->samples);
	buffer_printf(&page.subtitle, " sample%s of %s: ", legend->samples == 1 ? "" : "s",
		      legend->event);
	legend_add_states(legend, &page.subtitle, legend->weight);
	if (legend->weight[OFF_CPU])
		buffer_add(&page.subtitle, TEXT(" (hatched)"));
	buffer_add_byte(&page.subtitle, '.');
	draw_legend(&page);
	add_shared_data(&page);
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
	write_styles(out);
	buffer_printf(out,
		      "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n<text id=\"title\" "
		      "x=\"%d\" y=\"34\">",
		      PAGE_MARGIN);
	escape_xml(out, buffer_text(&page->title));
	buffer_printf(out, "</text>\n<text id=\"subtitle\" class=\"quiet\" x=\"%d\" y=\"55\">",
		      PAGE_MARGIN);
	escape_xml(out, buffer_text(&page->subtitle));
	buffer_add(out, TEXT("</text>\n"));
	buffer_add(out, buffer_text(&page->body));
	write_data(out, buffer_text(&page->data));
	output_printf(output, "<script><![CDATA[\n%.*s\n%.*s]]></script>\n</svg>\n",
		      (int)sizeof(shared_script), (const char *)shared_script, TEXT_ARG(script));

	buffer_release(&page->title);
	buffer_release(&page->subtitle);
	buffer_release(&page->body);
	buffer_release(&page->data);
	buffer_release(&page->text);
}
