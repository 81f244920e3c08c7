/*
 * The adapter of --report-sample, which hands on only what `simpleperf report-sample` prints.
 * Set `source`, which is borrowed, and zero the rest.
 */
#pragma once

#include "input/format.h"
#include "stream/memo.h"

struct report_sample {
	struct stage *source;
	struct buffer record;
	struct memo frames;
	frame_list stack;
};

/* Makes the readers and the finder do as simpleperf does, where they would otherwise do better. */
void report_sample_configure(struct decode_options *decoding, struct finder_settings *finding);

void report_sample_add_record(struct report_sample *adapter, struct text record);
void report_sample_add_switch(struct report_sample *adapter, const struct context_switch *change);
void report_sample_add_sample(struct report_sample *adapter, const struct sample *sample);
void report_sample_release(struct report_sample *adapter);
