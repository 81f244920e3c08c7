/*
 * Fast path of the text writer and reader: a context's lines are made or parsed once. One of these
 * serves one direction, and may forget at any time. Empty when zeroed. Its ids belong to one epoch
 * of a dictionary.
 */
#pragma once

#include "stream/dictionary.h"

struct context_texts {
	struct string_table texts;
	ARRAY(uint32_t) links; /* by text a context, or by context a text plus one */
};

void context_texts_set_text(struct context_texts *known, context_id context, struct text text);

static inline bool context_texts_find_text(const struct context_texts *known, context_id context,
					   struct text *text)
{
	if (context >= known->links.count || !known->links.items[context])
		return false;
	*text = string_table_text(&known->texts, known->links.items[context] - 1);
	return true;
}

void context_texts_set_id(struct context_texts *known, struct text text, context_id context);

static inline bool context_texts_find_id(struct context_texts *known, struct text text,
					 context_id *context)
{
	uint32_t index;
	if (!string_table_find(&known->texts, text, &index))
		return false;
	*context = known->links.items[index];
	return true;
}

/* Leaves it empty. */
void context_texts_release(struct context_texts *known);
