#include "edit/merger.h"

#include "stream/fields.h"
#include "stream/memo.h"

struct merged_sums {
	uint64_t weight, count;
	uint128 squares;
};

struct merger {
	const struct dictionary *source;
	struct dictionary *merged; /* not reset while it holds samples */
	bool keeps_addresses;
	key_id slice_key;
	struct memo frames, contexts; /* from source ids to merged ones, plus one */
	struct string_table samples;  /* each is a context_id, then frame_ids */
	ARRAY(struct merged_sums) sums;
	ARRAY(uint32_t) ids;
};

struct merger *merger_create(const struct dictionary *dictionary, bool keeps_addresses)
{
	struct merger *merger = NEW(struct merger);
	merger->source = dictionary;
	merger->merged = dictionary_create();
	merger->keeps_addresses = keeps_addresses;
	merger->slice_key = intern_label_key(merger->merged, TEXT(SLICE_LABEL));
	return merger;
}

struct dictionary *merger_dictionary(struct merger *merger)
{
	return merger->merged;
}

static context_id merged_context(const struct merger *merger, context_id id)
{
	struct dictionary *merged = merger->merged;
	struct context context = *context_of(merged, import_context(merged, merger->source, id));
	context.tid = context.pid = context.cpu = NO_ID;
	context.input = 0;
	context.fields = fields_without(merged, context.fields, merger->slice_key);
	static const key_id ids[] = { KEY_WAKER_TID, KEY_CULPRIT_TID, KEY_CULPRIT_PID,
				      KEY_SERVER_PID, KEY_OWNER_TID };
	for (size_t i = 0; context.kind == KIND_INTERVAL && i < COUNT_OF(ids); i++)
		context.fields = fields_without(merged, context.fields, ids[i]);
	return intern_context(merged, context);
}

static frame_id merged_frame(const struct merger *merger, frame_id id)
{
	struct dictionary *merged = merger->merged;
	id = import_frame(merged, merger->source, id);
	if (merger->keeps_addresses)
		return id;
	struct frame frame = *frame_of(merged, id);
	return intern_frame(merged,
			    frame_without_address(merged, frame, frame_is_kernel(merged, &frame)));
}

void merger_add(struct merger *merger, const struct sample *sample)
{
	ARRAY_EXTEND(merger->ids, (size_t)sample->depth + 1);
	uint32_t *ids = merger->ids.items;
	uint32_t *context = memo_at(&merger->contexts, merger->source, sample->context);
	if (!*context)
		*context = 1 + merged_context(merger, sample->context);
	ids[0] = *context - 1;
	uint32_t *known =
		memo_values(&merger->frames, merger->source, merger->source->frames.count);
	for (size_t i = 0; i < sample->depth; i++) {
		frame_id frame = sample->frames[i];
		if (!known[frame])
			known[frame] = 1 + merged_frame(merger, frame);
		ids[1 + i] = known[frame] - 1;
	}
	struct text bytes = { (const char *)ids, (sample->depth + 1) * sizeof(*ids) };
	size_t index = string_table_intern(&merger->samples, bytes);
	ARRAY_EXTEND(merger->sums, index + 1);
	struct merged_sums *sums = &merger->sums.items[index];
	sums->weight = checked_add(sums->weight, sample->weight);
	sums->count = checked_add(sums->count, sample->count);
	sums->squares = checked_add128(sums->squares, sample_weight_squares(sample));
}

static struct sample merged_sample(const struct merger *merger, uint32_t index)
{
	struct text bytes = string_table_text(&merger->samples, index);
	const uint32_t *ids = (const void *)bytes.at;
	const struct merged_sums *sums = &merger->sums.items[index];
	return (struct sample){ NO_TIME,     sums->weight,
				sums->count, { sums->squares },
				ids[0],	     (uint32_t)(bytes.size / sizeof(*ids) - 1),
				ids + 1 };
}

static int compare_names(const struct dictionary *dictionary, name_id a, name_id b)
{
	return a == b ? 0 : text_compare(name_text(dictionary, a), name_text(dictionary, b));
}

static int compare_fields(const struct dictionary *dictionary, fields_id first, fields_id second)
{
	if (first == second || !first || !second)
		return COMPARE(first, second);
	const struct field *a = field_of(dictionary, first), *b = field_of(dictionary, second);
	int order = text_compare(key_text(dictionary, a->key), key_text(dictionary, b->key));
	order = order ? order : compare_names(dictionary, a->value, b->value);
	order = order ? order : COMPARE(a->place, b->place);
	return order ? order : compare_fields(dictionary, a->previous, b->previous);
}

static int compare_contexts(const struct dictionary *dictionary, context_id first,
			    context_id second)
{
	const struct context *a = context_of(dictionary, first),
			     *b = context_of(dictionary, second);
	int order = compare_names(dictionary, a->event, b->event);
	order = order ? order : compare_names(dictionary, a->thread_name, b->thread_name);
	order = order ? order : COMPARE(a->off_cpu, b->off_cpu);
	order = order ? order : COMPARE(a->preempted, b->preempted);
	order = order ? order : COMPARE(a->state_unknown, b->state_unknown);
	return order ? order : compare_fields(dictionary, a->fields, b->fields);
}

static int compare_frames(const struct dictionary *dictionary, frame_id first, frame_id second)
{
	const struct frame *a = frame_of(dictionary, first), *b = frame_of(dictionary, second);
	int order = compare_names(dictionary, a->symbol, b->symbol);
	order = order ? order : compare_names(dictionary, a->file, b->file);
	order = order ? order : COMPARE(a->address, b->address);
	return order ? order : compare_fields(dictionary, a->fields, b->fields);
}

/* From the root, so that neighbours share most of their stacks. */
static int compare_samples(const void *first, const void *second, void *context)
{
	const struct merger *merger = context;
	struct sample a = merged_sample(merger, *(const uint32_t *)first);
	struct sample b = merged_sample(merger, *(const uint32_t *)second);
	if (a.context != b.context)
		return compare_contexts(merger->merged, a.context, b.context);
	for (; a.depth && b.depth; a.depth--, b.depth--)
		if (a.frames[a.depth - 1] != b.frames[b.depth - 1])
			return compare_frames(merger->merged, a.frames[a.depth - 1],
					      b.frames[b.depth - 1]);
	return COMPARE(a.depth, b.depth);
}

void merger_write(struct merger *merger, struct stage *stage)
{
	size_t count = merger->sums.count;
	uint32_t *order = allocate(count, sizeof(*order));
	for (uint32_t i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof(*order), compare_samples, merger);
	for (size_t i = 0; i < count; i++) {
		struct sample sample = merged_sample(merger, order[i]);
		stage_emit_sample(stage, &sample);
	}
	free(order);
}

void merger_restart(struct merger *merger)
{
	memo_forget(&merger->frames);
	memo_forget(&merger->contexts);
	string_table_release(&merger->samples);
	merger->sums.count = 0;
}

void merger_destroy(struct merger *merger)
{
	memo_release(&merger->frames);
	memo_release(&merger->contexts);
	string_table_release(&merger->samples);
	free(merger->sums.items);
	free(merger->ids.items);
	free(merger);
}
