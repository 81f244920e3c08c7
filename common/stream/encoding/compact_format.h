/* The compact encoding of samples; see samplepipe-stream(5). */
#pragma once

#include "os/input.h"
#include "stream/encoding/frame_codes.h"
#include "stream/encoding/lane.h"
#include "stream/memo.h"

#define COMPACT_PREFIX "samplepipe compact "
#define COMPACT_VERSION_LINE COMPACT_PREFIX "1"
#define COMPACT_RESET_LINE "!reset"
/* The rest of this text segment is compact. Only for a pipe whose reader has announced itself. */
#define COMPACT_SWITCH_LINE "!compact"

enum compact_sigil {
	SIGIL_NAME = '"',
	SIGIL_FIELD = '+',
	SIGIL_FRAME = '@',
	SIGIL_CONTEXT = '%',
	SIGIL_SAMPLE = '=',
	SIGIL_COMMAND = '!',
};

enum {
	COMPACT_OFF_CPU = 1,
	COMPACT_PREEMPTED = 2,
	COMPACT_STATE_UNKNOWN = 4,
	COMPACT_KIND_SHIFT = 4,
	COMPACT_REPEAT_SHIFT = 8 /* only after a switch */
};

/* The numbers given to one kind of definition, by dictionary id. */
struct numbering {
	struct memo memo;
	uint32_t count;
};

/* The parts of the last sample's line that the next is likely to repeat. Sizes are 0 until then. */
struct repeated_text {
	context_id context;
	uint64_t weight;
	char start[1 + HEX_MAX_SIZE], weight_digits[HEX_MAX_SIZE];
	size_t start_size, weight_size, lane;
};

/* Both are empty when zeroed, and need a restart at each segment. */
struct compact_writer {
	struct reset_watch watch;
	struct numbering names, fields, frames, contexts;
	size_t name_bytes;
	struct repeated_text repeats;
	ARRAY(uint32_t) codes; /* of the line being written */
	struct tail lanes[LANE_COUNT];
};

typedef ARRAY(uint32_t) definition_list; /* dictionary ids, by number */

struct compact_reader {
	definition_list names, fields, frames, contexts;
	name_id input; /* once there is a context */
	bool is_traced, allows_repeats;
	bool ids_have_gaps; /* else each frame's id is one more than the last one's */
	size_t name_bytes;
	struct tail lanes[LANE_COUNT];
};

void compact_writer_restart(struct compact_writer *writer, const struct dictionary *dictionary);
void compact_write_sample(struct compact_writer *writer, const struct dictionary *dictionary,
			  const struct sample *sample, struct buffer *out);
void compact_writer_release(struct compact_writer *writer);

void compact_reader_restart(struct compact_reader *reader);
/*
 * Reads definitions up to and including a sample. Returns false, having consumed no more, at a
 * line of any other kind or one without its LF. Only a reset line resets the dictionary.
 */
bool compact_read_sample(struct compact_reader *reader, struct dictionary *dictionary,
			 struct input *input, struct text input_name, struct sample *sample);
void compact_reader_release(struct compact_reader *reader);
