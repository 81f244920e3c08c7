#include "frames/causes/slow_frames.h"

#include "frames/causes/explain.h"
#include "match/pattern.h"
#include "stream/fields.h"

enum {
	FEWEST_SLICES = 3,
	BASELINE_FRAMES = 2047, /* more would not move a median */
	RECENT_BASELINE_FRAMES = 63,
};

#define NO_EVENT UINT32_MAX
#define SEVERAL_EVENTS (NO_EVENT - 1)

/* What hitches_explain_early() knows of a surface. */
struct recent_frames {
	struct surface figures;
	struct baseline baseline;
	size_t measured_at; /* the surface's number of frames then */
};

struct hitches *hitches_create(struct stream_view *view, const struct hitch_settings *settings)
{
	struct hitches *hitches = NEW(struct hitches);
	hitches->settings = *settings;
	hitches->table = (struct frame_table){ view, settings->has_budget, settings->budget };
	view->needs_weights = true;
	paths_init(&hitches->paths, view, &hitches->table, settings->by, settings->shortens);
	for (size_t i = 0; i < settings->where.count; i++)
		ARRAY_PUSH(hitches->conditions,
			   pattern_compile(view, text_of(settings->where.items[i]), "--where"));
	return hitches;
}

void hitches_destroy(struct hitches *hitches)
{
	for (size_t i = 0; i < hitches->conditions.count; i++)
		pattern_destroy(hitches->conditions.items[i]);
	for (size_t i = 0; i < hitches->recent.count; i++) {
		surface_release(&hitches->recent.items[i].figures);
		baseline_release(&hitches->recent.items[i].baseline);
	}
	frame_table_release(&hitches->table);
	paths_release(&hitches->paths);
	free(hitches->conditions.items);
	free(hitches->recent.items);
	free(hitches->slow.items);
	free(hitches->causes.items);
	free(hitches);
}

uint32_t hitches_add_sample(struct hitches *hitches, const struct sample *sample)
{
	uint32_t row = frame_table_add_sample(&hitches->table, sample);
	bool counts = row != NO_FRAME && hitches->settings.causes;
	for (size_t i = 0; i < hitches->conditions.count; i++)
		counts &= pattern_matches(hitches->conditions.items[i], sample);
	if (counts)
		paths_add_sample(&hitches->paths, row, sample);
	return row;
}

static bool is_amd_job(struct dictionary *dictionary, const struct sample *sample)
{
	if (context_of(dictionary, sample->context)->kind != KIND_JOB)
		return false;
	key_id key = intern_key(dictionary, TEXT("driver"));
	name_id driver =
		fields_find(dictionary, context_of(dictionary, sample->context)->fields, key);
	return text_is(name_text(dictionary, driver), "amdgpu");
}

void hitches_add_item(struct hitches *hitches, const struct stream_item *item)
{
	uint32_t row = frame_table_add_item(&hitches->table, item);
	if (row != NO_FRAME && hitches->table.segment.has_frames)
		paths_add_frame(&hitches->paths, row);
	if (item->kind == ITEM_TIMED && !hitches->paths.has_amd_jobs)
		hitches->paths.has_amd_jobs =
			is_amd_job(hitches->table.view->dictionary, &item->sample);
}

/* The event whose running time counts: a trace's, or else the only clock. */
static uint32_t choose_event(const struct activities *activities)
{
	uint32_t event = NO_EVENT;
	for (uint32_t i = 1; i <= activities->table.count; i++) {
		const struct activity *activity = activity_at(activities, i);
		if (text_is(activity_text(activities, activity->event), TRACE_CLOCK))
			return activity->event;
		if (activity->state == IS_RUNNING)
			event = event == NO_EVENT || event == activity->event ? activity->event
									      : SEVERAL_EVENTS;
	}
	return event;
}

