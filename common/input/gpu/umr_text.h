/* Reads what `umr -wa`, `-RS` and `--profiler` print, in any mixture. */
#pragma once

#include "input/gpu/capture.h"
#include "os/input.h"

struct umr_text_options {
	uint64_t time;	      /* for every wave, or NO_TIME */
	bool allow_truncated; /* damage that loses hits is then a warning */
};

/* Adds to the capture's last source. False when no line of the input is umr's. */
bool umr_text_read(struct capture *capture, struct input *input, struct umr_text_options options);

/* Reads a saved file as a source of its own; fails, saying what it is, when it is not umr's. */
void umr_file_read(struct capture *capture, struct input *input);
