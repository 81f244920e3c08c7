/* Sums samples into the tree of a flame graph: all, thread, state, class, then the stack. */
#pragma once

#include "output/svg/legend.h"
#include "output/svg/stack_trie.h"

/* call_tree.js has the same. */
enum row_kind {
	ROW_THREAD,
	ROW_STATE,
	ROW_CLASS,
	ROW_FRAME,
	ROW_RUNTIME_FRAME,
	ROW_REST, /* the calls that were left out */
	ROW_ROOT,
};

/* What a word of a stack stands for. */
struct meaning {
	uint32_t kind;
	uint32_t name;	/* in flame_stacks.names */
	uint32_t class; /* its own, or NO_CLASS */
	uint32_t state; /* of ROW_STATE */
};

enum { ROOT_WORD, REST_WORD };

/* Of the stacks that end in a node or, once finished, that pass through it. */
struct node_sums {
	uint64_t weight, samples;
	uint64_t base;	/* the other side's weight in a differential graph, or that of `hides_waits`
			 */
	uint32_t class; /* that all of `weight` shares, or NO_CLASS */
};

enum { REMEMBERED_PATHS = 16 };

/* Start with the first two set, and the rest zero. */
struct flame_stacks {
	bool is_differential; /* and so has no classes */
	/* Sums the time on the CPU in `base`. Finishing clears it unless idle threads bury the
	 * rest. */
	bool hides_waits;
	struct stack_trie tree;
	ARRAY(struct node_sums) sums; /* by node */
	struct string_table names;
	struct tuple_table meanings; /* by word */

	struct memo frame_words, context_words;
	ARRAY(uint32_t) words;
	ARRAY(uint32_t) outer_words; /* three for each entry of context_words */
	struct call_path paths[REMEMBERED_PATHS];
	ARRAY(uint8_t) sides; /* by a thread's word: 1 if the base has it, and 2 if the input has */
	ARRAY(uint32_t) fuller; /* by an unnamed thread's word: one that names its process too */
	struct buffer scratch;
	bool has_base, has_frame_classes, has_thread_names, has_state[STATE_COUNT];
};

/* `class` is what the legend made of the sample. Returns its node. */
uint32_t flame_stacks_add(struct flame_stacks *stacks, struct legend *legend,
			  const struct sample *sample, class_id class);
/* Makes what has been added so far the base. Later samples may have another dictionary. */
void flame_stacks_make_base(struct flame_stacks *stacks);

/* Drops the rows that say nothing, and sums up. Returns by old node its new one, to be freed. */
uint32_t *flame_stacks_finish(struct flame_stacks *stacks);
void flame_stacks_release(struct flame_stacks *stacks);

void node_sums_add(struct node_sums *sums, const struct node_sums *more);

static inline const struct meaning *meaning_of(const struct flame_stacks *stacks, size_t word)
{
	return (const struct meaning *)stacks->meanings.keys + word;
}

/* Appends the name as it is drawn. */
void add_drawn_name(struct buffer *out, const struct flame_stacks *stacks, uint32_t word);
