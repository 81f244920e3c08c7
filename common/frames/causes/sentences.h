/* Causes in plain words. A sentence starts in lower case, and has no full stop. */
#pragma once

#include "frames/causes/slow_frames.h"

/* What happened in one slow frame. */
void add_frame_sentence(struct buffer *out, const struct hitches *hitches,
			const struct slow_frame *frame);
/* The same after its process, number, length, kind and cause. */
void add_frame_line(struct buffer *out, const struct hitches *hitches,
		    const struct slow_frame *frame);
void add_cause_sentence(struct buffer *out, const struct hitches *hitches,
			const struct cause *cause);
/* The frame's next cause if it holds a third of the excess, or NULL. */
const struct cause *second_cause(const struct hitches *hitches, const struct slow_frame *frame);
/* "; also 12 ms in parse_level: ..." */
void add_second_cause(struct buffer *out, const struct hitches *hitches, const struct cause *cause,
		      uint64_t time);

/* Whether a cause is a function or marker, and not a joint or "-". */
bool is_place(struct text name);

/* The column `detail`. It adds nothing where there is none. */
void add_cause_detail(struct buffer *out, const struct hitches *hitches, const struct cause *cause);
/* How the cause of a slice took time: "it ran longer". */
const char *cause_manner(const struct hitches *hitches, const struct cause *cause);

/* "152 ms", "3.1 ms", "0.25 ms"; the first leaves out the unit. */
void add_brief_number(struct buffer *out, uint64_t time);
void add_brief_time(struct buffer *out, uint64_t time);
