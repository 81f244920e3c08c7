#include "frames/find/roles.h"

#include "base/number.h"
#include "stream/fields.h"
#include "stream/frame_record.h"
#include "stream/short_name.h"
#include "stream/timed.h"

#define RESYNC_PREFIX "Choreographer#doFrame - resynced to "

/* A name matches without the numbers after it, or with `is_prefix` whatever follows. */
static const struct {
	const char *name;
	enum role role;
	bool is_prefix;
} known[] = {
	{ "PlayerLoop", ROLE_ENGINE_FRAME },
	{ "FEngineLoopTick", ROLE_ENGINE_FRAME },
	{ "Choreographer#doFrame", ROLE_DO_FRAME },
	{ RESYNC_PREFIX, ROLE_RESYNC, true },
	{ "performTraversals", ROLE_TRAVERSAL },
	{ "DrawFrame", ROLE_DRAW_FRAME },
	{ "DrawFrames", ROLE_DRAW_FRAME },
	{ "queueBuffer", ROLE_QUEUE_BUFFER },
	{ "Trace GPU completion fence", ROLE_GPU_FENCE },
	{ "waiting for GPU completion", ROLE_GPU_WAIT },
	{ TIMELINE_MARKER, ROLE_TIMELINE },
	{ "VSYNC-app", ROLE_VSYNC_APP },
	{ "VSYNC", ROLE_VSYNC_APP },
	{ "VSYNC-sf", ROLE_VSYNC_SF },
	{ "VsyncWorkDuration-app", ROLE_WORK_DURATION },
	{ "HW_VSYNC_ON", ROLE_NO_LAYER, true },
	{ "HW_VSYNC", ROLE_VSYNC_HW, true },
	{ "VSYNC", ROLE_NO_LAYER, true },
	{ "FramebufferSurface", ROLE_NO_LAYER },
	{ "FrameMissed", ROLE_NO_LAYER },
	{ "launchingActivity#", ROLE_LAUNCH, true },
	{ "launching: ", ROLE_LAUNCH_PACKAGE, true },
	{ "bindApplication", ROLE_ACTIVITY },
	{ "activityStart", ROLE_ACTIVITY },
	{ "activityResume", ROLE_ACTIVITY },
};

struct text presented_surface(struct text name)
{
	struct text function = text_take_until(&name, ' ');
	bool is_present =
		text_starts_with(name, "surface ") && text_is_among(function, PRESENT_FUNCTIONS);
	return is_present ? name : TEXT("");
}

enum role find_role(const struct dictionary *dictionary, const struct frame *frame)
{
	if (!frame_is_marker(dictionary, frame))
		return frame->file && !frame_is_kernel(dictionary, frame) ? ROLE_CODE : ROLE_NONE;
	struct text name = name_text(dictionary, frame->symbol), bare = short_marker_name(name);
	for (size_t i = 0; i < COUNT_OF(known); i++) {
		if (known[i].is_prefix ? !text_starts_with(name, known[i].name)
				       : !text_is(bare, known[i].name))
			continue;
		if (known[i].role == ROLE_LAUNCH && text_find(name, ":"))
			return text_find(name, ":completed") ? ROLE_LAUNCH_COMPLETED : ROLE_NONE;
		return known[i].role;
	}
	return presented_surface(name).size ? ROLE_PRESENT : ROLE_NONE;
}

int64_t number_in_name(struct text name)
{
	struct text numbers = name;
	if (!text_take_prefix(&numbers, RESYNC_PREFIX))
		numbers = text_after(name, short_marker_name(name).size);
	int64_t number;
	return parse_signed(text_take_word(&numbers), &number) && number >= 0 ? number : NO_ID;
}

struct text package_of_window(struct text name)
{
	static const char *const prefixes[] = { "TX - ", "SurfaceView - ", "SurfaceView[" };
	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		text_take_prefix(&name, prefixes[i]);
	struct text package = { name.at, text_identifier_size(name) };
	return text_starts_with(text_after(name, package.size), "/") ? package : TEXT("");
}
