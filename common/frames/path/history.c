#include "frames/path/history.h"

#include "stream/fields.h"

void history_import(struct history *history, const struct timeline *timeline,
		    struct interval *interval)
{
	if (interval->is_imported)
		return;
	frame_id *stack = timeline_stack(timeline, interval);
	if (history->keeper)
		restore_ids(history->keeper, &interval->context, stack, interval->depth);
	else
		importer_rewrite(&history->importer, &interval->context, stack, interval->depth);
	interval->is_imported = true;
	history->uses++;
}

static void import_all(void *listener);

void history_start(struct history *history, struct dictionary *dictionary, struct dictionary *input)
{
	*history = (struct history){ .dictionary = dictionary,
				     .input = input,
				     .importer = {
					     .to = dictionary, .from = input, .appends = true } };
	if (input != dictionary) {
		input->before_reset = import_all;
		input->listener = history;
	}
}

void history_free(struct history *history)
{
	for (size_t i = 0; i < history->timelines.count; i++) {
		free(history->timelines.items[i]->intervals.items);
		free(history->timelines.items[i]->frames.items);
		free(history->timelines.items[i]);
	}
	free(history->timelines.items);
	history->input->before_reset = NULL;
	importer_release(&history->importer);
	tuple_table_release(&history->timeline_keys);
	string_table_release(&history->queue_names);
	free(history->traits.items);
	free(history->passing.items);
	free(history->passing_frames.items);
}

static struct timeline *timeline_of(struct history *history, enum timeline_kind kind, int64_t id)
{
	int64_t key[] = { kind, id };
	uint32_t index = tuple_table_intern(&history->timeline_keys, key, sizeof(key));
	if (index == history->timelines.count) {
		ARRAY_PUSH(history->timelines, NEW(struct timeline));
		*history->timelines.items[index] = (struct timeline){ .kind = kind, .id = id };
	}
	return history->timelines.items[index];
}

struct timeline *history_thread(struct history *history, int64_t tid)
{
	return timeline_of(history, TIMELINE_THREAD, tid);
}

struct timeline *history_known_thread(struct history *history, int64_t tid)
{
	int64_t key[] = { TIMELINE_THREAD, tid };
	uint32_t index;
	return tuple_table_find(&history->timeline_keys, key, sizeof(key), &index)
		       ? history->timelines.items[index]
		       : NULL;
}

static struct timeline *queue_named(struct history *history, struct text text)
{
	return timeline_of(history, TIMELINE_QUEUE,
			   string_table_intern(&history->queue_names, text));
}

/* The queue or the thread that ended a wait, or NULL. */
static struct timeline *find_waker(struct history *history, const struct dictionary *dictionary,
				   fields_id fields)
{
	name_id queue = fields_find(dictionary, fields, KEY_QUEUE);
	name_id waker = fields_find(dictionary, fields, KEY_WAKER_TID);
	int64_t tid;
	history->has_wakers |= waker || fields_find(dictionary, fields, KEY_WAKER);
	if (queue)
		return queue_named(history, name_text(dictionary, queue));
	return parse_signed(name_text(dictionary, waker), &tid) ? history_thread(history, tid)
								: NULL;
}

static struct context_traits learn_traits(struct history *history,
					  const struct dictionary *dictionary,
					  const struct context *context)
{
	struct context_traits traits = { .thread = history_thread(history, context->tid),
					 .state = context_state(dictionary, context) };
	if (context->cpu != NO_ID)
		traits.cpu = timeline_of(history, TIMELINE_CPU, context->cpu);
	if (traits.state == THREAD_RUNNABLE)
		traits.awaited = traits.cpu;
	else if (traits.state > THREAD_RUNNABLE)
		traits.awaited = find_waker(history, dictionary, context->fields);
	history->has_scheduler |= traits.state != THREAD_UNKNOWN;
	return traits;
}

const struct context_traits *history_traits(struct history *history,
					    const struct dictionary *dictionary, context_id context)
{
	if (dictionary_was_reset(dictionary, &history->watch))
		history->traits.count = 0;
	ARRAY_EXTEND(history->traits, (size_t)context + 1);
	struct context_traits *traits = &history->traits.items[context];
	if (!traits->thread)
		*traits = learn_traits(history, dictionary, context_of(dictionary, context));
	return traits;
}

#define ARRAY_DROP_FIRST(array, dropped)                                            \
	((dropped) ? memmove((array).items, (array).items + (dropped),              \
			     ((array).count -= (dropped)) * ARRAY_ITEM_SIZE(array)) \
		   : NULL)

