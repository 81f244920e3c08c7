#include "base/limits.h"
#include "os/lines.h"
#include "stream/encoding/compact_format.h"
#include "stream/encoding/text_format.h"
#include "stream/fields.h"
#include "stream/record.h"

/* The rest of a line. A fault makes `bad` stick; `*end` is no digit, and padding follows. */
struct scanner {
	const char *at, *end;
	bool bad;
};

static inline bool scan_if(struct scanner *scanner, char byte)
{
	bool found = *scanner->at == byte && scanner->at < scanner->end;
	scanner->at += found;
	return found;
}

static inline uint64_t scan_hex(struct scanner *scanner)
{
	uint64_t value;
	size_t size = get_hex(scanner->at, &value);
	scanner->at += size;
	scanner->bad |= !size;
	return value;
}

/* A number, then a space unless the line ends. */
static inline uint64_t scan_number(struct scanner *scanner)
{
	uint64_t value = scan_hex(scanner);
	scanner->bad |= !scan_if(scanner, ' ') && scanner->at != scanner->end;
	return value;
}

static inline uint64_t scan_optional(struct scanner *scanner, uint64_t absent)
{
	if (!scan_if(scanner, '-'))
		return scan_number(scanner);
	scanner->bad |= !scan_if(scanner, ' ');
	return absent;
}

static inline uint32_t scan_reference(struct scanner *scanner, const definition_list *defined)
{
	uint64_t number = scan_number(scanner);
	scanner->bad |= number >= defined->count;
	return scanner->bad ? 0 : defined->items[number];
}

static _Noreturn void fail_malformed(const struct input *input)
{
	input_fail(input, "malformed line in a compact stream: it is damaged, or was edited; only "
			  "text streams (--text) can be edited by line");
}

static void check_scanned(const struct scanner *scanner, const struct input *input)
{
	if (scanner->bad || scanner->at != scanner->end)
		fail_malformed(input);
}

/* `implied` is how many the list starts with: names and fields have a number 0. */
static void define(definition_list *defined, size_t implied, uint32_t id, const struct input *input)
{
	if (defined->count - implied == LIMIT_DEFINITIONS)
		input_fail(input, "more than the limit of %d definitions without a reset",
			   LIMIT_DEFINITIONS);
	ARRAY_PUSH(*defined, id);
}

static void read_name(struct compact_reader *reader, struct dictionary *dictionary,
		      const struct input *input, struct text name)
{
	reader->name_bytes += name.size;
	if (reader->name_bytes > LIMIT_DEFINED_BYTES)
		input_fail(input, "more than the limit of %d MiB of names without a reset",
			   LIMIT_DEFINED_BYTES >> 20);
	define(&reader->names, 1, intern_name(dictionary, name), input);
}

static void read_field(struct compact_reader *reader, struct dictionary *dictionary,
		       const struct input *input, struct scanner line)
{
	struct field field = { .previous = scan_reference(&line, &reader->fields) };
	uint64_t place = scan_number(&line);
	field.place = (uint32_t)place;
	field.value = scan_reference(&line, &reader->names);
	struct text key, nothing;
	if (line.bad || place >= SAMPLE_PLACES ||
	    !split_field(text_trim(text_between(line.at, line.end)), &key, &nothing) ||
	    nothing.size)
		fail_malformed(input);
	field.key = intern_key(dictionary, key);
	define(&reader->fields, 1, intern_field(dictionary, field), input);
}

static bool fields_suit_frame(const struct dictionary *dictionary, fields_id fields)
{
	for (; fields; fields = field_of(dictionary, fields)->previous) {
		uint32_t place = field_of(dictionary, fields)->place;
		if (place == PLACE_ADDRESS || place >= FRAME_PLACES)
			return false;
	}
	return true;
}

static void read_frame(struct compact_reader *reader, struct dictionary *dictionary,
		       const struct input *input, struct scanner line)
{
	struct frame frame = { .address = scan_number(&line) };
	frame.file = scan_reference(&line, &reader->names);
	frame.symbol = scan_reference(&line, &reader->names);
	frame.fields = scan_reference(&line, &reader->fields);
	line.bad |= !fields_suit_frame(dictionary, frame.fields);
	check_scanned(&line, input);
	frame_id id = append_frame(dictionary, frame);
	define(&reader->frames, 0, id, input);
	reader->ids_have_gaps = id - reader->frames.items[0] != reader->frames.count - 1;
}

