#include "base/limits.h"
#include "base/scan.h"
#include "os/lines.h"
#include "stream/encoding/text_format.h"
#include "stream/fields.h"
#include "stream/record.h"

#define CALLCHAIN_LINE "  callchain:\n"

/* Walks the fields of part of a record. */
struct parser {
	struct dictionary *dictionary;
	const struct raw_record *record;
	struct text rest;
	const char *line; /* where the current field's line starts; NULL after the last */
	struct text key, value;
	/* Added fields, of which the first `placed` know the standard field that follows them. */
	size_t added_count, placed;
	struct field added[LIMIT_FIELDS];
};

PRINTF_LIKE(2)
static _Noreturn void parser_fail(const struct parser *parser, const char *format, ...)
{
	const struct raw_record *record = parser->record;
	uint64_t line = record->first_line;
	for (const char *at = record->text.at; parser->line && at < parser->line; at++)
		line += *at == '\n';
	struct buffer place = { 0 };
	buffer_printf(&place, "%s:%" PRIu64, record->input->name, line);
	va_list arguments;
	va_start(arguments, format);
	fail_at(buffer_string(&place), format, arguments);
}

static void next_field(struct parser *parser)
{
	while (parser->rest.size) {
		parser->line = parser->rest.at;
		struct text line = text_trim_end(text_take_until(&parser->rest, '\n'));
		/* A record's only unindented lines are its name and log lines. */
		if (!line.size || !is_blank(line.at[0]))
			continue;
		if (line.size > LIMIT_LINE_BYTES)
			parser_fail(parser, "the line is longer than the limit of %d MiB",
				    LIMIT_LINE_BYTES >> 20);
		line = text_trim_start(line);
		if (!split_field(line, &parser->key, &parser->value))
			parser_fail(parser,
				    "expected 'KEY: VALUE' but found '%.*s'; the stream is damaged",
				    TEXT_BRIEF(line));
		return;
	}
	parser->line = NULL;
}

static inline bool at_frame(const struct parser *parser)
{
	return parser->line && text_equal(parser->key, TEXT("vaddr_in_file"));
}

static inline bool at_callchain(const struct parser *parser)
{
	return parser->line && text_equal(parser->key, TEXT("callchain"));
}

static void keep_added_field(struct parser *parser)
{
	if (text_is(parser->key, "trace_offcpu"))
		parser_fail(parser,
			    "a new stream starts in the middle of a sample, so the one before it "
			    "was cut short; make it again");
	if (parser->added_count == LIMIT_FIELDS)
		parser_fail(parser, "a sample or frame has more than the limit of %d added fields",
			    LIMIT_FIELDS);
	parser->added[parser->added_count++] =
		(struct field){ .key = intern_key(parser->dictionary, parser->key),
				.value = intern_name(parser->dictionary, parser->value) };
}

static inline void note_standard_field(struct parser *parser, uint32_t place, uint32_t *seen)
{
	if (*seen & 1U << place)
		parser_fail(parser, "'%.*s' occurs twice, so lines are missing or out of place",
			    TEXT_ARG(parser->key));
	*seen |= 1U << place;
	while (parser->placed < parser->added_count)
		parser->added[parser->placed++].place = place;
}

static inline fields_id take_added_fields(struct parser *parser)
{
	fields_id fields = 0;
	for (size_t i = 0; i < parser->added_count; i++) {
		parser->added[i].previous = fields;
		fields = intern_field(parser->dictionary, parser->added[i]);
	}
	parser->added_count = parser->placed = 0;
	return fields;
}

static enum sample_place sample_place_of(struct text key, enum sample_kind kind)
{
#define KEY(literal)                         \
	{                                    \
		literal, sizeof(literal) - 1 \
	}
	static const struct text keys[SAMPLE_PLACES] = {
		[PLACE_EVENT] = KEY("event_type"),
		[PLACE_TIME] = KEY("time"),
		[PLACE_WEIGHT] = KEY("event_count"),
		[PLACE_COUNT] = KEY("sample_count"),
		[PLACE_SQUARES] = KEY("weight_squares"),
		[PLACE_TID] = KEY("thread_id"),
		[PLACE_THREAD_NAME] = KEY("thread_name"),
		[PLACE_PID] = KEY("process_id"),
		[PLACE_CPU] = KEY("cpu"),
		[PLACE_STATE] = KEY("state"),
		[PLACE_PREEMPTED] = KEY("preempted"),
	};
#undef KEY
	for (enum sample_place place = PLACE_EVENT; place < SAMPLE_PLACES; place++)
		if (text_equal(key, keys[place]))
			return place;
	return text_equal(key, squares_key(kind)) ? PLACE_SQUARES : PLACE_LAST;
}

