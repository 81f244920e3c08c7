/* The recorded machine as the kernel's records change it: its threads, and what they have mapped.
 */
#pragma once

#include "input/perf/file/description.h"
#include "input/perf/threads.h"

struct machine {
	struct description *description;
	struct threads threads;
	struct address_space *kernel_space;
	struct jit_code *jit; /* set it to have this told of jitdumps, forks and execs */
};

void machine_init(struct machine *machine, struct description *description);
void machine_release(struct machine *machine);

/* perf writes no kernel map when it may not read the kernel's addresses. */
void machine_assume_kernel_map(struct machine *machine);

/* Each takes a record of its kind, and returns false when that is too short. */
bool machine_map(struct machine *machine, const struct record *record);
bool machine_add_kernel_program(struct machine *machine, const struct record *record);
bool machine_rename(struct machine *machine, const struct record *record);
bool machine_fork(struct machine *machine, const struct record *record);
