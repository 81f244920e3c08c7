/*
 * Sorts samples into classes and gives each class its colour. The colours depend on the stream
 * alone, so all pictures of it agree. legend.js is the other half.
 */
#pragma once

#include "base/json_writer.h"
#include "match/attribute.h"
#include "stream/memo.h"

typedef uint32_t class_id;

#define NO_CLASS UINT32_MAX

enum { ON_CPU, OFF_CPU, STATE_UNKNOWN, STATE_COUNT };

static inline unsigned state_of(const struct context *context)
{
	return context->state_unknown ? STATE_UNKNOWN : context->off_cpu;
}

static inline uint64_t sum_of_states(const uint64_t *weight)
{
	return weight[ON_CPU] + weight[OFF_CPU] + weight[STATE_UNKNOWN];
}

/* The first colours go to classes in turn. */
enum {
	CLASS_COLOURS = 9,
	COLOUR_CROWD = CLASS_COLOURS,
	COLOUR_DEFAULT,
	COLOUR_MIXED,
	COLOUR_COUNT
};

/* A colour: solid on the CPU, hatched off it, or else dotted. The CSS class "sN" paints style N. */
enum { STYLE_COUNT = COLOUR_COUNT * STATE_COUNT };

static inline unsigned style_of(unsigned colour, unsigned state)
{
	return state == STATE_UNKNOWN ? 2 * COLOUR_COUNT + colour : 2 * colour + state;
}

struct class_total {
	uint64_t weight[STATE_COUNT];
	unsigned colour;
	uint32_t member; /* its place in legend.members, plus one; or 0 */
};

struct legend_entry {
	size_t classes;	  /* that have this colour */
	struct text name; /* of the first */
	uint64_t weight[STATE_COUNT];
};

struct legend {
	struct stream_view *view;
	const char *by;
	struct attribute attribute;
	key_id frame_key; /* of a label */
	bool is_by_trace; /* `sched` or `culprit` */
	char *event;
	bool is_clock; /* once finished */
	uint64_t samples, total, weight[STATE_COUNT];
	struct string_table names;	   /* by class */
	ARRAY(struct class_total) classes; /* by class */
	struct legend_entry entries[COLOUR_COUNT];
	ARRAY(class_id) members; /* the heaviest, which a page knows by name */
	struct memo context_classes, frame_classes;
	struct buffer scratch;
};

/* Start with { .view, .by } set. Fails on a second event. */
class_id legend_add_sample(struct legend *legend, const struct sample *sample);
/* The frame's own class, if it has one. Only after a sample has been added. */
bool legend_class_of_frame(struct legend *legend, frame_id frame, class_id *class);

/* At the end of the input: sets the colours and entries. Fails when there is nothing to draw. */
void legend_finish(struct legend *legend);
/* For a picture that has other colours. */
void legend_forget_classes(struct legend *legend);
void legend_release(struct legend *legend);

static inline uint32_t legend_member(const struct legend *legend, class_id class)
{
	return class == NO_CLASS ? 0 : legend->classes.items[class].member;
}

/* Writes the members of legend.js's LegendData. */
void legend_write(const struct legend *legend, struct json_writer *json);

/* "494,428 samples of cpu-clock: 1.200 s on CPU, 300 ms off CPU (hatched)." */
void legend_add_summary(const struct legend *legend, struct buffer *out);
/* The name of a colour, after legend_finish(). */
void legend_add_name(const struct legend *legend, struct buffer *out, unsigned colour);
/* "12.5 ms", or "1,250" for an event that is no clock. */
void legend_add_weight(const struct legend *legend, struct buffer *out, uint64_t weight);
/* "1.200 s on CPU, 300 ms off CPU", or the one weight when nothing waited. */
void legend_add_states(const struct legend *legend, struct buffer *out, const uint64_t *weight);
