#include "frames/causes/causes.h"

static int compare_excesses(const void *first, const void *second)
{
	const struct charge *a = first, *b = second;
	int order = COMPARE(charge_excess(b), charge_excess(a));
	return order ? order : COMPARE(a->suspect, b->suspect);
}

void choose_largest_rows(const struct inquiry *inquiry, charge_list *causes)
{
	size_t first = causes->count;
	for (size_t i = 0; i < inquiry->count; i++)
		if (charge_excess(&inquiry->charges[i]))
			ARRAY_PUSH(*causes, inquiry->charges[i]);
	if (causes->count > first)
		qsort(causes->items + first, causes->count - first, sizeof(struct charge),
		      compare_excesses);
	causes->count = first + MIN(causes->count - first, inquiry->wanted);
}

/* The charges as a tree, each under its chief caller. Recursion can close a loop in it. */
struct cause_node {
	const struct charge *charge;
	struct cause_node *caller, *first_callee, *sibling;
	uint64_t unexplained; /* of its excess */
	uint64_t mark;
	bool is_candidate;
};

struct tree {
	const struct inquiry *inquiry;
	struct cause_node *nodes, *end;
	uint64_t mark;
	ARRAY(struct cause_node *) pending;
};

static int compare_suspects(const void *key, const void *charge)
{
	return COMPARE(*(const uint32_t *)key, ((const struct charge *)charge)->suspect);
}

static struct tree plant(const struct inquiry *inquiry)
{
	struct tree tree = { inquiry,
			     .nodes = allocate(inquiry->count + 1, sizeof(struct cause_node)) };
	tree.end = tree.nodes + inquiry->count;
	for (struct cause_node *node = tree.nodes; node < tree.end; node++) {
		node->charge = &inquiry->charges[node - tree.nodes];
		node->unexplained = charge_excess(node->charge);
		const struct charge *caller =
			bsearch(&node->charge->caller, inquiry->charges, inquiry->count,
				sizeof(*caller), compare_suspects);
		if (!caller)
			continue;
		node->caller = &tree.nodes[caller - inquiry->charges];
		node->sibling = node->caller->first_callee;
		node->caller->first_callee = node;
	}
	return tree;
}

static bool share_thread(const struct parties *threads, const struct cause_node *a,
			 const struct cause_node *b)
{
	return !threads || party_at(threads, a->charge->party)->thread ==
				   party_at(threads, b->charge->party)->thread;
}

static bool is_better(const struct tree *tree, const struct cause_node *node,
		      const struct cause_node *best)
{
	bool is_caller = node->mark == tree->mark, best_is_caller = best->mark == tree->mark;
	if (is_caller != best_is_caller)
		return best_is_caller;
	if (node->charge->depth != best->charge->depth)
		return node->charge->depth > best->charge->depth;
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
		node->is_candidate = node->unexplained > half &&
				     share_thread(tree->inquiry->threads, node, best);
		for (struct cause_node *up = node->caller;
		     node->is_candidate && up && up->mark != tree->mark; up = up->caller)
			up->mark = tree->mark;
	}
	for (struct cause_node *node = tree->nodes; node < tree->end; node++)
		if (node->is_candidate && is_better(tree, node, best))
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

void choose_deepest_functions(const struct inquiry *inquiry, charge_list *causes)
{
	struct tree tree = plant(inquiry);
	struct cause_node *cause;
	for (size_t i = 0; i < inquiry->wanted; i++) {
		cause = find_deepest(&tree, i ? 0 : inquiry->excess);
		if (!cause)
			break;
		ARRAY_PUSH(*causes, *cause->charge);
		explain(&tree, cause);
	}
	free(tree.nodes);
	free(tree.pending.items);
}
