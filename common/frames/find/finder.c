#include "frames/find/finder.h"

#include "frames/find/marker_frames.h"
#include "frames/find/presents.h"
#include "match/pattern.h"
#include "stream/fields.h"
#include "stream/record.h"
#include "stream/short_name.h"

#define WELL_KNOWN_MARKERS "Choreographer#doFrame PlayerLoop FEngineLoopTick"
#define ADVANCE_STEP (100 * MILLISECOND)
/* A frame may begin this long before the first sign of it. */
#define LOOK_BACK (1000 * MILLISECOND)

enum role { ROLE_UNKNOWN, ROLE_NONE, ROLE_CODE, ROLE_PRESENT, ROLE_WELL_KNOWN };

struct frame_finder {
	struct surfaces surfaces;
	struct presents presents;
	struct marker_frames markers;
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
	*surfaces = (struct surfaces){ .search = search, .stage = stage, .program_pid = NO_ID };
	finder->markers.is_fallback = !search->marker;
	finder->first_time = NO_TIME;
	struct text value;
	if (record_find(meta_info, META_PROGRAM, &value)) {
		buffer_add(&surfaces->program, value);
		buffer_string(&surfaces->program);
	}
	if (record_find(meta_info, META_PROGRAM_PID, &value))
		parse_signed(value, &surfaces->program_pid);
	return finder;
}

static enum role find_role(const struct dictionary *dictionary, const struct frame *frame)
{
	if (!frame_is_marker(dictionary, frame))
		return frame->file && !frame_is_kernel(dictionary, frame) ? ROLE_CODE : ROLE_NONE;
	struct text name = name_text(dictionary, frame->symbol);
	if (presented_surface(name).size)
		return ROLE_PRESENT;
	return text_is_among(short_marker_name(name), WELL_KNOWN_MARKERS) ? ROLE_WELL_KNOWN
									  : ROLE_NONE;
}

static enum role role_of(struct frame_finder *finder, const struct dictionary *dictionary,
			 frame_id frame)
{
	uint32_t *role = memo_at(&finder->roles, dictionary, frame);
	if (!*role)
		*role = find_role(dictionary, frame_of(dictionary, frame));
	return (enum role) * role;
}

/* Markers are the outermost frames of a stack, so the search ends at the first code. */
static void add_sample(struct frame_finder *finder, const struct dictionary *dictionary,
		       const struct sample *sample)
{
	const struct context *context = context_of(dictionary, sample->context);
	struct app_thread *thread = thread_of(&finder->surfaces, sample);
	struct pattern *pattern = finder->surfaces.search->marker;
	const bool *matches = pattern ? pattern_test_frames(pattern, sample) : NULL;
	size_t open = 0;
	for (size_t i = sample->depth; i--;) {
		enum role role = role_of(finder, dictionary, sample->frames[i]);
		if (role == ROLE_CODE) {
			thread->process->is_sampled = true;
			break;
		}
		open += matches ? matches[i] &&
					  frame_is_marker(dictionary,
							  frame_of(dictionary, sample->frames[i]))
				: role == ROLE_WELL_KNOWN;
	}
	marker_frames_note_stack(&finder->markers, thread, sample->time, open);
	thread->last_time = finder->surfaces.now;
	thread->is_cut = thread->process->has_screen &&
			 fields_find(dictionary, context->fields, KEY_PARTIAL);
}

static void add_marker(struct frame_finder *finder, const struct dictionary *dictionary,
		       const struct sample *marker)
{
	struct surfaces *surfaces = &finder->surfaces;
	struct pattern *pattern = surfaces->search->marker;
	enum role role = role_of(finder, dictionary, marker->frames[0]);
	finder->has_markers = true;
	if (pattern ? !pattern_matches(pattern, marker) : role == ROLE_NONE)
		return;
	const struct context *context = context_of(dictionary, marker->context);
	bool is_async =
		context->tid == NO_ID || fields_find(dictionary, context->fields, KEY_TRACK);
	struct app_thread *thread = is_async ? NULL : thread_of(surfaces, marker);
	struct text name = name_text(dictionary, frame_of(dictionary, marker->frames[0])->symbol);
	if (pattern || role == ROLE_WELL_KNOWN)
		marker_frames_add(&finder->markers, surfaces, thread, marker);
	else if (role == ROLE_PRESENT && thread)
		presents_add(&finder->presents, surfaces, thread, presented_surface(name),
			     (struct span){ marker->time, sample_end(dictionary, marker) },
			     fields_find(dictionary, context->fields, KEY_PARTIAL) != 0);
}

/* Returns the time before which no later frame needs an item. */
static uint64_t write_settled_frames(struct frame_finder *finder)
{
	struct surfaces *surfaces = &finder->surfaces;
	uint64_t earliest = surfaces->now - MIN(surfaces->now, LOOK_BACK);
	uint64_t holds[] = {
		marker_frames_advance(&finder->markers, surfaces),
		presents_advance(&finder->presents, surfaces),
		surfaces->program_pid != NO_ID && !surfaces->written
			? held_since(surfaces, finder->first_time)
			: NO_TIME,
	};
	for (size_t i = 0; i < COUNT_OF(holds); i++)
		earliest = MIN(earliest, holds[i]);
	return surfaces_advance(surfaces, earliest);
}

/* It visits every surface, so it waits for as many items as there are of those. */
static void advance(struct frame_finder *finder)
{
	struct surfaces *surfaces = &finder->surfaces;
	uint64_t earliest = write_settled_frames(finder);
	finder->advanced = surfaces->now;
	finder->items_to_advance =
		surfaces->all.count + (surfaces->has_jobs ? surfaces->processes.count : 0);
	if (earliest > finder->promised) {
		finder->promised = earliest;
		surfaces->search->take_promise(surfaces->stage, earliest);
	}
}

void frame_finder_add(struct frame_finder *finder, const struct sample *sample)
{
	struct surfaces *surfaces = &finder->surfaces;
	const struct dictionary *dictionary = surfaces->stage->view->dictionary;
	if (sample->time == NO_TIME)
		return;
	finder->first_time = MIN(finder->first_time, sample->time);
	surfaces->now = MAX(surfaces->now, MIN(sample_end(dictionary, sample), NO_TIME - 1));
	enum sample_kind kind = context_of(dictionary, sample->context)->kind;
	if (kind < KIND_MARKER)
		add_sample(finder, dictionary, sample);
	else if (kind == KIND_MARKER)
		add_marker(finder, dictionary, sample);
	else if (kind == KIND_JOB)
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
		const struct surface *surface = surfaces->all.items[i];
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
	presents_finish(&finder->presents, surfaces);
	marker_frames_advance(&finder->markers, surfaces);
	surfaces_advance(surfaces, NO_TIME);
	if (!surfaces->written)
		fail_without_frames(finder);
	marker_frames_release(&finder->markers);
	surfaces_release(surfaces);
	memo_release(&finder->roles);
	free(finder);
}
