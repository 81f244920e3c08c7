#include "input/join/overlay.h"

#include "input/join/stacks.h"
#include "stream/fields.h"

/* A thread's interval in one layer. It is open while it has frames. */
struct open_interval {
	frame_list frames;
	uint64_t end, count;
	context_id context;
	uint32_t markers; /* how many of its frames */
	bool gives_state;
};

struct overlaid_thread {
	struct open_interval *intervals; /* by layer */
	uint64_t written_until;
};

struct overlay {
	struct sink *sink;
	struct dictionary *dictionary;
	const char *input;
	size_t layer_count;
	struct queue *out;
	struct tuple_table tids;
	ARRAY(struct overlaid_thread) threads; /* by index in `tids` */
	frame_list stack;
};

static size_t visit_open(void *owner, struct keeper *keeper, id_rewriter *rewrite)
{
	struct overlay *overlay = owner;
	for (size_t i = 0; i < overlay->threads.count; i++) {
		for (size_t j = 0; j < overlay->layer_count; j++) {
			struct open_interval *open = &overlay->threads.items[i].intervals[j];
			if (open->frames.count)
				rewrite(keeper, &open->context, open->frames.items,
					open->frames.count);
		}
	}
	return overlay->threads.count;
}

struct overlay *overlay_create(struct sink *sink, const char *input, size_t layer_count,
			       struct queue *out)
{
	struct overlay *overlay = NEW(struct overlay);
	*overlay = (struct overlay){ sink, sink_dictionary(sink), input, layer_count, .out = out };
	sink_add_holder(sink, (struct id_holder){ visit_open, overlay });
	return overlay;
}

static struct overlaid_thread *thread_of(struct overlay *overlay, int64_t tid)
{
	size_t index = tuple_table_intern(&overlay->tids, &tid, sizeof(tid));
	if (index == overlay->threads.count)
		ARRAY_PUSH(
			overlay->threads,
			(struct overlaid_thread){
				allocate(overlay->layer_count, sizeof(struct open_interval)), 0 });
	return &overlay->threads.items[index];
}

static const frame_id *markers_of(const struct open_interval *open)
{
	return open->frames.items + open->frames.count - open->markers;
}

/* The first that knows the thread's state, or else the first that may stand for it. */
static const struct open_interval *leading_interval(const struct overlay *overlay,
						    const struct overlaid_thread *thread)
{
	const struct open_interval *leading = NULL;
	for (size_t i = 0; i < overlay->layer_count; i++) {
		const struct open_interval *open = &thread->intervals[i];
		if (!open->frames.count || !open->gives_state)
			continue;
		if (!context_of(overlay->dictionary, open->context)->state_unknown)
			return open;
		leading = leading ? leading : open;
	}
	return leading;
}

/* Gives the sample the overlay's stack, under the open markers: the first layer's outermost. */
static void mark(struct overlay *overlay, const struct overlaid_thread *thread,
		 struct sample *sample)
{
	struct dictionary *dictionary = overlay->dictionary;
	frame_list *stack = &overlay->stack;
	size_t innermost = stack->count;
	for (size_t i = overlay->layer_count; i--;)
		if (thread->intervals[i].frames.count)
			add_frames(stack, markers_of(&thread->intervals[i]),
				   thread->intervals[i].markers);
	if (innermost < stack->count) {
		struct context context = *context_of(dictionary, sample->context);
		name_id marker = frame_of(dictionary, stack->items[innermost])->symbol;
		if (fields_find(dictionary, context.fields, KEY_MARKER) != marker) {
			context.fields = fields_set(dictionary, context.fields, KEY_MARKER, marker);
			sample->context = intern_context(dictionary, context);
		}
	}
	take_stack(sample, stack, dictionary, overlay->input);
}

static void write_until(struct overlay *overlay, struct overlaid_thread *thread, uint64_t end)
{
	uint64_t begin = thread->written_until;
	const struct open_interval *leading = leading_interval(overlay, thread);
	thread->written_until = MAX(begin, end);
	if (!leading || end <= begin)
		return;
	struct sample piece = { .time = begin,
				.weight = end - begin,
				.count = leading->count,
				.context = leading->context,
				.depth = (uint32_t)leading->frames.count,
				.frames = leading->frames.items };
	add_own_frames(&overlay->stack, overlay->dictionary, &piece, leading->markers);
	mark(overlay, thread, &piece);
	queue_add(overlay->out, piece.time, overlay->dictionary, &piece);
}

/* Writes and closes the intervals that end by `time`. */
static void advance(struct overlay *overlay, struct overlaid_thread *thread, uint64_t time)
{
	for (;;) {
		struct open_interval *first = NULL;
		for (size_t i = 0; i < overlay->layer_count; i++) {
			struct open_interval *open = &thread->intervals[i];
			if (open->frames.count && (!first || open->end < first->end))
				first = open;
		}
		if (!first || first->end > time)
			return;
		write_until(overlay, thread, first->end);
		first->frames.count = 0;
	}
}

/* A trace that only lends its markers must not cut the thread's time at its own switches. */
static bool prolongs(const struct open_interval *open, const struct sample *interval,
		     uint32_t markers)
{
	return open->frames.count && !open->gives_state && open->end == interval->time &&
	       open->markers == markers &&
	       !memcmp(markers_of(open), interval->frames + interval->depth - markers,
		       markers * sizeof(frame_id));
}

void overlay_add(struct overlay *overlay, size_t layer, const struct sample *interval,
		 bool gives_state)
{
	struct overlaid_thread *thread =
		thread_of(overlay, context_of(overlay->dictionary, interval->context)->tid);
	struct open_interval *open = &thread->intervals[layer];
	uint32_t markers = marker_depth(overlay->dictionary, interval);
	if (!prolongs(open, interval, markers)) {
		advance(overlay, thread, interval->time);
		write_until(overlay, thread, interval->time);
		set_frames(&open->frames, interval);
		open->context = interval->context;
		open->count = interval->count;
	}
	open->end = sample_end(overlay->dictionary, interval);
	open->markers = markers;
	open->gives_state = gives_state;
}

void overlay_mark(struct overlay *overlay, int64_t traced_tid, struct sample *sample)
{
	struct overlaid_thread *thread = thread_of(overlay, traced_tid);
	advance(overlay, thread, sample->time);
	set_frames(&overlay->stack, sample);
	mark(overlay, thread, sample);
}

void overlay_finish(struct overlay *overlay)
{
	sink_remove_holder(overlay->sink, overlay);
	for (size_t i = 0; i < overlay->threads.count; i++) {
		struct overlaid_thread *thread = &overlay->threads.items[i];
		advance(overlay, thread, NO_TIME);
		for (size_t j = 0; j < overlay->layer_count; j++)
			free(thread->intervals[j].frames.items);
		free(thread->intervals);
	}
	free(overlay->threads.items);
	free(overlay->stack.items);
	tuple_table_release(&overlay->tids);
	free(overlay);
}
