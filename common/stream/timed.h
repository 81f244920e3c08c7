/*
 * Markers, counter values and GPU jobs. They travel as a `struct sample` of such a kind, so
 * they are ordered, held, matched and clipped by the code that does so for samples, but they reach
 * a stage as ITEM_TIMED and are never added to a table of weights.
 *
 * `time` is the beginning, `weight` the length (0 for an instant), `count` 1, and the event
 * TRACE_CLOCK. The one frame is the name, in MARKER_FILE. A counter's value lasts until its next.
 * Fields: KEY_MARKER (the name again), KEY_PARTIAL when an end of the trace or a loss cut it, and
 * KEY_TRACK on all but the markers that nest on a thread.
 *
 * A job lasts while it holds its queue, which is its KEY_TRACK and its name. Its thread and
 * process are those that submitted it.
 */
#pragma once

#include "stream/sample.h"

#define MARKER_FILE "[marker]"
/* The other frames that stand for no code: sp-blame's joints, and running time without a sample. */
#define BLAME_FILE "[blame]"
#define NOT_SAMPLED "[not sampled]"

/*
 * sp-record marks each present with a marker named "FUNCTION surface N" on the thread that calls
 * it, and names the program that it started in these fields of `meta_info:`.
 */
#define PRESENT_FUNCTIONS "glXSwapBuffers eglSwapBuffers vkQueuePresentKHR"
#define META_PROGRAM "recorded_program"
#define META_PROGRAM_PID "recorded_pid"

static inline bool frame_is_marker(const struct dictionary *dictionary, const struct frame *frame)
{
	return text_is(name_text(dictionary, frame->file), MARKER_FILE);
}

static inline bool sample_is_timed_record(const struct dictionary *dictionary,
					  const struct sample *sample)
{
	return context_of(dictionary, sample->context)->kind >= KIND_MARKER;
}
