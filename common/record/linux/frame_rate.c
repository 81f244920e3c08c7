#include "record/linux/frame_rate.h"

#include "input/perf/own/notes.h"

/* A change of the sampling period visits every thread, so it must be rare. */
enum { LOOKS_IN_WINDOW = 48 };
enum { LOOKS_OF_LASTING_FRAME = 2, STEADY_LOOKS_FOR_ONE = 4 };

static void end_window(struct frame_rate *rate)
{
	unsigned needed = rate->is_high ? LOOKS_IN_WINDOW / 2 : LOOKS_IN_WINDOW * 3 / 4;
	rate->is_high = rate->steady_in_window >= needed;
	rate->looks_in_window = rate->steady_in_window = 0;
}

void frame_rate_update(struct frame_rate *rate, uint64_t presents, uint64_t last_present,
		       uint64_t now)
{
	bool is_steady = presents >= rate->presents + 2 && now < last_present + LONG_WAIT;
	rate->steady_in_row = is_steady ? rate->steady_in_row + 1 : 0;
	rate->idle_in_row = presents == rate->presents ? rate->idle_in_row + 1 : 0;
	rate->presents = presents;
	rate->skips_look = rate->steady_in_row > STEADY_LOOKS_FOR_ONE &&
			   rate->steady_in_row % STEADY_LOOKS_FOR_ONE;
	rate->steady_in_window += is_steady;
	if (++rate->looks_in_window == LOOKS_IN_WINDOW)
		end_window(rate);
	rate->is_high &= rate->idle_in_row < LOOKS_OF_LASTING_FRAME;
}
