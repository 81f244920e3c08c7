/* Samples in memory that outlast resets of their dictionary. Empty when zeroed. */
#pragma once

#include "hold/keeper.h"

struct sample_list {
	struct keeper keeper;
	struct buffer bytes;
	ARRAY(size_t) starts; /* by sample, in `bytes` */
};

static inline size_t sample_list_count(const struct sample_list *list)
{
	return list->starts.count;
}

/* Returns the sample's index. `dictionary` is the same in every call. */
size_t sample_list_add(struct sample_list *list, struct dictionary *dictionary,
		       const struct sample *sample);
/* Its stack lasts until the next call. */
struct sample sample_list_get(struct sample_list *list, size_t index);
void sample_list_clear(struct sample_list *list);
/* Leaves it empty. */
void sample_list_release(struct sample_list *list);
