#include "frames/path/piece.h"

#include "base/limits.h"
#include "stream/fields.h"

enum via { VIA_SELF, VIA_WAKEUP, VIA_PREEMPTION, VIA_GPU, VIAS };
#define VIA_NAMES "self wakeup preemption gpu"

/* All that a piece's context is made from, but its frame's slice. */
struct recipe {
	context_id waiter, culprit;
	context_id last_thread; /* the culprit, unless that is a job */
	name_id waits_on, inferred;
	uint32_t via, phase; /* PHASE_KINDS outside frames */
	uint32_t kind;
};

/* The context that a recipe gave, and the same in the slice that last used it. */
struct made_context {
	context_id plain, sliced;
	uint64_t slice_plus_one;
};

struct piece_writer {
	struct stage *stage;
	struct dictionary *dictionary;
	struct kinds *kinds;
	key_id slice_key;
	frame_list stack;
	struct buffer text;

	struct reset_watch watch;
	frame_id empty_frame;
	struct tuple_table recipes;
	ARRAY(struct made_context) made; /* by recipe */
	struct memo joints[VIAS];	 /* by the name of the thread */
};

struct piece_writer *piece_writer_create(struct stage *stage, struct kinds *kinds)
{
	struct piece_writer *writer = NEW(struct piece_writer);
	writer->stage = stage;
	writer->dictionary = stage->dictionary;
	writer->kinds = kinds;
	writer->slice_key = intern_label_key(stage->dictionary, TEXT(SLICE_LABEL));
	return writer;
}

void piece_writer_destroy(struct piece_writer *writer)
{
	free(writer->stack.items);
	buffer_release(&writer->text);
	tuple_table_release(&writer->recipes);
	free(writer->made.items);
	for (size_t i = 0; i < VIAS; i++)
		memo_release(&writer->joints[i]);
	free(writer);
}

static void forget_after_reset(struct piece_writer *writer)
{
	if (!dictionary_was_reset(writer->dictionary, &writer->watch))
		return;
	tuple_table_release(&writer->recipes);
	writer->made.count = 0;
	writer->empty_frame = intern_empty_frame(writer->dictionary);
}

static name_id name_number(struct dictionary *dictionary, int64_t number)
{
	char digits[NUMBER_MAX_SIZE];
	return number == NO_ID
		       ? 0
		       : intern_name(dictionary, text_between(digits, put_signed(digits, number)));
}

static name_id field_of_context(const struct dictionary *dictionary, context_id context, key_id key)
{
	return fields_find(dictionary, context_of(dictionary, context)->fields, key);
}

/* A value of 0 removes the field. */
static void put_field(struct dictionary *dictionary, fields_id *fields, key_id key, name_id value)
{
	name_id old = fields_find(dictionary, *fields, key);
	if (value == old)
		return;
	if (!old)
		*fields = fields_append(dictionary, *fields, key, value);
	else if (value)
		*fields = fields_set(dictionary, *fields, key, value);
	else
		*fields = fields_without(dictionary, *fields, key);
}

static void add_culprit(struct dictionary *dictionary, fields_id *fields,
			const struct context *culprit, enum via via)
{
	*fields = fields_append(dictionary, *fields, KEY_CULPRIT, culprit->thread_name);
	*fields = fields_append(dictionary, *fields, KEY_CULPRIT_TID,
				name_number(dictionary, culprit->tid));
	*fields = fields_append(dictionary, *fields, KEY_VIA,
				intern_name(dictionary, nth_word(VIA_NAMES, via)));
	put_field(dictionary, fields, KEY_CULPRIT_PID, name_number(dictionary, culprit->pid));
	put_field(dictionary, fields, KEY_CULPRIT_PROCESS,
		  fields_find(dictionary, culprit->fields, KEY_PROCESS));
}

static void take_state(struct dictionary *dictionary, struct context *context,
		       const struct context *from)
{
	static const key_id keys[] = { KEY_SCHED, KEY_CORE, KEY_KHZ };
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		put_field(dictionary, &context->fields, keys[i],
			  fields_find(dictionary, from->fields, keys[i]));
	context->cpu = from->cpu;
	context->off_cpu = from->off_cpu;
	context->preempted = from->preempted;
}

static context_id make_context(struct piece_writer *writer, const struct recipe *recipe)
{
	struct dictionary *dictionary = writer->dictionary;
	struct context context = *context_of(dictionary, recipe->waiter);
	if (recipe->last_thread != recipe->waiter)
		take_state(dictionary, &context, context_of(dictionary, recipe->last_thread));
	put_field(dictionary, &context.fields, KEY_WAITS_ON, recipe->waits_on);
	put_field(dictionary, &context.fields, KEY_INFERRED, recipe->inferred);
	add_culprit(dictionary, &context.fields, context_of(dictionary, recipe->culprit),
		    (enum via)recipe->via);
	put_field(dictionary, &context.fields, KEY_KIND,
		  intern_name(dictionary, kind_name(writer->kinds, recipe->kind)));
	if (recipe->phase != PHASE_KINDS)
		put_field(dictionary, &context.fields, KEY_PHASE,
			  intern_name(dictionary, nth_word(PHASE_NAMES, recipe->phase)));
	return intern_context(dictionary, context);
}

