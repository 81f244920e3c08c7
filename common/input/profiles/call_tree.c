#include "input/profiles/call_tree.h"

#include "base/limits.h"
#include "base/number.h"
#include "input/url.h"
#include "stream/fields.h"

enum { CACHED_FRAMES = 1 << 23 };

static name_id take_scratch(struct call_tree *tree, struct dictionary *dictionary)
{
	name_id name = intern_foreign_name(dictionary, buffer_text(&tree->scratch));
	tree->scratch.size = 0;
	return name;
}

/* Without their place, all the functions that have no name would make one row. */
static frame_id intern_node(struct call_tree *tree, struct dictionary *dictionary,
			    const struct call_node *node)
{
	struct text name = string_table_text(&tree->texts, node->name);
	struct frame frame = { 0 };
	struct text source = TEXT("");
	if (node->url) {
		add_url_as_path(&tree->scratch, string_table_text(&tree->texts, node->url));
		frame.file = take_scratch(tree, dictionary);
		source = name_text(dictionary, frame.file);
	}
	if (node->url && node->line) {
		buffer_printf(&tree->scratch, "%s:%" PRIu32, source.at, node->line);
		name_id place = take_scratch(tree, dictionary);
		frame.fields = fields_append(dictionary, 0, KEY_SOURCE, place);
		source = name_text(dictionary, place);
	}
	if (name.size)
		buffer_add(&tree->scratch, name);
	else
		buffer_printf(&tree->scratch, "(anonymous%s%.*s)", source.size ? " " : "",
			      TEXT_ARG(text_base_name(source)));
	frame.symbol = take_scratch(tree, dictionary);
	return intern_frame(dictionary, frame);
}

/* V8's "(root)" is left out, unless it is all there is. A cycle of parents is cut off. */
static uint32_t add_stack(struct call_tree *tree, struct dictionary *dictionary, uint32_t leaf)
{
	const struct call_node *nodes = tree->nodes.items;
	uint32_t *known = memo_values(&tree->frames, dictionary, tree->nodes.count);
	size_t most = MIN(tree->nodes.count, LIMIT_STACK_DEPTH);
	ARRAY_PUSH(tree->stacks, 0);
	uint32_t start = (uint32_t)tree->stacks.count, depth = 0;
	for (uint32_t at = leaf; at != NO_NODE && depth < most; at = nodes[at].parent, depth++) {
		if (nodes[at].parent == NO_NODE && depth &&
		    (call_node_is(tree, at, "(root)") || call_node_is(tree, at, "[root]")))
			break;
		if (!known[at])
			known[at] = intern_node(tree, dictionary, &nodes[at]) + 1;
		ARRAY_PUSH(tree->stacks, known[at] - 1);
	}
	tree->stacks.items[start - 1] = depth;
	return start;
}

void call_tree_stack(struct call_tree *tree, struct dictionary *dictionary, uint32_t node,
		     struct sample *sample)
{
	if (dictionary_was_reset(dictionary, &tree->watch) ||
	    tree->stacks.count > MAX(CACHED_FRAMES, tree->nodes.count)) {
		tree->stacks.count = 0;
		memo_forget(&tree->starts);
	}
	uint32_t *start = memo_at(&tree->starts, dictionary, node);
	if (!*start)
		*start = add_stack(tree, dictionary, node);
	sample->frames = tree->stacks.items + *start;
	sample->depth = sample->frames[-1];
}

void call_tree_release(struct call_tree *tree)
{
	string_table_release(&tree->texts);
	free(tree->nodes.items);
	memo_release(&tree->frames);
	memo_release(&tree->starts);
	free(tree->stacks.items);
	buffer_release(&tree->scratch);
}
