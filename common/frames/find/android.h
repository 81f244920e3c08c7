/*
 * Android's frames. android.c keeps the markers that they are made of, timeline.c makes a frame of
 * each of FrameTimeline's, and buffers.c and loop_frames.c one of each other buffer that went to
 * the screen.
 */
#pragma once

#include "frames/find/layers.h"
#include "frames/find/vsync.h"

/* How long after its end a frame waits for its latch, its present and the markers around it. */
#define ANDROID_DELAY (2 * SETTLING_TIME)

#define UNNAMED_WINDOW "window"

struct android_process {
	history do_frames, draws, gpu_waits;
	history handovers; /* the sleeps of its render thread that its main thread ended */
	int64_t ui_tid;	   /* of its latest doFrame, or 0 */
	struct app_surface *surface; /* that its views last drew */
};

struct android_thread {
	uint64_t last_buffer; /* its serial, or 0 */
	uint64_t last_queued; /* when that call began */
	struct past_marker fence;
	struct layer *layer;   /* of its last settled buffer */
	uint64_t latest_begin; /* of its doFrames or DrawFrames */
};

/* The last frame of a surface. */
struct on_screen {
	struct app_thread *loop; /* the thread that submitted it, if it is no view's */
	uint64_t vsync, end, shown, period;
	uint64_t gpu_wait; /* from its submission until it was ready */
	struct busy_time busy;
	bool follows_vsync; /* the apps' vsync ticked while it was made */
};

struct queued_buffer {
	struct app_thread *thread;
	struct span call;
	bool is_cut;	   /* the call was not seen to return */
	uint64_t previous; /* the serial of its thread's buffer before, or 0 */
	uint64_t next;	   /* when its thread queues the next, or NO_TIME */
	int64_t fence;
	struct past_marker around; /* the DrawFrame or doFrame that it is in */
	enum role role;		   /* of that, or 0 */
	struct busy_time busy;
	uint64_t woken; /* when its thread's last long sleep ended */
};

struct timeline_frame {
	struct app_surface *surface;
	struct frame_facts facts;
	uint64_t began; /* its work, which may be long after its vsync */
	int64_t display_id;
};

/* Set `surfaces` and `layers.compositor`, and zero the rest. */
struct android {
	struct surfaces *surfaces;
	struct vsyncs vsyncs;
	struct layers layers;
	ARRAY(struct android_process) processes; /* these three by index */
	ARRAY(struct android_thread) threads;
	ARRAY(struct on_screen) screens;
	history long_markers; /* that a frame which has not settled may be made of */
	ARRAY(struct unfinished_marker) unfinished;

	QUEUE(struct queued_buffer) buffers;
	uint64_t settled_buffers; /* serials count from 1 */

	bool has_timeline, has_do_frames;
	QUEUE(struct timeline_frame) timeline;
	history displayed;
	key_id timeline_keys[TIMELINE_FIELDS];
};

void android_add_marker(struct android *android, const struct marker *marker);
/* Takes the intervals of a process that has marked no buffer. */
void android_add_interval(struct android *android, const struct app_thread *thread,
			  const struct sample *interval);
void android_add_counter(struct android *android, const struct marker *counter);
/* Writes the frames that have settled. Returns when the earliest other begins, or NO_TIME. */
uint64_t android_advance(struct android *android);
/* The same for a frame that has given no sign yet, or whose work began at `time`. */
uint64_t android_earliest_begin(const struct android *android, uint64_t time);
/* After a last advance: writes the frames that hung until the end, and frees all. */
void android_finish(struct android *android);

/* The rest is for those files. These pointers last until the next call of the same function. */
struct android_process *android_process(struct android *android, const struct process *process);
struct android_thread *android_thread(struct android *android, const struct app_thread *thread);
struct on_screen *android_screen(struct android *android, const struct app_surface *surface);

/* The doFrame that handed over to this DrawFrame, or NULL. */
const struct past_marker *do_frame_before(const struct android_process *process,
					  const struct past_marker *draw);
/* Fills a view's frame with its phases. Either marker may be NULL, and be outside the frame. */
void set_view_phases(struct frame_facts *frame, const struct past_marker *ui,
		     const struct past_marker *draw);
/* Adds a frame, with its gap on screen if the app had been drawing since the one before. */
void add_shown_frame(struct android *android, struct app_surface *surface, struct frame_facts frame,
		     bool follows_pause);
bool view_was_idle(struct android *android, const struct app_surface *surface,
		   const struct frame_facts *frame);

void timeline_add(struct android *android, const struct marker *marker);
uint64_t timeline_advance(struct android *android);

void buffers_add(struct android *android, const struct marker *call);
/* Tells the buffers inside this DrawFrame or doFrame. Returns when the last was queued, or 0. */
uint64_t buffers_enclose(struct android *android, const struct marker *marker);
uint64_t buffers_advance(struct android *android);

/* `ready` is when the GPU had finished the buffer. `latch` may be NO_TIME. */
void loop_frames_add(struct android *android, struct app_surface *surface,
		     const struct queued_buffer *buffer, uint64_t ready, uint64_t latch);
uint64_t loop_frames_advance(const struct android *android);
void loop_frames_finish(struct android *android);
