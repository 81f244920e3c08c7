/* Writes a shader's code as `shader:` records. */
#pragma once

#include "input/gpu/shaders.h"
#include "stream/stage.h"

/* Appends the symbol: "shader 6@0x800000200900", or "unknown". */
void add_shader_name(struct buffer *out, const struct shader *shader);
/* "umr", "guessed" or "none". */
const char *shader_stage_source(const struct shader *shader);

/* Returns the id by which frames refer to the records. */
uint64_t shader_code_write(struct stage *stage, const struct shader_set *set,
			   const struct shader *shader);
