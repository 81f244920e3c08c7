#include "frames/path/piece.h"

#include "base/limits.h"
#include "frames/path/piece_context.h"
#include "stream/fields.h"
#include "stream/unread.h"

/* What sp-record puts in `waits_on` when a process that it does not record held the CPU. */
#define OUTSIDE_PROCESS "process:"

struct piece_writer {
	struct stage *stage;
	struct dictionary *dictionary;
	struct kinds *kinds;
	struct piece_contexts contexts;
	size_t depth_read; /* of a stack, at most */
	frame_list stack;
	struct buffer text;

	/* Of sum_piece(), when it has a weight. */
	struct sample sum;
	struct recipe sum_recipe;
	frame_id sum_leaf;

	struct reset_watch watch;
	frame_id empty_frame;
	struct memo joints[VIAS]; /* by the name of the thread */
};

struct piece_writer *piece_writer_create(struct stage *stage, struct kinds *kinds)
{
	struct piece_writer *writer = NEW(struct piece_writer);
	*writer = (struct piece_writer){ .stage = stage,
					 .dictionary = stage->dictionary,
					 .kinds = kinds,
					 .contexts = { .dictionary = stage->dictionary,
						       .kinds = kinds } };
	return writer;
}

void piece_writer_destroy(struct piece_writer *writer)
{
	piece_contexts_release(&writer->contexts);
	free(writer->stack.items);
	buffer_release(&writer->text);
	for (size_t i = 0; i < VIAS; i++)
		memo_release(&writer->joints[i]);
	free(writer);
}

static void forget_after_reset(struct piece_writer *writer)
{
	if (!dictionary_was_reset(writer->dictionary, &writer->watch))
		return;
	/* Fast path for a table that follows: only what it reads is made. */
	struct sample_needs needs = stage_next_needs(writer->stage);
	writer->depth_read = needs.depth;
	writer->contexts.fields_read = needs.fields;
	piece_contexts_forget(&writer->contexts);
	writer->empty_frame = intern_empty_frame(writer->dictionary);
}

static enum via via_of(const struct interval *waiting)
{
	if (waiting->awaited->kind == TIMELINE_QUEUE)
		return VIA_GPU;
	return waiting->awaited->kind == TIMELINE_CPU ? VIA_PREEMPTION : VIA_WAKEUP;
}

static frame_id joint(struct piece_writer *writer, enum via via, name_id thread)
{
	struct dictionary *dictionary = writer->dictionary;
	uint32_t *known = memo_at(&writer->joints[via], dictionary, thread);
	if (!*known) {
		writer->text.size = 0;
		buffer_add(&writer->text,
			   via == VIA_PREEMPTION ? TEXT("preempted by ") : TEXT("waits for "));
		buffer_add(&writer->text,
			   via == VIA_GPU ? TEXT("the GPU") : name_text(dictionary, thread));
		struct frame frame = { .file = intern_name(dictionary, TEXT(BLAME_FILE)) };
		frame.symbol = intern_name(dictionary, buffer_text(&writer->text));
		*known = 1 + intern_frame(dictionary, frame);
	}
	return *known - 1;
}

static void add_stack(struct piece_writer *writer, const frame_id *frames, size_t depth)
{
	/* Beside a joint, the one frame of an empty stack would say nothing. */
	if (depth == 1 && frames[0] == writer->empty_frame)
		return;
	ARRAY_RESERVE(writer->stack, writer->stack.count + depth);
	frame_id *end = writer->stack.items + writer->stack.count;
	for (size_t i = 0; i < depth; i++)
		end[i] = frames[i];
	writer->stack.count += depth;
}

/* For a chain's last interval, when it waits for something that has no interval of its own. */
static void add_loose_end(struct piece_writer *writer, const struct interval *last,
			  name_id waits_on, struct recipe *recipe)
{
	struct text process = name_text(writer->dictionary, waits_on);
	if (last->awaited && via_of(last) == VIA_GPU) {
		ARRAY_PUSH(writer->stack, joint(writer, VIA_GPU, 0));
	} else if (last->state == THREAD_RUNNABLE && text_take_prefix(&process, OUTSIDE_PROCESS)) {
		name_id name = intern_name(writer->dictionary, process);
		ARRAY_PUSH(writer->stack, joint(writer, VIA_PREEMPTION, name));
		recipe->culprit = outside_thread(&writer->contexts, name);
		recipe->via = VIA_PREEMPTION;
	}
}

/* Also builds the stack, from the culprit's leaf to the waiter's root. */
static struct recipe recipe_of_chain(struct piece_writer *writer, const struct chain *chain)
{
	size_t last = chain->links.count - 1, decider = SIZE_MAX;
	struct recipe recipe = { .via = last ? via_of(chain_interval(chain, last - 1)) : VIA_SELF };
	if (is_read(&writer->contexts, KEY_KIND) || is_read(&writer->contexts, KEY_WAITS_ON))
		recipe.kind = kind_of_chain(writer->kinds, chain, &decider);
	name_id awaited = 0;
	bool reads_inferred = is_read(&writer->contexts, KEY_INFERRED);
	for (size_t i = last + 1; i--;) {
		/* The links between may have nothing more to give. */
		if (writer->stack.count >= writer->depth_read && !reads_inferred &&
		    recipe.last_thread)
			i = decider <= i ? decider : 0;
		const struct interval *interval = chain_interval(chain, i);
		const struct timeline *timeline = chain->links.items[i].timeline;
		struct context_summary summary = summary_of(&writer->contexts, interval->context);
		if (!recipe.last_thread && timeline->kind == TIMELINE_THREAD)
			recipe.last_thread = summary.thread;
		if (i == last)
			recipe.culprit = summary.thread;
		if (i == last && summary.waits_on && !chain->is_cut)
			add_loose_end(writer, interval, summary.waits_on, &recipe);
		if (writer->stack.count < writer->depth_read) {
			if (i < last)
				ARRAY_PUSH(writer->stack, joint(writer, via_of(interval), awaited));
			add_stack(writer, timeline_stack(timeline, interval), interval->depth);
		}
		recipe.waits_on = i == decider ? summary.waits_on : recipe.waits_on;
		recipe.inferred =
			summary.inferred && reads_inferred ? summary.inferred : recipe.inferred;
		recipe.waiter = summary.own;
		awaited = summary.name;
	}
	recipe.waits_on = is_read(&writer->contexts, KEY_WAITS_ON) ? recipe.waits_on : 0;
	return recipe;
}

