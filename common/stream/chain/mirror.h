/*
 * Stands between a source and the stages after it, and copies each item into a dictionary of
 * theirs, as a pipe would: the source holds ids for long, and may be at work in another thread.
 */
#pragma once

#include "stream/stage.h"

extern const struct stage_type mirror_stage;