static void read_context(struct compact_reader *reader, struct dictionary *dictionary,
			 const struct input *input, struct scanner line, struct text input_name)
{
	if (!reader->contexts.count)
		reader->input = intern_name(dictionary, input_name);
	struct context context = { .input = reader->input };
	context.event = scan_reference(&line, &reader->names);
	context.thread_name = scan_reference(&line, &reader->names);
	context.tid = (int64_t)scan_optional(&line, (uint64_t)NO_ID);
	context.pid = (int64_t)scan_optional(&line, (uint64_t)NO_ID);
	context.cpu = (int64_t)scan_optional(&line, (uint64_t)NO_ID);
	uint64_t flags = scan_number(&line);
	if (reader->allows_repeats) {
		context.repeats = flags >> COMPACT_REPEAT_SHIFT & 3;
		flags &= ~(UINT64_C(3) << COMPACT_REPEAT_SHIFT);
	}
	context.off_cpu = (flags & COMPACT_OFF_CPU) != 0;
	context.preempted = (flags & COMPACT_PREEMPTED) != 0;
	context.state_unknown = (flags & COMPACT_STATE_UNKNOWN) != 0;
	context.kind = (uint8_t)(flags >> COMPACT_KIND_SHIFT);
	context.fields = scan_reference(&line, &reader->fields);
	line.bad |= reader->is_traced ? flags >> COMPACT_KIND_SHIFT > KIND_JOB
				      : flags >= COMPACT_STATE_UNKNOWN;
	check_scanned(&line, input);
	context_id id = add_distinct_context(dictionary, context, reader->contexts.count);
	define(&reader->contexts, 0, id, input);
}

static inline void scan_weights(struct scanner *line, struct sample *sample)
{
	sample->weight = scan_hex(line);
	sample->count = scan_if(line, ',') ? scan_hex(line) : 1;
	sample->weight_squares = 0;
	if (scan_if(line, ',')) {
		uint128 high = scan_hex(line);
		line->bad |= !scan_if(line, ',');
		sample->weight_squares = high << 64 | scan_hex(line);
	}
	line->bad |= !scan_if(line, ' ');
}

static void read_sample(struct compact_reader *reader, const struct dictionary *dictionary,
			const struct input *input, struct scanner line, struct sample *sample)
{
	sample->context = scan_reference(&line, &reader->contexts);
	sample->time = scan_optional(&line, NO_TIME);
	scan_weights(&line, sample);
	uint64_t kept = scan_hex(&line);
	if (line.bad || !scan_if(&line, ':') || (line.end - line.at) % FRAME_CODE_SIZE)
		fail_malformed(input);
	size_t added = (size_t)(line.end - line.at) / FRAME_CODE_SIZE;
	struct tail *lane = &reader->lanes[lane_index(context_of(dictionary, sample->context))];
	if (kept > lane->size / sizeof(frame_id) || kept + added == 0)
		fail_malformed(input);
	if (kept + added > LIMIT_STACK_DEPTH)
		input_fail(input, "the stack is deeper than the limit of %d frames",
			   LIMIT_STACK_DEPTH);

	frame_id *frames =
		tail_resize(lane, kept * sizeof(frame_id), (kept + added) * sizeof(frame_id));
	const definition_list defined = reader->frames;
	for (size_t i = 0; i < added; i++) {
		uint32_t number = frame_code_number(line.at + i * FRAME_CODE_SIZE);
		if (number >= defined.count)
			fail_malformed(input);
		frames[i] = defined.items[number];
	}
	sample->frames = frames;
	sample->depth = (uint32_t)(kept + added);
}

/*
 * In the pieces in which they were just stored, for the CPU stalls on a load that straddles two.
 * The last piece may run into the kept frames or the padding, so that much is put back.
 */
static inline void copy_numbers(frame_id *frames, const uint32_t *numbers, size_t count)
{
	char overrun[TAIL_PADDING];
	memcpy(overrun, frames + count, sizeof(overrun));
	for (size_t i = 0; i < count; i += sizeof(overrun) / sizeof(frame_id)) {
		memcpy(frames + i, numbers + i, sizeof(overrun));
		__asm__ volatile(""); /* or the compiler makes one memcpy() of the loop */
	}
	memcpy(frames + count, overrun, sizeof(overrun));
}

/* A number and the byte that must follow it. */
static inline bool take_number(const char **at, char separator, uint64_t *value)
{
	size_t size = get_hex(*at, value);
	*at += size + 1;
	return size && (*at)[-1] == separator;
}

