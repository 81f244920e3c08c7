#include "frames/find/finder.h"

#include "frames/find/android.h"
#include "frames/find/history.h"
#include "frames/find/marker_frames.h"
#include "frames/find/presents.h"
#include "frames/find/roles.h"
#include "match/pattern.h"
#include "stream/fields.h"
#include "stream/record.h"
#include "stream/thread_state.h"

/* Makes a frame of each launch of an Android app, on the app's main thread. */

/* Empty when zeroed. */
struct startups {
	QUEUE(struct launch) launches; /* that have ended, but not settled */
	history named;		       /* markers that name a package; the value is its id */
	history activities;	       /* the value is the process's index */
	struct string_table packages;
	bool has_numbered; /* launchingActivity#N, which begins earlier than `launching: PACKAGE` */
};

struct launch {
	struct span span;
	int64_t package; /* its id, or NO_ID for launchingActivity#N */
	bool is_partial;
};

static int64_t package_id(struct startups *startups, struct text marker)
{
	while (text_find(marker, ":"))
		text_take_until(&marker, ':');
	return string_table_intern(&startups->packages, text_trim(marker));
}

static void startups_add(struct startups *startups, const struct marker *marker)
{
	struct launch launch = { marker->span, NO_ID, marker->is_partial };
	if (marker->role == ROLE_ACTIVITY && marker->thread)
		history_add(&startups->activities,
			    (struct past_marker){ marker->span, (int64_t)marker->process->index });
	if (marker->role == ROLE_LAUNCH_PACKAGE || marker->role == ROLE_LAUNCH_COMPLETED) {
		launch.package = package_id(startups, marker->name);
		history_add(&startups->named, (struct past_marker){ marker->span, launch.package });
	}
	if (marker->role == ROLE_LAUNCH || marker->role == ROLE_LAUNCH_PACKAGE)
		ARRAY_PUSH(startups->launches, launch);
	startups->has_numbered |= marker->role == ROLE_LAUNCH;
}

/* One launch may pass through several apps. It is named after the one that it ended in. */
static int64_t package_of(const struct startups *startups, struct span launch)
{
	const history *named = &startups->named;
	size_t first = history_find(named, launch.begin);
	int64_t package = NO_ID;
	uint64_t nearest = NO_TIME;
	for (size_t i = first; i < MIN(named->count, first + MOST_SEARCHED); i++) {
		struct span span = named->items[i].span;
		uint64_t away = MAX(span.end, launch.end) - MIN(span.end, launch.end);
		if (span.begin >= launch.begin && span.begin <= launch.end + MILLISECOND &&
		    away < nearest) {
			nearest = away;
			package = named->items[i].value;
		}
	}
	return package;
}

/* The process of that name that started an activity; else any of that name; else any that did. */
static struct process *launched_process(const struct startups *startups,
					const struct surfaces *surfaces, struct span launch,
					struct text package)
{
	const history *activities = &startups->activities;
	struct process *named = NULL, *active = NULL;
	size_t first = history_find(activities, launch.begin);
	for (size_t i = first; i < MIN(activities->count, first + MOST_SEARCHED); i++) {
		struct process *process = surfaces->processes.items[activities->items[i].value];
		if (activities->items[i].span.begin <= launch.end)
			*(process_is_named(process, package) ? &named : &active) = process;
	}
	if (!named)
		named = process_named(surfaces, package, launch.end);
	return named ? named : active;
}

static void settle(struct startups *startups, struct surfaces *surfaces,
		   const struct launch *launch)
{
	int64_t id =
		launch->package == NO_ID ? package_of(startups, launch->span) : launch->package;
	if (id == NO_ID || (launch->package != NO_ID && startups->has_numbered))
		return;
	struct text package = string_table_text(&startups->packages, (uint32_t)id);
	struct process *process = launched_process(startups, surfaces, launch->span, package);
	if (!process) {
		warning("left out the launch of %.*s, whose process is not in the trace; record "
			"with the "
			"atrace categories am and sched",
			TEXT_BRIEF(package));
		return;
	}
	struct frame_facts frame = loop_frame(SOURCE_STARTUP, process->pid, launch->span);
	frame.phases[0].kind = PHASE_UI;
	frame.is_unfinished = launch->is_partial;
	offer_process_name(process, package);
	add_frame(surfaces, surface_named(surfaces, process, TEXT("launch")), frame);
}

/*
 * Writes those that have settled. Returns when the earliest other may have begun. A launch gives no
 * sign until it ends.
 */
