#include "base/limits.h"
#include "stream/encoding/text_format.h"
#include "stream/fields.h"

/* Room for a standard field's indent, key and number, or for all of a frame's but its names. */
enum { LINE_ROOM = 96 };

struct added_fields {
	const struct dictionary *dictionary;
	struct text indent;
	size_t count;
	struct field list[LIMIT_FIELDS];
};

/* What follows "KEY:". */
static inline char *put_value(char *out, struct text value)
{
	*out = ' ';
	out = put_text(out + (value.size != 0), value);
	*out = '\n';
	return out + 1;
}

static inline void end_at(struct buffer *out, const char *end)
{
	out->size = (size_t)(end - out->bytes);
}

static inline void add_line(struct buffer *out, struct text indent, struct text key,
			    struct text value)
{
	char *at = put_text(
		put_text(buffer_reserve(out, key.size + value.size + LINE_ROOM), indent), key);
	*at = ':';
	end_at(out, put_value(at + 1, value));
}

static void list_fields(struct added_fields *added, const struct dictionary *dictionary,
			fields_id fields, struct text indent)
{
	added->dictionary = dictionary;
	added->indent = indent;
	added->count = fields ? fields_list(dictionary, fields, added->list) : 0;
}

static inline void add_fields_at(struct buffer *out, const struct added_fields *added,
				 uint32_t place)
{
	for (size_t i = 0; i < added->count; i++)
		if (added->list[i].place == place)
			add_line(out, added->indent,
				 key_text(added->dictionary, added->list[i].key),
				 name_text(added->dictionary, added->list[i].value));
}

static inline void add_standard(struct buffer *out, const struct added_fields *added,
				uint32_t place, struct text key, bool present, struct text value)
{
	add_fields_at(out, added, place);
	if (present)
		add_line(out, added->indent, key, value);
}

static inline void add_number(struct buffer *out, const struct added_fields *added, uint32_t place,
			      struct text key, bool present, uint128 value)
{
	add_fields_at(out, added, place);
	if (!present)
		return;
	char *at = put_text(put_text(buffer_reserve(out, LINE_ROOM), TEXT("  ")), key);
	end_at(out, put_text(put_decimal128(put_text(at, TEXT(": ")), value), TEXT("\n")));
}

static inline void add_id(struct buffer *out, const struct added_fields *added, uint32_t place,
			  struct text key, int64_t id)
{
	char digits[NUMBER_MAX_SIZE];
	char *end = id != NO_ID ? put_signed(digits, id) : digits;
	add_standard(out, added, place, key, id != NO_ID, text_between(digits, end));
}

static inline void add_squares(struct buffer *out, const struct added_fields *added,
			       enum sample_kind kind, const struct sample *sample)
{
	char digits[NUMBER_MAX_SIZE];
	if (kind == KIND_COUNTER)
		add_standard(out, added, PLACE_SQUARES, squares_key(kind), true,
			     text_between(digits, put_double(digits, sample->value)));
	else
		add_number(out, added, PLACE_SQUARES, squares_key(kind),
			   kind >= KIND_MARKER || sample->weight_squares, sample->weight_squares);
}

/* The event and the numbers. */
static inline void add_head(struct buffer *out, const struct dictionary *dictionary,
			    const struct added_fields *added, const struct sample *sample)
{
	const struct context *context = context_of(dictionary, sample->context);
	add_standard(out, added, PLACE_EVENT, TEXT("event_type"), true,
		     name_text(dictionary, context->event));
	add_number(out, added, PLACE_TIME, TEXT("time"), sample->time != NO_TIME, sample->time);
	add_number(out, added, PLACE_WEIGHT, TEXT("event_count"), true, sample->weight);
	add_number(out, added, PLACE_COUNT, TEXT("sample_count"), sample->count != 1,
		   sample->count);
	add_squares(out, added, context->kind, sample);
}

static void add_context(struct buffer *out, const struct dictionary *dictionary,
			const struct added_fields *added, const struct context *context)
{
	add_id(out, added, PLACE_TID, TEXT("thread_id"), context->tid);
	add_standard(out, added, PLACE_THREAD_NAME, TEXT("thread_name"),
		     context->thread_name || context->tid != NO_ID,
		     name_text(dictionary, context->thread_name));
	add_id(out, added, PLACE_PID, TEXT("process_id"), context->pid);
	add_id(out, added, PLACE_CPU, TEXT("cpu"), context->cpu);
	add_standard(out, added, PLACE_STATE, TEXT("state"),
		     context->off_cpu || context->state_unknown,
		     context->off_cpu ? TEXT("off-cpu") : TEXT("unknown"));
	add_standard(out, added, PLACE_PREEMPTED, TEXT("preempted"), context->preempted,
		     TEXT("true"));
	add_fields_at(out, added, PLACE_LAST);
}

static bool adds_to_head(const struct added_fields *added)
{
	for (size_t i = 0; i < added->count; i++)
		if (added->list[i].place != PLACE_LAST && added->list[i].place < PLACE_TID)
			return true;
	return false;
}

