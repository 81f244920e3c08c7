#include "output/web/document.h"

#include "base/escape.h"
#include "output/svg/styles.h"

static const unsigned char script[] = {
#include "output/web/script/report.bundle.inc"
};
static const unsigned char style_sheet[] = {
#include "output/web/script/report.css.inc"
};

static void add_element(struct buffer *out, const char *name, const char *attributes,
			struct text text)
{
	if (!text.size)
		return;
	buffer_printf(out, "<%s%s>", name, attributes);
	escape_xml(out, text);
	buffer_printf(out, "</%s>\n", name);
}

/* Only a '<' can end a script element or open a comment in one, and JSON has it only in strings. */
static void add_data(struct buffer *out, struct text json)
{
	buffer_add(out, TEXT("<script id=\"data\" type=\"application/json\">{"));
	for (const char *angle; (angle = memchr(json.at, '<', json.size));) {
		buffer_add(out, text_between(json.at, angle));
		buffer_add(out, TEXT("\\u003c"));
		json = text_between(angle + 1, text_end(json));
	}
	buffer_add(out, json);
	buffer_add(out, TEXT("}</script>\n"));
}

void document_write(struct document *document, struct output *output)
{
	struct buffer *out = &output->buffer;
	buffer_add(out, TEXT("<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
			     "<meta name=\"viewport\" content=\"width=device-width\">\n"
			     "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src "
			     "'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n"));
	add_element(out, "title", "", document->title);
	add_style_element(out, EMBEDDED_TEXT(style_sheet));
	buffer_add(out, TEXT("<svg id=\"patterns\" width=\"0\" height=\"0\">"));
	add_fill_patterns(out);
	buffer_add(out, TEXT("</svg>\n<header>\n"));
	add_element(out, "h1", "", document->title);
	add_element(out, "p", " id=\"pace\"", buffer_text(&document->frames));
	add_element(out, "p", " id=\"totals\" class=\"quiet\"", buffer_text(&document->samples));
	for (struct text rest = buffer_text(&document->notes); rest.size;)
		add_element(out, "p", " class=\"note quiet\"", text_take_until(&rest, '\n'));
	buffer_add(out,
		   TEXT("</header>\n<main id=\"report\"><p class=\"quiet\">The rest is drawn by "
			"this page's script, in a browser of 2023 or later.</p></main>\n"));
	add_data(out, buffer_text(&document->data));
	output_printf(output, "<script>\n%.*s</script>\n</html>\n",
		      TEXT_ARG(EMBEDDED_TEXT(script)));

	buffer_release(&document->frames);
	buffer_release(&document->samples);
	buffer_release(&document->notes);
	buffer_release(&document->data);
}
