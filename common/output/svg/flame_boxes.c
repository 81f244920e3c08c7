#include "output/svg/flame_boxes.h"

#include "base/limits.h"

/* A share of the whole, in steps of under 1 %: the leading bits of a float. */
enum { RANK_SHIFT = 16, RANK_COUNT = 1 << 14 };

enum { FREE_NAME_BYTES = 1 << 18 }; /* too few to be worth saving */

struct chooser {
	struct flame_boxes boxes;
	uint16_t *ranks;      /* by node; 0 for one without weight */
	uint16_t *name_ranks; /* by name: the highest of its nodes, until it has been paid for */
	unsigned edge; /* nodes above this rank are kept, and those on it while `spare` lasts */
	struct flame_budget spare;
	ARRAY(uint32_t) rest_of; /* by box */
};

static uint32_t name_of_node(const struct flame_stacks *stacks, size_t node)
{
	return meaning_of(stacks, stacks->tree.calls.items[node].word)->name;
}

static void find_edge(struct chooser *chooser)
{
	const struct flame_stacks *stacks = chooser->boxes.stacks;
	const struct node_sums *sums = stacks->sums.items;
	struct flame_budget *costs = allocate(RANK_COUNT, sizeof(*costs));
	float per_weight = 1 / (float)sums[0].weight, per_base = 1 / (float)MAX(sums[0].base, 1);
	for (size_t node = 1; node < stacks->sums.count; node++) {
		float share = MAX((float)sums[node].weight * per_weight,
				  (float)sums[node].base * per_base);
		uint32_t bits;
		memcpy(&bits, &share, sizeof(bits));
		uint16_t rank = chooser->ranks[node] = (uint16_t)(bits >> RANK_SHIFT);
		uint16_t *name_rank = &chooser->name_ranks[name_of_node(stacks, node)];
		*name_rank = MAX(*name_rank, rank);
		costs[rank].boxes++;
	}
	for (uint32_t name = 0; name < stacks->names.strings.count; name++)
		costs[chooser->name_ranks[name]].name_bytes +=
			string_table_text(&stacks->names, name).size;
	for (chooser->edge = RANK_COUNT - 1; chooser->edge; chooser->edge--) {
		struct flame_budget cost = costs[chooser->edge];
		if (cost.boxes > chooser->spare.boxes ||
		    cost.name_bytes > chooser->spare.name_bytes)
			break;
		chooser->spare.boxes -= cost.boxes;
		chooser->spare.name_bytes -= cost.name_bytes;
	}
	free(costs);
}

static bool can_afford(struct chooser *chooser, size_t node)
{
	if (chooser->ranks[node] != chooser->edge)
		return chooser->ranks[node] > chooser->edge;
	const struct flame_stacks *stacks = chooser->boxes.stacks;
	uint32_t name = name_of_node(stacks, node);
	size_t bytes = chooser->name_ranks[name] == chooser->edge
			       ? string_table_text(&stacks->names, name).size
			       : 0;
	if (!chooser->spare.boxes || bytes > chooser->spare.name_bytes)
		return false;
	chooser->spare.boxes--;
	chooser->spare.name_bytes -= bytes;
	chooser->name_ranks[name] = 0;
	return true;
}

static uint32_t add_box(struct flame_boxes *boxes, uint32_t parent, uint32_t word, size_t node)
{
	const struct flame_box *above = &boxes->list.items[parent];
	const struct meaning *meaning = meaning_of(boxes->stacks, word);
	struct flame_box box = { parent, word, (uint32_t)node, (uint16_t)(above->row + 1),
				 meaning->kind == ROW_STATE ? (uint8_t)meaning->state
							    : above->state };
	ARRAY_PUSH(boxes->list, box);
	return (uint32_t)boxes->list.count - 1;
}

