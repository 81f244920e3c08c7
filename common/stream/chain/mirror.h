/*
 * Stands between a source and the stages after it, and copies each item into a dictionary of
 * theirs, as a pipe would: the source holds ids for long, and may be at work in another thread.
 * It is left out before a stage that `passes_ids` to one that `imports_ids` (stage.h).
 */
#pragma once

#include "stream/stage.h"

extern const struct stage_type mirror_stage;
