/*
 * What the recorder learns, as it passes from the thread that watches the program to the thread
 * that unwinds and writes. The first must never wait, or the kernel's rings would overflow.
 */
#pragma once

#include "base/buffer.h"
#include "base/memory.h"
#include "input/perf/own/notes.h"

enum fact_kind {
	FACT_STACK, /* a sample or snapshot; `variant` is its enum own_event, and `value` its period
		     */
	FACT_NOTE,  /* `variant` is its enum own_note_kind */
	FACT_SWITCH_IN,
	FACT_SWITCH_OUT,
	FACT_PREEMPTED,
	FACT_FORK, /* `value` has the parent's pid, above its tid */
	FACT_EXIT,
	FACT_NAME,
	FACT_EXEC, /* with the new name */
	FACT_MAP,  /* a struct mapped_code, and then the path */
	FACT_LOST, /* `value` events; with a CPU, switches may be among them */
};

/* `size` bytes follow it. */
struct fact {
	uint64_t time, value;
	int32_t pid, tid, cpu; /* the CPU is -1 when unknown */
	uint8_t kind, variant;
	uint16_t unused;
	uint64_t size;
};

struct mapped_code {
	uint64_t start, size, offset, inode;
	uint32_t inode_generation, protection, flags, unused;
};

/* The parts of a FACT_STACK. */
struct raw_stack {
	uint64_t ip, register_mask;
	struct text registers, bytes; /* for the unwinder */
	struct text chain;	      /* what the kernel walked, with its context marks */
	struct text note;	      /* the text of a snapshot */
};

/* Facts, one after another. */
void facts_add(struct buffer *facts, struct fact fact, struct text text);
void facts_add_note(struct buffer *facts, struct fact origin, enum own_note_kind kind,
		    struct text text);
void facts_add_map(struct buffer *facts, struct fact origin, struct mapped_code code,
		   struct text path);
void facts_add_stack(struct buffer *facts, struct fact origin, enum own_event event,
		     const struct raw_stack *stack);

/* The fact at `*offset`, which moves past it; NULL at the end. It lasts until another is added. */
struct fact *facts_next(const struct buffer *facts, size_t *offset);

static inline struct text fact_text(const struct fact *fact)
{
	return (struct text){ (const char *)(fact + 1), fact->size };
}

struct raw_stack fact_stack(const struct fact *fact);
