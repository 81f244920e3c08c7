/* A stage for each format, to be the delegate of sp-export. */
#pragma once

#include "stream/stage.h"

struct folded_options {
	const char *roots; /* sample fields and labels, joined by commas; NULL for the default */
	bool counts_samples;
};

struct stage *folded_export_create(struct folded_options options);
extern const struct stage_type pprof_export, trace_export, jsonl_export;

/* The frame that ends a wait's stack, in formats that have no other place for the state. */
#define OFF_CPU_FRAME "[off-cpu]"
