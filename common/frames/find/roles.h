/* What a marker's or counter's name means to sp-frames. */
#pragma once

#include "stream/memo.h"
#include "stream/segment.h"

enum role {
	ROLE_NONE = 1,
	ROLE_CODE, /* a stack frame of a program, and not a marker */
	ROLE_PRESENT,
	ROLE_ENGINE_FRAME,
	ROLE_DO_FRAME,
	ROLE_TRAVERSAL, /* Android 4's doFrame */
	ROLE_DRAW_FRAME,
	ROLE_RESYNC, /* inside a doFrame that began so late that it took a newer vsync id */
	ROLE_QUEUE_BUFFER,
	ROLE_GPU_FENCE,
	ROLE_GPU_WAIT,
	ROLE_TIMELINE,
	ROLE_VSYNC_APP,
	ROLE_VSYNC_SF,
	ROLE_VSYNC_HW,
	ROLE_WORK_DURATION, /* from Android 12: the time from an app's vsync to its deadline */
	ROLE_NO_LAYER,	    /* a counter of SurfaceFlinger that only looks like a layer's */
	ROLE_LAUNCH,	    /* from the intent to the first frame */
	ROLE_LAUNCH_PACKAGE,
	ROLE_LAUNCH_COMPLETED,
	ROLE_ACTIVITY, /* on the main thread of an app that is being started or resumed */
};

enum role find_role(const struct dictionary *dictionary, const struct frame *frame);

static inline enum role role_of(struct memo *roles, const struct dictionary *dictionary,
				frame_id frame)
{
	uint32_t *role = memo_at(roles, dictionary, frame);
	if (!*role)
		*role = find_role(dictionary, frame_of(dictionary, frame));
	return (enum role)(*role);
}

/* A marker or counter, taken apart. Its name lasts until the dictionary is reset. */
struct marker {
	const struct sample *sample;
	enum role role;
	struct text name;
	struct span span;
	bool is_partial;
	struct app_thread *thread; /* NULL for an asynchronous marker or a counter */
	struct process *process;
};

/* The first number after the name, as in "DrawFrames 812"; NO_ID when there is none. */
int64_t number_in_name(struct text name);
/* The "surface N" of a present's marker; empty for any other name. */
struct text presented_surface(struct text name);
/* An activity's window is named "PACKAGE/ACTIVITY". Empty for any other. */
struct text package_of_window(struct text name);
