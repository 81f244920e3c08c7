/* For outputs that have one unit, and so cannot hold a second event. */
#pragma once

#include "stream/view.h"

/* Keeps the first event's name in `*event`, for the caller to free, and fails on any other. */
void require_sole_event(char **event, const struct stream_view *view, context_id context);
