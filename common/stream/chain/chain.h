/* From a command line to running stages. */
#pragma once

#include "stream/stage.h"

/* The main() of sp-NAME. */
int run_program(const struct stage_type *type, int argc, char **argv);

/* The main() of sp, whose `programs` end with NULL. */
int run_sp(const struct stage_type *const *programs, int argc, char **argv);
