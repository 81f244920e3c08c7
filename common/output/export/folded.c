/* Folded stacks: "thread;root;caller;leaf WEIGHT", one line for each distinct stack. */
#include "base/escape.h"
#include "match/attribute.h"
#include "output/export/export.h"
#include "output/export/labels.h"
#include "output/table/sole_event.h"
#include "output/table/stack_sums.h"
#include "stream/memo.h"

/* Past this the sums are written and start afresh; consumers add up repeated lines. */
enum { MAX_HELD_BYTES = 128 << 20 };

struct folder {
	struct stage stage;
	struct folded_options options;
	ARRAY(struct attribute) roots;
	char *event;
	struct string_table pieces; /* what the words stand for: frames, each with its ';' */
	struct memo symbol_pieces, frame_pieces, context_pieces;
	struct stack_sums sums;
	word_list words;
	label_list labels;
	struct buffer piece, scratch;
};

static void parse_roots(struct folder *folder, struct text list)
{
	while (list.size && !text_is(list, "none")) {
		struct text name = text_trim(text_take_until(&list, ','));
		struct attribute root =
			attribute_as_label(attribute_named(folder->stage.dictionary, name));
		if (attribute_is_of_frame(root))
			fail("--root: %.*s belongs to a frame; name fields of the sample, such as "
			     "thread, pid or a label",
			     TEXT_BRIEF(name));
		ARRAY_PUSH(folder->roots, root);
	}
}

static void add_frame(struct buffer *piece, struct text name)
{
	size_t start = piece->size;
	escape_printable(piece, name);
	for (size_t i = start; i < piece->size; i++)
		if (piece->bytes[i] == ';')
			piece->bytes[i] = ':';
	buffer_add_byte(piece, ';');
}

static void add_keyed_frame(struct buffer *piece, struct text key, struct text value)
{
	buffer_printf(piece, "%.*s=", TEXT_ARG(key));
	add_frame(piece, value);
}

static void add_default_roots(struct folder *folder, context_id id)
{
	const struct dictionary *dictionary = folder->stage.dictionary;
	const struct context *context = context_of(dictionary, id);
	if (context->thread_name)
		add_frame(&folder->piece, name_text(dictionary, context->thread_name));
	list_labels(&folder->labels, dictionary, context->fields, LABEL_PREFIX);
	for (size_t i = 0; i < folder->labels.count; i++) {
		struct label label = folder->labels.items[i];
		if (!text_is(label.name, "slice"))
			add_keyed_frame(&folder->piece, label.name, label.value);
	}
}

static uint32_t context_piece(struct folder *folder, context_id context)
{
	const struct dictionary *dictionary = folder->stage.dictionary;
	require_sole_event(&folder->event, folder->stage.view, context);
	folder->piece.size = 0;
	if (!folder->options.roots)
		add_default_roots(folder, context);
	for (size_t i = 0; i < folder->roots.count; i++) {
		struct attribute root = folder->roots.items[i];
		struct text value =
			attribute_of_context(dictionary, root, context, &folder->scratch);
		if (root.kind == ATTRIBUTE_LABEL)
			add_keyed_frame(&folder->piece, attribute_label(dictionary, root), value);
		else
			add_frame(&folder->piece, value);
	}
	return string_table_intern(&folder->pieces, buffer_text(&folder->piece));
}

/* flamegraph.pl reads a line that ends "name 12 345" as the two counts of a differential graph. */
static void join_final_number(struct buffer *piece)
{
	char *space = memrchr(buffer_string(piece), ' ', piece->size);
	if (space && strcmp(space + 1 + strspn(space + 1, "0123456789."), ";") == 0)
		*space = '_';
}

static uint32_t frame_piece(struct folder *folder, frame_id frame)
{
	const struct dictionary *dictionary = folder->stage.dictionary;
	name_id symbol = frame_of(dictionary, frame)->symbol;
	uint32_t *known = memo_at(&folder->symbol_pieces, dictionary, symbol);
	if (!*known) {
		folder->piece.size = 0;
		add_frame(&folder->piece, name_text(dictionary, symbol));
		join_final_number(&folder->piece);
		*known = string_table_intern(&folder->pieces, buffer_text(&folder->piece)) + 1;
	}
	return *known - 1;
}

