#include "stream/importer.h"

#include "base/limits.h"
#include "stream/fields.h"

static name_id copy_name(struct importer *importer, name_id name)
{
	uint32_t *known = memo_at(&importer->names, importer->from, name);
	if (!*known)
		*known = intern_name(importer->to, name_text(importer->from, name)) + 1;
	return *known - 1;
}

static context_id append_copy(struct importer *importer, context_id id)
{
	struct context context = *context_of(importer->from, id);
	struct field fields[LIMIT_FIELDS];
	size_t count = fields_list(importer->from, context.fields, fields);
	for (struct field *field = fields; field < fields + count; field++) {
		if (field->key >= BUILT_IN_KEYS)
			field->key = intern_key(importer->to, key_text(importer->from, field->key));
		field->value = copy_name(importer, field->value);
	}
	context.event = copy_name(importer, context.event);
	context.thread_name = copy_name(importer, context.thread_name);
	context.input =
		importer->input.size ? importer->input_name : copy_name(importer, context.input);
	context.fields = 0;
	return append_context(importer->to, context, fields, count);
}

static frame_id copy_frame(struct importer *importer, frame_id id)
{
	struct frame frame = *frame_of(importer->from, id);
	if (frame.fields)
		return import_frame(importer->to, importer->from, id);
	frame.file = copy_name(importer, frame.file);
	frame.symbol = copy_name(importer, frame.symbol);
	return intern_frame(importer->to, frame);
}

void importer_rewrite(struct importer *importer, context_id *context, frame_id *frames,
		      size_t depth)
{
	const struct dictionary *from = importer->from;
	if (dictionary_was_reset(importer->to, &importer->watch)) {
		memo_forget(&importer->names);
		memo_forget(&importer->frames);
		memo_forget(&importer->contexts);
		if (importer->input.size)
			importer->input_name = intern_name(importer->to, importer->input);
	}
	uint32_t *known = memo_at(&importer->contexts, from, *context);
	if (!*known)
		*known = 1 + (importer->appends ? append_copy(importer, *context)
						: import_context(importer->to, from, *context));
	*context = *known - 1;

	known = memo_values(&importer->frames, from, from->frames.count);
	for (size_t i = 0; i < depth; i++) {
		if (!known[frames[i]])
			known[frames[i]] = copy_frame(importer, frames[i]) + 1;
		frames[i] = known[frames[i]] - 1;
	}
}

void importer_move(struct importer *importer, struct sample *sample)
{
	ARRAY_RESERVE(importer->stack, sample->depth);
	memcpy(importer->stack.items, sample->frames, sample->depth * sizeof(frame_id));
	importer_rewrite(importer, &sample->context, importer->stack.items, sample->depth);
	sample->frames = importer->stack.items;
}

void importer_release(struct importer *importer)
{
	memo_release(&importer->names);
	memo_release(&importer->frames);
	memo_release(&importer->contexts);
	free(importer->stack.items);
}
