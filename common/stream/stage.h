/*
 * A filter is a stage: it is handed items, hands items on, and is told when its input ends. It owns
 * no loop, file or global; stream/chain/chain.h reads, pushes and closes. filters/sp-prune.c is a
 * small one.
 *
 * The stages of a chain share a dictionary. A stage may reset it only while it takes an ITEM_END.
 */
#pragma once

#include "os/output.h"
#include "stream/view.h"

struct stage;

/* Every function may be NULL. They are called in this order. */
struct stage_type {
	struct command command;
	size_t size; /* of its own struct, which starts with a `struct stage` and starts zeroed */
	bool writes_report; /* the first value of stage.writes_report */
	bool renumbers;	    /* its ids are the same, whatever those of its input are */
	bool is_plumbing; /* `sample` takes timed records too, and the view is not told of either */
	bool stands_alone; /* a program that only has `read`, opens no output, and joins no chain */

	/* After the options: checks them, and takes the operands that are not input files. */
	void (*prepare)(struct stage *stage, struct arguments *operands);
	/* The view's dictionary and the output are there. */
	void (*start)(struct stage *stage);

	/* Of a source, which reads its own kind of file and so comes first in a chain. */
	void (*read)(struct stage *stage, struct arguments files);
	/* Takes each ITEM_SAMPLE. Without it, `item` does. */
	void (*sample)(struct stage *stage, const struct sample *sample);
	/* Takes the other items. Without it they are handed on, or skipped by a report. */
	void (*item)(struct stage *stage, const struct stream_item *item);
	/*
	 * Is offered each repeat (repeat.h), and returns false to get its pieces instead. It is
	 * also shown each end of a slice, after those pieces.
	 */
	bool (*repeat)(struct stage *stage, const struct sample *packed);
	/* Of a stage that works in a thread of its own; see stage_catch_up(). */
	void (*catch_up)(struct stage *stage);

	/* The input has ended well: hands on or writes what is left, and frees what it holds. */
	void (*finish)(struct stage *stage);
	/* Frees what is slow to free, once the output is closed and nobody waits. */
	void (*release)(struct stage *stage);
};

/* The options that all stages share. */
struct stream_settings {
	const char *output;
	bool allow_truncated, compact, text, fixed_strings;
};

/*
 * What a report reads of a trace. A source that comes right before it, in a chain or through a
 * pipe, may leave the rest out. The numbers are part of the stream format.
 */
enum trace_use {
	USES_WHOLE_TRACE,
	USES_ONLY_STACKS, /* no CPU, waker, marker or other field that varies within a state */
	USES_ONLY_STATES, /* each thread's total time and samples in each state */
	USES_ONLY_TIMED,  /* no intervals */
};

static inline bool reads_few_fields(enum trace_use use)
{
	return use == USES_ONLY_STATES || use == USES_ONLY_STACKS;
}

struct stage {
	const struct stage_type *type;
	const char *name; /* in messages */
	struct stream_settings settings;
	bool is_first;
	bool runs_ahead; /* of a source: some later stages run in a second thread */

	/* A stage may set these in `prepare`. */
	bool writes_report;	/* to `output`, in place of handing items on; it needs weights */
	struct stage *delegate; /* does all the work of a report, such as that of one format */
	uint64_t stored_bytes;	/* of a source's files, if it may run ahead of the later stages */
	/* With these two, a chain need not copy a source's items (chain/mirror.h). */
	bool passes_ids;  /* it never resets its input's dictionary, nor reads a context's input */
	bool imports_ids; /* it only reads that dictionary, and fills in the input itself */

	enum trace_use trace_use; /* it may set this in `start` too */
	bool reads_only_times;	  /* it hands every sample on, so the next stage's use counts */

	/* Of its input. A source has none, and uses only the dictionary. */
	struct stream_view *view;
	struct output *output; /* of the whole chain; only the last stage writes to it */
	/* Of what it hands on: the view's, unless `start` puts a new one here, which is freed for
	 * it. */
	struct dictionary *dictionary;
	int status; /* the exit status, for a stage to raise */

	struct stage *next;
	bool has_encoding;
	enum stream_encoding encoding; /* that it writes, or would in a pipe */
	struct repeater *repeater;     /* of the repeats that it has not taken in this segment */
	struct buffer closing;	       /* the ITEM_END that is held back */
};

/* For a `struct command`: -o and --allow-truncated; -c and --text; -F. */
extern const struct option_spec stream_io_options[], stream_encoding_options[], pattern_options[];
#define STREAM_IO_OPTIONS                                           \
	{                                                           \
		stream_io_options, offsetof(struct stage, settings) \
	}
#define STREAM_ENCODING_OPTIONS                                           \
	{                                                                 \
		stream_encoding_options, offsetof(struct stage, settings) \
	}
#define PATTERN_OPTIONS                                           \
	{                                                         \
		pattern_options, offsetof(struct stage, settings) \
	}

/* Release it with stage_destroy(). */
struct stage *stage_create(const struct stage_type *type);
void stage_destroy(struct stage *stage);

/* Hands on a sample, a marker or a counter. */
void stage_emit_sample(struct stage *stage, const struct sample *sample);
/*
 * Hands on any other record. A `lost_situation:` is held back until the next segment or until the
 * stage has finished, so that a late failure still leaves the stream unclosed.
 */
void stage_emit_record(struct stage *stage, struct text record);
void stage_emit(struct stage *stage, const struct stream_item *item);

/* What it writes unless -c or --text says otherwise. The first call holds; a view makes one. */
void stage_suggest_encoding(struct stage *stage, enum stream_encoding encoding);
/* Whether -c makes it or a later stage write the ids of its input. */
bool stage_asks_for_compact(const struct stage *stage);
/* Returns when the later stages have taken all that a source has handed on. */
void stage_catch_up(struct stage *source);

/* The `repeat` of a report that has no use for markers and counters. */
bool stage_skip_timed_repeats(struct stage *stage, const struct sample *packed);

/* For whoever drives a stage. `stage_take` wants the item noted in the view first. */
void stage_start(struct stage *stage);
void stage_take(struct stage *stage, const struct stream_item *item);
void stage_take_repeat(struct stage *stage, const struct sample *packed);
void stage_finish(struct stage *stage);
