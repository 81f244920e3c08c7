#include "output/table/aggregate/call_tree.h"

#include "base/radix_sort.h"
#include "output/table/stack_sums.h"

/* A stack's first word is a row that has its other keys, and the rest are the last key's values. */
struct call_tree {
	struct grouping *grouping;
	enum tree_kind kind;
	struct stack_sums sums;
	word_list words;
};

/* Stacks that agree in their first `size` words. */
struct branch {
	struct keyed_index *stacks;
	size_t count;
	uint32_t size;
	struct line line;
};

struct tree_walk {
	const struct call_tree *tree;
	enum sort_order order;
	double least;
	struct keyed_index *spare;
	ARRAY(struct branch) waiting; /* the last is printed next */
};

struct call_tree *call_tree_create(struct grouping *grouping, enum tree_kind kind)
{
	if (grouping->within_key == grouping->last_key)
		fail("--within cannot take shares of the key that names the frames of --tree, '%s'",
		     grouping->keys.items[grouping->last_key]->title);
	struct call_tree *tree = NEW(struct call_tree);
	tree->grouping = grouping;
	tree->kind = kind;
	return tree;
}

void call_tree_destroy(struct call_tree *tree)
{
	stack_sums_release(&tree->sums);
	free(tree->words.items);
	free(tree);
}

void call_tree_add(struct call_tree *tree, const struct sample *sample, uint32_t row)
{
	if (row == NO_ROW)
		return;
	struct grouping *grouping = tree->grouping;
	if (key_is_time(grouping->keys.items[grouping->time_key]))
		fail("--tree and the key time do not combine; choose the time with sp-window");
	struct key *key = grouping->keys.items[grouping->last_key];
	bool joins_repeats = key->attribute.kind != ATTRIBUTE_SYMBOL;
	ARRAY_RESERVE(tree->words, (size_t)sample->depth + 1);
	uint32_t *words = tree->words.items;
	size_t size = 0;
	words[size++] = row_with_value(grouping, row, grouping->last_key, 0);
	for (size_t i = 0; i < sample->depth; i++) {
		size_t at = tree->kind == TREE_OF_CALLERS ? i : sample->depth - 1 - i;
		value_id value = key_value_of_frame(key, sample->frames[at]);
		if (!joins_repeats || !i || value != words[size - 1])
			words[size++] = value;
	}
	tree->words.count = size;
	struct sample weighed = *sample;
	weighed.weight = grouping_weight_of(grouping, sample);
	stack_sums_add(&tree->sums, &tree->words, &weighed);
}

/* What is printed first comes last. */
static int compare_branches(const void *first, const void *second, void *context)
{
	const struct tree_walk *walk = context;
	const struct grouping *grouping = walk->tree->grouping;
	const struct line *a = &((const struct branch *)second)->line;
	const struct line *b = &((const struct branch *)first)->line;
	const value_id *a_values = row_values(grouping, a->row),
		       *b_values = row_values(grouping, b->row);
	int order = key_compare_values(grouping->keys.items[EVENT_KEY], a_values[EVENT_KEY],
				       b_values[EVENT_KEY]);
	if (!order && walk->order == SORT_SAMPLES)
		order = COMPARE(b->inclusive.samples, a->inclusive.samples);
	else if (!order && walk->order != SORT_KEY)
		order = COMPARE(b->inclusive.weight, a->inclusive.weight);
	for (size_t i = 1; i < grouping->keys.count && !order; i++)
		order = key_compare_values(grouping->keys.items[i], a_values[i], b_values[i]);
	return order;
}

static void offer_branch(struct tree_walk *walk, const struct branch *parent,
			 struct keyed_index *stacks, size_t count)
{
	struct grouping *grouping = walk->tree->grouping;
	uint32_t word = (uint32_t)stacks->key;
	struct branch branch = { stacks, count, parent->size + 1, { .whole = parent->line.whole } };
	for (size_t i = 0; i < count; i++) {
		const struct stack_sum *stack = &walk->tree->sums.stacks.items[stacks[i].index];
		struct sums sums = { stack->samples, stack->weight };
		add_sums(&branch.line.inclusive, sums);
		if (branch.size == (walk->tree->kind == TREE_OF_CALLERS ? 2 : stack->size))
			add_sums(&branch.line.own, sums);
	}
	if (!parent->size) {
		branch.line.row = word;
		branch.line.whole = row_whole(grouping, word);
	} else if (percent_of((double)branch.line.inclusive.weight, branch.line.whole) >=
		   walk->least) {
		branch.line.row =
			row_with_value(grouping, parent->line.row, grouping->last_key, word);
	} else {
		return;
	}
	ARRAY_PUSH(walk->waiting, branch);
}

static void divide(struct tree_walk *walk, struct branch parent)
{
	size_t count = 0, first = walk->waiting.count;
	struct keyed_index *stacks = parent.stacks;
	for (size_t i = 0; i < parent.count; i++) {
		const struct stack_sum *stack = &walk->tree->sums.stacks.items[stacks[i].index];
		if (stack->size > parent.size)
			stacks[count++] =
				(struct keyed_index){ stack->words[parent.size], stacks[i].index };
	}
	radix_sort(stacks, walk->spare, count);
	for (size_t begin = 0, end = 0; begin < count; begin = end) {
		while (end < count && stacks[end].key == stacks[begin].key)
			end++;
		offer_branch(walk, &parent, stacks + begin, end - begin);
	}
	if (walk->waiting.count > first)
		qsort_r(walk->waiting.items + first, walk->waiting.count - first,
			sizeof(struct branch), compare_branches, walk);
}

static void add_line(struct ranking *ranking, const struct grouping *grouping, struct branch branch,
		     uint64_t top)
{
	value_id event = row_values(grouping, branch.line.row)[EVENT_KEY];
	if (!ranking->sections.count ||
	    ranking->sections.items[ranking->sections.count - 1].event != event)
		ARRAY_PUSH(ranking->sections, (struct section){ .event = event });
	struct section *section = &ranking->sections.items[ranking->sections.count - 1];
	if (branch.size == 1)
		return;
	if (top && section->count == top) {
		section->hidden_count++;
		section->hidden_weight += branch.line.own.weight;
		return;
	}
	section->count++;
	ARRAY_PUSH(ranking->lines, branch.line);
	ARRAY_PUSH(ranking->depths, branch.size - 2);
}

struct ranking call_tree_rank(struct call_tree *tree, enum sort_order order, uint64_t top,
			      double least)
{
	stack_sums_finish(&tree->sums);
	size_t count = tree->sums.stacks.count;
	struct keyed_index *stacks = allocate(2 * count, sizeof(*stacks));
	for (uint32_t i = 0; i < count; i++)
		stacks[i].index = i;
	struct tree_walk walk = {
		.tree = tree, .order = order, .least = least, .spare = stacks + count
	};
	struct ranking ranking = { 0 };
	ARRAY_RESERVE(ranking.lines, 1);
	divide(&walk, (struct branch){ .stacks = stacks, .count = count });
	while (walk.waiting.count) {
		struct branch branch = walk.waiting.items[--walk.waiting.count];
		add_line(&ranking, tree->grouping, branch, top);
		divide(&walk, branch);
	}
	for (size_t i = 0, first = 0; i < ranking.sections.count; i++) {
		ranking.sections.items[i].lines = ranking.lines.items + first;
		first += ranking.sections.items[i].count;
	}
	free(walk.waiting.items);
	free(stacks);
	return ranking;
}
