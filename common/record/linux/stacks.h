/*
 * Unwinds raw stacks, and passes all facts to the writer. The name of each function that is met
 * goes into the recording, which so still reads once the program has been rebuilt.
 */
#pragma once

#include "record/linux/writer.h"

/* The writer is borrowed. Where the kernel does not tell of every map, they are read from /proc. */
struct stacks *stacks_create(struct writer *writer, bool reads_maps);
void stacks_add(struct stacks *stacks, const struct fact *fact);
void stacks_destroy(struct stacks *stacks);
