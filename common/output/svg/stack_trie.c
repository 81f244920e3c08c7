#include "output/svg/stack_trie.h"

#include "base/diagnostics.h"
#include "base/hash.h"

static uint32_t intern_call(struct stack_trie *tree, struct call call, uint32_t hash)
{
	struct hash_slot *slot = hash_index_first(&tree->index, hash);
	for (; slot->id_plus_one; slot = hash_index_next(&tree->index, slot)) {
		const struct call *known = &tree->calls.items[slot->id_plus_one - 1];
		if (slot->hash == hash && known->parent == call.parent && known->word == call.word)
			return slot->id_plus_one - 1;
	}
	uint32_t node = (uint32_t)tree->calls.count;
	if (node == INT32_MAX)
		fail("the input has too many different stacks to draw; shorten them with sp-prune");
	ARRAY_PUSH(tree->calls, call);
	hash_index_fill(&tree->index, slot, hash, node);
	return node;
}

uint32_t stack_trie_add(struct stack_trie *tree, struct call_path *last, const uint32_t *words,
			size_t count)
{
	ARRAY_EXTEND(tree->calls, 1);
	ARRAY_RESERVE(last->steps, count);
	struct call_step *steps = last->steps.items;
	size_t shared = 0;
	while (shared < MIN(count, last->steps.count) && steps[shared].word == words[shared])
		shared++;
	struct call_step step = shared ? steps[shared - 1] : (struct call_step){ 0 };
	for (size_t i = shared; i < count; i++) {
		step.word = words[i];
		step.hash = (uint32_t)hash_pair(step.hash, words[i]);
		prefetch(hash_index_first(&tree->index, step.hash));
		steps[i] = step;
	}
	for (size_t i = shared; i < count; i++)
		step.node = steps[i].node =
			intern_call(tree, (struct call){ step.node, words[i] }, steps[i].hash);
	last->steps.count = count;
	return step.node;
}

uint32_t *stack_trie_rewrite(struct stack_trie *tree, const uint32_t *new_word, bool merges)
{
	size_t count = tree->calls.count;
	uint32_t *moved = allocate(count, sizeof(*moved));
	hash_index_release(&tree->index);
	tree->index = (struct hash_index){ 0 };
	tree->calls.count = 1;
	for (size_t node = 1; node < count; node++) {
		struct call call = tree->calls.items[node];
		call.parent = moved[call.parent];
		call.word = new_word[call.word];
		if (!call.word) {
			moved[node] = call.parent;
		} else if (merges) {
			moved[node] = intern_call(tree, call,
						  (uint32_t)hash_pair(call.parent, call.word));
		} else {
			moved[node] = (uint32_t)tree->calls.count;
			tree->calls.items[tree->calls.count++] = call;
		}
	}
	return moved;
}

void stack_trie_release(struct stack_trie *tree)
{
	free(tree->calls.items);
	hash_index_release(&tree->index);
}
