#include "input/join/strand.h"

#include "base/limits.h"
#include "input/join/parts.h"
#include "stream/fields.h"

#define NOT_SAMPLED "[not sampled]"

/* A stack recorded further than this from a switch-out, in ns, is that of another wait. */
enum { WAIT_TOLERANCE = 500000 };

static bool is_present(const struct kept_sample *kept)
{
	return kept->sample.depth;
}

static void forget(struct kept_sample *kept)
{
	kept->sample.depth = 0;
}

static void keep(struct kept_sample *kept, const struct sample *sample)
{
	ARRAY_RESERVE(kept->stack, sample->depth);
	memcpy(kept->stack.items, sample->frames, sample->depth * sizeof(frame_id));
	kept->sample = *sample;
	kept->sample.frames = kept->stack.items;
}

static const frame_id *markers_of(const struct piece *piece)
{
	return piece->kept.sample.frames + piece->kept.sample.depth - piece->markers;
}

static size_t piece_count(const struct strand *strand, const struct loom *loom)
{
	return strand->pieces ? loom->layer_count : 0;
}

/* The first open piece that knows the thread's state, or else the first that may stand for it. */
static const struct piece *leading_piece(const struct strand *strand, const struct loom *loom)
{
	const struct piece *leading = NULL;
	for (size_t i = 0; i < piece_count(strand, loom); i++) {
		const struct piece *piece = &strand->pieces[i];
		if (!is_present(&piece->kept) || !piece->gives_state)
			continue;
		if (!context_of(loom->dictionary, piece->kept.sample.context)->state_unknown)
			return piece;
		leading = leading ? leading : piece;
	}
	return leading;
}

static bool is_waiting(const struct loom *loom, const struct piece *piece)
{
	return piece && context_of(loom->dictionary, piece->kept.sample.context)->off_cpu;
}

static bool is_running(const struct loom *loom, const struct piece *piece)
{
	return piece && !is_waiting(loom, piece) &&
	       !context_of(loom->dictionary, piece->kept.sample.context)->state_unknown;
}

static void push_frames(struct loom *loom, const frame_id *frames, size_t count)
{
	if (!count)
		return;
	ARRAY_RESERVE(loom->stack, loom->stack.count + count);
	memcpy(loom->stack.items + loom->stack.count, frames, count * sizeof(*frames));
	loom->stack.count += count;
}

static void push_frame(struct loom *loom, frame_id frame)
{
	ARRAY_PUSH(loom->stack, frame);
}

/* Writes the sample with the loom's stack, under the open markers: the first layer's outermost. */
static void write_marked(const struct strand *strand, struct loom *loom, struct sample sample)
{
	struct dictionary *dictionary = loom->dictionary;
	size_t innermost = loom->stack.count;
	for (size_t i = piece_count(strand, loom); i--;)
		if (is_present(&strand->pieces[i].kept))
			push_frames(loom, markers_of(&strand->pieces[i]),
				    strand->pieces[i].markers);
	if (innermost < loom->stack.count) {
		struct context context = *context_of(dictionary, sample.context);
		name_id marker = frame_of(dictionary, loom->stack.items[innermost])->symbol;
		if (fields_find(dictionary, context.fields, KEY_MARKER) != marker) {
			context.fields = fields_set(dictionary, context.fields, KEY_MARKER, marker);
			sample.context = intern_context(dictionary, context);
		}
	}
	if (!loom->stack.count)
		push_frame(loom, intern_empty_frame(dictionary));
	if (loom->stack.count > LIMIT_STACK_DEPTH)
		fail("%s: with its markers, a stack is past the limit of %d frames", loom->name,
		     LIMIT_STACK_DEPTH);
	sample.frames = loom->stack.items;
	sample.depth = (uint32_t)loom->stack.count;
	sink_sample(loom->sink, &sample);
	loom->stack.count = 0;
}

/* A blocked reason stays the leaf; the frame that stands for an empty stack goes. */
static void push_own_frames(struct loom *loom, const struct piece *piece)
{
	const struct sample *sample = &piece->kept.sample;
	for (size_t i = 0; i < sample->depth - piece->markers; i++) {
		const struct frame *frame = frame_of(loom->dictionary, sample->frames[i]);
		if (frame->symbol || frame->file)
			push_frame(loom, sample->frames[i]);
	}
}

/* Writes the open pieces up to `end`, with the stack that is at hand. */
static void write_until(struct strand *strand, struct loom *loom, uint64_t end)
{
	uint64_t begin = strand->written_until;
	const struct piece *leading = leading_piece(strand, loom);
	strand->written_until = MAX(begin, end);
	if (!leading || end <= begin)
		return;
	push_own_frames(loom, leading);
	if (is_waiting(loom, leading)) {
		push_frames(loom, strand->wait.sample.frames, strand->wait.sample.depth);
	} else if (is_present(&strand->latest)) {
		push_frames(loom, strand->latest.sample.frames, strand->latest.sample.depth);
	} else if (is_running(loom, leading) && strand->is_recorded) {
		struct frame frame = { .symbol = intern_name(loom->dictionary, TEXT(NOT_SAMPLED)) };
		push_frame(loom, intern_frame(loom->dictionary, frame));
	}
	write_marked(strand, loom,
		     (struct sample){ .time = begin,
				      .weight = end - begin,
				      .count = 1,
				      .context = leading->kept.sample.context });
}

