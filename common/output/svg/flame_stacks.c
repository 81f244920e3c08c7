#include "output/svg/flame_stacks.h"

#include "base/escape.h"
#include "frames/causes/runtimes.h"
#include "output/svg/names.h"
#include "stream/short_name.h"

enum { OUTER_ROWS = ROW_FRAME };
enum { IN_BASE = 1, IN_INPUT = 2 };
enum { IDLE_THREADS = 4, IDLE_FACTOR = 4 }; /* so many, on the CPU for under 1/4 of their time */

static uint32_t intern_word(struct flame_stacks *stacks, enum row_kind kind, struct text name,
			    uint32_t class, unsigned state)
{
	struct meaning meaning = { kind, string_table_intern(&stacks->names, name), class, state };
	return tuple_table_intern(&stacks->meanings, &meaning, sizeof(meaning));
}

static uint32_t frame_word(struct flame_stacks *stacks, struct legend *legend, frame_id id)
{
	const struct dictionary *dictionary = legend->view->dictionary;
	class_id class = NO_CLASS;
	if (!stacks->is_differential)
		stacks->has_frame_classes |= legend_class_of_frame(legend, id, &class);
	const struct frame *frame = frame_of(dictionary, id);
	return intern_word(stacks,
			   frame_is_runtime(dictionary, frame) ? ROW_RUNTIME_FRAME : ROW_FRAME,
			   frame_name(dictionary, frame), class, 0);
}

/* Classes need no row where they are the frames' own, or would repeat what the tree says. */
static bool may_have_class_row(const struct flame_stacks *stacks, const struct legend *legend)
{
	struct attribute by = legend->attribute;
	return !stacks->is_differential && !attribute_is_of_frame(by) && !legend->is_by_trace &&
	       by.kind != ATTRIBUTE_THREAD && by.kind != ATTRIBUTE_STATE;
}

static uint32_t thread_word(struct flame_stacks *stacks, const struct dictionary *dictionary,
			    const struct context *context)
{
	stacks->scratch.size = 0;
	add_thread_name(&stacks->scratch, dictionary, context);
	struct text name = buffer_text(&stacks->scratch);
	uint32_t word = intern_word(stacks, ROW_THREAD, name, NO_CLASS, 0);
	stacks->has_thread_names |= !text_is(name, "-");
	ARRAY_EXTEND(stacks->sides, (size_t)word + 1);
	stacks->sides.items[word] |= stacks->has_base ? IN_INPUT : IN_BASE;
	if (!context->thread_name) {
		stacks->scratch.size = 0;
		add_thread_place(&stacks->scratch, context->tid, context->pid, TEXT(""));
		uint32_t bare =
			intern_word(stacks, ROW_THREAD, buffer_text(&stacks->scratch), NO_CLASS, 0);
		ARRAY_EXTEND(stacks->fuller, (size_t)bare + 1);
		if (bare != word && context->pid != NO_ID)
			stacks->fuller.items[bare] = word;
	}
	return word;
}

static const uint32_t *outer_words(struct flame_stacks *stacks, struct legend *legend,
				   context_id id, class_id class)
{
	static const char *const states[] = { "on CPU", "off CPU", "state unknown" };
	const struct dictionary *dictionary = legend->view->dictionary;
	uint32_t *known = memo_at(&stacks->context_words, dictionary, id);
	ARRAY_EXTEND(stacks->outer_words, ((size_t)id + 1) * OUTER_ROWS);
	uint32_t *words = stacks->outer_words.items + (size_t)id * OUTER_ROWS;
	if (*known)
		return words;
	*known = 1;
	const struct context *context = context_of(dictionary, id);
	unsigned state = state_of(context);
	stacks->has_state[state] = true;
	stacks->hides_waits &= legend->view->segment.is_traced &&
			       !fields_find(dictionary, context->fields, KEY_VIA);
	words[ROW_THREAD] = thread_word(stacks, dictionary, context);
	words[ROW_STATE] = intern_word(stacks, ROW_STATE, text_of(states[state]), NO_CLASS, state);
	words[ROW_CLASS] = may_have_class_row(stacks, legend)
				   ? intern_word(stacks, ROW_CLASS,
						 string_table_text(&legend->names, class), class, 0)
				   : ROOT_WORD;
	return words;
}

void node_sums_add(struct node_sums *sums, const struct node_sums *more)
{
	if (more->weight)
		sums->class = !sums->weight || sums->class == more->class ? more->class : NO_CLASS;
	sums->weight += more->weight;
	sums->samples += more->samples;
	sums->base += more->base;
}

uint32_t flame_stacks_add(struct flame_stacks *stacks, struct legend *legend,
			  const struct sample *sample, class_id class)
{
	const struct dictionary *dictionary = legend->view->dictionary;
	if (!stacks->meanings.count) {
		intern_word(stacks, ROW_ROOT, TEXT("all"), NO_CLASS, 0);
		intern_word(stacks, ROW_REST, TEXT("(smaller calls)"), NO_CLASS, 0);
	}
	ARRAY_RESERVE(stacks->words, (size_t)sample->depth + OUTER_ROWS);
	uint32_t *word = stacks->words.items;
	memcpy(word, outer_words(stacks, legend, sample->context, class),
	       OUTER_ROWS * sizeof(*word));
	word += OUTER_ROWS - (word[ROW_CLASS] == ROOT_WORD);
	uint32_t *known = memo_values(&stacks->frame_words, dictionary, dictionary->frames.count);
	for (uint32_t i = sample->depth; i--;) {
		frame_id frame = sample->frames[i];
		if (!known[frame])
			known[frame] = frame_word(stacks, legend, frame);
		*word++ = known[frame];
	}
	const struct context *context = context_of(dictionary, sample->context);
	uint64_t tid = (uint64_t)context->tid;
	uint64_t busy = stacks->hides_waits && state_of(context) == ON_CPU ? sample->weight : 0;
	uint32_t node = stack_trie_add(&stacks->tree, &stacks->paths[tid % REMEMBERED_PATHS],
				       stacks->words.items, (size_t)(word - stacks->words.items));
	ARRAY_EXTEND(stacks->sums, stacks->tree.calls.count);
	node_sums_add(&stacks->sums.items[node],
		      &(struct node_sums){ sample->weight, sample->count, busy,
					   stacks->is_differential ? NO_CLASS : class });
	return node;
}