__attribute__((flatten)) static void add_sample_fields(struct text_writer *writer,
						       const struct dictionary *dictionary,
						       const struct sample *sample,
						       struct buffer *out)
{
	struct added_fields added;
	struct text known;
	if (context_texts_find_text(&writer->contexts, sample->context, &known)) {
		struct added_fields none; /* which the compiler knows, unlike of `added` */
		list_fields(&none, dictionary, 0, TEXT("  "));
		add_head(out, dictionary, &none, sample);
		buffer_add(out, known);
		return;
	}
	const struct context *context = context_of(dictionary, sample->context);
	list_fields(&added, dictionary, context->fields, TEXT("  "));
	add_head(out, dictionary, &added, sample);
	size_t start = out->size;
	add_context(out, dictionary, &added, context);
	if (!adds_to_head(&added))
		context_texts_set_text(&writer->contexts, sample->context,
				       text_after(buffer_text(out), start));
}

static void add_any_frame(struct buffer *out, const struct dictionary *dictionary,
			  const struct frame *frame, struct text indent)
{
	char digits[NUMBER_MAX_SIZE];
	struct added_fields added;
	list_fields(&added, dictionary, frame->fields, indent);
	add_line(out, indent, TEXT("vaddr_in_file"),
		 text_between(digits, put_hex(digits, frame->address)));
	add_standard(out, &added, PLACE_FILE, TEXT("file"), true,
		     name_text(dictionary, frame->file));
	add_standard(out, &added, PLACE_SYMBOL, TEXT("symbol"), true,
		     name_text(dictionary, frame->symbol));
	add_fields_at(out, &added, PLACE_LAST);
}

/* With a fast path for a frame without added fields. */
__attribute__((always_inline)) static inline void add_frame(struct buffer *out,
							    const struct dictionary *dictionary,
							    const struct frame *frame,
							    struct text indent)
{
	if (frame->fields) {
		add_any_frame(out, dictionary, frame, indent);
		return;
	}
	struct text file = name_text(dictionary, frame->file);
	struct text symbol = name_text(dictionary, frame->symbol);
	char *at = buffer_reserve(out, file.size + symbol.size + LINE_ROOM);
	at = put_hex(put_text(put_text(at, indent), TEXT("vaddr_in_file: ")), frame->address);
	at = put_value(put_text(put_text(put_text(at, TEXT("\n")), indent), TEXT("file:")), file);
	end_at(out, put_value(put_text(put_text(at, indent), TEXT("symbol:")), symbol));
}

static void add_callers(struct buffer *out, const struct dictionary *dictionary,
			struct text_lane *lane, const frame_id *callers, size_t depth)
{
	size_t kept = tail_take_stack(&lane->frames, callers, depth);
	size_t kept_size = kept ? lane->sizes.items[kept - 1] : 0;
	size_t start = out->size;
	for (size_t i = 0; i < depth - kept; i++)
		prefetch(frame_of(dictionary, callers[i]));
	ARRAY_RESERVE(lane->sizes, depth);
	for (size_t i = 0; i < depth - kept; i++) {
		const struct frame *frame = frame_of(dictionary, callers[i]);
		lane->sizes.items[depth - 1 - i] = (uint32_t)(out->size - start);
		add_frame(out, dictionary, frame, TEXT("    "));
		if (out->size - start + kept_size > LIMIT_RECORD_BYTES)
			fail("a sample's text would be past the limit of %d MiB; pass -c",
			     LIMIT_RECORD_BYTES >> 20);
	}
	size_t new_size = out->size - start;
	for (size_t i = kept; i < depth; i++)
		lane->sizes.items[i] = (uint32_t)(kept_size + new_size) - lane->sizes.items[i];
	char *text = tail_resize(&lane->text, kept_size, new_size + kept_size);
	memcpy(text, out->bytes + start, new_size);
	buffer_add(out, (struct text){ text + new_size, kept_size });
	if (lane->text.size > TEXT_LANE_MAX_BYTES)
		text_lane_release(lane);
}

void text_write_sample(struct text_writer *writer, const struct dictionary *dictionary,
		       const struct sample *sample, struct buffer *out)
{
	if (dictionary_was_reset(dictionary, &writer->watch)) {
		context_texts_release(&writer->contexts);
		for (size_t i = 0; i < LANE_COUNT; i++)
			text_lane_clear(&writer->lanes[i]);
	}
	enum sample_kind kind = context_of(dictionary, sample->context)->kind;
	if (kind < KIND_MARKER)
		buffer_add(out, TEXT("sample:\n"));
	else if (kind == KIND_JOB)
		buffer_add(out, TEXT("job:\n"));
	else
		buffer_add(out, kind == KIND_MARKER ? TEXT("marker:\n") : TEXT("counter:\n"));
	add_sample_fields(writer, dictionary, sample, out);
	add_frame(out, dictionary, frame_of(dictionary, sample->frames[0]), TEXT("  "));
	if (sample->depth == 1)
		return;
	buffer_add(out, TEXT("  callchain:\n"));
	size_t lane = lane_index(context_of(dictionary, sample->context));
	add_callers(out, dictionary, &writer->lanes[lane], sample->frames + 1, sample->depth - 1);
}

void text_writer_release(struct text_writer *writer)
{
	for (size_t i = 0; i < LANE_COUNT; i++)
		text_lane_release(&writer->lanes[i]);
	context_texts_release(&writer->contexts);
}
