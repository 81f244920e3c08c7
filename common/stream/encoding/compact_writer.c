#include "base/limits.h"
#include "stream/encoding/compact_format.h"
#include "stream/fields.h"

/* Past these the writer starts afresh, which bounds every reader's memory. */
enum { MOST_DEFINITIONS = 1 << 19, MOST_NAME_BYTES = 32 << 20 };

/* Room for a line's numbers. */
enum { LINE_ROOM = 192 };

/* Codes are copied in whole blocks: nearly always one, which the CPU predicts. */
enum { CODES_PER_BLOCK = 32, BLOCK_SIZE = CODES_PER_BLOCK * FRAME_CODE_SIZE };

struct writing {
	struct compact_writer *writer;
	const struct dictionary *dictionary;
	struct buffer *out;
};

static inline char *put_number(char *out, uint64_t number, char separator)
{
	out = put_hex(out, number);
	*out = separator;
	return out + 1;
}

static char *put_id(char *out, int64_t id)
{
	if (id == NO_ID)
		return put_text(out, TEXT("- "));
	return put_number(out, (uint64_t)id, ' ');
}

static inline char *start_line(struct buffer *out, enum compact_sigil sigil, size_t extra)
{
	char *at = buffer_reserve(out, LINE_ROOM + extra);
	*at = (char)sigil;
	return at + 1;
}

static inline void end_line(struct buffer *out, char *at, struct text last)
{
	at = put_text(at, last);
	*at = '\n';
	out->size = (size_t)(at + 1 - out->bytes);
}

/* Names and field lists count from 1, since 0 is "-" and the empty list. */
static uint32_t define_name(const struct writing *writing, name_id name)
{
	struct numbering *names = &writing->writer->names;
	uint32_t *number = memo_at(&names->memo, writing->dictionary, name);
	if (name && !*number) {
		struct text text = name_text(writing->dictionary, name);
		end_line(writing->out, start_line(writing->out, SIGIL_NAME, text.size), text);
		writing->writer->name_bytes += text.size;
		*number = ++names->count;
	}
	return *number;
}

static uint32_t define_fields(const struct writing *writing, fields_id id)
{
	struct numbering *fields = &writing->writer->fields;
	uint32_t number = *memo_at(&fields->memo, writing->dictionary, id);
	if (!id || number)
		return number;
	const struct field *field = field_of(writing->dictionary, id);
	uint32_t previous = define_fields(writing, field->previous);
	uint32_t value = define_name(writing, field->value);
	struct text key = key_text(writing->dictionary, field->key);
	char *at = put_number(start_line(writing->out, SIGIL_FIELD, key.size), previous, ' ');
	at = put_number(put_number(at, field->place, ' '), value, ' ');
	end_line(writing->out, put_text(at, key), TEXT(":"));
	return *memo_at(&fields->memo, writing->dictionary, id) = ++fields->count;
}

/* Returns the frame's code, which is never 0. */
__attribute__((noinline)) static uint32_t define_frame(const struct writing *writing, frame_id id)
{
	const struct frame *frame = frame_of(writing->dictionary, id);
	uint32_t file = define_name(writing, frame->file);
	uint32_t symbol = define_name(writing, frame->symbol);
	uint32_t fields = define_fields(writing, frame->fields);
	char *at = put_number(start_line(writing->out, SIGIL_FRAME, 0), frame->address, ' ');
	at = put_number(put_number(at, file, ' '), symbol, ' ');
	end_line(writing->out, put_hex(at, fields), TEXT(""));
	return frame_code_of(writing->writer->frames.count++);
}

/* Returns its number times LANE_COUNT plus its lane, so that a known one need not be loaded. */
static uint32_t define_context(const struct writing *writing, context_id id)
{
	struct numbering *contexts = &writing->writer->contexts;
	uint32_t *number = memo_at(&contexts->memo, writing->dictionary, id);
	if (*number)
		return *number - 1;
	const struct context *context = context_of(writing->dictionary, id);
	uint32_t event = define_name(writing, context->event);
	uint32_t thread = define_name(writing, context->thread_name);
	uint32_t fields = define_fields(writing, context->fields);
	unsigned flags = (context->off_cpu ? COMPACT_OFF_CPU : 0U) |
			 (context->preempted ? COMPACT_PREEMPTED : 0U) |
			 (context->state_unknown ? COMPACT_STATE_UNKNOWN : 0U) |
			 (unsigned)context->kind << COMPACT_KIND_SHIFT |
			 (unsigned)context->repeats << COMPACT_REPEAT_SHIFT;
	char *at = put_number(start_line(writing->out, SIGIL_CONTEXT, 0), event, ' ');
	at = put_id(put_id(put_id(put_number(at, thread, ' '), context->tid), context->pid),
		    context->cpu);
	end_line(writing->out, put_hex(put_number(at, flags, ' '), fields), TEXT(""));
	*number = 1 + contexts->count++ * LANE_COUNT + (uint32_t)lane_index(context);
	return *number - 1;
}