static struct recipe recipe_of_own(struct piece_writer *writer, context_id context)
{
	struct context_summary summary = summary_of(&writer->contexts, context);
	return (struct recipe){ .waiter = context,
				.culprit = summary.thread,
				.last_thread = summary.thread,
				.waits_on = summary.waits_on,
				.inferred = summary.inferred,
				.phase = PHASE_KINDS };
}

static void add_field(struct dictionary *dictionary, struct context *context, key_id key,
		      struct text value)
{
	if (value.size)
		context->fields = fields_append(dictionary, context->fields, key,
						intern_name(dictionary, value));
}

/* For a time of which nothing is known. The thread lends its name from its last interval. */
static struct recipe recipe_of_gap(struct piece_writer *writer, const struct timeline *thread,
				   const struct frame_phase *phase)
{
	struct dictionary *dictionary = writer->dictionary;
	struct context context = { .tid = thread->id,
				   .pid = phase->pid,
				   .cpu = NO_ID,
				   .event = intern_name(dictionary, TEXT(TRACE_CLOCK)),
				   .state_unknown = true,
				   .kind = KIND_INTERVAL };
	if (timeline_last(thread))
		context.thread_name =
			context_of(dictionary, timeline_last(thread)->context)->thread_name;
	if (phase->input.size)
		context.input = intern_name(dictionary, phase->input);
	add_field(dictionary, &context, KEY_SCHED, thread_state_name(THREAD_UNKNOWN));
	add_field(dictionary, &context, KEY_PROCESS, phase->process);
	add_field(dictionary, &context, KEY_PHASE, nth_word(PHASE_NAMES, phase->kind));
	struct recipe recipe = recipe_of_own(writer, intern_context(dictionary, context));
	recipe.kind =
		kind_of_sample(writer->kinds, (struct sample){ .context = recipe.waiter,
							       .depth = 1,
							       .frames = &writer->empty_frame });
	return recipe;
}

/* Whether the piece begins only because a field of some interval changed. */
static bool is_continued(const struct chain *chain)
{
	bool found = false;
	for (size_t i = chain->links.count; i--;) {
		const struct interval *interval = chain_interval(chain, i);
		if (interval->span.begin == chain->span.begin && !interval->is_continued)
			return false;
		found |= interval->span.begin == chain->span.begin;
	}
	return found;
}

void write_piece(struct piece_writer *writer, const struct timeline *thread,
		 const struct chain *chain, const struct frame_phase *phase)
{
	forget_after_reset(writer);
	writer->stack.count = 0;
	struct recipe recipe = chain->links.count ? recipe_of_chain(writer, chain)
						  : recipe_of_gap(writer, thread, phase);
	recipe.phase = phase ? phase->kind : PHASE_KINDS;
	if (!writer->stack.count)
		ARRAY_PUSH(writer->stack, writer->empty_frame);
	struct sample piece = {
		.time = chain->span.begin,
		.weight = chain->span.end - chain->span.begin,
		.count = phase || !is_continued(chain),
		.context = context_of_piece(&writer->contexts, &recipe, phase ? phase->slice : 0),
		.depth = (uint32_t)MIN(writer->stack.count, LIMIT_STACK_DEPTH),
		.frames = writer->stack.items,
	};
	stage_emit_sample(writer->stage, &piece);
}

void sum_piece(struct piece_writer *writer, const struct chain *chain)
{
	forget_after_reset(writer);
	writer->stack.count = 0;
	struct recipe recipe = recipe_of_chain(writer, chain);
	recipe.phase = PHASE_KINDS;
	frame_id leaf = writer->stack.count && writer->depth_read ? writer->stack.items[0]
								  : writer->empty_frame;
	if (leaf != writer->sum_leaf || memcmp(&recipe, &writer->sum_recipe, sizeof(recipe)) != 0)
		flush_pieces(writer);
	if (!writer->sum.weight) {
		writer->sum.time = chain->span.begin;
		writer->sum_recipe = recipe;
		writer->sum_leaf = leaf;
	}
	writer->sum.weight += chain->span.end - chain->span.begin;
	writer->sum.count += !is_continued(chain);
}

void flush_pieces(struct piece_writer *writer)
{
	struct sample *sum = &writer->sum;
	if (!sum->weight)
		return;
	sum->context = context_of_piece(&writer->contexts, &writer->sum_recipe, 0);
	sum->depth = 1;
	sum->frames = &writer->sum_leaf;
	stage_emit_sample(writer->stage, sum);
	sum->weight = sum->count = 0;
}

void write_passing(struct piece_writer *writer, struct sample sample)
{
	const struct context *context = context_of(writer->dictionary, sample.context);
	if (context->kind == KIND_SAMPLED && !context->repeats) {
		forget_after_reset(writer);
		struct recipe recipe = recipe_of_own(writer, sample.context);
		sample.context = context_of_piece(&writer->contexts, &recipe, 0);
	}
	stage_emit_sample(writer->stage, &sample);
}
