#include "frames/find/presents.h"

/* A surface whose thread presents this often to others was not late: it had nothing to show. */
enum { PRESENTS_OF_A_PAUSE = 100 };
/* How many frames a GL driver may be ahead of the Vulkan presents that it makes. */
enum { DRIVER_QUEUE = 4 };

struct presented {
	struct app_thread *thread; /* of its last present; NULL before the first */
	uint64_t returned;
	uint64_t serial; /* of that present among its thread's */
	bool is_cut;	 /* it was not seen to return */

	/* A Vulkan surface's first frame waits until the second shows whether it serves GL. */
	bool is_undecided, serves_gl;
	uint64_t first_begin;
	uint64_t served; /* how many of the process's GL presents it accounts for */
};

struct presenting_thread {
	uint64_t count, returned;
	uint64_t before; /* when the present before that returned, or 0 */
};

struct presenting_process {
	uint64_t newest_surface; /* when it was first presented to */
	uint64_t gl_presents, gl_returned;
	uint64_t gl_began;	 /* its first GL present */
	bool has_new_gl_surface; /* its last GL present was among the first of its surface */
	bool has_gl_on_vulkan;
};

static void add_present_frame(struct surfaces *surfaces, struct app_surface *surface,
			      const struct presented *present, uint64_t begin, bool is_first)
{
	struct span span = { MIN(begin, present->returned), present->returned };
	struct frame_facts frame = loop_frame(SOURCE_PRESENTS, present->thread->tid, span);
	frame.is_first = is_first;
	frame.is_unfinished = present->is_cut;
	add_frame(surfaces, surface, frame);
}

/*
 * Zink and ANGLE turn each GL present into a Vulkan one, perhaps on another thread. Such a surface
 * starts with a GL surface, or replaces one that did, and never gets far ahead of it.
 */
static void decide(struct presents *presents, struct surfaces *surfaces,
		   struct app_surface *surface)
{
	struct presented *last = &presents->surfaces.items[surface->index];
	struct presenting_process *process = &presents->processes.items[surface->process->index];
	last->is_undecided = false;
	last->serves_gl = (process->has_new_gl_surface || process->has_gl_on_vulkan) &&
			  process->gl_began < last->returned &&
			  process->gl_returned + SETTLING_TIME > last->returned;
	last->served = process->gl_presents;
	process->has_gl_on_vulkan |= last->serves_gl;
	if (last->serves_gl)
		return;
	process->newest_surface = MAX(process->newest_surface, last->returned);
	add_present_frame(surfaces, surface, last, last->first_begin, true);
}

static void add_present(struct presents *presents, struct surfaces *surfaces,
			struct app_surface *surface, const struct marker *call, bool is_vulkan)
{
	struct presented *last = &presents->surfaces.items[surface->index];
	struct presenting_thread *caller = &presents->threads.items[call->thread->index];
	bool is_new = !last->thread;
	bool is_first = is_new || (last->thread == call->thread &&
				   caller->count - last->serial >= PRESENTS_OF_A_PAUSE);
	/* The thread's last present may have been inside this one. */
	uint64_t previous = caller->returned > call->span.begin ? caller->before : caller->returned;
	uint64_t begin = !is_first  ? last->returned
			 : previous ? previous
				    : call->process->first_time;
	*caller = (struct presenting_thread){ caller->count + 1, call->span.end, previous };
	*last = (struct presented){ call->thread,
				    call->span.end,
				    caller->count,
				    call->is_partial,
				    .is_undecided = is_new && is_vulkan,
				    .first_begin = begin };
	if (last->is_undecided)
		return;
	if (is_new)
		presents->processes.items[call->process->index].newest_surface = call->span.end;
	add_present_frame(surfaces, surface, last, begin, is_first);
}

void presents_add(struct presents *presents, struct surfaces *surfaces, const struct marker *call)
{
	struct app_surface *surface =
		surface_named(surfaces, call->process, presented_surface(call->name));
	ARRAY_EXTEND(presents->surfaces, surface->index + 1);
	ARRAY_EXTEND(presents->threads, call->thread->index + 1);
	ARRAY_EXTEND(presents->processes, call->process->index + 1);
	struct presented *last = &presents->surfaces.items[surface->index];
	struct presenting_process *process = &presents->processes.items[call->process->index];
	bool is_vulkan = text_starts_with(call->name, "vk");
	call->process->has_screen = true;
	if (!is_vulkan) {
		if (!process->gl_presents++)
			process->gl_began = call->span.begin;
		process->gl_returned = call->span.end;
		process->has_new_gl_surface = surface->frames < DRIVER_QUEUE;
	}
	if (last->is_undecided)
		decide(presents, surfaces, surface);
	if (last->serves_gl && ++last->served <= process->gl_presents + DRIVER_QUEUE)
		return;
	if (last->serves_gl)
		last->thread = NULL;
	add_present(presents, surfaces, surface, call, is_vulkan && !last->serves_gl);
}

/* It is not when its thread went on to another surface, or its process made a new one. */
static bool is_in_use(const struct presents *presents, const struct presented *last)
{
	return last->thread && !last->is_cut && !last->serves_gl &&
	       last->serial == presents->threads.items[last->thread->index].count &&
	       last->returned >=
		       presents->processes.items[last->thread->process->index].newest_surface;
}

uint64_t presents_advance(const struct presents *presents, const struct surfaces *surfaces)
{
	uint64_t earliest = NO_TIME;
	for (size_t i = 0; i < presents->surfaces.count; i++) {
		const struct presented *last = &presents->surfaces.items[i];
		if (last->thread && !last->serves_gl &&
		    presents->threads.items[last->thread->index].count - last->serial <
			    PRESENTS_OF_A_PAUSE)
			earliest = MIN(earliest,
				       held_since(surfaces, last->is_undecided ? last->first_begin
									       : last->returned));
	}
	return earliest;
}

void presents_finish(struct presents *presents, struct surfaces *surfaces)
{
	ARRAY_EXTEND(presents->processes, surfaces->processes.count);
	for (size_t i = 0; i < presents->surfaces.count; i++)
		if (presents->surfaces.items[i].is_undecided)
			decide(presents, surfaces, surfaces->all.items[i]);
	for (size_t i = 0; i < presents->surfaces.count; i++) {
		const struct presented *last = &presents->surfaces.items[i];
		if (!is_in_use(presents, last) || !last->thread->is_cut ||
		    last->thread->last_time <= last->returned)
			continue;
		struct presented hang = { last->thread, last->thread->last_time, .is_cut = true };
		add_present_frame(surfaces, surfaces->all.items[i], &hang, last->returned, false);
	}
	free(presents->surfaces.items);
	free(presents->threads.items);
	free(presents->processes.items);
}
