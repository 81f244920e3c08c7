#include "input/gpu/rocprof_process.h"

#include <inttypes.h>

/* Objects and kernels both start with their id. */
static int compare_ids(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

#define FIND_ID(array, id)                                                                        \
	((array).count                                                                            \
		 ? bsearch(id, (array).items, (array).count, ARRAY_ITEM_SIZE(array), compare_ids) \
		 : NULL)

static int compare_places(const void *left, const void *right)
{
	const struct kernel_symbol *a = left, *b = right;
	return a->object != b->object ? COMPARE(a->object, b->object)
				      : COMPARE(a->address, b->address);
}

/* Kernels have no size, so a function that one calls passes for the kernel before it. */
static uint32_t kernel_before(const struct rocprof_process *process, struct kernel_symbol place)
{
	const struct kernel_symbol *kernels = process->kernels.items;
	size_t low = 0, high = process->kernels.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (compare_places(&kernels[middle], &place) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low && kernels[low - 1].object == place.object ? kernels[low - 1].name : 0;
}

/* In object 0, which stands for unknown code, the offset is an address. */
static struct pc_site site_of(const struct rocprof_process *process, const char *name,
			      const struct sampled_pc *pc)
{
	struct pc_site site = { .address = pc->offset };
	const struct code_object *object =
		pc->object ? FIND_ID(process->objects, &pc->object) : NULL;
	if (object) {
		uint64_t loaded = object->base + pc->offset;
		site.address = loaded - object->delta;
		site.file = object->file;
		site.kernel = kernel_before(
			process, (struct kernel_symbol){ .object = pc->object, .address = loaded });
	}
	if (pc->instruction < 0)
		return site;
	size_t index = (size_t)pc->instruction;
	if (index >= process->instructions.count)
		fail("%s: a sample has the \"inst_index\" %zu, but \"pc_sample_instructions\" "
		     "lists %zu; the file is damaged",
		     name, index, process->instructions.count);
	site.instruction = process->instructions.items[index];
	site.comment = index < process->comments.count ? process->comments.items[index] : 0;
	return site;
}

static void name_dispatches(struct rocprof_process *process, struct pc_source *source)
{
	ARRAY_SORT(process->kernels, compare_ids);
	for (size_t i = 0; i < process->dispatches.count; i++) {
		const struct listed_dispatch *listed = &process->dispatches.items[i];
		const struct kernel_symbol *kernel = FIND_ID(process->kernels, &listed->kernel);
		if (kernel &&
		    !pc_source_add_dispatch(source, listed->id,
					    (struct kernel_dispatch){ .kernel = kernel->name }))
			fail("%s: dispatch %" PRIu64 " is of two kernels; the file is damaged",
			     source->name, listed->id);
	}
}

void rocprof_process_end(struct rocprof_process *process, struct pc_samples *all,
			 struct pc_source *source)
{
	name_dispatches(process, source);
	ARRAY_SORT(process->objects, compare_ids);
	ARRAY_SORT(process->kernels, compare_places);
	uint32_t *sites = allocate(process->pcs.count + 1, sizeof(*sites));
	for (size_t i = 0; i < process->pcs.count; i++) {
		struct pc_site site =
			site_of(process, source->name, (struct sampled_pc *)process->pcs.keys + i);
		sites[i] = tuple_table_intern(&all->sites, &site, sizeof(site));
	}
	for (size_t i = 0; i < source->samples.count; i++)
		source->samples.items[i].site = sites[source->samples.items[i].site];
	free(sites);

	free(process->instructions.items);
	free(process->comments.items);
	free(process->objects.items);
	free(process->kernels.items);
	free(process->dispatches.items);
	tuple_table_release(&process->pcs);
	*process = (struct rocprof_process){ 0 };
}
