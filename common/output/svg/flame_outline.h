/* The boxes that a flame graph's SVG holds as plain elements and JSON, for use without a script. */
#pragma once

#include "output/svg/flame_boxes.h"
#include "output/svg/page.h"

/* Draws those that can be seen from page->top down, and returns where they end. */
unsigned draw_flame_outline(const struct flame_boxes *boxes, struct page *page);
/* The colours of a differential graph, in place of the legend. */
void draw_change_key(struct page *page);
