/* A function's hits by source line. */
#pragma once

#include "output/listing/rows.h"
#include "output/listing/source_files.h"

/*
 * Each hit goes to its innermost line, so inlined code shows in its own file. The function's own
 * file comes first, then the hottest. Lines up to `context` from a hit are shown; UINT64_MAX
 * chooses for itself.
 */
void rows_add_source_lines(struct listing_rows *rows, struct source_files *files,
			   const struct function_hits *group, uint64_t context);
