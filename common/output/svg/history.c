#include "output/svg/history.h"

#include "output/svg/brief_name.h"

struct recorder {
	struct history history;
	struct stream_view *view;
	key_id slice_key;
	struct tuple_table thread_keys;
	struct memo names, functions;
	size_t first_slice; /* of this segment */
	bool has_samples;   /* in this segment */
	struct span span;   /* of those samples' positions */
};

static uint32_t keep_name(struct recorder *recorder, name_id name)
{
	const struct dictionary *dictionary = recorder->view->dictionary;
	uint32_t *known = memo_at(&recorder->names, dictionary, name);
	if (!*known)
		*known =
			string_table_intern(&recorder->history.names, name_text(dictionary, name)) +
			1;
	return *known - 1;
}

static uint32_t count_in_thread(struct recorder *recorder, const struct context *context,
				uint64_t weight)
{
	struct history *history = &recorder->history;
	uint32_t name = keep_name(recorder, context->thread_name);
	int64_t key[] = { (int64_t)history->segments.count, context->tid,
			  context->tid == NO_ID ? name : 0 };
	uint32_t id = tuple_table_intern(&recorder->thread_keys, key, sizeof(key));
	ARRAY_EXTEND(history->threads, (size_t)id + 1);
	struct thread_total *thread = &history->threads.items[id];
	thread->tid = context->tid;
	thread->name = name;
	thread->segment = (uint32_t)history->segments.count;
	thread->weight[state_of(context)] += weight;
	return id;
}

static frame_id telling_frame(const struct dictionary *dictionary, const struct sample *sample)
{
	for (uint32_t i = 0; context_of(dictionary, sample->context)->off_cpu && i < sample->depth;
	     i++)
		if (!frame_is_kernel(dictionary, frame_of(dictionary, sample->frames[i])))
			return sample->frames[i];
	return sample->frames[0];
}

static uint32_t keep_function(struct recorder *recorder, frame_id frame)
{
	const struct dictionary *dictionary = recorder->view->dictionary;
	uint32_t *known = memo_at(&recorder->functions, dictionary, frame);
	if (!*known)
		*known = 1 +
			 string_table_intern(&recorder->history.names,
					     frame_name(dictionary, frame_of(dictionary, frame)));
	return *known - 1;
}

/* The first sample decides between slices and time. */
static struct span sample_positions(struct recorder *recorder, const struct sample *sample)
{
	const struct dictionary *dictionary = recorder->view->dictionary;
	struct history *history = &recorder->history;
	name_id slice = fields_find(dictionary, context_of(dictionary, sample->context)->fields,
				    recorder->slice_key);
	uint64_t number;
	if (!history->threads.count)
		history->is_sliced = slice != 0;
	if (history->is_sliced != (slice != 0))
		stream_fail(recorder->view, "only some samples have a slice; put the whole input "
					    "through sp-window --every or --split-at");
	if (slice && !parse_decimal(name_text(dictionary, slice), &number))
		stream_fail(recorder->view, "the slice '%.*s' is not a whole number",
			    TEXT_BRIEF(name_text(dictionary, slice)));
	if (slice)
		return (struct span){ number, number };
	if (sample->time == NO_TIME)
		stream_fail(recorder->view,
			    "a timeline needs times, which merged samples and folded stacks lack; "
			    "draw the recording itself, or use sp-plot flame");
	return (struct span){ sample->time, sample_end(dictionary, sample) };
}

static void cover(struct recorder *recorder, struct span span)
{
	recorder->span.begin =
		recorder->has_samples ? MIN(recorder->span.begin, span.begin) : span.begin;
	recorder->span.end = recorder->has_samples ? MAX(recorder->span.end, span.end) : span.end;
	recorder->has_samples = true;
}

static void record_sample(struct recorder *recorder, const struct sample *sample, class_id class)
{
	const struct dictionary *dictionary = recorder->view->dictionary;
	const struct context *context = context_of(dictionary, sample->context);
	struct span span = sample_positions(recorder, sample);
	struct moment moment = { .position = span.begin,
				 .weight = sample->weight,
				 .class = class,
				 .state = (uint16_t)state_of(context),
				 .lasts = context_lasts(context) };
	moment.thread = count_in_thread(recorder, context, sample->weight);
	moment.function = keep_function(recorder, telling_frame(dictionary, sample));
	if (!moment.lasts) {
		recorder->history.runs += sample->count;
		recorder->history.run_weight += sample->weight;
	}
	if (recorder->history.is_sliced && recorder->view->segment.is_traced)
		slice_times_add_sample(&recorder->history.slices, sample);
	cover(recorder, span);
	spool_add(&recorder->history.moments, &moment, sizeof(moment));
}