/* With a marker's `self` or a counter's value, if it has one. */
static inline bool take_weight(const char **at, uint64_t *weight, uint64_t *low_squares)
{
	const char *start = *at;
	*low_squares = 0;
	if (take_number(at, ' ', weight))
		return true;
	if (*at - start == 1 || memcmp(*at - 1, ",1,0,", 5) != 0)
		return false;
	*at += 4;
	return take_number(at, ' ', low_squares);
}

/*
 * Fast path of read_sample() for a whole line as our writer makes it, with a time and a count of
 * 1. Returns false at any other, having consumed nothing. The zeros after the input end it.
 */
static inline bool read_usual_sample(struct compact_reader *reader,
				     const struct dictionary *dictionary, struct input *input,
				     struct sample *sample)
{
	const char *at = input->at;
	uint64_t context, kept, squares;
	if (*at++ != SIGIL_SAMPLE || !take_number(&at, ' ', &context) ||
	    !take_number(&at, ' ', &sample->time) || !take_weight(&at, &sample->weight, &squares) ||
	    !take_number(&at, ':', &kept) || context >= reader->contexts.count)
		return false;
	uint32_t numbers[MOST_CODES_AT_ONCE];
	size_t added = read_frame_codes(at, (uint32_t)reader->frames.count, numbers);
	at += added * FRAME_CODE_SIZE;
	sample->context = reader->contexts.items[context];
	struct tail *lane = &reader->lanes[lane_index(context_of(dictionary, sample->context))];
	if (*at != '\n' || kept > lane->size / sizeof(frame_id) ||
	    kept + added - 1 >= LIMIT_STACK_DEPTH)
		return false;

	frame_id *frames =
		tail_resize(lane, kept * sizeof(frame_id), (kept + added) * sizeof(frame_id));
	const frame_id *ids = reader->frames.items;
	if (reader->ids_have_gaps || ids[0])
		for (size_t i = 0; i < added; i++)
			frames[i] = ids[numbers[i]];
	else
		copy_numbers(frames, numbers, added);
	sample->count = 1;
	sample->weight_squares = squares;
	sample->frames = frames;
	sample->depth = (uint32_t)(kept + added);
	input->at = at + 1;
	input->line++;
	return true;
}

void compact_reader_restart(struct compact_reader *reader)
{
	reader->names.count = reader->fields.count = 0;
	reader->frames.count = reader->contexts.count = 0;
	reader->name_bytes = 0;
	ARRAY_PUSH(reader->names, 0);
	ARRAY_PUSH(reader->fields, 0);
	for (size_t i = 0; i < LANE_COUNT; i++)
		reader->lanes[i].size = 0;
}

static inline bool is_sigil(char byte)
{
	return byte == SIGIL_SAMPLE || byte == SIGIL_FRAME || byte == SIGIL_NAME ||
	       byte == SIGIL_CONTEXT || byte == SIGIL_FIELD || byte == SIGIL_COMMAND;
}

bool compact_read_sample(struct compact_reader *reader, struct dictionary *dictionary,
			 struct input *input, struct text input_name, struct sample *sample)
{
	while (input_peek(input, 1).size && is_sigil(*input->at)) {
		if (read_usual_sample(reader, dictionary, input, sample))
			return true;
		struct text whole = input_peek_line(input, 0);
		if (whole.at[whole.size - 1] != '\n')
			return false;
		input_consume(input, whole.size);
		input->line++;
		struct text text = text_trim_end((struct text){ whole.at + 1, whole.size - 2 });
		struct scanner line = { text.at, text_end(text), false };
		if (whole.at[0] == SIGIL_SAMPLE) {
			read_sample(reader, dictionary, input, line, sample);
			return true;
		}
		if (whole.at[0] == SIGIL_FRAME) {
			read_frame(reader, dictionary, input, line);
		} else if (whole.at[0] == SIGIL_NAME) {
			read_name(reader, dictionary, input, text);
		} else if (whole.at[0] == SIGIL_CONTEXT) {
			read_context(reader, dictionary, input, line, input_name);
		} else if (whole.at[0] == SIGIL_FIELD) {
			read_field(reader, dictionary, input, line);
		} else if (text_is(text_between(whole.at, line.end), COMPACT_RESET_LINE)) {
			dictionary_reset(dictionary);
			compact_reader_restart(reader);
		} else {
			fail_malformed(input);
		}
	}
	return false;
}

void compact_reader_release(struct compact_reader *reader)
{
	free(reader->names.items);
	free(reader->fields.items);
	free(reader->frames.items);
	free(reader->contexts.items);
	for (size_t i = 0; i < LANE_COUNT; i++)
		free(reader->lanes[i].storage);
}