static uint64_t startups_advance(struct startups *startups, struct surfaces *surfaces)
{
	for (struct launch *launch; (launch = QUEUE_FRONT(startups->launches)) &&
				    has_settled(surfaces, launch->span.end, SETTLING_TIME);
	     QUEUE_POP(startups->launches))
		settle(startups, surfaces, launch);
	return surfaces->now - MIN(surfaces->now, LONGEST_HOLD);
}

static void startups_release(struct startups *startups)
{
	free(startups->launches.items);
	free(startups->named.items);
	free(startups->activities.items);
	string_table_release(&startups->packages);
}

#define LONG_SLEEP (30 * MILLISECOND)
#define ADVANCE_STEP (100 * MILLISECOND)
/* A frame may begin this long before the first sign of it. */
#define LOOK_BACK (500 * MILLISECOND)

struct frame_finder {
	struct surfaces surfaces;
	struct presents presents;
	struct marker_frames markers;
	struct android android;
	struct startups startups;
	struct memo roles; /* by stack frame */
	bool has_markers;
	uint64_t first_time, advanced, promised;
	size_t items_to_advance;
};

struct frame_finder *frame_finder_create(const struct frame_search *search, struct stage *stage,
					 struct text meta_info)
{
	struct frame_finder *finder = NEW(struct frame_finder);
	struct surfaces *surfaces = &finder->surfaces;
	struct recorded_program program = find_recorded_program(meta_info);
	*surfaces =
		(struct surfaces){ .search = search, .stage = stage, .program_pid = program.pid };
	buffer_add(&surfaces->program, program.name);
	finder->markers.is_fallback = !search->marker;
	finder->android = (struct android){ .surfaces = surfaces, .layers.compositor = NO_ID };
	finder->first_time = NO_TIME;
	return finder;
}

/* Markers are the outermost frames of a stack, so the search ends at the first code. */
static size_t count_open_frames(struct frame_finder *finder, const struct dictionary *dictionary,
				const struct sample *sample, struct process *process)
{
	struct pattern *pattern = finder->surfaces.search->marker;
	const bool *matches = pattern ? pattern_test_frames(pattern, sample) : NULL;
	size_t open = 0;
	for (size_t i = sample->depth; i--;) {
		enum role role = role_of(&finder->roles, dictionary, sample->frames[i]);
		if (role == ROLE_CODE) {
			process->is_sampled = true;
			break;
		}
		if (matches)
			open += matches[i] &&
				frame_is_marker(dictionary,
						frame_of(dictionary, sample->frames[i]));
		else
			open += role == ROLE_ENGINE_FRAME || role == ROLE_DO_FRAME ||
				role == ROLE_DRAW_FRAME;
	}
	return open;
}

/*
 * Asleep outside markers. The time in queueBuffer is counted when it
 * ends, since one whose end was lost stays on the stack.
 */
static bool is_idle(struct frame_finder *finder, const struct dictionary *dictionary,
		    const struct sample *interval, enum thread_state state)
{
	fields_id fields = context_of(dictionary, interval->context)->fields;
	if (role_of(&finder->roles, dictionary, interval->frames[0]) == ROLE_QUEUE_BUFFER)
		return true;
	return (state == THREAD_SLEEPING || state == THREAD_UNKNOWN || state == THREAD_STOPPED) &&
	       !fields_find(dictionary, fields, KEY_MARKER) &&
	       !fields_find(dictionary, fields, KEY_SERVER_PID);
}

/* What tells a pause from a hitch. */
static void count_busy_time(struct frame_finder *finder, struct app_thread *thread,
			    const struct sample *interval)
{
	const struct dictionary *dictionary = finder->surfaces.stage->view->dictionary;
	enum thread_state state =
		context_state(dictionary, context_of(dictionary, interval->context));
	thread->has_states |= state != THREAD_UNKNOWN;
	if (state == THREAD_RUNNING || state == THREAD_UNINTERRUPTIBLE)
		thread->process->busy += interval->weight;
	if (!is_idle(finder, dictionary, interval, state))
		thread->busy += interval->weight;
	else if (interval->weight >= LONG_SLEEP)
		thread->woken = thread->last_time;
}

static void add_sample(struct frame_finder *finder, const struct dictionary *dictionary,
		       const struct sample *sample)
{
	const struct context *context = context_of(dictionary, sample->context);
	struct app_thread *thread = thread_of(&finder->surfaces, sample);
	struct process *process = thread->process;
	marker_frames_note_stack(&finder->markers, thread, sample->time,
				 count_open_frames(finder, dictionary, sample, process));
	thread->last_time = sample_end(dictionary, sample);
	thread->is_cut =
		process->has_screen && fields_find(dictionary, context->fields, KEY_PARTIAL);
	if (context->kind != KIND_INTERVAL)
		return;
	if (process->queues_buffers)
		count_busy_time(finder, thread, sample);
	else
		android_add_interval(&finder->android, thread, sample);
}