static void fold_sample(struct folder *folder, const struct sample *sample)
{
	const struct dictionary *dictionary = folder->stage.dictionary;
	uint32_t *root = memo_at(&folder->context_pieces, dictionary, sample->context);
	uint32_t *known = memo_values(&folder->frame_pieces, dictionary, dictionary->frames.count);
	if (!*root)
		*root = context_piece(folder, sample->context) + 1;

	ARRAY_RESERVE(folder->words, (size_t)sample->depth + 2);
	uint32_t *word = folder->words.items;
	*word++ = *root - 1;
	for (uint32_t i = sample->depth; i--;) {
		frame_id frame = sample->frames[i];
		if (!known[frame])
			known[frame] = frame_piece(folder, frame) + 1;
		*word++ = known[frame] - 1;
	}
	if (context_of(dictionary, sample->context)->off_cpu)
		*word++ = string_table_intern(&folder->pieces, TEXT(OFF_CPU_FRAME ";"));
	folder->words.count = (size_t)(word - folder->words.items);
	stack_sums_add(&folder->sums, &folder->words, sample);
}

/* Turns the frames of `previous`, in `line`, into those of `stack`; their roots usually agree. */
static void rewrite_line(struct buffer *line, const struct text *pieces,
			 const struct stack_sum *previous, const struct stack_sum *stack)
{
	size_t shared = 0;
	line->size = 0;
	while (shared < MIN(previous->size, stack->size) &&
	       previous->words[shared] == stack->words[shared])
		line->size += pieces[stack->words[shared++]].size;
	for (size_t i = shared; i < stack->size; i++)
		buffer_add(line, pieces[stack->words[i]]);
}

static void write_sums(struct folder *folder)
{
	struct stack_sum previous = { 0 };
	struct buffer *line = &folder->scratch, *out = &folder->stage.output->buffer;
	stack_sums_finish(&folder->sums);
	for (size_t i = 0; i < folder->sums.stacks.count; i++) {
		const struct stack_sum *stack = &folder->sums.stacks.items[i];
		rewrite_line(line, folder->pieces.strings.items, &previous, stack);
		previous = *stack;
		char *at = mempcpy(buffer_reserve(out, line->size + NUMBER_MAX_SIZE + 1),
				   line->bytes, line->size);
		at[-1] = ' ';
		at = put_decimal(at,
				 folder->options.counts_samples ? stack->samples : stack->weight);
		*at++ = '\n';
		out->size = (size_t)(at - out->bytes);
		output_written(folder->stage.output);
	}
	stack_sums_release(&folder->sums);
	string_table_release(&folder->pieces);
	memo_release(&folder->symbol_pieces);
	memo_release(&folder->frame_pieces);
	memo_release(&folder->context_pieces);
}

static void start(struct stage *stage)
{
	struct folder *folder = (struct folder *)stage;
	if (folder->options.roots)
		parse_roots(folder, text_of(folder->options.roots));
}

static void take_sample(struct stage *stage, const struct sample *sample)
{
	struct folder *folder = (struct folder *)stage;
	fold_sample(folder, sample);
	if (stack_sums_bytes(&folder->sums) + folder->pieces.bytes > MAX_HELD_BYTES)
		write_sums(folder);
}

static void finish(struct stage *stage)
{
	struct folder *folder = (struct folder *)stage;
	for (size_t i = 0; i < folder->roots.count; i++)
		attribute_require(stage->view, folder->roots.items[i], "--root", "");
	write_sums(folder);

	free(folder->roots.items);
	free(folder->event);
	free(folder->words.items);
	free(folder->labels.items);
	buffer_release(&folder->piece);
	buffer_release(&folder->scratch);
}

struct stage *folded_export_create(struct folded_options options)
{
	static const struct stage_type type = { .size = sizeof(struct folder),
						.start = start,
						.sample = take_sample,
						.finish = finish };
	struct folder *folder = (struct folder *)stage_create(&type);
	folder->options = options;
	return &folder->stage;
}
