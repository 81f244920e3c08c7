/* A tree of calls whose nodes samples refer to, as V8's profiles and Chrome's traces have. */
#pragma once

#include "base/buffer.h"
#include "base/string_table.h"
#include "stream/memo.h"
#include "stream/sample.h"

#define NO_NODE UINT32_MAX

/* V8 samples its thread by the wall clock, whether that runs or not. */
#define WALL_EVENT "wall"

struct call_node {
	uint32_t name, url; /* in `texts`, where 0 must be empty */
	uint32_t line;	    /* where its function begins, from 1; or 0 */
	uint32_t parent;    /* an index, or NO_NODE */
};

/* Empty when zeroed. */
struct call_tree {
	struct string_table texts;
	ARRAY(struct call_node) nodes;

	struct memo frames; /* by node, plus one */
	/* Fast path: walking up the tree is slow, so each sampled node's stack is kept. */
	frame_list stacks;  /* each as its depth and its frames */
	struct memo starts; /* by node: where its frames are in `stacks` */
	struct reset_watch watch;
	struct buffer scratch;
};

/* Sets the sample's frames, which last until the next call. */
void call_tree_stack(struct call_tree *tree, struct dictionary *dictionary, uint32_t node,
		     struct sample *sample);

static inline void call_tree_prefetch(const struct call_tree *tree, uint32_t node)
{
	uint32_t start = node < tree->starts.values.count ? tree->starts.values.items[node] : 0;
	if (start)
		prefetch_bytes(tree->stacks.items + start - 1, 2 * (size_t)CACHE_LINE);
}

/* Whether the node is one of V8's own, such as "(idle)". */
static inline bool call_node_is(const struct call_tree *tree, uint32_t node, const char *name)
{
	const struct call_node *found = &tree->nodes.items[node];
	return !found->url && text_is(string_table_text(&tree->texts, found->name), name);
}

void call_tree_release(struct call_tree *tree);