static context_id context_for(struct piece_writer *writer, struct recipe recipe,
			      const struct frame_phase *phase)
{
	struct dictionary *dictionary = writer->dictionary;
	recipe.phase = phase ? phase->kind : PHASE_KINDS;
	uint32_t index = tuple_table_intern(&writer->recipes, &recipe, sizeof(recipe));
	if (index == writer->made.count)
		ARRAY_PUSH(writer->made,
			   (struct made_context){ .plain = make_context(writer, &recipe) });
	struct made_context *made = &writer->made.items[index];
	if (!phase)
		return made->plain;
	if (made->slice_plus_one != phase->slice + 1) {
		struct context context = *context_of(dictionary, made->plain);
		put_field(dictionary, &context.fields, writer->slice_key,
			  name_number(dictionary, (int64_t)phase->slice));
		made->sliced = intern_context(dictionary, context);
		made->slice_plus_one = phase->slice + 1;
	}
	return made->sliced;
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

/* From the culprit's leaf to the waiter's root. */
static void build_stack(struct piece_writer *writer, const struct chain *chain)
{
	frame_list *stack = &writer->stack;
	stack->count = 0;
	name_id awaited = 0;
	for (size_t i = chain->links.count; i--;) {
		const struct interval *interval = chain_interval(chain, i);
		const frame_id *frames = timeline_stack(chain->links.items[i].timeline, interval);
		ARRAY_RESERVE(*stack, stack->count + interval->depth + 1);
		bool awaits_gpu = interval->awaited && via_of(interval) == VIA_GPU;
		if (i + 1 < chain->links.count || (awaits_gpu && !chain->is_cut))
			stack->items[stack->count++] = joint(writer, via_of(interval), awaited);
		/* Beside a joint, the one frame of an empty stack would say nothing. */
		if (interval->depth > 1 || frames[0] != writer->empty_frame)
			for (size_t j = 0; j < interval->depth; j++)
				stack->items[stack->count++] = frames[j];
		awaited = context_of(writer->dictionary, interval->context)->thread_name;
	}
	if (!stack->count)
		ARRAY_PUSH(*stack, writer->empty_frame);
}

static name_id find_waits_on(const struct dictionary *dictionary, context_id context)
{
	static const key_id keys[] = { KEY_WAITS_ON, KEY_OWNER, KEY_SERVER, KEY_QUEUE };
	name_id name = 0;
	for (size_t i = 0; !name && i < COUNT_OF(keys); i++)
		name = field_of_context(dictionary, context, keys[i]);
	return name;
}

static struct recipe recipe_of_chain(struct piece_writer *writer, const struct chain *chain)
{
	size_t last = chain->links.count - 1, decider;
	struct recipe recipe = { .waiter = chain_interval(chain, 0)->context,
				 .culprit = chain_interval(chain, last)->context,
				 .via = last ? via_of(chain_interval(chain, last - 1)) : VIA_SELF,
				 .kind = kind_of_chain(writer->kinds, chain, &decider) };
	recipe.last_thread = chain_interval(chain, last - (recipe.via == VIA_GPU))->context;
	const struct dictionary *dictionary = writer->dictionary;
	recipe.waits_on = find_waits_on(dictionary, chain_interval(chain, decider)->context);
	bool has_inferred = dictionary->key_is_used.items[KEY_INFERRED];
	for (size_t i = 0; has_inferred && !recipe.inferred && i <= last; i++)
		recipe.inferred = field_of_context(dictionary, chain_interval(chain, i)->context,
						   KEY_INFERRED);
	return recipe;
}

/* For a time of which nothing is known. The thread lends its name from a nearby interval. */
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
	if (thread->intervals.count)
		context.thread_name =
			context_of(dictionary, thread->intervals.items[thread->last_found].context)
				->thread_name;

	if (phase->input.size)
		context.input = intern_name(dictionary, phase->input);
	put_field(dictionary, &context.fields, KEY_SCHED,
		  intern_name(dictionary, thread_state_name(THREAD_UNKNOWN)));
	if (phase->process.size)
		put_field(dictionary, &context.fields, KEY_PROCESS,
			  intern_name(dictionary, phase->process));
	put_field(dictionary, &context.fields, KEY_PHASE,
		  intern_name(dictionary, nth_word(PHASE_NAMES, phase->kind)));
	context_id id = intern_context(dictionary, context);
	struct sample sample = { .context = id, .depth = 1, .frames = &writer->empty_frame };
	return (struct recipe){ .waiter = id,
				.culprit = id,
				.last_thread = id,
				.kind = kind_of_sample(writer->kinds, sample) };
}

/* Whether the piece begins only because a field of some interval changed. */
static bool is_continued(const struct chain *chain)
{
	bool found = false;
	for (size_t i = 0; i < chain->links.count; i++) {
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
	struct recipe recipe = chain->links.count ? recipe_of_chain(writer, chain)
						  : recipe_of_gap(writer, thread, phase);
	build_stack(writer, chain);
	stage_emit_sample(writer->stage,
			  &(struct sample){ .time = chain->span.begin,
					    .weight = chain->span.end - chain->span.begin,
					    .count = phase || !is_continued(chain),
					    .context = context_for(writer, recipe, phase),
					    .depth = (uint32_t)writer->stack.count,
					    .frames = writer->stack.items });
}

void write_passing(struct piece_writer *writer, struct sample sample)
{
	struct context context = *context_of(writer->dictionary, sample.context);
	if (context.kind == KIND_SAMPLED) {
		add_culprit(writer->dictionary, &context.fields,
			    context_of(writer->dictionary, sample.context), VIA_SELF);
		sample.context = intern_context(writer->dictionary, context);
	}
	stage_emit_sample(writer->stage, &sample);
}
