/* The `sample:`, `marker:`, `counter:` and `job:` records as text; see samplepipe-stream(5). */
#pragma once

#include "os/input.h"
#include "stream/encoding/context_texts.h"
#include "stream/encoding/frame_text_cache.h"
#include "stream/encoding/lane.h"

/* The standard fields in the order they are written. These are the values of field.place. */
enum sample_place {
	PLACE_LAST,
	PLACE_EVENT,
	PLACE_TIME,
	PLACE_WEIGHT,
	PLACE_COUNT,
	PLACE_SQUARES,
	PLACE_TID,
	PLACE_THREAD_NAME,
	PLACE_PID,
	PLACE_CPU,
	PLACE_STATE,
	PLACE_PREEMPTED,
	SAMPLE_PLACES,
};

enum frame_place { PLACE_ADDRESS = 1, PLACE_FILE, PLACE_SYMBOL, FRAME_PLACES };

/* The name of the field at PLACE_SQUARES. */
static inline struct text squares_key(enum sample_kind kind)
{
	if (kind < KIND_MARKER)
		return TEXT("weight_squares");
	if (kind == KIND_JOB)
		return TEXT("queued");
	return kind == KIND_MARKER ? TEXT("self") : TEXT("value");
}

/* Both are empty when zeroed. */
struct text_writer {
	struct reset_watch watch;
	struct text_lane lanes[LANE_COUNT];
	struct context_texts contexts;
};

struct text_reader {
	struct reset_watch watch;
	struct text_lane lanes[LANE_COUNT];
	struct frame_text_cache known_frames;
	struct context_texts contexts;
	struct buffer context_key;
	frame_list new_frames;
	ARRAY(uint32_t) new_offsets;
};

void text_write_sample(struct text_writer *writer, const struct dictionary *dictionary,
		       const struct sample *sample, struct buffer *out);
void text_writer_release(struct text_writer *writer);

/* A whole record as it stands in the input, and where, for messages. */
struct raw_record {
	struct text text;
	struct input *input;
	uint64_t first_line;
	enum sample_kind kind; /* by its name alone */
	bool is_traced;
};

/* The sample's frames last until the next call. */
void text_parse_sample(struct text_reader *reader, struct dictionary *dictionary,
		       const struct raw_record *record, name_id input_name, struct sample *sample);
void text_reader_release(struct text_reader *reader);