/* The index of the first interval that ends after `time`, or their number. */
static size_t search(const struct timeline *timeline, uint64_t time)
{
	size_t low = 0, high = timeline->intervals.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (timeline->intervals.items[middle].span.end > time)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

struct interval *timeline_find(struct timeline *timeline, uint64_t time)
{
	struct interval *items = timeline->intervals.items;
	size_t count = timeline->intervals.count, at = timeline->last_found;
	/* Fast path: lookups mostly move forward, by one interval or none. */
	bool is_near = at < count && items[at].span.begin <= time;
	at += is_near && items[at].span.end <= time;
	if (!is_near || (at < count && items[at].span.end <= time))
		at = search(timeline, time);
	if (at == count)
		return NULL;
	timeline->last_found = at;
	return &items[at];
}

/* Keeps the last interval, which the next one is compared with. */
static void drop_unneeded(struct timeline *timeline, uint64_t needed_from, size_t at_least)
{
	if (!needed_from || !timeline->intervals.count)
		return;
	size_t count = search(timeline, needed_from - 1);
	count = MIN(count, timeline->intervals.count - 1);
	if (count < at_least)
		return;
	size_t frames = (size_t)(timeline->intervals.items[count].stack - timeline->dropped_frames);
	ARRAY_DROP_FIRST(timeline->intervals, count);
	ARRAY_DROP_FIRST(timeline->frames, frames);
	timeline->dropped_intervals += count;
	timeline->dropped_frames += frames;
	timeline->last_found -= MIN(timeline->last_found, count);
}

static void append(struct history *history, struct timeline *timeline, struct interval interval,
		   const frame_id *frames)
{
	if (!ARRAY_HAS_ROOM(timeline->intervals))
		drop_unneeded(timeline, history->needed_from, timeline->intervals.count / 2);
	interval.stack = timeline->dropped_frames + timeline->frames.count;
	ARRAY_PUSH(timeline->intervals, interval);
	ARRAY_RESERVE(timeline->frames, timeline->frames.count + interval.depth);
	for (size_t i = 0; i < interval.depth; i++)
		timeline->frames.items[timeline->frames.count++] = frames[i];
}

/* For a CPU or a queue, which two may seem to hold at once. A CPU goes to the later thread. */
static void append_holder(struct history *history, struct timeline *timeline,
			  struct interval interval, const frame_id *frames)
{
	struct interval *last = timeline_last(timeline);
	if (timeline->intervals.count && interval.span.begin < last->span.end) {
		if (timeline->kind == TIMELINE_CPU && interval.span.begin > last->span.begin)
			last->span.end = interval.span.begin;
		else
			interval.span.begin = last->span.end;
	}
	if (interval.span.begin < interval.span.end)
		append(history, timeline, interval, frames);
}

static void note_added(struct history *history, uint64_t end)
{
	history->added++;
	history->now = MAX(history->now, end);
}

static struct interval interval_of(const struct sample *sample)
{
	return (struct interval){ .span = { sample->time, sample->time + sample->weight },
				  .depth = sample->depth,
				  .context = sample->context };
}

/* Of the last interval, which stands for no sample. So do sp-window's later pieces, and a join's.
 */
static bool continues(struct history *history, const struct timeline *thread)
{
	struct interval *last = timeline_last(thread), *before = last - 1;
	if (before->span.end != last->span.begin || before->depth != last->depth)
		return false;
	history_import(history, thread, before);
	history_import(history, thread, last);
	struct dictionary *dictionary = history->dictionary;
	fields_id earlier = context_of(dictionary, before->context)->fields;
	fields_id later = context_of(dictionary, last->context)->fields;
	key_id slice = intern_key(dictionary, TEXT(LABEL_PREFIX SLICE_LABEL));
	return earlier != later &&
	       fields_find(dictionary, earlier, slice) == fields_find(dictionary, later, slice) &&
	       !memcmp(timeline_stack(thread, before), timeline_stack(thread, last),
		       last->depth * sizeof(frame_id));
}

void history_add_interval(struct history *history, const struct sample *sample,
			  const struct context_traits *traits)
{
	note_added(history, checked_add(sample->time, sample->weight));
	struct timeline *thread = traits->thread;
	if (timeline_last(thread) && timeline_last(thread)->span.end > sample->time)
		fail("two intervals of thread %" PRId64 " overlap at %" PRIu64
		     " ns; two traces may be mixed in it, so give sp-decode each as a file of its "
		     "own",
		     thread->id, sample->time);
	struct interval interval = interval_of(sample);
	interval.awaited = traits->awaited;
	interval.state = (uint8_t)traits->state;
	append(history, thread, interval, sample->frames);
	if (history->keeper && !sample->count && thread->intervals.count > 1)
		timeline_last(thread)->is_continued = continues(history, thread);
	if (traits->state == THREAD_RUNNING && traits->cpu)
		append_holder(history, traits->cpu,
			      (struct interval){ .span = interval.span,
						 .awaited = thread,
						 .is_imported = true },
			      NULL);
}

void history_add_job(struct history *history, const struct sample *sample)
{
	note_added(history, sample_end(history->input, sample));
	fields_id fields = context_of(history->input, sample->context)->fields;
	struct timeline *queue = queue_named(
		history, name_text(history->input, fields_find(history->input, fields, KEY_TRACK)));
	struct interval interval = interval_of(sample);
	interval.state = THREAD_RUNNING;
	interval.is_imported = history->input == history->dictionary;
	append_holder(history, queue, interval, sample->frames);
}

void history_skip_passing(struct history *history, const struct sample *sample)
{
	note_added(history, sample_end(history->input, sample));
}

void history_add_passing(struct history *history, const struct sample *sample)
{
	history_skip_passing(history, sample);
	if (history->passed >= history->passing.count / 2) {
		ARRAY_DROP_FIRST(history->passing, history->passed);
		ARRAY_DROP_FIRST(history->passing_frames, history->passed_frames);
		history->imported_passing -= history->passed;
		history->passed = history->passed_frames = 0;
	}
	ARRAY_PUSH(history->passing, *sample);
	for (size_t i = 0; i < sample->depth; i++)
		ARRAY_PUSH(history->passing_frames, sample->frames[i]);
	if (history->input == history->dictionary)
		history->imported_passing = history->passing.count;
}

const struct sample *history_first_passing(struct history *history,
					   const struct dictionary **dictionary)
{
	if (history->passed == history->passing.count)
		return NULL;
	struct sample *first = &history->passing.items[history->passed];
	first->frames = history->passing_frames.items + history->passed_frames;
	*dictionary =
		history->passed < history->imported_passing ? history->dictionary : history->input;
	return first;
}

static void import_passing_before(struct history *history, size_t end)
{
	frame_id *frames = history->passing_frames.items + history->passed_frames;
	for (size_t i = history->passed; i < end; frames += history->passing.items[i++].depth)
		if (i >= history->imported_passing)
			importer_rewrite(&history->importer, &history->passing.items[i].context,
					 frames, history->passing.items[i].depth);
	history->imported_passing = MAX(history->imported_passing, end);
}

void history_import_first_passing(struct history *history)
{
	import_passing_before(history, history->passed + 1);
}

void history_remove_passing(struct history *history)
{
	history->passed_frames += history->passing.items[history->passed++].depth;
	history->imported_passing = MAX(history->imported_passing, history->passed);
}

static void import_all(void *listener)
{
	struct history *history = listener;
	history_renew_dictionary(history);
	for (size_t i = 0; i < history->timelines.count; i++) {
		struct timeline *timeline = history->timelines.items[i];
		drop_unneeded(timeline, history->needed_from, 1);
		for (size_t j = 0; j < timeline->intervals.count; j++)
			history_import(history, timeline, &timeline->intervals.items[j]);
	}
	if (history->passed < history->passing.count)
		import_passing_before(history, history->passing.count);
}

static size_t visit_ids(void *owner, struct keeper *keeper, id_rewriter *rewrite)
{
	struct history *history = owner;
	size_t count = history->passing.count - history->passed;
	for (size_t i = 0; i < history->timelines.count; i++) {
		struct timeline *timeline = history->timelines.items[i];
		drop_unneeded(timeline, history->needed_from, 1);
		size_t held = timeline->kind == TIMELINE_CPU ? 0 : timeline->intervals.count;
		for (struct interval *at = timeline->intervals.items; held--; at++, count++)
			if (at->is_imported)
				rewrite(keeper, &at->context, timeline_stack(timeline, at),
					at->depth);
	}
	for (size_t i = history->passed, at = history->passed_frames; i < history->imported_passing;
	     at += history->passing.items[i++].depth)
		rewrite(keeper, &history->passing.items[i].context,
			history->passing_frames.items + at, history->passing.items[i].depth);
	return count;
}

void history_renew_dictionary(struct history *history)
{
	if (++history->uses < history->renew_after || !dictionary_is_full(history->dictionary))
		return;
	size_t held =
		reset_keeping(history->dictionary, &(struct id_holder){ visit_ids, history }, 1);
	/* What is held may all but fill it, so moving that again must wait for as much other work.
	 */
	history->renew_after = history->uses + held;
}