static struct marker take_apart(struct surfaces *surfaces, const struct sample *sample,
				enum role role)
{
	const struct dictionary *dictionary = surfaces->stage->view->dictionary;
	const struct context *context = context_of(dictionary, sample->context);
	struct marker marker = {
		.sample = sample,
		.role = role,
		.name = name_text(dictionary, frame_of(dictionary, sample->frames[0])->symbol),
		.span = { sample->time, sample_end(dictionary, sample) },
		.is_partial = fields_find(dictionary, context->fields, KEY_PARTIAL) != 0,
	};
	if (context->tid != NO_ID && !fields_find(dictionary, context->fields, KEY_TRACK))
		marker.thread = thread_of(surfaces, sample);
	marker.process = marker.thread ? marker.thread->process : process_of(surfaces, sample);
	return marker;
}

static void add_marker(struct frame_finder *finder, const struct sample *sample, enum role role)
{
	struct surfaces *surfaces = &finder->surfaces;
	struct pattern *pattern = surfaces->search->marker;
	finder->has_markers = true;
	if (pattern ? !pattern_matches(pattern, sample) : role <= ROLE_CODE)
		return;
	struct marker marker = take_apart(surfaces, sample, role);
	if (surfaces->search->wants_startups) {
		startups_add(&finder->startups, &marker);
		return;
	}
	if (pattern || role == ROLE_ENGINE_FRAME || role == ROLE_DO_FRAME)
		marker_frames_add(&finder->markers, surfaces, &marker);
	if (!pattern && role == ROLE_PRESENT && marker.thread)
		presents_add(&finder->presents, surfaces, &marker);
	else if (!pattern)
		android_add_marker(&finder->android, &marker);
}

static void add_counter(struct frame_finder *finder, const struct sample *sample, enum role role,
			int64_t pid)
{
	const struct frame_search *search = finder->surfaces.search;
	int64_t compositor = finder->android.layers.compositor;
	if (search->marker || search->wants_startups || pid == NO_ID ||
	    (role == ROLE_NONE && compositor != NO_ID && pid != compositor))
		return;
	struct marker counter = take_apart(&finder->surfaces, sample, role);
	android_add_counter(&finder->android, &counter);
}

/* Returns the time before which no later frame needs an item. */
static uint64_t write_settled_frames(struct frame_finder *finder)
{
	struct surfaces *surfaces = &finder->surfaces;
	uint64_t holds[5];
	holds[0] = android_advance(&finder->android);
	holds[1] = marker_frames_advance(&finder->markers, surfaces);
	holds[2] = presents_advance(&finder->presents, surfaces);
	holds[3] = surfaces->search->wants_startups ? startups_advance(&finder->startups, surfaces)
						    : NO_TIME;
	holds[4] = surfaces->program_pid != NO_ID && !surfaces->written
			   ? held_since(surfaces, finder->first_time)
			   : NO_TIME;
	uint64_t earliest = surfaces->now;
	for (size_t i = 0; i < COUNT_OF(holds); i++)
		earliest = MIN(earliest, holds[i]);
	earliest -= MIN(earliest, LOOK_BACK);
	return surfaces_advance(surfaces, android_earliest_begin(&finder->android, earliest));
}

/* It visits every surface, so it waits for as many items as there are of those. */
static void advance(struct frame_finder *finder)
{
	struct surfaces *surfaces = &finder->surfaces;
	uint64_t earliest = write_settled_frames(finder);
	finder->advanced = surfaces->now;
	finder->items_to_advance = surfaces->all.count + finder->markers.series.count +
				   (surfaces->has_jobs ? surfaces->processes.count : 0);
	if (earliest > finder->promised) {
		finder->promised = earliest;
		surfaces->search->take_promise(surfaces->stage, earliest);
	}
}