static bool parse_id(struct text value, int64_t *id)
{
	return parse_signed(value, id) && *id != NO_ID;
}

static bool parse_flag(struct text value, const char *no, const char *yes, bool *flag)
{
	*flag = text_is(value, yes);
	return *flag || text_is(value, no);
}

static bool store_sample_field(struct parser *parser, enum sample_place place,
			       struct sample *sample, struct context *context)
{
	struct text value = text_trim_start(parser->value);
	switch (place) {
	case PLACE_EVENT:
		context->event = intern_name(parser->dictionary, parser->value);
		return true;
	case PLACE_THREAD_NAME:
		context->thread_name = intern_name(parser->dictionary, parser->value);
		return true;
	case PLACE_TIME:
		return parse_decimal(value, &sample->time) && sample->time != NO_TIME;
	case PLACE_WEIGHT:
		return parse_decimal(value, &sample->weight);
	case PLACE_COUNT:
		return parse_decimal(value, &sample->count);
	case PLACE_SQUARES:
		if (context->kind == KIND_COUNTER)
			return parse_double(value, &sample->value);
		return parse_decimal128(value, &sample->weight_squares);
	case PLACE_TID:
		return parse_id(value, &context->tid);
	case PLACE_PID:
		return parse_id(value, &context->pid);
	case PLACE_CPU:
		return parse_id(value, &context->cpu);
	case PLACE_STATE:
		context->state_unknown = parser->record->is_traced && text_is(value, "unknown");
		return context->state_unknown ||
		       parse_flag(value, "on-cpu", "off-cpu", &context->off_cpu);
	default:
		return parse_flag(value, "false", "true", &context->preempted);
	}
}

static void parse_sample_fields(struct parser *parser, struct sample *sample,
				struct context *context)
{
	uint32_t seen = 0;
	for (; parser->line && !at_frame(parser) && !at_callchain(parser); next_field(parser)) {
		enum sample_place place = sample_place_of(parser->key, parser->record->kind);
		if (!place && (text_is(parser->key, "symbol") || text_is(parser->key, "file")))
			parser_fail(parser, "a frame must start with vaddr_in_file");
		if (!place) {
			keep_added_field(parser);
			continue;
		}
		note_standard_field(parser, place, &seen);
		if (!store_sample_field(parser, place, sample, context))
			parser_fail(parser, "'%.*s' is not a valid %.*s", TEXT_BRIEF(parser->value),
				    TEXT_ARG(parser->key));
	}
	context->fields = take_added_fields(parser);
	if (!(seen & 1U << PLACE_WEIGHT)) {
		parser->line = NULL;
		parser_fail(parser, "the sample has no event_count, so its weight is unknown");
	}
}

/* From a vaddr_in_file field up to the next one, or to `callchain:`. */
static frame_id parse_frame(struct parser *parser)
{
	struct frame frame = { 0 };
	uint32_t seen = 0;
	if (!at_frame(parser))
		parser_fail(parser, "a frame must start with vaddr_in_file");
	if (!parse_hex(text_trim_start(parser->value), &frame.address))
		parser_fail(parser, "'%.*s' is not a hexadecimal address",
			    TEXT_BRIEF(parser->value));
	for (next_field(parser); parser->line && !at_frame(parser) && !at_callchain(parser);
	     next_field(parser)) {
		if (text_equal(parser->key, TEXT("file"))) {
			note_standard_field(parser, PLACE_FILE, &seen);
			frame.file = intern_name(parser->dictionary, parser->value);
		} else if (text_equal(parser->key, TEXT("symbol"))) {
			note_standard_field(parser, PLACE_SYMBOL, &seen);
			frame.symbol = intern_name(parser->dictionary, parser->value);
		} else if (text_equal(parser->key, TEXT("event_count"))) {
			parser_fail(parser,
				    "event_count inside a stack, so a 'sample:' line is missing");
		} else {
			keep_added_field(parser);
		}
	}
	frame.fields = take_added_fields(parser);
	return intern_frame(parser->dictionary, frame);
}

