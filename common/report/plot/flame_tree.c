#include "report/plot/flame_tree.h"

enum { BUDGET_BYTES = 2500000, BOX_BYTES = 44, MAX_ROWS = 1000 };

/* Stacks that agree in their words before `next`. */
struct group {
	struct flame_box box;
	size_t first, count; /* in builder.stacks */
	size_t next;
};

typedef ARRAY(struct group) group_list;

struct builder {
	struct flame_word *words;
	struct stack_sum *stacks, *spare;
	uint32_t *stack_children; /* by stack: an index into `children` */
	uint32_t *word_children;  /* by word: the same plus one, while a group is divided */
	group_list children;
	group_list waiting; /* a heap */
	flame_boxes boxes;
};

/* Heavier first, and left before right. */
static bool precedes(const struct group *a, const struct group *b)
{
	if (a->box.weight != b->box.weight)
		return a->box.weight > b->box.weight;
	return a->box.offset < b->box.offset;
}

static void heap_push(group_list *heap, struct group group)
{
	ARRAY_PUSH(*heap, group);
	size_t at = heap->count - 1;
	for (; at && precedes(&group, &heap->items[(at - 1) / 2]); at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = group;
}

static struct group heap_pop(group_list *heap)
{
	struct group top = heap->items[0], last = heap->items[--heap->count];
	size_t at = 0;
	for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
		child += child + 1 < heap->count &&
			 precedes(&heap->items[child + 1], &heap->items[child]);
		if (!precedes(&heap->items[child], &last))
			break;
		heap->items[at] = heap->items[child];
	}
	heap->items[at] = last;
	return top;
}

static void absorb(struct flame_box *box, uint32_t class, uint64_t weight, uint64_t samples)
{
	box->class = !box->weight || box->class == class ? class : MIXED_CLASS;
	box->weight += weight;
	box->samples += samples;
}

/* Sums the group's stacks by their next word. Child 0 gets those that end here. */
static void find_children(struct builder *builder, const struct group *group)
{
	builder->children.count = 0;
	ARRAY_EXTEND(builder->children, 1);
	for (size_t i = group->first; i < group->first + group->count; i++) {
		const struct stack_sum *stack = &builder->stacks[i];
		uint32_t index = 0;
		if (group->next < stack->size) {
			uint32_t word = stack->words[group->next];
			if (!builder->word_children[word]) {
				builder->word_children[word] = (uint32_t)builder->children.count;
				ARRAY_PUSH(builder->children, (struct group){ .box.word = word });
			}
			index = builder->word_children[word];
		}
		struct group *child = &builder->children.items[index];
		absorb(&child->box, stack->words[WORD_CLASS], stack->weight, stack->samples);
		child->count++;
		builder->stack_children[i] = index;
	}
	for (size_t i = 1; i < builder->children.count; i++)
		builder->word_children[builder->children.items[i].box.word] = 0;
}

/* A counting sort, after which each child's stacks lie together. */
static void gather_children(struct builder *builder, const struct group *group)
{
	struct group *children = builder->children.items;
	size_t end = group->first;
	for (size_t i = 0; i < builder->children.count; i++)
		children[i].first = end += children[i].count;
	for (size_t i = end; i-- > group->first;)
		builder->spare[--children[builder->stack_children[i]].first] = builder->stacks[i];
	memcpy(builder->stacks + group->first, builder->spare + group->first,
	       group->count * sizeof(*builder->stacks));
}

static int compare_children(const void *left, const void *right)
{
	const struct flame_box *a = left, *b = right;
	return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->word, b->word);
}

static void add_box(struct builder *builder, struct group group)
{
	const struct stack_sum *stack = &builder->stacks[group.first];
	while (group.next < stack->size && builder->words[stack->words[group.next]].is_hidden)
		group.next++;
	find_children(builder, &group);
	gather_children(builder, &group);
	struct group *children = builder->children.items + 1;
	size_t count = builder->children.count - 1;
	qsort(children, count, sizeof(*children), compare_children);
	uint64_t offset = group.box.offset;
	for (size_t i = 0; i < count; i++) {
		children[i].box.parent = (uint32_t)builder->boxes.count;
		children[i].box.row = group.box.row + 1;
		children[i].box.offset = offset;
		children[i].next = group.next + 1;
		offset += children[i].box.weight;
		heap_push(&builder->waiting, children[i]);
	}
	ARRAY_PUSH(builder->boxes, group.box);
}

/* Those left out are their parent's lightest children, so they lie together at its right. */
static void add_rest_boxes(struct builder *builder, const group_list *left_out)
{
	uint32_t *rest_of = allocate(builder->boxes.count, sizeof(*rest_of));
	for (size_t i = 0; i < left_out->count; i++) {
		const struct flame_box *box = &left_out->items[i].box;
		if (rest_of[box->parent]) {
			struct flame_box *rest = &builder->boxes.items[rest_of[box->parent]];
			absorb(rest, box->class, box->weight, box->samples);
			rest->offset = MIN(rest->offset, box->offset);
		} else {
			rest_of[box->parent] = (uint32_t)builder->boxes.count;
			ARRAY_PUSH(builder->boxes, *box);
			builder->boxes.items[builder->boxes.count - 1].word = REST_WORD;
		}
	}
	free(rest_of);
}

static void grow(struct builder *builder)
{
	group_list too_deep = { 0 };
	for (size_t bytes = 0; builder->waiting.count && bytes < BUDGET_BYTES;) {
		struct group group = heap_pop(&builder->waiting);
		if (group.box.row >= MAX_ROWS) {
			ARRAY_PUSH(too_deep, group);
			continue;
		}
		bytes += BOX_BYTES + builder->words[group.box.word].cost;
		builder->words[group.box.word].cost = 0;
		add_box(builder, group);
	}
	add_rest_boxes(builder, &builder->waiting);
	add_rest_boxes(builder, &too_deep);
	free(too_deep.items);
}

flame_boxes flame_tree_build(const struct stack_sums *sums, struct flame_word *words,
			     size_t word_count)
{
	struct builder builder = {
		.words = words,
		.stacks = allocate(sums->stacks.count, sizeof(*builder.stacks)),
		.spare = allocate(sums->stacks.count, sizeof(*builder.spare)),
		.stack_children = allocate(sums->stacks.count, sizeof(*builder.stack_children)),
		.word_children = allocate(word_count, sizeof(*builder.word_children)),
	};
	struct group root = { .box.word = ROOT_WORD, .next = WORD_FIRST_ROW };
	for (size_t i = 0; i < sums->stacks.count; i++) {
		const struct stack_sum *stack = &sums->stacks.items[i];
		absorb(&root.box, MIXED_CLASS, stack->weight, stack->samples);
		if (stack->weight)
			builder.stacks[root.count++] = *stack;
	}
	add_box(&builder, root);
	grow(&builder);

	free(builder.stacks);
	free(builder.spare);
	free(builder.stack_children);
	free(builder.word_children);
	free(builder.children.items);
	free(builder.waiting.items);
	return builder.boxes;
}
