/* Instructions, whether a disassembler or the stream supplied them. */
#pragma once

#include <stdint.h>

#include "base/memory.h"
#include "base/text.h"

/* Its texts belong to whoever made it. */
struct instruction {
	uint64_t address, size;
	struct text encoding, text;
	uint64_t target;	 /* the address that it jumps to or names, or 0 */
	struct text target_name; /* the disassembler's name for exactly that address, or empty */
};

typedef ARRAY(struct instruction) instruction_list;

/* Orders by address, and keeps one instruction for each. */
void code_sort(instruction_list *code);
/* In sorted code, the instruction that covers the address, or NULL. */
const struct instruction *code_find(const instruction_list *code, uint64_t address);

/* Sets the target of an AMDGPU branch, whose text gives only a count of words. */
void note_amdgpu_branch(struct instruction *instruction);