void frame_finder_add(struct frame_finder *finder, const struct sample *sample)
{
	struct surfaces *surfaces = &finder->surfaces;
	const struct dictionary *dictionary = surfaces->stage->view->dictionary;
	const struct context *context = context_of(dictionary, sample->context);
	if (sample->time > INT64_MAX || sample_end(dictionary, sample) > INT64_MAX)
		return;
	finder->first_time = MIN(finder->first_time, sample->time);
	surfaces->now = surfaces->end = MAX(surfaces->end, sample_end(dictionary, sample));
	if (context->kind < KIND_MARKER)
		add_sample(finder, dictionary, sample);
	else if (context->kind == KIND_MARKER)
		add_marker(finder, sample, role_of(&finder->roles, dictionary, sample->frames[0]));
	else if (context->kind == KIND_COUNTER)
		add_counter(finder, sample, role_of(&finder->roles, dictionary, sample->frames[0]),
			    context->pid);
	else
		add_gpu_job(surfaces, sample);
	if (finder->items_to_advance)
		finder->items_to_advance--;
	else if (surfaces->now - finder->advanced >= ADVANCE_STEP)
		advance(finder);
}

/* Such as "game (pid 10), chrome (pid 31)", or with `names_surfaces` their surfaces. */
static void list_surfaces(struct buffer *out, const struct surfaces *surfaces, bool names_surfaces)
{
	enum { MOST_NAMED = 12 };
	bool *is_named = allocate(surfaces->processes.count, sizeof(bool));
	size_t count = 0;
	for (size_t i = 0; i < surfaces->all.count; i++) {
		const struct app_surface *surface = surfaces->all.items[i];
		const struct process *process = surface->process;
		if (!surface->frames || (is_named[process->index] && !names_surfaces))
			continue;
		is_named[process->index] = true;
		struct text name = names_surfaces || !process->name.size
					   ? surface->name
					   : buffer_text(&process->name);
		if (count++ < MOST_NAMED)
			buffer_printf(out, "%s%.*s (pid %" PRId64 ")", out->size ? ", " : "",
				      TEXT_ARG(name), process->pid);
	}
	if (count > MOST_NAMED)
		buffer_printf(out, " and %zu more", count - MOST_NAMED);
	free(is_named);
}

static void explain_choice(struct buffer *out, const struct surfaces *surfaces, struct text others)
{
	const struct frame_search *search = surfaces->search;
	if (search->surface)
		buffer_printf(out, "no surface matches --surface%s",
			      search->app ? " and --app" : "");
	else if (search->app)
		buffer_printf(out, "--app %s matches no process that has %s", search->app,
			      search->wants_startups ? "a launch" : "frames");
	else
		buffer_printf(out, "the recorded program %.*s has no frames",
			      TEXT_ARG(buffer_text(&surfaces->program)));
	buffer_printf(out, "; give --%s one of these: %.*s", search->surface ? "surface" : "app",
		      TEXT_ARG(others));
}

static void explain_absence(struct buffer *out, const struct frame_finder *finder)
{
	const struct frame_search *search = finder->surfaces.search;
	if (search->marker && finder->has_markers) {
		pattern_check_fields(search->marker);
		buffer_printf(out,
			      "--marker '%.*s' gives no frame; sp-markers lists the markers, and "
			      "sp-markers --async the others",
			      TEXT_BRIEF(pattern_source(search->marker)));
	} else if (search->wants_startups) {
		buffer_printf(out, "found no app launch; start the trace before the app, with the "
				   "atrace category am");
	} else {
		buffer_printf(out,
			      "found no frames; on Linux, record with sp-record -- COMMAND; on "
			      "Android, with sp-record --app PACKAGE, or with the atrace "
			      "categories gfx and view%s",
			      finder->has_markers ? "; or name the marker of a frame with "
						    "--marker, from those that sp-markers lists"
						  : "");
	}
}

static _Noreturn void fail_without_frames(const struct frame_finder *finder)
{
	static struct buffer others, message;
	const struct surfaces *surfaces = &finder->surfaces;
	uint64_t segment = surfaces->stage->view->segment.number;
	if (segment > 1)
		buffer_printf(&message, "recording %" PRIu64 ": ", segment);
	list_surfaces(&others, surfaces, surfaces->search->surface != NULL);
	if (others.size)
		explain_choice(&message, surfaces, buffer_text(&others));
	else
		explain_absence(&message, finder);
	fail("%s", buffer_string(&message));
}

void frame_finder_finish(struct frame_finder *finder)
{
	struct surfaces *surfaces = &finder->surfaces;
	surfaces->now = NO_TIME;
	android_advance(&finder->android);
	android_finish(&finder->android);
	presents_finish(&finder->presents, surfaces);
	marker_frames_advance(&finder->markers, surfaces);
	startups_advance(&finder->startups, surfaces);
	surfaces_advance(surfaces, NO_TIME);
	if (!surfaces->written)
		fail_without_frames(finder);
	marker_frames_finish(&finder->markers, surfaces);
	startups_release(&finder->startups);
	surfaces_release(surfaces);
	memo_release(&finder->roles);
	free(finder);
}
