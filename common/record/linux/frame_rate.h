/*
 * Tells when a program's frames are too short for a sample or a look to explain any one of them.
 * Such a program switches threads thousands of times a second, and the kernel sets the sampling
 * timer at each switch, so the recorder then does less. A frame that lasts ends that.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zero it. */
struct frame_rate {
	bool is_high;	 /* fewer samples will do */
	bool skips_look; /* the threads need not be looked at now */
	uint64_t presents;
	/* These count looks. At a steady one, several frames have ended, and the last only just. */
	uint64_t steady_in_row, idle_in_row;
	unsigned looks_in_window, steady_in_window;
};

/* Call it at each look, with the number of presents so far and the time of the last. */
void frame_rate_update(struct frame_rate *rate, uint64_t presents, uint64_t last_present,
		       uint64_t now);
