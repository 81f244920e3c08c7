/* Puts a trace on the recording's clock: by what the files say, and then checked. */
#pragma once

#include "input/join/parts.h"

/*
 * Sets layer->offset, to `*given` unless that is NULL, and describes the fit in `summary`. Fails
 * when the two are not of one run, or the offset fits poorly.
 */
void align_layer(struct parts *parts, struct layer *layer, const int64_t *given,
		 struct buffer *summary);
