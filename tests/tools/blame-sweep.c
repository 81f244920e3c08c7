/*
 * blame-sweep SEED frames|live|pattern: blames a random schedule, with gaps, cycles of waits and
 * GPU jobs, and checks each nanosecond of each piece against a walk of that one moment. Prints how
 * many pieces it checked, and the most intervals that were held at once.
 */
#include <stdio.h>

#include "base/hash.h"
#include "frames/path/each_frame.h"
#include "frames/path/path_record.h"
#include "frames/path/waiters.h"
#include "stream/fields.h"

enum { THREADS = 9, CPUS = 3, QUEUES = 2, END = 20000, FRAMES = 400, LONGEST_FRAME = 120 };

/* An interval or a job. Threads count from 1. */
struct stretch {
	struct span span;
	enum thread_state state;
	int tid, cpu, waker, queue; /* -1 for none */
	bool is_job;
};

struct check {
	struct stage stage;
	uint64_t seed, last_end, pieces;
	bool is_live;
	struct stretch stretches[(THREADS + QUEUES) * END];
	size_t count;
	const struct stretch *on_thread[THREADS + 1][END], *on_cpu[CPUS][END],
		*on_queue[QUEUES][END];
	struct frame_facts frames[FRAMES];
	uint64_t reached[FRAMES], total;
	bool has_ended[FRAMES];
};

static int below(struct check *check, int limit)
{
	return (int)(hash_pair(check->seed++, 1) % (uint64_t)limit);
}

static bool is_free(const struct stretch *const *moments, struct span span)
{
	while (span.begin < span.end && !moments[span.begin])
		span.begin++;
	return span.begin == span.end;
}

static void add_stretch(struct check *check, struct stretch stretch)
{
	const struct stretch *kept = &check->stretches[check->count];
	check->stretches[check->count++] = stretch;
	for (uint64_t time = stretch.span.begin; time < stretch.span.end; time++) {
		if (stretch.is_job)
			check->on_queue[stretch.queue][time] = kept;
		else
			check->on_thread[stretch.tid][time] = kept;
		if (stretch.state == THREAD_RUNNING && !stretch.is_job)
			check->on_cpu[stretch.cpu][time] = kept;
	}
}

static struct stretch random_interval(struct check *check, int tid, struct span span)
{
	struct stretch it = { span, (enum thread_state)below(check, THREAD_STATES), tid, -1, -1, -1,
			      false };
	if (it.state == THREAD_RUNNING || it.state == THREAD_RUNNABLE)
		it.cpu = below(check, CPUS);
	if (it.state == THREAD_RUNNING && !is_free(check->on_cpu[it.cpu], span))
		it.state = THREAD_RUNNABLE;
	if (it.state > THREAD_RUNNABLE && below(check, 5))
		it.waker = 1 + below(check, THREADS);
	if (it.state > THREAD_RUNNABLE && !below(check, 4))
		it.queue = below(check, QUEUES);
	return it;
}

static void make_schedule(struct check *check)
{
	for (int row = 0; row < THREADS + QUEUES; row++) {
		for (struct span span = { 0, 0 }; (span.begin = span.end) < END;) {
			span.end += 1 + (uint64_t)below(check, below(check, 60) ? 25 : 600);
			span.end = MIN(span.end, END);
			if (!below(check, 12))
				continue;
			add_stretch(check,
				    row < THREADS ? random_interval(check, row + 1, span)
						  : (struct stretch){ span, THREAD_RUNNING,
								      1 + below(check, THREADS), -1,
								      -1, row - THREADS, true });
		}
	}
}

static void make_frames(struct check *check)
{
	for (uint64_t slice = 0; slice < FRAMES; slice++) {
		struct frame_facts *frame = &check->frames[slice];
		uint64_t time = slice * (END - LONGEST_FRAME) / FRAMES;
		*frame = BLANK_FRAME_FACTS;
		frame->slice = slice;
		frame->span.begin = check->reached[slice] = time;
		for (frame->phase_count = 0; frame->phase_count < PHASE_GPU; frame->phase_count++) {
			struct span span = { time,
					     time + (uint64_t)below(check, LONGEST_FRAME / 3) };
			frame->phases[frame->phase_count] =
				(struct phase){ (enum phase_kind)frame->phase_count,
						1 + below(check, THREADS), span };
			frame->span.end = time = span.end;
		}
	}
}

