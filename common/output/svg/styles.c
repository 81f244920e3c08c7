#include "output/svg/styles.h"

#include "output/svg/legend.h"

static const unsigned char drawing_sheet[] = {
#include "output/svg/script/drawing.css.inc"
};
static const unsigned char widget_sheet[] = {
#include "output/svg/script/widgets.css.inc"
};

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
