/* sp-aggregate --tree: a line for each path of calls, below the line of its caller. */
#pragma once

#include "output/table/aggregate/ranking.h"

enum tree_kind { TREE_OF_CALLEES, TREE_OF_CALLERS };
#define TREE_KINDS "callees|callers"

/* The grouping's last key names the frames, and each combination of the others gets a tree. */
struct call_tree *call_tree_create(struct grouping *grouping, enum tree_kind kind);
void call_tree_destroy(struct call_tree *tree);

/* `row` is the one that grouping_add() gave the sample. */
void call_tree_add(struct call_tree *tree, const struct sample *sample, uint32_t row);

/* Like rank_rows_above(), with depths. Only the paths that reach `least` are ever built. */
struct ranking call_tree_rank(struct call_tree *tree, enum sort_order order, uint64_t top,
			      double least);
