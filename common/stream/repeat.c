#include "stream/repeat.h"

#include "stream/fields.h"

static context_id with_role(struct dictionary *dictionary, context_id id, enum repeat_role role)
{
	struct context context = *context_of(dictionary, id);
	context.repeats = (uint8_t)role;
	return intern_context(dictionary, context);
}

/* As an instant at its beginning, which is its place in the stream. */
struct sample pack_repeat(struct dictionary *dictionary, const struct repeat *repeat)
{
	return (struct sample){ .time = repeat->span.begin,
				.count = repeat->span.end,
				.weight_squares = (uint128)repeat->covered << 64 | repeat->amount,
				.context =
					with_role(dictionary, repeat->whole.context, REPEAT_PIECES),
				.depth = repeat->whole.depth,
				.frames = repeat->whole.frames };
}

struct repeat unpack_repeat(struct dictionary *dictionary, const struct sample *sample)
{
	struct repeat repeat = { *sample,
				 { sample->time, sample->count },
				 (uint64_t)(sample->weight_squares >> 64),
				 (uint64_t)sample->weight_squares };
	repeat.whole.context = with_role(dictionary, sample->context, REPEAT_NONE);
	return repeat;
}

struct sample pack_slice_end(struct dictionary *dictionary, struct slice_end end, frame_id *frame)
{
	struct context context = EMPTY_CONTEXT;
	context.off_cpu = true; /* so that it lasts */
	context.repeats = REPEAT_SLICE_END;
	*frame = intern_empty_frame(dictionary);
	return (struct sample){ .time = end.span.begin,
				.weight = end.span.end - end.span.begin,
				.count = end.slice,
				.context = intern_context(dictionary, context),
				.depth = 1,
				.frames = frame };
}

struct sample repeat_piece(const struct dictionary *dictionary, const struct repeat *repeat,
			   struct span part)
{
	enum sample_kind kind = context_of(dictionary, repeat->whole.context)->kind;
	struct sample piece = repeat->whole;
	piece.time = part.begin;
	piece.weight = part.end - part.begin;
	piece.count = kind >= KIND_MARKER;
	piece.weight_squares = repeat->amount;
	if (kind < KIND_MARKER)
		piece.weight_squares *= piece.weight;
	else if (kind == KIND_MARKER)
		piece.self = MIN(piece.weight, repeat->amount);
	return piece;
}

context_id label_slice(struct slice_labeller *labeller, struct dictionary *dictionary,
		       context_id context, uint64_t slice)
{
	if (dictionary_was_reset(dictionary, &labeller->watch) || slice != labeller->slice) {
		char digits[NUMBER_MAX_SIZE];
		brief_memo_forget(&labeller->contexts);
		labeller->slice = slice;
		labeller->key = intern_key(dictionary, TEXT(LABEL_PREFIX SLICE_LABEL));
		labeller->name =
			intern_name(dictionary, text_between(digits, put_decimal(digits, slice)));
	}
	uint32_t *known = brief_memo_at(&labeller->contexts, dictionary, context);
	if (!*known) {
		struct context labelled = *context_of(dictionary, context);
		labelled.fields =
			fields_set(dictionary, labelled.fields, labeller->key, labeller->name);
		*known = intern_context(dictionary, labelled) + 1;
	}
	return *known - 1;
}

void slice_labeller_release(struct slice_labeller *labeller)
{
	brief_memo_release(&labeller->contexts);
	*labeller = (struct slice_labeller){ 0 };
}

struct repeater {
	struct dictionary *own; /* of the repeats, whose stacks are theirs too */
	struct importer in, out;
	ARRAY(struct repeat) repeats;
	struct slice_labeller labeller;
};

struct repeater *repeater_create(struct dictionary *dictionary)
{
	struct repeater *repeater = NEW(struct repeater);
	repeater->own = dictionary_create();
	repeater->in = (struct importer){ .to = repeater->own, .from = dictionary };
	repeater->out = (struct importer){ .to = dictionary, .from = repeater->own };
	return repeater;
}

void repeater_destroy(struct repeater *repeater)
{
	for (size_t i = 0; i < repeater->repeats.count; i++)
		free((frame_id *)repeater->repeats.items[i].whole.frames);
	free(repeater->repeats.items);
	importer_release(&repeater->in);
	importer_release(&repeater->out);
	slice_labeller_release(&repeater->labeller);
	dictionary_destroy(repeater->own);
	free(repeater);
}

void repeater_add(struct repeater *repeater, const struct sample *packed)
{
	struct sample copy = *packed;
	frame_id *frames = allocate(copy.depth, sizeof(*frames));
	copy.frames = memcpy(frames, packed->frames, copy.depth * sizeof(*frames));
	importer_rewrite(&repeater->in, &copy.context, frames, copy.depth);
	ARRAY_PUSH(repeater->repeats, unpack_repeat(repeater->own, &copy));
}

void repeater_fill(struct repeater *repeater, struct slice_end end, sample_receiver *take,
		   void *receiver)
{
	size_t kept = 0;
	for (size_t i = 0; i < repeater->repeats.count; i++) {
		struct repeat repeat = repeater->repeats.items[i];
		if (repeat.span.begin <= end.span.begin && end.span.end <= repeat.span.end) {
			struct sample piece = repeat_piece(repeater->own, &repeat, end.span);
			importer_move(&repeater->out, &piece);
			piece.context = label_slice(&repeater->labeller, repeater->out.to,
						    piece.context, end.slice);
			take(receiver, &piece);
			repeat.span.begin = end.span.end;
			repeat.covered -= piece.weight;
		}
		if (repeat.covered)
			repeater->repeats.items[kept++] = repeat;
		else
			free((frame_id *)repeat.whole.frames);
	}
	repeater->repeats.count = kept;
}

void repeater_drain(struct repeater *repeater, sample_receiver *take, void *receiver)
{
	for (size_t i = 0; i < repeater->repeats.count; i++) {
		struct sample packed = pack_repeat(repeater->own, &repeater->repeats.items[i]);
		importer_move(&repeater->out, &packed);
		take(receiver, &packed);
		free((frame_id *)repeater->repeats.items[i].whole.frames);
	}
	repeater->repeats.count = 0;
}