static const struct stretch *awaited_at(const struct check *check, const struct stretch *it,
					uint64_t time)
{
	if (it->state == THREAD_RUNNABLE)
		return check->on_cpu[it->cpu][time];
	if (it->queue >= 0 && !it->is_job) {
		const struct stretch *job = check->on_queue[it->queue][time];
		return job && job->span.end <= it->span.end ? job : NULL;
	}
	return it->waker > 0 ? check->on_thread[it->waker][time] : NULL;
}

/* Sets `*last_thread` to the state of the last thread in the chain. */
static int64_t culprit_at(const struct check *check, int64_t tid, uint64_t time,
			  enum thread_state *last_thread)
{
	bool is_visited[THREADS + 1] = { false };
	*last_thread = THREAD_UNKNOWN;
	for (const struct stretch *it = check->on_thread[tid][time];
	     it && it->state != THREAD_UNKNOWN && (it->is_job || !is_visited[it->tid]);
	     it = awaited_at(check, it, time)) {
		tid = it->tid;
		is_visited[tid] = true;
		*last_thread = it->is_job ? *last_thread : it->state;
	}
	return tid;
}

static int64_t number_in(const struct dictionary *dictionary, fields_id fields, key_id key)
{
	int64_t number;
	return parse_signed(name_text(dictionary, fields_find(dictionary, fields, key)), &number)
		       ? number
		       : NO_ID;
}

static void require(bool holds, const char *problem, uint64_t time)
{
	if (!holds)
		fail("%s, at %" PRIu64, problem, time);
}

static void check_place(struct check *check, int64_t slice, int64_t tid, struct span span)
{
	require(check->reached[slice] == span.begin && !check->has_ended[slice],
		"the pieces of a frame do not tile it", span.begin);
	check->reached[slice] = span.end;
	const struct phase *phase = check->frames[slice].phases;
	while (phase->span.end <= span.begin)
		phase++;
	require(phase->tid == tid && span.end <= phase->span.end, "a piece is not in its phase",
		span.begin);
}

static void check_piece(struct stage *stage, const struct sample *piece)
{
	struct check *check = (struct check *)stage;
	struct dictionary *dictionary = stage->view->dictionary;
	const struct context *context = context_of(dictionary, piece->context);
	struct span span = { piece->time, piece->time + piece->weight };
	require(check->is_live || span.end >= check->last_end, "out of order", span.end);
	check->last_end = span.end;
	if (context->kind == KIND_JOB)
		return;
	check->pieces++;
	check->total += piece->weight;
	int64_t slice = number_in(dictionary, context->fields,
				  intern_label_key(dictionary, TEXT(SLICE_LABEL)));
	if (slice != NO_ID)
		check_place(check, slice, context->tid, span);
	for (uint64_t time = span.begin; time < span.end; time++) {
		enum thread_state state;
		require(culprit_at(check, context->tid, time, &state) ==
				number_in(dictionary, context->fields, KEY_CULPRIT_TID),
			"wrong culprit", time);
		require(state == context_state(dictionary, context), "wrong state", time);
	}
}

static void check_record(struct stage *stage, const struct stream_item *item)
{
	uint64_t slice;
	if (parse_path_end_record(&stage->view->segment, item->record, &slice))
		((struct check *)stage)->has_ended[slice] = true;
}

static void add_number(struct dictionary *dictionary, struct context *context, key_id key,
		       int number)
{
	char digits[NUMBER_MAX_SIZE];
	struct text text = text_between(digits, put_signed(digits, number));
	if (number >= 0)
		context->fields = fields_append(dictionary, context->fields, key,
						intern_name(dictionary, text));
}

static context_id context_for(struct dictionary *dictionary, const struct stretch *it)
{
	struct context context = { .tid = it->tid,
				   .pid = 1,
				   .cpu = it->cpu < 0 ? NO_ID : it->cpu,
				   .off_cpu = it->state > THREAD_RUNNING,
				   .state_unknown = it->state == THREAD_UNKNOWN,
				   .kind = it->is_job ? KIND_JOB : KIND_INTERVAL };
	context.fields = fields_append(dictionary, 0, KEY_SCHED,
				       intern_name(dictionary, thread_state_name(it->state)));
	add_number(dictionary, &context, KEY_WAKER_TID, it->waker);
	add_number(dictionary, &context, it->is_job ? KEY_TRACK : KEY_QUEUE, it->queue);
	return intern_context(dictionary, context);
}

struct blame {
	struct sweep sweep;
	struct each_frame *frames;
	struct waiters *waiters;
	size_t most_held;
};

