/* Traces the whole device: with Perfetto from Android 12, and before that with atrace. */
#pragma once

#include "record/android/device.h"

/* How much longer than simpleperf the trace runs, since simpleperf takes a while to start. */
#define TRACE_MARGIN (5 * SECOND)
/* Perfetto stops by itself should the connection be lost, so the wait for the app has a limit. */
#define LONGEST_WAIT_FOR_APP (600 * SECOND)

struct system_trace {
	struct device *device;
	bool is_running, is_whole;
	const char *file; /* its name in the recording's directory */
	char path[96];	  /* on the device */
};

/* A failure of either only gets a warning, since the samples are of use without the trace. */
struct system_trace system_trace_start(struct device *device);
/* It may be called again. */
void system_trace_stop(struct system_trace *trace);