static void cut_at(struct strand *strand, struct loom *loom, uint64_t time)
{
	write_until(strand, loom, time);
	forget(&strand->latest);
}

void strand_advance(struct strand *strand, struct loom *loom, uint64_t time)
{
	for (;;) {
		struct piece *first = NULL;
		for (size_t i = 0; i < piece_count(strand, loom); i++) {
			struct piece *piece = &strand->pieces[i];
			if (is_present(&piece->kept) && (!first || piece->end < first->end))
				first = piece;
		}
		if (!first || first->end > time)
			return;
		cut_at(strand, loom, first->end);
		forget(&first->kept);
	}
}

static uint64_t distance_from_switch(const struct strand *strand, const struct sample *wait)
{
	return wait->time > strand->wait_begin ? wait->time - strand->wait_begin
					       : strand->wait_begin - wait->time;
}

/* Where the trace starts in the middle of a wait, the recording may know that it lasted. */
static bool belongs_to_wait(const struct strand *strand, const struct loom *loom,
			    const struct sample *wait)
{
	return distance_from_switch(strand, wait) <= WAIT_TOLERANCE ||
	       (wait->time < strand->wait_begin &&
		sample_end(loom->dictionary, wait) > strand->wait_begin + WAIT_TOLERANCE);
}

static void follow_wait(struct strand *strand, struct loom *loom, const struct piece *piece)
{
	uint64_t begin = piece->kept.sample.time;
	bool continues = strand->wait_end && begin <= strand->wait_end;
	strand->wait_end = piece->end;
	if (continues)
		return;
	strand->wait_begin = begin;
	forget(&strand->wait);
	if (is_present(&strand->next_wait) &&
	    belongs_to_wait(strand, loom, &strand->next_wait.sample))
		keep(&strand->wait, &strand->next_wait.sample);
	forget(&strand->next_wait);
}

/* A trace that only lends its markers must not cut the thread's time at its own switches. */
static bool prolongs(const struct piece *open, const struct sample *piece, uint32_t markers)
{
	return is_present(&open->kept) && !open->gives_state && open->end == piece->time &&
	       open->markers == markers &&
	       !memcmp(markers_of(open), piece->frames + piece->depth - markers,
		       markers * sizeof(frame_id));
}

void strand_add_piece(struct strand *strand, struct loom *loom, size_t layer,
		      const struct sample *piece, bool gives_state)
{
	if (!strand->pieces)
		strand->pieces = allocate(loom->layer_count, sizeof(*strand->pieces));
	struct piece *open = &strand->pieces[layer];
	uint32_t markers = marker_depth(loom->dictionary, piece);
	if (!prolongs(open, piece, markers)) {
		strand_advance(strand, loom, piece->time);
		cut_at(strand, loom, piece->time);
		keep(&open->kept, piece);
	}
	open->end = sample_end(loom->dictionary, piece);
	open->markers = markers;
	open->gives_state = gives_state;
	if (open == leading_piece(strand, loom) && is_waiting(loom, open))
		follow_wait(strand, loom, open);
}

bool strand_add_sample(struct strand *strand, struct loom *loom, const struct sample *sample)
{
	strand_advance(strand, loom, sample->time);
	if (!is_running(loom, leading_piece(strand, loom)))
		return false;
	uint64_t previous = strand->latest.sample.time;
	if (is_present(&strand->latest))
		write_until(strand, loom, previous + (sample->time - previous) / 2);
	keep(&strand->latest, sample);
	return true;
}

void strand_add_wait(struct strand *strand, struct loom *loom, const struct sample *wait)
{
	strand_advance(strand, loom, wait->time - MIN(wait->time, WAIT_LEAD));
	bool is_of_open_wait = is_waiting(loom, leading_piece(strand, loom)) &&
			       belongs_to_wait(strand, loom, wait) &&
			       (!is_present(&strand->wait) ||
				distance_from_switch(strand, wait) <
					distance_from_switch(strand, &strand->wait.sample));
	keep(is_of_open_wait ? &strand->wait : &strand->next_wait, wait);
}

void strand_mark_sample(struct strand *strand, struct loom *loom, const struct sample *sample)
{
	strand_advance(strand, loom, sample->time);
	push_frames(loom, sample->frames, sample->depth);
	write_marked(strand, loom, *sample);
}

static void visit_kept(struct kept_sample *kept, struct keeper *keeper, id_rewriter *rewrite)
{
	if (is_present(kept))
		rewrite(keeper, &kept->sample.context, kept->stack.items, kept->sample.depth);
}

void strand_visit(struct strand *strand, const struct loom *loom, struct keeper *keeper,
		  id_rewriter *rewrite)
{
	for (size_t i = 0; i < piece_count(strand, loom); i++)
		visit_kept(&strand->pieces[i].kept, keeper, rewrite);
	visit_kept(&strand->latest, keeper, rewrite);
	visit_kept(&strand->wait, keeper, rewrite);
	visit_kept(&strand->next_wait, keeper, rewrite);
}

void strand_release(struct strand *strand, const struct loom *loom)
{
	for (size_t i = 0; i < piece_count(strand, loom); i++)
		free(strand->pieces[i].kept.stack.items);
	free(strand->pieces);
	free(strand->latest.stack.items);
	free(strand->wait.stack.items);
	free(strand->next_wait.stack.items);
}
