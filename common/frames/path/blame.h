/* Rewrites the time of the samples that match as what it was spent waiting for; see sp-blame(1). */
#pragma once

#include "stream/stage.h"

struct blame *blame_create(struct stage *stage, const char *pattern);
/* Takes every item, and hands a segment on at its end. */
void blame_add(struct blame *blame, const struct stream_item *item);
/* Fails when nothing matched, warns of time that it could not follow, and frees it. */
void blame_finish(struct blame *blame);
