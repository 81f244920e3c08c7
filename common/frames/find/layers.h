/*
 * SurfaceFlinger has a counter for each layer, which rises when a buffer is queued and falls when
 * one is latched. That tells which layer a buffer went to, and when it was taken for the screen.
 */
#pragma once

#include "frames/find/history.h"
#include "frames/find/roles.h"

struct layer {
	struct text name;
	int64_t pid;	       /* of the counter */
	struct process *owner; /* whose buffers it last got */
	struct process *named; /* after which it is named, once `is_looked_up` */
	bool is_looked_up;
	bool is_transacted; /* from Android 12: its buffers come in transactions, a little later */
	bool is_cut;	    /* its last value lasted until the end of the trace */
	history values;
	history timeline; /* its frames in FrameTimeline */
};

static inline bool layer_is_surface_view(const struct layer *layer)
{
	return text_starts_with(layer->name, "SurfaceView");
}

struct rise {
	struct layer *layer; /* NULL once a buffer has taken it */
	uint64_t time;
};

/* Set `compositor` to NO_ID, and zero the rest. */
struct layers {
	int64_t compositor; /* its pid */
	bool has_counters;
	bool has_numbers; /* from Android 8, a layer's name ends in #N */
	struct string_table names;
	ARRAY(struct layer *) all;
	QUEUE(struct rise) rises; /* in time order */
};

/* Takes any counter, and passes over those that are no layer's. */
void layers_add_counter(struct layers *layers, const struct marker *counter);
void layers_add_timeline_frame(struct layers *layers, struct text surface, struct span span);
bool layer_has_timeline_frame(const struct layer *layer, struct span span);

struct latch {
	struct layer *layer; /* NULL when no layer's counter rose */
	uint64_t time;	     /* or NO_TIME */
};

struct queue_call {
	struct process *process;
	struct span span;
	const struct layer *usual; /* where its thread's last buffer went, or NULL */
	uint64_t next;		   /* when that thread queues again, or NO_TIME */
	bool is_of_views; /* Android's own render thread made it, which never draws a SurfaceView */
};

/* Takes the rise that a queueBuffer caused. The calls must come in time order. */
struct latch layers_take(struct layers *layers, struct queue_call call);
/* Drops the rises before this time, up to the next that no buffer took. False when there is none.
 */
bool layers_next_untaken(struct layers *layers, uint64_t before, uint64_t *time,
			 struct latch *latch);
void layers_release(struct layers *layers);
