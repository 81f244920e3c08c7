/*
 * Writes facts as a perf.data in pipe mode (input/perf/own/notes.h): in time order, compressed, and
 * in whole chunks, so that it can be read as it grows, and after the recorder's death.
 */
#pragma once

#include "input/perf/code/files.h"
#include "record/linux/facts.h"

/* A fact may come this late and still take its place. A later one takes the time reached. */
#define LATEST_FACT (500 * MILLISECOND)

struct writer_settings {
	int fd;
	int copy_fd; /* a pipe that gets the same bytes, or 0 */
	uint64_t period;
	bool samples_kernel;
};

struct writer *writer_create(struct writer_settings settings);
/*
 * Writes all that is left, and the end. Returns 0, or the errno value of a failed write; the file
 * then ends earlier, and says why.
 */
int writer_finish(struct writer *writer, uint64_t time);
/* The same value so far. */
int writer_error(const struct writer *writer);

/* Any fact but a stack or a map. */
void writer_add(struct writer *writer, const struct fact *fact);
void writer_add_map(struct writer *writer, const struct fact *fact, const struct mapped_code *code,
		    const struct file *file);
/* `chain` is as perf's, with context marks. `note` is a snapshot's text. */
void writer_add_stack(struct writer *writer, const struct fact *fact, struct words chain,
		      struct text note);
/* A note that has no time, and comes before all that is not yet written. */
void writer_declare(struct writer *writer, struct own_note note);

/* Writes what no fact of this time or later can precede. */
void writer_flush(struct writer *writer, uint64_t now);
