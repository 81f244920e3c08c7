#include "stream/chain/mirror.h"

#include "os/process.h"
#include "stream/encoding/lane.h"
#include "stream/fields.h"
#include "stream/record.h"
#include "stream/unread.h"

/* The tables of whole stacks grow in one heap, and leave holes in it. */
enum { SAMPLES_PER_TRIM = 1 << 14 };

struct mirror {
	struct stage stage;
	struct reset_watch theirs, ours;
	struct memo names, fields, frames, contexts;
	size_t context_count; /* in that memo */
	name_id input;	      /* once there is a context */
	struct tail stacks[LANE_COUNT], copies[LANE_COUNT];
	struct buffer input_name;
	bool interns_frames, copies_only_leaves;
	uint64_t samples;
};

static void forget_contexts(struct mirror *mirror)
{
	memo_forget(&mirror->contexts);
	mirror->context_count = 0;
}

static void forget(struct mirror *mirror)
{
	memo_forget(&mirror->names);
	memo_forget(&mirror->fields);
	memo_forget(&mirror->frames);
	forget_contexts(mirror);
	for (size_t i = 0; i < LANE_COUNT; i++)
		mirror->stacks[i].size = 0;
}

static name_id copy_name(struct mirror *mirror, name_id name)
{
	const struct dictionary *from = mirror->stage.view->dictionary;
	uint32_t *known = memo_at(&mirror->names, from, name);
	if (!*known)
		*known = intern_name(mirror->stage.dictionary, name_text(from, name)) + 1;
	return *known - 1;
}

static fields_id copy_fields(struct mirror *mirror, fields_id id)
{
	const struct dictionary *from = mirror->stage.view->dictionary;
	struct dictionary *to = mirror->stage.dictionary;
	fields_id known = *memo_at(&mirror->fields, from, id);
	if (!id || known)
		return known;
	struct field field = *field_of(from, id);
	field.previous = copy_fields(mirror, field.previous);
	if (field.key >= BUILT_IN_KEYS)
		field.key = intern_key(to, key_text(from, field.key));
	field.value = copy_name(mirror, field.value);
	return *memo_at(&mirror->fields, from, id) = intern_field(to, field);
}

__attribute__((noinline)) static frame_id copy_frame(struct mirror *mirror, frame_id id)
{
	const struct dictionary *from = mirror->stage.view->dictionary;
	struct dictionary *to = mirror->stage.dictionary;
	struct frame frame = *frame_of(from, id);
	frame.file = copy_name(mirror, frame.file);
	frame.symbol = copy_name(mirror, frame.symbol);
	frame.fields = copy_fields(mirror, frame.fields);
	return mirror->interns_frames ? intern_frame(to, frame) : append_frame(to, frame);
}

static context_id copy_context(struct mirror *mirror, context_id id)
{
	const struct dictionary *from = mirror->stage.view->dictionary;
	struct dictionary *to = mirror->stage.dictionary;
	uint32_t *known = memo_at(&mirror->contexts, from, id);
	if (!*known) {
		struct context context = *context_of(from, id);
		context.event = copy_name(mirror, context.event);
		context.thread_name = copy_name(mirror, context.thread_name);
		if (!mirror->context_count)
			mirror->input = intern_name(to, buffer_text(&mirror->input_name));
		context.input = mirror->input;
		context.fields = copy_fields(mirror, context.fields);
		*known = add_distinct_context(to, context, mirror->context_count++) + 1;
	}
	return *known - 1;
}

static void copy_sample(struct stage *stage, const struct sample *sample)
{
	struct mirror *mirror = (struct mirror *)stage;
	const struct dictionary *from = stage->view->dictionary;
	if (dictionary_was_reset(from, &mirror->theirs))
		dictionary_reset(stage->dictionary);
	if (dictionary_was_reset(stage->dictionary, &mirror->ours))
		forget(mirror);
	uint32_t *known = memo_values(&mirror->frames, from, from->frames.count);
	prefetch(&known[sample->frames[0]]);
	struct sample copy = *sample;
	copy.context = copy_context(mirror, sample->context);
	frame_id leaf, *frames = &leaf;
	size_t kept = 0;
	if (mirror->copies_only_leaves) {
		copy.depth = 1;
	} else {
		size_t lane = lane_index(context_of(from, sample->context));
		kept = tail_take_stack(&mirror->stacks[lane], sample->frames, sample->depth);
		frames = tail_resize(&mirror->copies[lane], kept * sizeof(frame_id),
				     sample->depth * sizeof(frame_id));
	}
	for (size_t i = 0; i < copy.depth - kept; i++) {
		frame_id frame = sample->frames[i];
		if (__builtin_expect(!known[frame], false))
			known[frame] = copy_frame(mirror, frame) + 1;
		frames[i] = known[frame] - 1;
	}
	copy.frames = frames;
	stage_emit_sample(stage, &copy);
	if (!mirror->copies_only_leaves && ++mirror->samples % SAMPLES_PER_TRIM == 0)
		process_trim_heap();
}

/* Reading text makes equal frames one, and only a compact stream can show the difference. */
static bool text_becomes_compact(const struct stage *stage, bool is_compact)
{
	bool was_text = !is_compact;
	for (; stage; stage = stage->next) {
		was_text |= stage->settings.text;
		if (was_text && stage->settings.compact)
			return true;
	}
	return false;
}

static void copy_item(struct stage *stage, const struct stream_item *item)
{
	struct mirror *mirror = (struct mirror *)stage;
	if (item_has_sample(item)) {
		copy_sample(stage, &item->sample);
		return;
	}
	if (item->kind == ITEM_BEGIN) {
		struct text name = TEXT("-");
		record_find(item->record, "input", &name);
		mirror->input_name.size = 0;
		buffer_add(&mirror->input_name, name);
		forget_contexts(mirror);
		mirror->copies_only_leaves = stage_feeds_only_leaves(stage);
		mirror->interns_frames =
			text_becomes_compact(stage, stage->encoding == ENCODING_COMPACT);
	}
	stage_emit(stage, item);
}

static void start(struct stage *stage)
{
	stage->dictionary = dictionary_create();
	dictionary_was_reset(stage->view->dictionary, &((struct mirror *)stage)->theirs);
}

static void finish(struct stage *stage)
{
	struct mirror *mirror = (struct mirror *)stage;
	memo_release(&mirror->names);
	memo_release(&mirror->fields);
	memo_release(&mirror->frames);
	memo_release(&mirror->contexts);
	for (size_t i = 0; i < LANE_COUNT; i++) {
		free(mirror->stacks[i].storage);
		free(mirror->copies[i].storage);
	}
	buffer_release(&mirror->input_name);
	process_trim_heap();
}

const struct stage_type mirror_stage = {
	.size = sizeof(struct mirror),
	.is_plumbing = true,
	.start = start,
	.sample = copy_sample,
	.item = copy_item,
	.finish = finish,
};
