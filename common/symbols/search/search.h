/* The places where a binary's files may be, in the order in which they are tried. */
#pragma once

#include "symbols/elf/binary_files.h"
#include "symbols/finder.h"
#include "symbols/search/catalog.h"
#include "symbols/search/debuginfod.h"

struct search_places {
	const struct finder_settings *settings;
	struct catalog catalog;
	struct debuginfod *debuginfod; /* or NULL */
};

/* Fills in the files of a binary that has its recorded path and id, and perhaps a first file. */
void search_binary(struct search_places *places, struct binary *binary);

/* Whether `--symfs /` says that the recording was made on this host. */
bool search_trusts_host(const struct search_places *places);
/* Appends the directory of perf's cache for this id; false when there is no such cache. */
bool add_perf_cache_directory(struct buffer *out, struct build_id id);