const char *hitches_problem(const struct hitches *hitches)
{
	const struct frame_table *table = &hitches->table;
	size_t whole = 0;
	for (size_t i = 0; i < table->rows.count; i++)
		whole += table->rows.items[i].is_whole;
	if (table->has_frames && !table->is_unsliced)
		return whole ? NULL
			     : "the input has no frames; put sp-window and sp-select before "
			       "sp-frames, which says what to record when it finds none";
	if (table->is_unsliced || !table->rows.count)
		return "the input has no slices or frames; put sp-frames | sp-blame before this, "
		       "or cut it into frames with sp-window --during MARKER or --split-at "
		       "PATTERN, and do not merge or narrow it afterwards";
	if (whole < FEWEST_SLICES)
		return "it takes 3 whole slices to tell a slow one from a typical one, and the "
		       "input has fewer; to see where the time of these went, run sp-aggregate "
		       "--by slice,symbol";
	uint32_t event = choose_event(&hitches->paths.activities);
	if (event == SEVERAL_EVENTS)
		return "the input measures running time with several clocks; choose one with "
		       "--where event=NAME";
	if (event == NO_EVENT && hitches->paths.has_other_events)
		return "the weights of the input's samples are not time; record with -e cpu-clock, "
		       "or decode with --trace or --sched";
	return NULL;
}

/* By activity, whose time counts in a slice. Every thread that waits for a late one sleeps longer.
 */
static bool *admit_activities(const struct activities *activities, bool *ignores_sleep)
{
	uint32_t event = choose_event(activities);
	bool is_traced =
		event != NO_EVENT && text_is(activity_text(activities, event), TRACE_CLOCK);
	bool *admits = allocate(activities->table.count + 1, sizeof(bool));
	for (uint32_t i = 1; i <= activities->table.count; i++) {
		const struct activity *activity = activity_at(activities, i);
		bool sleeps = activity->state >= IS_ASLEEP && threads_run_side_by_side(activities);
		admits[i] = !sleeps && (!is_traced || activity->event == event);
		*ignores_sleep |= sleeps;
	}
	return admits;
}

void thin_rows(row_list *rows, size_t most)
{
	if (rows->count <= most)
		return;
	for (size_t i = 0; i < most; i++)
		rows->items[i] = rows->items[(uint64_t)i * rows->count / most];
	rows->count = most;
}

/* Of the surface's rows from `first` on. A launch is compared with nothing. */
static struct baseline measure_on_time(struct hitches *hitches, const struct surface *surface,
				       size_t first)
{
	struct baseline baseline = { &hitches->paths,
				     .tells_kinds = !hitches->paths.candidates.keys.count };
	row_list rows = { 0 };
	for (size_t i = first; i < surface->rows.count && surface->source != SOURCE_STARTUP; i++)
		if (frame_is_typical(&hitches->table.rows.items[surface->rows.items[i]]))
			ARRAY_PUSH(rows, surface->rows.items[i]);
	thin_rows(&rows, BASELINE_FRAMES);
	baseline_measure(&baseline, rows.items, rows.count);
	free(rows.items);
	return baseline;
}

static bool needs_explaining(const struct frame_table *table, const struct frame_row *row)
{
	return frame_is_slow(row) || (row->counts && is_launch(table, row));
}

static void explain_surface(struct explainer *explainer, const struct surface *surface)
{
	struct hitches *hitches = explainer->hitches;
	struct baseline baseline = { &hitches->paths, .has_slow_rows = true };
	bool *admits = NULL;
	if (surface->is_sliced) {
		baseline.admits = admits =
			admit_activities(&hitches->paths.activities, &explainer->ignores_sleep);
		baseline_measure(&baseline, surface->rows.items, surface->rows.count);
	} else {
		baseline = measure_on_time(hitches, surface, 0);
	}
	for (size_t i = 0; i < surface->rows.count; i++)
		if (needs_explaining(&hitches->table,
				     &hitches->table.rows.items[surface->rows.items[i]]))
			explain_frame(explainer, &baseline, surface->rows.items[i]);
	baseline_release(&baseline);
	free(admits);
}

static int compare_slow_frames(const void *a, const void *b)
{
	return COMPARE(((const struct slow_frame *)a)->row, ((const struct slow_frame *)b)->row);
}

