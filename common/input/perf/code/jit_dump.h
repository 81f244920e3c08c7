/* A jitdump that a recording uses: finding it, asking it by time, and saying what was wrong. */
#pragma once

#include "input/named_jitdumps.h"
#include "input/perf/code/binaries.h"

struct jit_dump {
	struct file *file;	     /* of its frames */
	struct named_jitdump *named; /* or NULL, for one that is sought by its recorded path */
	uint64_t mapped_at;

	/* Set at first use. */
	bool is_open;
	bool is_aligned; /* its times are on the recording's clock */
	char *found_path;
	struct jitdump found;
	uint64_t found_size, next_look; /* while it may grow */
	bool has_grown, was_ambiguous;
};

/* What a dump says of an address. It says the same from `from` to before `until`. */
struct jit_answer {
	const char *name; /* NULL when it has no code there; it lasts until the dump is refreshed */
	uint64_t from, until;
};

struct jit_answer jit_dump_ask(struct jit_dump *dump, uint64_t address, uint64_t time);

/*
 * Call it before asking about a sample at `time`. True when it has read the dump, which it does
 * again now and then during a live recording.
 */
bool jit_dump_refresh(struct jit_dump *dump, struct binaries *binaries, uint64_t time);

/* Warns of whatever may have left code unnamed. */
void jit_dump_report(const struct jit_dump *dump, const struct description *description);
void jit_dump_release(struct jit_dump *dump);
