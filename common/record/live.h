/* Records in a child process, and gives the recording as it grows. Only on Linux. */
#pragma once

#include "record/session.h"

struct live_recording {
	char path[32]; /* a pipe with the perf.data, to be opened once */
	int fd;
	int32_t pid;
};

/*
 * Call it before any thread starts. The directory is written as by record_session(). When there is
 * nothing to record, the recorder has said why, and this exits.
 */
struct live_recording record_live_start(struct record_request *request);
/* Waits for the recorder, and returns its exit status. */
int record_live_finish(struct live_recording *live);

/* What a prepared stage of sp-record was asked for. filters/sp-record.c defines it. */
struct stage;
struct record_request *request_of_recorder(struct stage *recorder);