static void end_segment(struct recorder *recorder)
{
	struct history *history = &recorder->history;
	const struct segment *segment = &recorder->view->segment;
	size_t first_slice = recorder->first_slice;
	recorder->first_slice = history->slices.all.count;
	if (!recorder->has_samples)
		return;
	cover(recorder,
	      history->is_sliced ? (struct span){ 0, MAX(segment->slices, 1) - 1 } : segment->span);
	uint64_t size = checked_add(recorder->span.end - recorder->span.begin, 1);
	ARRAY_PUSH(history->segments,
		   (struct stretch){ recorder->span.begin, history->size, size, segment->number,
				     segment->slices_are_whole, first_slice,
				     recorder->first_slice - first_slice });
	history->size = checked_add(history->size, size);
	if (history->size > INT64_MAX / 16)
		fail("the input spans too long a time, or too many slices, to draw");
	recorder->has_samples = false;
}

struct recorder *recorder_create(struct stream_view *view)
{
	struct recorder *recorder = NEW(struct recorder);
	recorder->history.slices.view = view;
	recorder->view = view;
	recorder->slice_key = intern_label_key(view->dictionary, TEXT("slice"));
	return recorder;
}

void recorder_add(struct recorder *recorder, const struct stream_item *item, struct legend *legend)
{
	if (item->kind == ITEM_SAMPLE)
		record_sample(recorder, &item->sample, legend_add_sample(legend, &item->sample));
	else if (item->kind == ITEM_TIMED)
		tracks_add(&recorder->history.tracks, recorder->view, &item->sample);
	if (item->kind != ITEM_SAMPLE && recorder->view->segment.is_traced)
		slice_times_add_item(&recorder->history.slices, item);
	if (item->kind == ITEM_END)
		end_segment(recorder);
}

struct history recorder_finish(struct recorder *recorder)
{
	struct history history = recorder->history;
	spool_rewind(&history.moments);
	memo_release(&recorder->functions);
	tuple_table_release(&recorder->thread_keys);
	memo_release(&recorder->names);
	free(recorder);
	return history;
}

bool history_next(struct history *history, struct moment *moment)
{
	if (!spool_next(&history->moments, moment, sizeof(*moment)))
		return false;
	const struct stretch *segment =
		&history->segments.items[history->threads.items[moment->thread].segment];
	moment->position = moment->position - segment->first + segment->offset;
	return true;
}

static int compare_numbers(const void *number, const void *segment)
{
	return COMPARE(*(const uint64_t *)number, ((const struct stretch *)segment)->number);
}

const struct stretch *history_segment(const struct history *history, uint64_t number)
{
	return bsearch(&number, history->segments.items, history->segments.count,
		       sizeof(struct stretch), compare_numbers);
}

/* Time passes evenly across a slice's bar, and not at all between slices. */
static double slice_at(const struct timed_slice *slices, size_t count, uint64_t time)
{
	size_t ended = 0;
	for (size_t high = count; ended < high;) {
		size_t middle = ended + (high - ended) / 2;
		if (slices[middle].span.end <= time)
			ended = middle + 1;
		else
			high = middle;
	}
	if (ended == count || time <= slices[ended].span.begin)
		return (double)ended;
	return (double)ended +
	       (double)(time - slices[ended].span.begin) / (double)slice_length(&slices[ended]);
}

double history_position(const struct history *history, const struct stretch *segment, uint64_t time)
{
	double within = (double)(MAX(time, segment->first) - segment->first);
	if (history->is_sliced)
		within = segment->slice_count
				 ? slice_at(history->slices.all.items + segment->first_slice,
					    segment->slice_count, time)
				 : 0;
	return (double)segment->offset + MIN(within, (double)segment->size);
}

void history_release(struct history *history)
{
	spool_release(&history->moments);
	tracks_release(&history->tracks);
	slice_times_release(&history->slices);
	free(history->segments.items);
	free(history->threads.items);
	string_table_release(&history->names);
}
