/* The order of a table's lines: by event, then as --sort says, then by their keys. */
#pragma once

#include "output/table/aggregate/ranking.h"

void sort_lines(struct ranking *ranking, const struct grouping *grouping, enum sort_order order);

/* Classes in rule order, then the default, then anything else. */
int compare_by_rules(const struct key *key, value_id a, value_id b);
