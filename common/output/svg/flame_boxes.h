/*
 * The heaviest part of a flame graph's tree that fits a budget. The callees that are left out
 * become one box for each caller, so no weight is lost.
 */
#pragma once

#include "output/svg/flame_stacks.h"
#include "output/svg/packed.h"

struct flame_box {
	uint32_t parent; /* an earlier box */
	uint32_t word;
	uint32_t node; /* its sums; see box_sums() */
	uint16_t row;
	uint8_t state;
};

struct flame_boxes {
	const struct flame_stacks *stacks;
	ARRAY(struct flame_box) list;
	ARRAY(struct node_sums) rests; /* of the boxes with REST_WORD */
	uint32_t *box_of;	       /* by node: its box, or the one that it went into */
	struct node_sums folded;       /* all the rests together */
};

struct flame_budget {
	size_t boxes;	   /* but for the rests */
	size_t name_bytes; /* of their different names */
};

struct flame_boxes flame_boxes_choose(const struct flame_stacks *stacks,
				      struct flame_budget budget);
void flame_boxes_release(struct flame_boxes *boxes);

static inline const struct node_sums *box_sums(const struct flame_boxes *boxes,
					       const struct flame_box *box)
{
	return (box->word == REST_WORD ? boxes->rests.items : boxes->stacks->sums.items) +
	       box->node;
}

/* Its own, or else the one that all its samples share, or NO_CLASS. */
uint32_t box_class(const struct flame_boxes *boxes, const struct flame_box *box);
unsigned box_style(const struct flame_boxes *boxes, const struct legend *legend,
		   const struct flame_box *box);

/* Adds the columns that unpackTree() of call_tree.js reads. A box's index is its node there. */
void flame_boxes_pack(const struct flame_boxes *boxes, const struct legend *legend,
		      struct packed *packed);

/* What it takes of a budget to keep `share` of these boxes and their names. */
struct flame_budget flame_budget_share(const struct flame_boxes *boxes, struct flame_budget budget,
				       double share);

/* Appends a sentence that says how much was left out, if any was. */
void add_folding_note(struct buffer *out, const struct flame_boxes *boxes);
