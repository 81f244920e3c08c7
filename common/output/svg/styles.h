/* The style sheets and fills that the SVG pictures and the report share. */
#pragma once

#include "base/buffer.h"

/* Of an array that an .inc file fills. */
#define EMBEDDED_TEXT(array) ((struct text){ (const char *)(array), sizeof(array) })

/* Appends a <style> element, which ends with `own_sheet`. */
void add_style_element(struct buffer *out, struct text own_sheet);
/* Appends SVG's <defs> with the hatched and dotted fills that it refers to. */
void add_fill_patterns(struct buffer *out);