void flame_stacks_make_base(struct flame_stacks *stacks)
{
	for (size_t node = 0; node < stacks->sums.count; node++)
		stacks->sums.items[node] =
			(struct node_sums){ .base = stacks->sums.items[node].weight };
	stacks->has_base = true;
	memo_release(&stacks->frame_words);
	memo_release(&stacks->context_words);
}

static size_t count_threads(const struct flame_stacks *stacks, unsigned sides)
{
	size_t count = 0;
	for (size_t word = 0; word < stacks->sides.count; word++)
		count += stacks->sides.items[word] == sides;
	return count;
}

/*
 * Where each side has threads that the other lacks, they may be the same under other names. So they
 * share a box, and their functions are compared. Returns its word, or 0.
 */
static uint32_t renamed_threads_word(struct flame_stacks *stacks)
{
	if (!count_threads(stacks, IN_BASE) || !count_threads(stacks, IN_INPUT))
		return 0;
	return intern_word(stacks, ROW_THREAD, TEXT("(threads whose names differ)"), NO_CLASS, 0);
}

static uint32_t *rewrite_rows(struct flame_stacks *stacks)
{
	const bool hides_row[ROW_ROOT + 1] = {
		[ROW_THREAD] = !stacks->has_thread_names,
		[ROW_STATE] = !stacks->has_state[OFF_CPU] && !stacks->has_state[STATE_UNKNOWN],
		[ROW_CLASS] = stacks->has_frame_classes,
	};
	uint32_t renamed = renamed_threads_word(stacks);
	uint32_t *new_word = allocate(stacks->meanings.count, sizeof(*new_word));
	bool merges = renamed != 0;
	for (uint32_t word = 0; word < stacks->meanings.count; word++) {
		uint32_t kind = meaning_of(stacks, word)->kind;
		unsigned sides = word < stacks->sides.count ? stacks->sides.items[word] : 0;
		bool is_renamed = renamed && (sides == IN_BASE || sides == IN_INPUT);
		uint32_t fuller =
			sides && word < stacks->fuller.count ? stacks->fuller.items[word] : 0;
		new_word[word] = hides_row[kind] ? 0
				 : is_renamed	 ? renamed
				 : fuller	 ? fuller
						 : word;
		merges |= fuller || (hides_row[kind] && kind == ROW_CLASS);
	}
	uint32_t *moved = stack_trie_rewrite(&stacks->tree, new_word, merges);
	free(new_word);
	return moved;
}

static void settle_waits(struct flame_stacks *stacks)
{
	struct node_sums *sums = stacks->sums.items;
	stacks->hides_waits &= sums->base && sums->base < sums->weight / IDLE_FACTOR &&
			       count_threads(stacks, IN_BASE) >= IDLE_THREADS;
	for (size_t node = stacks->sums.count; !stacks->hides_waits && sums->base && node--;)
		sums[node].base = 0;
}

uint32_t *flame_stacks_finish(struct flame_stacks *stacks)
{
	uint32_t *moved = rewrite_rows(stacks);
	struct node_sums *sums = stacks->sums.items;
	for (size_t node = 1; node < stacks->sums.count; node++) {
		struct node_sums own = sums[node];
		sums[node] = (struct node_sums){ 0 };
		node_sums_add(&sums[moved[node]], &own); /* which is no later than `node` */
	}
	stacks->sums.count = stacks->tree.calls.count;
	for (size_t node = stacks->sums.count; --node;)
		node_sums_add(&sums[stacks->tree.calls.items[node].parent], &sums[node]);
	if (!stacks->is_differential)
		settle_waits(stacks);
	return moved;
}

void flame_stacks_release(struct flame_stacks *stacks)
{
	stack_trie_release(&stacks->tree);
	free(stacks->sums.items);
	string_table_release(&stacks->names);
	tuple_table_release(&stacks->meanings);
	memo_release(&stacks->frame_words);
	memo_release(&stacks->context_words);
	free(stacks->words.items);
	free(stacks->sides.items);
	free(stacks->fuller.items);
	buffer_release(&stacks->scratch);
	free(stacks->outer_words.items);
	for (size_t i = 0; i < REMEMBERED_PATHS; i++)
		free(stacks->paths[i].steps.items);
}

void add_drawn_name(struct buffer *out, const struct flame_stacks *stacks, uint32_t word)
{
	const struct meaning *meaning = meaning_of(stacks, word);
	bool is_function = meaning->kind == ROW_FRAME || meaning->kind == ROW_RUNTIME_FRAME;
	struct text name = string_table_text(&stacks->names, meaning->name);
	struct buffer brief = { 0 };
	if (is_function)
		add_brief_name(&brief, name);
	escape_printable(out, is_function ? buffer_text(&brief) : name);
	buffer_release(&brief);
}
