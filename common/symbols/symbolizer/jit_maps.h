/* The --perf-map files: names of JIT code by process and run-time address. Empty when zeroed. */
#pragma once

#include "stream/dictionary.h"
#include "symbols/symbol_table.h"

struct jit_map {
	const char *argument;
	int64_t pid; /* NO_ID for every process */
	struct symbol_table symbols;
	bool was_used;
};

struct jit_maps {
	ARRAY(struct jit_map) maps;
};

/* Reads "[PID=]FILE", which is borrowed. */
void jit_maps_add(struct jit_maps *maps, const char *argument);
/* A process's own map wins over one for every process. False when none covers the address. */
bool jit_maps_name(struct jit_maps *maps, const struct context *context, uint64_t address,
		   struct text *name);
/* Warns of each map that named nothing. */
void jit_maps_warn(const struct jit_maps *maps);
void jit_maps_release(struct jit_maps *maps);