/* Fast path: how many of the lane's frames end `callers` too, and so need no parsing. */
static size_t count_repeated_frames(const struct text_lane *lane, struct text callers)
{
	size_t equal = common_suffix_size(tail_text(&lane->text), callers);
	size_t count = lane->sizes.count;
	while (count && (lane->sizes.items[count - 1] > equal ||
			 *(text_end(callers) - lane->sizes.items[count - 1] - 1) != '\n'))
		count--;
	return count;
}

/* Removes the first caller from `rest`; false when only blank and log lines are left. */
static inline bool take_caller(struct text_reader *reader, struct parser *parser, struct text *rest,
			       frame_id *frame)
{
	if (!rest->size)
		return false;
	if (take_known_frame(&reader->known_frames, rest, CALLER_START, CALLER_START, frame))
		return true;
	parser->rest = *rest;
	next_field(parser);
	if (!parser->line)
		return false;
	*frame = parse_frame(parser);
	size_t size = parser->line ? (size_t)(parser->line - rest->at) : rest->size;
	remember_frame_text(&reader->known_frames, (struct text){ rest->at, size }, CALLER_START,
			    *frame);
	*rest = text_after(*rest, size);
	return true;
}

/* Leaves the callers in the lane, after room for the leaf. */
static frame_id *parse_callers(struct text_reader *reader, struct parser *parser,
			       struct text_lane *lane, struct text callers)
{
	size_t kept = count_repeated_frames(lane, callers);
	size_t kept_size = kept ? lane->sizes.items[kept - 1] : 0;
	struct text rest = { callers.at, callers.size - kept_size };
	reader->new_frames.count = reader->new_offsets.count = 0;
	frame_id frame;
	for (const char *start = rest.at; take_caller(reader, parser, &rest, &frame);
	     start = rest.at) {
		if (kept + reader->new_frames.count + 1 == LIMIT_STACK_DEPTH) {
			parser->line = start;
			parser_fail(parser, "the stack is deeper than the limit of %d frames",
				    LIMIT_STACK_DEPTH);
		}
		ARRAY_PUSH(reader->new_offsets, (uint32_t)(text_end(callers) - start));
		ARRAY_PUSH(reader->new_frames, frame);
	}
	size_t added = reader->new_frames.count;
	frame_id *frames = tail_resize(&lane->frames, kept * sizeof(frame_id),
				       (1 + added + kept) * sizeof(frame_id));
	lane->sizes.count = kept;
	for (size_t i = added; i--;) {
		frames[1 + i] = reader->new_frames.items[i];
		ARRAY_PUSH(lane->sizes, reader->new_offsets.items[i]);
	}
	if (callers.size > TEXT_LANE_MAX_BYTES)
		lane->text.size = 0;
	else
		memcpy(tail_resize(&lane->text, kept_size, callers.size), callers.at,
		       callers.size - kept_size);
	return frames;
}

static void parse_context(struct parser *parser, name_id input_name, struct sample *sample)
{
	const struct raw_record *record = parser->record;
	struct context context = EMPTY_CONTEXT;
	context.input = input_name;
	context.kind = (uint8_t)record->kind;
	*sample = (struct sample){ .time = NO_TIME, .count = 1 };
	parser->rest = record->text;
	next_field(parser);
	parse_sample_fields(parser, sample, &context);
	if (record->is_traced && !context.kind &&
	    text_is(name_text(parser->dictionary, context.event), TRACE_CLOCK))
		context.kind = KIND_INTERVAL;
	sample->context = intern_context(parser->dictionary, context);
}

static inline bool take_number_line(struct text *rest, const char *start, uint64_t *value)
{
	struct text digits = *rest;
	if (!text_take_prefix(&digits, start))
		return false;
	size_t size = scan_decimal(digits.at, text_end(digits), value);
	digits = text_after(digits, size);
	if (!size || size > SAFE_DECIMAL_DIGITS || !text_take_prefix(&digits, "\n"))
		return false;
	*rest = digits;
	return true;
}

static inline const char *find_leaf(struct text lines)
{
	const char *end = text_end(lines);
	for (const char *at = lines.at; (at = memchr(at, 'v', (size_t)(end - at))); at++)
		if (text_starts_with(text_between(at - strlen("\n  "), end), "\n" LEAF_START))
			return at - strlen("  ");
	return NULL;
}

/*
 * For a record that starts as our writer's do: reads its numbers, and makes a key of all else that
 * decides its context. Returns where its leaf starts, or NULL for any other record.
 */
