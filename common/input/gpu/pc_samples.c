#include "input/gpu/pc_samples.h"

#include "base/limits.h"
#include "stream/dictionary.h"

#define SAMPLING_PREFIX "ROCPROFILER_PC_SAMPLING_INSTRUCTION_"

struct pc_source *pc_source_start(struct pc_samples *all, const struct input *input)
{
	string_table_intern(&all->texts, TEXT(""));
	string_table_intern(&all->states, TEXT(""));
	ARRAY_PUSH(all->sources, (struct pc_source){ .name = input->name, .pid = NO_ID });
	return &all->sources.items[all->sources.count - 1];
}

void pc_source_add(struct pc_source *source, struct pc_sample sample)
{
	if (source->samples.count == LIMIT_PROFILE_ITEMS)
		fail("%s has more samples than the limit of %d", source->name, LIMIT_PROFILE_ITEMS);
	ARRAY_PUSH(source->samples, sample);
}

bool pc_source_add_dispatch(struct pc_source *source, uint64_t id, struct kernel_dispatch dispatch)
{
	uint32_t index = tuple_table_intern(&source->dispatch_ids, &id, sizeof(id));
	if (index == source->dispatches.count)
		ARRAY_PUSH(source->dispatches, dispatch);
	return source->dispatches.items[index].kernel == dispatch.kernel;
}

static uint16_t intern_state(struct pc_samples *all, struct text name, const char *prefix)
{
	text_take_prefix(&name, prefix);
	uint32_t id = string_table_intern(&all->states, name);
	if (id > LIMIT_WAVE_STATES)
		fail("%s has more stall reasons and instruction types than the limit of %d",
		     all->sources.items[all->sources.count - 1].name, LIMIT_WAVE_STATES);
	return (uint16_t)id;
}

void pc_sample_set_state(struct pc_samples *all, struct pc_sample *sample, bool was_issued,
			 struct text type, struct text reason)
{
	sample->stall = intern_state(all, was_issued ? TEXT("issued") : reason,
				     SAMPLING_PREFIX "NOT_ISSUED_REASON_");
	sample->type = was_issued ? intern_state(all, type, SAMPLING_PREFIX "TYPE_") : 0;
}

void pc_samples_release(struct pc_samples *all)
{
	for (size_t i = 0; i < all->sources.count; i++) {
		struct pc_source *source = &all->sources.items[i];
		free(source->samples.items);
		tuple_table_release(&source->dispatch_ids);
		free(source->dispatches.items);
	}
	free(all->sources.items);
	string_table_release(&all->texts);
	string_table_release(&all->states);
	tuple_table_release(&all->sites);
}
