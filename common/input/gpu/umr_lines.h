/* The kinds of line that umr prints. Each parser takes a trimmed line without colour codes. */
#pragma once

#include "input/gpu/shaders.h"
#include "os/input.h"

/*
 * The next line, trimmed, without colour codes, progress counts and the messages that umr's
 * standard error mixed in. It lasts until the next call. Sets `*is_tainted` if one of those says
 * that a wave changed while it was read.
 */
bool umr_read_line(struct input *input, struct buffer *scratch, struct text *line,
		   bool *is_tainted);

/* Exactly eight hex digits. */
bool parse_register(struct text text, uint32_t *value);

struct word_line {
	uint64_t base, address, hits;
	uint32_t value;
	struct text text;
};

/* What follows "pgm[" or "shader[": "6@0x900 + 0xdc ] = 0xbf810000 s_endpgm (8 hits, 1.0 %)". */
bool parse_word_line(struct text rest, struct word_line *word);

/* "PGM_MEM: (found shader at: 6@0x900 of 232 bytes)" */
bool parse_found_heading(struct text line, struct shader_place *place);
/* "Shader from 0x4@[0x800 + 0x37c] at 0x4@0x900, type 0, size 8" */
bool parse_ring_heading(struct text line, struct listing *listing);
/* "Shader 1@0x900 (88 bytes, type: pixel): total hits: 64665" */
bool parse_profiler_heading(struct text line, struct listing *listing, uint64_t *hits);

/* "se0.sh0.cu2.simd0.wave1". The number rises in the order in which umr visits the slots. */
bool parse_slot(struct text line, uint64_t *slot);
