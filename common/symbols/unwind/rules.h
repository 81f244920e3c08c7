/* How to get from a frame to its caller, compiled once for each address of each file. */
#pragma once

#include "base/tuple_table.h"
#include "symbols/unwind/expression.h"

/* A register or the CFA, plus an offset; or, when it has operations, an expression. */
struct formula {
	uint64_t offset;
	uint32_t first_operation;
	uint16_t operation_count;
	uint8_t base; /* a register, or BASE_FRAME_ADDRESS */
};

enum { BASE_FRAME_ADDRESS = REGISTER_COUNT };

struct register_rule {
	struct formula formula;
	uint8_t number;
	bool is_value; /* the formula gives the value itself, not where it is saved */
};

enum frame_kind {
	FRAME_UNDESCRIBED, /* only a frame pointer can help */
	FRAME_CALLED,
	FRAME_SIGNAL, /* its caller was interrupted, and is not at a call */
	FRAME_OUTERMOST,
};

struct frame_rule {
	struct formula frame_address;
	uint32_t first_register; /* registers without a rule keep their value */
	uint8_t register_count;
	uint8_t return_address; /* the register that holds it once the rules are applied */
	uint8_t kind;
};

/* Empty when zeroed. */
struct rule_cache {
	struct tuple_table places;
	ARRAY(struct frame_rule) frames; /* by place */
	ARRAY(struct register_rule) registers;
	ARRAY(struct operation) operations;

	struct tuple_table binaries;
	ARRAY(struct call_frame_tables) tables; /* by binary */
};

/* The rule at a file offset. It and the cache's arrays last until the next call. */
const struct frame_rule *rule_cache_find(struct rule_cache *cache, const struct machine *machine,
					 struct binary *binary, uint64_t offset);
void rule_cache_release(struct rule_cache *cache);
