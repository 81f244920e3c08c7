/*
 * Runs umr so that the GPU is never left halted. umr has no signal handler, and old versions print
 * while the waves are halted. So it runs in its own session, with signals blocked, writes to a
 * file, and is never killed; and after any failure it is run again, since a whole run resumes.
 */
#pragma once

#include "base/string_table.h"
#include "os/child.h"

/* Set the first two and zero the rest. */
struct umr_runner {
	const char *program, *ring;

	bool has_run;		      /* some snapshot succeeded */
	bool is_old;		      /* it refuses the newer options */
	struct buffer problem;	      /* how the last failed run ended */
	struct string_table messages; /* those passed on */
};

enum umr_outcome {
	UMR_TAKEN,
	UMR_FAILED,	/* but the waves were resumed */
	UMR_UNUSABLE,	/* it has never got as far as halting */
	UMR_LEFT_HALTED /* it failed, and so did every attempt to resume */
};

/* Halts, lists and resumes the waves. After UMR_TAKEN, the caller releases `run`. */
enum umr_outcome umr_take_snapshot(struct umr_runner *umr, struct child *run);
/* Lists the ring's shaders, without halting. After success, the caller releases `run`. */
bool umr_list_ring(struct umr_runner *umr, struct child *run);
void umr_runner_release(struct umr_runner *umr);
