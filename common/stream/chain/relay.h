/*
 * Runs the stages after it in a second thread: the fast path for handing items on directly.
 *
 * That thread reads the source's dictionary, whose tables stay in place (dictionary_pin()), as far
 * as it reached when each batch was sent. The source calls stage_catch_up() before a reset, of
 * which the next stage's `before_reset` is told in the source's thread. The relay catches up at a
 * failure too, so what was written by then does not depend on timing.
 */
#pragma once

#include "stream/stage.h"

extern const struct stage_type relay_stage;
