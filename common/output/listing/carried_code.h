/* The shader code that a stream carries in its `shader:` records. */
#pragma once

#include "base/string_table.h"
#include "output/listing/code.h"

struct carried_shader {
	bool is_described; /* some record has had its id */
	uint64_t vmid, start;
	uint64_t size; /* 0 for code outside every known shader */
	struct text name, stage;
	bool stage_is_guessed;
	instruction_list code;
	uint32_t same_as; /* after carried_code_join(), the shader that stands for it */
};

/* Empty when zeroed. */
struct carried_code {
	struct string_table ids;
	ARRAY(struct carried_shader) shaders; /* by id in `ids` */
	struct string_table texts;
};

/* The index of a shader, whose records may still be to come. */
uint32_t carried_code_index(struct carried_code *carried, struct text id);
/* Returns what is wrong with the record, or NULL. */
const char *carried_code_note_record(struct carried_code *carried, struct text record);

/*
 * At the end of the input. Separate captures show different parts of one shader; this joins those
 * that have the same place and stage, and agree wherever both have code.
 */
void carried_code_join(struct carried_code *carried);
void carried_code_release(struct carried_code *carried);
