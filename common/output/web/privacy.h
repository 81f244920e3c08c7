/* A report is passed on, so it holds another process only where that held up a frame. */
#pragma once

#include "output/svg/sample_log.h"
#include "output/svg/tracks.h"

/*
 * After sp-blame, and before tracks_thin(). Of the processes that are neither waiters nor have
 * frames, it keeps the markers that were open on a thread while that was a culprit. Their jobs
 * stay, but without a name unless the process was a culprit.
 */
void drop_other_processes(struct tracks *tracks, struct sample_log *log,
			  const struct frame_table *frames);
