#include "frames/causes/choice.h"

static int compare_excesses(const void *first, const void *second)
{
	const struct share *a = first, *b = second;
	int order = COMPARE(share_excess(b), share_excess(a));
	return order ? order : COMPARE(a->candidate, b->candidate);
}

void choose_largest_rows(const struct cause_search *search, share_list *causes)
{
	size_t first = causes->count;
	for (size_t i = 0; i < search->count; i++)
		if (share_excess(&search->shares[i]))
			ARRAY_PUSH(*causes, search->shares[i]);
	if (causes->count > first)
		qsort(causes->items + first, causes->count - first, sizeof(struct share),
		      compare_excesses);
	causes->count = first + MIN(causes->count - first, search->wanted);
}

/* The shares as a tree, each under its chief caller. Recursion can close a loop in it. */
struct cause_node {
	const struct share *share;
	struct cause_node *caller, *first_callee, *sibling;
	uint64_t unexplained; /* of its excess */
	uint64_t mark;
	bool is_large;
};

struct tree {
	const struct cause_search *search;
	struct cause_node *nodes, *end;
	uint64_t mark;
	ARRAY(struct cause_node *) pending;
};

static int compare_candidates(const void *key, const void *share)
{
	return COMPARE(*(const uint32_t *)key, ((const struct share *)share)->candidate);
}

static struct tree build_tree(const struct cause_search *search)
{
	struct tree tree = { search,
			     .nodes = allocate(search->count + 1, sizeof(struct cause_node)) };
	tree.end = tree.nodes + search->count;
	for (struct cause_node *node = tree.nodes; node < tree.end; node++) {
		node->share = &search->shares[node - tree.nodes];
		node->unexplained = share_excess(node->share);
		const struct share *caller =
			bsearch(&node->share->caller, search->shares, search->count,
				sizeof(*caller), compare_candidates);
		if (!caller)
			continue;
		node->caller = &tree.nodes[caller - search->shares];
		node->sibling = node->caller->first_callee;
		node->caller->first_callee = node;
	}
	return tree;
}

static bool are_on_one_thread(const struct activities *threads, const struct cause_node *a,
			      const struct cause_node *b)
{
	return !threads || activity_at(threads, a->share->activity)->thread ==
				   activity_at(threads, b->share->activity)->thread;
}

static bool is_better(const struct tree *tree, const struct cause_node *node,
		      const struct cause_node *best)
{
	bool is_caller = node->mark == tree->mark, best_is_caller = best->mark == tree->mark;
	if (is_caller != best_is_caller)
		return best_is_caller;
	if (node->share->depth != best->share->depth)
		return node->share->depth > best->share->depth;
	return node->unexplained > best->unexplained;
}

/* The deepest that holds over half of `excess`, or of the most that any holds. NULL for none. */
static struct cause_node *find_deepest(struct tree *tree, uint64_t excess)
{
	struct cause_node *best = tree->nodes;
	for (struct cause_node *node = tree->nodes; node < tree->end; node++)
		if (node->unexplained > best->unexplained)
			best = node;
	if (!best->unexplained)
		return NULL;
	uint64_t half = (excess ? MIN(excess, best->unexplained) : best->unexplained) / 2;
	tree->mark++;
	for (struct cause_node *node = tree->nodes; node < tree->end; node++) {
		node->is_large = node->unexplained > half &&
				 are_on_one_thread(tree->search->threads, node, best);
		for (struct cause_node *up = node->caller;
		     node->is_large && up && up->mark != tree->mark; up = up->caller)
			up->mark = tree->mark;
	}
	for (struct cause_node *node = tree->nodes; node < tree->end; node++)
		if (node->is_large && is_better(tree, node, best))
			best = node;
	return best;
}

/* Its callees are explained with it. Its callers hold its time, and so cannot be causes too. */
static void explain(struct tree *tree, struct cause_node *cause)
{
	cause->mark = ++tree->mark;
	for (struct cause_node *up = cause->caller; up && up->mark != tree->mark; up = up->caller) {
		up->mark = tree->mark;
		up->unexplained = 0;
	}
	ARRAY_PUSH(tree->pending, cause);
	while (tree->pending.count) {
		struct cause_node *node = tree->pending.items[--tree->pending.count];
		node->unexplained = 0;
		for (struct cause_node *callee = node->first_callee; callee;
		     callee = callee->sibling)
			if (callee != cause)
				ARRAY_PUSH(tree->pending, callee);
	}
}

void choose_deepest_functions(const struct cause_search *search, share_list *causes)
{
	struct tree tree = build_tree(search);
	struct cause_node *cause;
	for (size_t i = 0; i < search->wanted; i++) {
		cause = find_deepest(&tree, i ? 0 : search->excess);
		if (!cause)
			break;
		ARRAY_PUSH(*causes, *cause->share);
		explain(&tree, cause);
	}
	free(tree.nodes);
	free(tree.pending.items);
}