static void feed(struct blame *blame, struct stream_item item)
{
	struct stream_view *view = blame->sweep.stage->view;
	if (item_has_sample(&item))
		item.kind = view_note_sample(view, &item.sample);
	else
		view_note_record(view, &item);
	if (blame->waiters) {
		waiters_take(blame->waiters, &item);
		return;
	}
	each_frame_take(blame->frames, &item);
	size_t held = 0;
	for (size_t i = 0; item.kind != ITEM_END && i < blame->sweep.history.timelines.count; i++)
		held += blame->sweep.history.timelines.items[i]->intervals.count;
	blame->most_held = MAX(blame->most_held, held);
}

static int compare_ends(const void *a, const void *b)
{
	const struct stretch *first = a, *second = b;
	return COMPARE(first->span.end, second->span.end);
}

/* Returns the length of all intervals. Each frame's record comes a little before its end. */
static uint64_t feed_segment(struct blame *blame, const struct check *check)
{
	struct dictionary *dictionary = blame->sweep.stage->view->dictionary;
	struct stretch *sorted = allocate(check->count, sizeof(*sorted));
	memcpy(sorted, check->stretches, check->count * sizeof(*sorted));
	qsort(sorted, check->count, sizeof(*sorted), compare_ends);
	struct buffer record = { 0 };
	uint64_t total = 0;
	feed(blame, item_of_record(TEXT("meta_info:\n  traced: true\n")));
	feed(blame, item_of_record(TEXT("frames_from:\n  time: 0\n")));
	for (size_t i = 0, next = 0; i < check->count; i++) {
		struct span span = sorted[i].span;
		for (; next < FRAMES && check->frames[next].span.end <= span.end + 9; next++) {
			build_frame_record(&record, &check->frames[next]);
			feed(blame, item_of_record(buffer_text(&record)));
			build_frames_from_record(&record, check->frames[next].span.begin);
			feed(blame, item_of_record(buffer_text(&record)));
		}
		frame_id leaf = intern_empty_frame(dictionary);
		struct sample sample = { .time = span.begin,
					 .weight = span.end - span.begin,
					 .count = 1,
					 .context = context_for(dictionary, &sorted[i]),
					 .depth = 1,
					 .frames = &leaf };
		feed(blame, (struct stream_item){ .kind = ITEM_SAMPLE, .sample = sample });
		total += sorted[i].is_job ? 0 : sample.weight;
	}
	feed(blame, item_of_record(TEXT("lost_situation:\n  lost_count: 0\n")));
	buffer_release(&record);
	free(sorted);
	return total;
}

static void check_totals(const struct check *check, bool has_frames, uint64_t total)
{
	require(has_frames || check->total == total, "the total changed", check->total);
	for (size_t i = 0; has_frames && i < FRAMES; i++)
		require(check->has_ended[i] && check->reached[i] == check->frames[i].span.end,
			"a frame is incomplete", check->reached[i]);
}

int main(int argc, char **argv)
{
	static const struct stage_type first = { .size = sizeof(struct stage) };
	static const struct stage_type last = { .size = sizeof(struct check),
						.is_plumbing = true,
						.sample = check_piece,
						.item = check_record };
	struct check *check = (struct check *)stage_create(&last);
	if (argc != 3 || !parse_decimal(text_of(argv[1]), &check->seed))
		fail("usage: blame-sweep SEED frames|live|pattern");
	check->seed <<= 32;
	int mode = options_choose("the mode", "pattern|frames|live", argv[2]);
	check->is_live = mode == 2;
	make_schedule(check);
	make_frames(check);

	struct stage *stage = stage_create(&first);
	struct stream_view input = { .dictionary = dictionary_create(), .input = "made up" };
	struct blame blame = { 0 };
	stage->view = &input;
	stage->next = &check->stage;
	sweep_init(&blame.sweep, stage, NULL);
	struct stream_view output = { .dictionary = stage->dictionary, .input = "blamed" };
	check->stage.view = &output;
	check->stage.writes_report = true;
	if (mode)
		blame.frames = each_frame_create(
			&blame.sweep, (struct each_frame_options){ check->is_live, true });
	else
		blame.waiters = waiters_create(&blame.sweep, "pid=1");
	check_totals(check, mode > 0, feed_segment(&blame, check));
	printf("%" PRIu64 " %zu\n", check->pieces, blame.most_held);

	if (mode)
		each_frame_destroy(blame.frames);
	else
		waiters_finish(blame.waiters);
	sweep_finish(&blame.sweep);
	dictionary_destroy(input.dictionary);
	dictionary_destroy(output.dictionary);
	view_release(&input);
	view_release(&output);
	stage_destroy(stage);
	stage_destroy(&check->stage);
	return 0;
}