static const char *split_usual_sample(const struct raw_record *record, name_id input_name,
				      struct sample *sample, struct buffer *key)
{
	const char *end = text_end(record->text);
	struct text rest = text_between(scan_to(record->text.at, end, '\n'), end);
	if (!text_take_prefix(&rest, "\n  event_type: "))
		return NULL;
	struct text head = text_between(record->text.at, scan_to(rest.at, end, '\n'));
	rest = text_between(text_end(head), end);
	*sample = (struct sample){ .count = 1 };
	uint64_t self = 0;
	if (!take_number_line(&rest, "\n  time: ", &sample->time) ||
	    !take_number_line(&rest, "  event_count: ", &sample->weight) ||
	    (record->kind == KIND_MARKER && !take_number_line(&rest, "  self: ", &self)))
		return NULL;
	sample->weight_squares = self;
	const char *leaf = find_leaf(rest);
	if (!leaf)
		return NULL;
	uint32_t segment[] = { input_name, record->is_traced };
	key->size = 0;
	buffer_add(key, (struct text){ (const char *)segment, sizeof(segment) });
	buffer_add(key, (struct text){ head.at, head.size + 1 });
	buffer_add(key, text_between(rest.at, leaf));
	return leaf;
}

/* Returns the text of the stack. The fast path knows a context again by its lines. */
static struct text take_context(struct text_reader *reader, struct parser *parser,
				name_id input_name, struct sample *sample)
{
	const char *end = text_end(parser->record->text);
	const char *leaf =
		split_usual_sample(parser->record, input_name, sample, &reader->context_key);
	struct text key = { reader->context_key.bytes, reader->context_key.size };
	if (leaf && context_texts_find_id(&reader->contexts, key, &sample->context))
		return text_between(leaf, end);
	uint128 squares = leaf ? sample->weight_squares : 0;
	parse_context(parser, input_name, sample);
	if (leaf && parser->line == leaf && sample->count == 1 && sample->weight_squares == squares)
		context_texts_set_id(&reader->contexts, key, sample->context);
	return text_between(parser->line ? parser->line : end, end);
}

/* Leaves the callers in `stack`. */
static frame_id take_leaf(struct text_reader *reader, struct parser *parser, struct text *stack)
{
	frame_id leaf;
	if (!stack->size)
		return intern_empty_frame(parser->dictionary);
	if (take_known_frame(&reader->known_frames, stack, LEAF_START, CALLCHAIN_LINE, &leaf)) {
		text_take_prefix(stack, CALLCHAIN_LINE);
		return leaf;
	}
	parser->rest = *stack;
	next_field(parser);
	leaf = parse_frame(parser);
	const char *end = parser->line ? parser->line : text_end(*stack);
	remember_frame_text(&reader->known_frames, text_between(stack->at, end), LEAF_START, leaf);
	*stack = at_frame(parser) ? text_between(end, text_end(*stack)) : parser->rest;
	return leaf;
}

void text_parse_sample(struct text_reader *reader, struct dictionary *dictionary,
		       const struct raw_record *record, name_id input_name, struct sample *sample)
{
	if (dictionary_was_reset(dictionary, &reader->watch)) {
		frame_text_cache_release(&reader->known_frames);
		context_texts_release(&reader->contexts);
		for (size_t i = 0; i < LANE_COUNT; i++)
			text_lane_clear(&reader->lanes[i]);
	}
	struct parser parser; /* not zeroed: `added` is large */
	parser.dictionary = dictionary;
	parser.record = record;
	parser.added_count = parser.placed = 0;
	struct text stack = take_context(reader, &parser, input_name, sample);
	frame_id leaf = take_leaf(reader, &parser, &stack);
	struct text_lane *lane =
		&reader->lanes[lane_index(context_of(dictionary, sample->context))];
	frame_id *frames = parse_callers(reader, &parser, lane, stack);
	frames[0] = leaf;
	sample->frames = frames;
	sample->depth = (uint32_t)(1 + lane->sizes.count);
}

void text_reader_release(struct text_reader *reader)
{
	for (size_t i = 0; i < LANE_COUNT; i++)
		text_lane_release(&reader->lanes[i]);
	frame_text_cache_release(&reader->known_frames);
	context_texts_release(&reader->contexts);
	buffer_release(&reader->context_key);
	free(reader->new_frames.items);
	free(reader->new_offsets.items);
}
