/* The prev_state of sched_switch. */
#pragma once

#include "trace/event.h"

/* The kernel's bits changed their meaning in Linux 4.14. */
enum state_layout { LAYOUT_UNKNOWN, LAYOUT_BEFORE_4_14, LAYOUT_SINCE_4_14 };

/* From a release such as "4.9.112-perf". */
enum state_layout state_layout_of_release(struct text release);

/* An unknown layout is settled by the first value that only one of them has. */
enum sched_state sched_state_of_bits(uint64_t bits, enum state_layout *layout);

/* From "S", "R+" or "D|K"; SCHED_UNKNOWN for what is no state. */
enum sched_state sched_state_of_letters(struct text letters);