static void find_causes(struct hitches *hitches)
{
	struct explainer explainer = { hitches };
	for (size_t i = 0; i < hitches->table.surfaces.count; i++) {
		const struct surface *surface = &hitches->table.surfaces.items[i];
		if (surface->slow || surface->source == SOURCE_STARTUP)
			explain_surface(&explainer, surface);
	}
	ARRAY_SORT(hitches->slow, compare_slow_frames);
	explainer_release(&explainer);
}

static void warn_of_input(const struct hitches *hitches)
{
	const struct candidates *candidates = &hitches->paths.candidates;
	for (size_t i = 0; i < hitches->conditions.count; i++)
		pattern_finish(hitches->conditions.items[i]);
	for (size_t i = 0; i < candidates->keys.count && candidates->rows.count; i++)
		key_finish(candidates->keys.items[i]);
	if (hitches->paths.activities.has_blame && hitches->paths.activities.has_several_threads)
		warning("several threads were blamed, so a cause that held up more than one counts "
			"once for each; give sp-blame only the frame's thread, as in tid=N");
}

void hitches_finish(struct hitches *hitches)
{
	bool seeks_causes = hitches->settings.causes && !hitches_problem(hitches);
	hitches->slow.count = hitches->causes.count = 0;
	if (!hitches->table.is_unsliced)
		warn_of_input(hitches);
	frame_table_judge(&hitches->table);
	if (seeks_causes)
		find_causes(hitches);
	for (uint32_t row = 0; !seeks_causes && row < hitches->table.rows.count; row++)
		if (frame_is_slow(&hitches->table.rows.items[row]))
			list_unexplained_frame(hitches, row);
}

bool hitches_explain_early(struct hitches *hitches, uint64_t index)
{
	struct frame_table *table = &hitches->table;
	hitches->paths.saves_memory = true;
	if (index >= table->rows.count || !table->rows.items[index].is_whole)
		return false;
	const struct frame_row *row = &table->rows.items[index];
	const struct surface *surface = &table->surfaces.items[row->surface];
	ARRAY_EXTEND(hitches->recent, table->surfaces.count);
	struct recent_frames *recent = &hitches->recent.items[row->surface];
	frame_table_judge_early(table, (uint32_t)index, &recent->figures);
	if (!frame_is_slow(row))
		return false;
	size_t count = surface->rows.count;
	if (recent->measured_at < RECENT_BASELINE_FRAMES ||
	    count - recent->measured_at > RECENT_BASELINE_FRAMES) {
		baseline_release(&recent->baseline);
		recent->baseline = measure_on_time(hitches, surface,
						   count - MIN(count, RECENT_BASELINE_FRAMES));
		recent->measured_at = count;
	}
	struct explainer explainer = { hitches };
	hitches->slow.count = hitches->causes.count = 0;
	explain_frame(&explainer, &recent->baseline, (uint32_t)index);
	explainer_release(&explainer);
	return true;
}

const struct slow_frame *find_slow_frame(const struct hitches *hitches, uint32_t row)
{
	return hitches->slow.count ? bsearch(&(struct slow_frame){ .row = row },
					     hitches->slow.items, hitches->slow.count,
					     sizeof(struct slow_frame), compare_slow_frames)
				   : NULL;
}

struct text cause_name(const struct hitches *hitches, const struct cause *cause)
{
	return candidate_text(&hitches->paths.candidates, cause->candidate, 0);
}

struct text cause_kind(const struct hitches *hitches, const struct cause *cause)
{
	if (cause->special == CAUSE_OVERSLEPT)
		return TEXT("sleep");
	if (cause->special == CAUSE_EXPIRED)
		return TEXT("unknown");
	if (cause->special > CAUSE_NONE)
		return TEXT("display");
	return activity_text(&hitches->paths.activities, cause_activity(hitches, cause)->kind);
}

struct text cause_phase(const struct hitches *hitches, const struct cause *cause)
{
	return activity_text(&hitches->paths.activities, cause_activity(hitches, cause)->phase);
}

struct text cause_thread(const struct hitches *hitches, const struct cause *cause)
{
	return activity_text(&hitches->paths.activities, cause_activity(hitches, cause)->thread);
}

struct text cause_via(const struct hitches *hitches, const struct cause *cause)
{
	return activity_text(&hitches->paths.activities, cause_activity(hitches, cause)->via);
}
