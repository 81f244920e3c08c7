/* Rebuilds a call chain from saved registers and stack bytes, with DWARF call frame information. */
#pragma once

#include "symbols/binary.h"

enum unwind_machine { UNWIND_X86_64, UNWIND_AARCH64 };

/*
 * A binary's call frame information. Any thread may unwind through it once it is open. `binary` is
 * NULL for anonymous memory, and need not be found.
 */
struct unwind_file *unwind_file_open(struct binary *binary);
/* NULL is ignored. */
void unwind_file_close(struct unwind_file *file);

/* The mapping that holds an address. */
struct unwind_mapping {
	uint64_t start, end, offset; /* `offset` is pgoff */
	const struct unwind_file *file;
};

struct unwind_request {
	enum unwind_machine machine;
	uint64_t register_mask; /* the attr's sample_regs_user */
	struct text registers;	/* 8 bytes for each bit of the mask, as in the sample */
	struct text stack;	/* the dyn_size valid bytes, from the stack pointer up */
	/* False when nothing is mapped there. Asked only when a frame leaves the last mapping. */
	bool (*find_mapping)(void *context, uint64_t address, struct unwind_mapping *mapping);
	void *context;
	bool may_guess; /* where a rule needs a frame pointer that was not saved, search the stack
			 */
};

enum unwind_stop {
	UNWIND_COMPLETE,     /* reached the thread's first frame */
	UNWIND_STACK_ENDED,  /* the stack is deeper than the bytes that were saved */
	UNWIND_NO_BINARY,    /* a file was not found, and frame pointers led no further */
	UNWIND_NO_RULE,	     /* no call frame information, and frame pointers led no further */
	UNWIND_BAD_ADDRESS,  /* a return address lies in no mapping, or the stack did not rise */
	UNWIND_NO_REGISTERS, /* a register that a rule needs was not saved */
	UNWIND_TOO_DEEP,
	UNWIND_STOP_COUNT
};

enum { UNWIND_MAX_DEPTH = 8192 };

struct unwind_result {
	/* The user ip, then its callers, each already stepped back into its call instruction. */
	const uint64_t *addresses; /* until the next call */
	size_t count;		   /* 0 only when the ip or the stack pointer is missing */
	enum unwind_stop stop;
	bool is_guessed;
	struct binary *last_binary; /* of the last address, or NULL */
};

/* Keeps the rules that it has met, for all processes. Each thread needs its own. */
struct unwinder *unwinder_create(void);
/* NULL is ignored. */
void unwinder_destroy(struct unwinder *unwinder);

struct unwind_result unwind_stack(struct unwinder *unwinder, const struct unwind_request *request);

enum link_register { LINK_IS_CALLER, LINK_IS_NOT_CALLER, LINK_LACKS_BINARY };

/*
 * Whether aarch64's link register is known to hold the return address of the function at `pc`,
 * and if so that address without its signature. It needs no other register, and no stack.
 */
enum link_register unwind_link_register(struct unwinder *unwinder,
					const struct unwind_request *request, uint64_t pc,
					uint64_t *return_address);

/* The cause and its remedy, to follow "N% of stacks ended early: ". */
const char *unwind_stop_advice(enum unwind_stop reason);