void compact_writer_restart(struct compact_writer *writer, const struct dictionary *dictionary)
{
	struct numbering *all[] = { &writer->names, &writer->fields, &writer->frames,
				    &writer->contexts };
	for (size_t i = 0; i < COUNT_OF(all); i++) {
		memo_forget(&all[i]->memo);
		all[i]->count = 0;
	}
	for (size_t i = 0; i < LANE_COUNT; i++)
		writer->lanes[i].size = 0;
	writer->name_bytes = 0;
	writer->repeats = (struct repeated_text){ 0 };
	dictionary_was_reset(dictionary, &writer->watch);
}

static bool needs_reset(struct compact_writer *writer, const struct dictionary *dictionary)
{
	uint32_t counts = writer->names.count | writer->fields.count | writer->frames.count |
			  writer->contexts.count;
	return dictionary_was_reset(dictionary, &writer->watch) || counts >= MOST_DEFINITIONS ||
	       writer->name_bytes >= MOST_NAME_BYTES;
}

/* What follows the weight. */
static char *put_counts(char *at, const struct sample *sample)
{
	if (sample->count == 1 && !sample->weight_squares)
		return put_text(at, TEXT(" "));
	at = put_text(at, TEXT(","));
	if (!sample->weight_squares)
		return put_number(at, sample->count, ' ');
	at = put_number(at, sample->count, ',');
	at = put_number(at, (uint64_t)(sample->weight_squares >> 64), ',');
	return put_number(at, (uint64_t)sample->weight_squares, ' ');
}

static void update_repeats(const struct writing *writing, const struct sample *sample)
{
	struct repeated_text *repeats = &writing->writer->repeats;
	if (!repeats->start_size || repeats->context != sample->context) {
		repeats->context = sample->context;
		uint32_t defined = define_context(writing, sample->context);
		repeats->lane = defined % LANE_COUNT;
		repeats->start[0] = SIGIL_SAMPLE;
		char *end = put_number(repeats->start + 1, defined / LANE_COUNT, ' ');
		repeats->start_size = (size_t)(end - repeats->start);
	}
	if (!repeats->weight_size || repeats->weight != sample->weight) {
		repeats->weight = sample->weight;
		repeats->weight_size = (size_t)(put_hex(repeats->weight_digits, sample->weight) -
						repeats->weight_digits);
	}
}

/* Copies the frames, defines those that are new, and returns the codes of all. */
static const uint32_t *code_frames(const struct writing *writing, uint32_t *known,
				   const frame_id *frames, size_t count, frame_id *copies)
{
	struct compact_writer *writer = writing->writer;
	ARRAY_RESERVE(writer->codes, count + CODES_PER_BLOCK);
	uint32_t *codes = writer->codes.items;
	for (size_t i = 0; i < count; i++) {
		frame_id frame = copies[i] = frames[i];
		uint32_t code = known[frame];
		if (__builtin_expect(!code, false))
			code = known[frame] = define_frame(writing, frame);
		codes[i] = code;
	}
	return codes;
}

void compact_write_sample(struct compact_writer *writer, const struct dictionary *dictionary,
			  const struct sample *sample, struct buffer *out)
{
	if (needs_reset(writer, dictionary)) {
		buffer_add(out, TEXT(COMPACT_RESET_LINE "\n"));
		compact_writer_restart(writer, dictionary);
	}
	struct writing writing = { writer, dictionary, out };
	const struct repeated_text *repeats = &writer->repeats;
	uint32_t *known = memo_values(&writer->frames.memo, dictionary, dictionary->frames.count);
	prefetch(&known[sample->frames[0]]); /* the leaf is the likeliest to miss the cache */
	update_repeats(&writing, sample);
	struct tail *lane = &writer->lanes[repeats->lane];
	struct text stack = { (const char *)sample->frames, sample->depth * sizeof(frame_id) };
	size_t kept = common_suffix_size(tail_text(lane), stack) / sizeof(frame_id);
	size_t added = sample->depth - kept;
	const uint32_t *codes = code_frames(&writing, known, sample->frames, added,
					    tail_resize(lane, kept * sizeof(frame_id), stack.size));

	char *at = buffer_reserve(out, LINE_ROOM + BLOCK_SIZE + added * FRAME_CODE_SIZE);
	at = (char *)memcpy(at, repeats->start, HEX_MAX_SIZE) + repeats->start_size;
	at = sample->time == NO_TIME ? put_text(at, TEXT("- ")) : put_number(at, sample->time, ' ');
	at = (char *)memcpy(at, repeats->weight_digits, HEX_MAX_SIZE) + repeats->weight_size;
	at = put_number(put_counts(at, sample), kept, ':');
	for (size_t i = 0; i < added; i += CODES_PER_BLOCK)
		memcpy(at + i * FRAME_CODE_SIZE, codes + i, BLOCK_SIZE);
	end_line(out, at + added * FRAME_CODE_SIZE, TEXT(""));
}

void compact_writer_release(struct compact_writer *writer)
{
	memo_release(&writer->names.memo);
	memo_release(&writer->fields.memo);
	memo_release(&writer->frames.memo);
	memo_release(&writer->contexts.memo);
	free(writer->codes.items);
	for (size_t i = 0; i < LANE_COUNT; i++)
		free(writer->lanes[i].storage);
}
