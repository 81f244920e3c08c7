/* The report's HTML: its heading, style, data and script. The script draws the rest. */
#pragma once

#include "os/output.h"

struct document {
	struct text title;
	struct buffer frames, samples; /* a sentence on each; the first may be empty */
	struct buffer notes;	       /* a line for each */
	struct buffer data;	       /* the members of a JSON object */
};

/* Frees its buffers. */
void document_write(struct document *document, struct output *output);
