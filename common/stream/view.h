/* What a stage knows of its input so far. The reader, or the stage before, keeps it up to date. */
#pragma once

#include "cli/options.h"
#include "stream/item.h"
#include "stream/memo.h"
#include "stream/segment.h"
#include "stream/timed.h"

/* How a stage's patterns are read; see match/pattern.h. */
struct pattern_style {
	bool are_literal;     /* -F */
	bool see_short_names; /* a symbol also matches as --short prints it */
};

/* Set `dictionary` and `input`, and zero the rest. */
struct stream_view {
	/* What the stage asks of its input, before the first item. */
	bool needs_weights;	/* refuse off-CPU text that sp-decode has not weighed */
	const char *needs_time; /* names the option that must refuse samples without a time */
	bool reads_only_leaves; /* so a source may leave out the callers */
	/* With that, the only built-in fields that it reads: a bit for each key, and 0 for cpu. */
	uint64_t fields_read;
	/*
	 * With those: it reads no timed record, and takes threads in any order. A thread's
	 * neighbouring samples may come as one.
	 */
	bool only_sums;
	bool reads_no_stacks; /* with that */
	bool skips_markers;   /* and counters, in a segment that has a sample */
	bool lists_missing;   /* it tells the user of missing events, so earlier stages need not */
	struct pattern_style patterns;

	struct dictionary *dictionary; /* reset between items when it is full */
	enum stream_encoding encoding; /* of the current segment */
	struct segment segment;
	struct stream_totals totals;
	const char *input; /* the file being read */
	uint64_t line;	   /* of the current item; 0 inside a chain */

	ARRAY(key_id) sample_keys; /* of the samples' added fields, as they first came */
	ARRAY(bool) has_key;	   /* the same, by key */
	struct memo seen_contexts;
};

void view_release(struct stream_view *view);

/* Whether a sample so far has had a field with this key. */
bool view_has_key(const struct stream_view *view, key_id key);

/* Fails with the place of the current item before the message. */
_Noreturn void stream_fail(const struct stream_view *view, const char *format, ...) PRINTF_LIKE(2);

/* Each item goes to this or view_note_sample() before the stage sees it. Both may refuse it. */
void view_note_record(struct stream_view *view, const struct stream_item *item);

/* The slow parts of view_note_sample(). */
void view_note_context(struct stream_view *view, context_id context);
void view_note_timeless(const struct stream_view *view, const struct sample *sample);

static inline enum item_kind view_note_sample(struct stream_view *view, const struct sample *sample)
{
	struct segment *segment = &view->segment;
	const struct context *context = context_of(view->dictionary, sample->context);
	if (context->fields && !*memo_at(&view->seen_contexts, view->dictionary, sample->context))
		view_note_context(view, sample->context);
	if (sample->time == NO_TIME)
		view_note_timeless(view, sample);
	if (context->kind >= KIND_MARKER || context->repeats)
		return ITEM_TIMED;
	segment->samples = checked_add(segment->samples, sample->count);
	if (sample->time == NO_TIME)
		return ITEM_SAMPLE;
	uint64_t end = sample_end(view->dictionary, sample);
	if (!segment->has_span) {
		if (!segment->has_times)
			segment->span = (struct span){ sample->time, end };
		segment->span.begin = MIN(segment->span.begin, sample->time);
		segment->span.end = MAX(segment->span.end, end);
	}
	segment->has_times = true;
	return ITEM_SAMPLE;
}
