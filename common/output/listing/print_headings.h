/* Shared by the files that print listings for people. */
#pragma once

#include "output/listing/print.h"

#define STYLE_BOLD "\033[1m"
#define STYLE_FAINT "\033[2m"
#define STYLE_RED "\033[1;31m"
#define STYLE_GREEN "\033[32m"
#define STYLE_YELLOW "\033[33m"
#define STYLE_END "\033[0m"

void print_function_heading(struct output *output, const struct function_listing *listing);
