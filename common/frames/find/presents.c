#include "frames/find/presents.h"

/* A surface whose thread presents this often to others was not late: it had nothing to show. */
enum { PRESENTS_OF_A_PAUSE = 100 };

struct presented {
	struct app_thread *thread; /* of its last present; NULL before the first */
	uint64_t returned;
	uint64_t serial; /* of that present among its thread's */
	bool is_cut;	 /* it was not seen to return */
};

struct presenting_thread {
	uint64_t count, returned;
};

void presents_add(struct presents *presents, struct surfaces *surfaces, const struct marker *marker)
{
	struct app_thread *thread = marker->thread;
	struct process *process = marker->process;
	struct span call = marker->span;
	struct app_surface *surface =
		surface_named(surfaces, process, presented_surface(marker->name));
	ARRAY_EXTEND(presents->surfaces, surface->index + 1);
	ARRAY_EXTEND(presents->threads, thread->index + 1);
	ARRAY_EXTEND(presents->newest_surface, process->index + 1);
	struct presented *last = &presents->surfaces.items[surface->index];
	struct presenting_thread *caller = &presents->threads.items[thread->index];
	process->has_screen = true;

	bool is_first = !last->thread || (last->thread == thread &&
					  caller->count - last->serial >= PRESENTS_OF_A_PAUSE);
	uint64_t begin = !is_first	 ? last->returned
			 : caller->count ? caller->returned
					 : process->first_time;
	struct frame_facts frame = loop_frame(SOURCE_PRESENTS, thread->tid,
					      (struct span){ MIN(begin, call.end), call.end });
	frame.is_first = is_first;
	frame.is_unfinished = marker->is_partial;
	add_frame(surfaces, surface, frame);

	if (!last->thread)
		presents->newest_surface.items[process->index] = call.end;
	*caller = (struct presenting_thread){ caller->count + 1, call.end };
	*last = (struct presented){ thread, call.end, caller->count, marker->is_partial };
}

/* It is not when its thread went on to another surface, or its process made a new one. */
static bool is_in_use(const struct presents *presents, const struct presented *last)
{
	return last->thread && !last->is_cut &&
	       last->serial == presents->threads.items[last->thread->index].count &&
	       last->returned >= presents->newest_surface.items[last->thread->process->index];
}

uint64_t presents_advance(const struct presents *presents, const struct surfaces *surfaces)
{
	uint64_t earliest = NO_TIME;
	for (size_t i = 0; i < presents->surfaces.count; i++) {
		const struct presented *last = &presents->surfaces.items[i];
		if (last->thread &&
		    presents->threads.items[last->thread->index].count - last->serial <
			    PRESENTS_OF_A_PAUSE)
			earliest = MIN(earliest, held_since(surfaces, last->returned));
	}
	return earliest;
}

void presents_finish(struct presents *presents, struct surfaces *surfaces)
{
	ARRAY_EXTEND(presents->newest_surface, surfaces->processes.count);
	for (size_t i = 0; i < presents->surfaces.count; i++) {
		const struct presented *last = &presents->surfaces.items[i];
		if (!is_in_use(presents, last) || !last->thread->is_cut ||
		    last->thread->last_time <= last->returned)
			continue;
		struct span span = { last->returned, last->thread->last_time };
		struct frame_facts frame = loop_frame(SOURCE_PRESENTS, last->thread->tid, span);
		frame.is_unfinished = true;
		add_frame(surfaces, surfaces->all.items[i], frame);
	}
	free(presents->surfaces.items);
	free(presents->threads.items);
	free(presents->newest_surface.items);
}
