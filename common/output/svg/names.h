/* What pictures call functions, threads and lengths of time. */
#pragma once

#include "base/buffer.h"
#include "stream/dictionary.h"

/* Its symbol. A marker loses its trailing numbers, so that its occurrences add up. */
struct text frame_name(const struct dictionary *dictionary, const struct frame *frame);

/* "thread 12 of game (pid 10)" or "main thread of pid 10": as much as is known, or nothing. */
void add_thread_place(struct buffer *out, int64_t tid, int64_t pid, struct text process);
/* The thread's name or, when it has none, its place. */
void add_thread_name(struct buffer *out, const struct dictionary *dictionary,
		     const struct context *context);

/* As add_duration(), with "µs". */
void add_picture_duration(struct buffer *out, double nanoseconds);
/* A value that is round already, in the largest unit that it reaches: "20 ms", "1.5 M". */
void add_round_value(struct buffer *out, double value, bool is_time);
/* The least of 1, 2, 5, 10, 20… that is at least `value`. */
uint64_t round_step(uint64_t value);
