#include "hold/sample_list.h"

/* A list that is cleared often forgets its names before they would go to TMPDIR. */
enum { NAMES_WORTH_KEEPING = 4 << 20 };

size_t sample_list_add(struct sample_list *list, struct dictionary *dictionary,
		       const struct sample *sample)
{
	keeper_switch(&list->keeper, dictionary);
	ARRAY_PUSH(list->starts, list->bytes.size);
	keep_sample(&list->keeper, sample, &list->bytes);
	return list->starts.count - 1;
}

struct sample sample_list_get(struct sample_list *list, size_t index)
{
	struct text bytes = text_after(buffer_text(&list->bytes), list->starts.items[index]);
	return restore_sample(&list->keeper, &bytes);
}

void sample_list_clear(struct sample_list *list)
{
	list->starts.count = list->bytes.size = 0;
	if (spool_size(&list->keeper.spool) > NAMES_WORTH_KEEPING)
		keeper_release(&list->keeper);
}

void sample_list_release(struct sample_list *list)
{
	keeper_release(&list->keeper);
	buffer_release(&list->bytes);
	free(list->starts.items);
	*list = (struct sample_list){ 0 };
}
