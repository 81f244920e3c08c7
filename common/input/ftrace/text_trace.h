/* Lines of ftrace text on their way through the model, as one segment. */
#pragma once

#include "input/format.h"
#include "input/ftrace/ftrace_text.h"
#include "trace/model.h"

struct text_trace {
	struct ftrace_parser parser;
	struct trace_model *model;
	struct sink *sink;
};

/* Call it just before the first line is read from `input`. */
void text_trace_begin(struct text_trace *trace, struct input *input,
		      const struct decode_options *options, struct sink *sink);
/* The line last read from the input, or the part of it that is the trace's. */
void text_trace_add(struct text_trace *trace, struct text line);
void text_trace_end(struct text_trace *trace);
