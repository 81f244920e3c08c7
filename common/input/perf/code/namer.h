/* Turns one address in a map into a frame. */
#pragma once

#include "input/perf/code/binaries.h"
#include "input/perf/code/java.h"
#include "symbols/proguard.h"

/*
 * Most places are just a frame_id. One with SPECIAL_PLACE set is an index into `specials`: its
 * frame depends on its neighbours, or decides about them (stack_cache.c).
 */
typedef uint32_t place;
#define SPECIAL_PLACE UINT32_C(0x80000000)

struct special_place {
	frame_id frame;
	frame_id art_frame; /* of an ART frame, for when it lies next to Java */
	enum frame_role role;
	struct dex_method method;  /* of a Java frame; its file is NULL when it has none */
	bool is_marker;		   /* not an address at all */
	bool is_unmapped, is_root; /* only under --report-sample, which cuts stacks there */
};

/* What all the frames of a file share. */
struct file_traits {
	bool has_role, has_frame;
	enum frame_role role;
	struct frame frame; /* its file and fields */
};

enum { RECENT_SYMBOL_COUNT = 4096 };

/* Spares hashing a long name again for each address in its function. */
struct recent_symbol {
	const char *text;
	name_id name;
};

/* Set up `binaries`, zero the rest, and call namer_start(). */
struct namer {
	struct binaries binaries;
	struct dictionary *dictionary;
	ARRAY(struct special_place) specials;
	ARRAY(struct file_traits) traits; /* by file */
	struct recent_symbol recent_symbols[RECENT_SYMBOL_COUNT];
	struct dex_methods dex_methods;
	struct proguard_map proguard;
	struct buffer symbol;
};

void namer_start(struct namer *namer);
void namer_release(struct namer *namer);

/*
 * `map` has been prepared, or is NULL for an address in no map. The place lasts until
 * namer_forget(), which must follow every reset of the dictionary.
 */
place namer_name(struct namer *namer, const struct map *map, uint64_t ip);
/* The same for code that a jitdump describes. An empty name is none. */
place namer_name_jit(struct namer *namer, struct file *dump, uint64_t ip, const char *name);
void namer_forget(struct namer *namer);
