/* Reads the scheduler's tracepoints and the switch records of a perf.data as a trace. */
#pragma once

#include "input/format.h"
#include "input/perf/machine.h"

/* Whether its events tell when threads were switched out, and also when they came back. */
bool has_whole_schedule(const struct description *description);

/* The trace goes to options->sched_sink. The machine and the options are borrowed. */
struct sched_reader *sched_reader_create(struct machine *machine,
					 const struct decode_options *options);
/* Takes every kernel record, before the machine does. False when it is too short. */
bool sched_reader_play(struct sched_reader *reader, const struct record *record);
/* Ends the trace's segment, and frees the reader. Fails when there was no usable switch. */
void sched_reader_finish(struct sched_reader *reader);

/* Tells the join what else it needs to know of the recording, if it asks. */
void describe_for_join(const struct description *description, const struct decode_options *options);

/* Says that --sched would show more, if it would. */
void hint_at_sched(const struct description *description, bool weighs_waits);
