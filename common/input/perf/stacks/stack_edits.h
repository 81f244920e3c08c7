/*
 * What depends on a frame's neighbours. With J for Java, A for ART, T for a JNI trampoline and n
 * for other code, leaf first:
 *
 *	n A A J A n A	becomes	n J n A		runs of ART next to Java are hidden
 *	A T J		becomes	A J		but for what a trampoline called
 *
 * A JIT frame that its own interpreted frame called is dropped too.
 */
#pragma once

#include "input/perf/code/namer.h"

/* Makes `frames` of a stack that has special places. At least one frame is left. */
void edit_stack(const struct namer *namer, const place *places, size_t depth, frame_list *frames);
