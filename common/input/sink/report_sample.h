/*
 * The output adapter of --report-sample: hands on only what `simpleperf report-sample` prints.
 * Set `source`, which is borrowed, and zero the rest.
 */
#pragma once

#include "input/sink/sink.h"
#include "stream/memo.h"

struct report_sample {
	struct stage *source;
	struct buffer record;
	struct memo frames;
	frame_list stack;
};

void report_sample_add_record(struct report_sample *adapter, struct text record);
void report_sample_add_switch(struct report_sample *adapter, const struct context_switch *change);
void report_sample_add_sample(struct report_sample *adapter, const struct sample *sample);
void report_sample_release(struct report_sample *adapter);
