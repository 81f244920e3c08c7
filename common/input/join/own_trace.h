/* Joins a recording with its own scheduler events while it is read, so also from a pipe. */
#pragma once

#include "input/format.h"

/* Unless it `is_required`, an input that lacks stacks or scheduler events is decoded as usual. */
void join_own_trace(struct input *input, const struct format *format, struct decode_options options,
		    bool is_required, struct sink *sink);

_Noreturn void fail_for_lack_of_scheduler(const char *input);
