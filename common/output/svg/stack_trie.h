/*
 * A prefix tree of stacks, each a run of words that the caller gives meaning to. Node 0 is the
 * root, and a caller precedes its callees.
 */
#pragma once

#include <stdbool.h>

#include "base/hash_index.h"
#include "base/memory.h"

struct call {
	uint32_t parent, word;
};

struct call_step {
	uint32_t word, node;
	uint32_t hash; /* of the words so far, so that a stack's lookups can overlap */
};

/* A stack, from its root. Keep one a thread: what it shares with the last costs no lookup. */
struct call_path {
	ARRAY(struct call_step) steps;
};

/* Empty when zeroed. */
struct stack_trie {
	ARRAY(struct call) calls; /* by node */
	struct hash_index index;
};

/* The node where the words end. */
uint32_t stack_trie_add(struct stack_trie *tree, struct call_path *last, const uint32_t *words,
			size_t count);

/*
 * After the last stack: replaces each word by `new_word[word]`. Where that is 0, the node goes into
 * its caller. Equal siblings that this makes are merged only under `merges`. Returns by old node
 * its new one, to be freed.
 */
uint32_t *stack_trie_rewrite(struct stack_trie *tree, const uint32_t *new_word, bool merges);

void stack_trie_release(struct stack_trie *tree);
