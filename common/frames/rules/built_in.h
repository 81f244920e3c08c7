/* The rule files that are built into the programs. */
#pragma once

#include "match/rules.h"

/* Both fail on an unknown name, and list the known ones. */
struct text built_in_rules(const char *name);
void rules_read_built_in(struct rules *rules, struct stream_view *view, const char *name);
