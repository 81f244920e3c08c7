#include "frames/path/verdict.h"

#include "stream/fields.h"

static name_id name_number(struct dictionary *dictionary, int64_t number)
{
	char digits[NUMBER_MAX_SIZE];
	return number == NO_ID
		       ? 0
		       : intern_name(dictionary, text_between(digits, put_signed(digits, number)));
}

static fields_id with_culprit(struct dictionary *dictionary, fields_id fields, name_id name,
			      name_id tid, struct text via)
{
	fields = fields_append(dictionary, fields, KEY_CULPRIT, name);
	fields = fields_append(dictionary, fields, KEY_CULPRIT_TID, tid);
	return fields_append(dictionary, fields, KEY_VIA, intern_name(dictionary, via));
}

static frame_id joint(struct verdicts *verdicts, const struct traits *waiting,
		      const struct traits *awaited)
{
	struct dictionary *dictionary = verdicts->stage->dictionary;
	bool is_queued = waiting->doing == DOES_QUEUE;
	name_id name = restore_name(&verdicts->schedule->keeper, awaited->name);
	uint32_t *known = memo_at(is_queued ? &verdicts->preempted_by : &verdicts->waits_for,
				  dictionary, name);
	if (!*known) {
		verdicts->text.size = 0;
		buffer_add(&verdicts->text, is_queued ? TEXT("preempted by ") : TEXT("waits for "));
		buffer_add(&verdicts->text, name_text(dictionary, name));
		struct frame frame = { .file = intern_name(dictionary, TEXT(BLAME_FILE)) };
		frame.symbol = intern_name(dictionary, buffer_text(&verdicts->text));
		*known = 1 + intern_frame(dictionary, frame);
	}
	return *known - 1;
}

/* Beside a joint, the one frame of an empty stack would say nothing. */
static void add_stack(struct verdicts *verdicts, const struct held_interval *held, bool is_alone)
{
	frame_list *stack = &verdicts->stack;
	ARRAY_RESERVE(*stack, stack->count + held->stack.count);
	for (size_t i = 0; i < held->stack.count; i++)
		stack->items[stack->count++] =
			restore_frame(&verdicts->schedule->keeper, held->stack.items[i]);
	if (!is_alone && held->stack.count == 1 &&
	    stack->items[stack->count - 1] == intern_empty_frame(verdicts->stage->dictionary))
		stack->count--;
}

static void start_sample(struct verdicts *verdicts)
{
	if (dictionary_is_full(verdicts->stage->dictionary))
		dictionary_reset(verdicts->stage->dictionary);
	verdicts->stack.count = 0;
}

static void emit(struct verdicts *verdicts, struct sample sample, struct context context)
{
	sample.context = intern_context(verdicts->stage->dictionary, context);
	sample.frames = verdicts->stack.items;
	sample.depth = (uint32_t)verdicts->stack.count;
	stage_emit_sample(verdicts->stage, &sample);
}

void emit_verdict(struct verdicts *verdicts, const struct held_interval *const *chain,
		  size_t length, struct span stretch)
{
	struct dictionary *dictionary = verdicts->stage->dictionary;
	struct keeper *keeper = &verdicts->schedule->keeper;
	start_sample(verdicts);
	for (size_t i = length; i--;) {
		add_stack(verdicts, chain[i], length == 1);
		if (i)
			ARRAY_PUSH(verdicts->stack,
				   joint(verdicts, &chain[i - 1]->traits, &chain[i]->traits));
	}

	const struct traits *culprit = &chain[length - 1]->traits;
	context_id waiter = restore_context(keeper, chain[0]->context);
	struct context context = *context_of(dictionary, waiter);
	struct text via = TEXT("self");
	if (length > 1) {
		via = chain[length - 2]->traits.doing == DOES_QUEUE ? TEXT("preemption")
								    : TEXT("wakeup");
		context.fields = fields_set(dictionary, context.fields, KEY_SCHED,
					    restore_name(keeper, culprit->sched));
		context.cpu = place_number(verdicts->schedule, culprit->cpu);
		context.off_cpu = culprit->off_cpu;
		context.preempted = culprit->preempted;
	}
	uint32_t *tid = memo_at(&verdicts->tids, dictionary, culprit->thread);
	if (!*tid)
		*tid = name_number(dictionary, place_number(verdicts->schedule, culprit->thread));
	context.fields = with_culprit(dictionary, context.fields,
				      restore_name(keeper, culprit->name), *tid, via);
	emit(verdicts,
	     (struct sample){
		     .time = stretch.begin, .weight = stretch.end - stretch.begin, .count = 1 },
	     context);
}

void emit_passenger(struct verdicts *verdicts, const struct held_interval *held)
{
	struct dictionary *dictionary = verdicts->stage->dictionary;
	start_sample(verdicts);
	add_stack(verdicts, held, true);
	context_id id = restore_context(&verdicts->schedule->keeper, held->context);
	struct context context = *context_of(dictionary, id);
	if (context.kind == KIND_SAMPLED)
		context.fields = with_culprit(dictionary, context.fields, context.thread_name,
					      name_number(dictionary, context.tid), TEXT("self"));
	emit(verdicts, held->passenger, context);
}

void verdicts_release(struct verdicts *verdicts)
{
	free(verdicts->stack.items);
	memo_release(&verdicts->waits_for);
	memo_release(&verdicts->preempted_by);
	memo_release(&verdicts->tids);
	buffer_release(&verdicts->text);
}
