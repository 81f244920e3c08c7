/* From a command line to running stages. */
#pragma once

#include "stream/stage.h"

/* The main() of sp-NAME. */
int run_program(const struct stage_type *type, int argc, char **argv);

/*
 * For a program that runs other programs' stages. The first makes one, whose messages start with
 * `name`; words.items[0] is not looked at. The second runs and frees those that `next` links.
 */
struct stage *stage_from_arguments(const struct stage_type *type, const char *name,
				   struct arguments words, struct arguments *operands);
int run_linked_stages(struct stage *first, struct arguments files);

/* The main() of sp, whose `programs` end with NULL. */
int run_sp(const struct stage_type *const *programs, int argc, char **argv);