static uint32_t fold(struct chooser *chooser, uint32_t parent, size_t node)
{
	struct flame_boxes *boxes = &chooser->boxes;
	ARRAY_EXTEND(chooser->rest_of, (size_t)parent + 1);
	uint32_t *rest = &chooser->rest_of.items[parent];
	if (!*rest) {
		*rest = add_box(boxes, parent, REST_WORD, boxes->rests.count);
		ARRAY_PUSH(boxes->rests, (struct node_sums){ 0 });
	}
	const struct node_sums *sums = &boxes->stacks->sums.items[node];
	node_sums_add(&boxes->rests.items[boxes->list.items[*rest].node], sums);
	node_sums_add(&boxes->folded, sums);
	return *rest;
}

struct flame_boxes flame_boxes_choose(const struct flame_stacks *stacks, struct flame_budget budget)
{
	size_t count = stacks->sums.count;
	struct chooser chooser = {
		.boxes = { .stacks = stacks, .box_of = allocate(count, sizeof(uint32_t)) },
		.ranks = allocate(count, sizeof(uint16_t)),
		.name_ranks = allocate(stacks->names.strings.count, sizeof(uint16_t)),
		.spare = budget,
	};
	struct flame_boxes *boxes = &chooser.boxes;
	find_edge(&chooser);
	ARRAY_RESERVE(boxes->list, MIN(count, 2 * budget.boxes + 1));
	ARRAY_PUSH(boxes->list, (struct flame_box){ .word = ROOT_WORD });
	for (size_t node = 1; node < count; node++) {
		struct call call = stacks->tree.calls.items[node];
		uint32_t parent = boxes->box_of[call.parent];
		const struct flame_box *above = &boxes->list.items[parent];
		if (above->word == REST_WORD || !chooser.ranks[node])
			boxes->box_of[node] = parent;
		else if (above->row + 1 < LIMIT_FLAME_ROWS && can_afford(&chooser, node))
			boxes->box_of[node] = add_box(boxes, parent, call.word, node);
		else
			boxes->box_of[node] = fold(&chooser, parent, node);
	}
	free(chooser.ranks);
	free(chooser.name_ranks);
	free(chooser.rest_of.items);
	return chooser.boxes;
}

void flame_boxes_release(struct flame_boxes *boxes)
{
	free(boxes->list.items);
	free(boxes->rests.items);
	free(boxes->box_of);
}

uint32_t box_class(const struct flame_boxes *boxes, const struct flame_box *box)
{
	uint32_t own = meaning_of(boxes->stacks, box->word)->class;
	const struct node_sums *sums = box_sums(boxes, box);
	return own != NO_CLASS || !sums->weight ? own : sums->class;
}

unsigned box_style(const struct flame_boxes *boxes, const struct legend *legend,
		   const struct flame_box *box)
{
	uint32_t class = box_class(boxes, box);
	return style_of(class == NO_CLASS ? COLOUR_MIXED : legend->classes.items[class].colour,
			box->state);
}

struct flame_budget flame_budget_share(const struct flame_boxes *boxes, struct flame_budget budget,
				       double share)
{
	size_t used = boxes->list.count - boxes->rests.count;
	size_t name_bytes = MIN(budget.name_bytes, boxes->stacks->names.bytes);
	return (struct flame_budget){ (size_t)((double)used * share),
				      MAX((size_t)((double)name_bytes * share), FREE_NAME_BYTES) };
}

void add_folding_note(struct buffer *out, const struct flame_boxes *boxes)
{
	const struct node_sums *all = boxes->stacks->sums.items;
	if (!boxes->rests.count)
		return;
	double share = MAX((double)boxes->folded.weight / (double)all->weight,
			   (double)boxes->folded.base / (double)MAX(all->base, 1));
	buffer_printf(
		out,
		"To keep the file small, %s%.1f %% of the weight ends in “(smaller calls)”, "
		"whose functions are left out. Narrow the input with sp-select or sp-prune to "
		"see them.",
		share < 0.001 ? "under " : "", 100 * MAX(share, 0.001));
}
