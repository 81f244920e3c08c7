#include "stream/encoding/context_texts.h"

enum { MOST_TEXT_BYTES = 4 << 20 };

static void make_room(struct context_texts *known)
{
	if (known->texts.bytes > MOST_TEXT_BYTES)
		context_texts_release(known);
}

void context_texts_set_text(struct context_texts *known, context_id context, struct text text)
{
	make_room(known);
	ARRAY_EXTEND(known->links, (size_t)context + 1);
	known->links.items[context] = string_table_append(&known->texts, text) + 1;
}

void context_texts_set_id(struct context_texts *known, struct text text, context_id context)
{
	make_room(known);
	uint32_t index = string_table_intern(&known->texts, text);
	ARRAY_EXTEND(known->links, (size_t)index + 1);
	known->links.items[index] = context;
}

void context_texts_release(struct context_texts *known)
{
	string_table_release(&known->texts);
	free(known->links.items);
	memset(known, 0, sizeof(*known));
}
