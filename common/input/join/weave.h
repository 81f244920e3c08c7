/* Merges a recording and its aligned traces by time, thread by thread (strand.h). */
#pragma once

#include "input/join/parts.h"

/* Empties the queues into the sink, whose segment has begun with ORDER_NONE. */
void weave(struct parts *parts, struct sink *sink);
