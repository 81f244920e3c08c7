/*
 * Holds one segment in TMPDIR, for filters that must see its end before they write its start.
 * Replaying resets the dictionary, which is safe once the segment has been read to its end.
 */
#pragma once

#include "stream/encoding/reader.h"

struct segment_spool *segment_spool_create(struct dictionary *dictionary);
/* Everything from ITEM_BEGIN to ITEM_END. */
void segment_spool_write(struct segment_spool *spool, const struct stream_item *item);
void segment_spool_write_sample(struct segment_spool *spool, const struct sample *sample);
/* Makes the replay reset the dictionary at this point too. */
void segment_spool_write_reset(struct segment_spool *spool);
/* The same again; false after ITEM_END. */
bool segment_spool_read(struct segment_spool *spool, struct stream_item *item);
/* Makes the next read start from the beginning. */
void segment_spool_rewind(struct segment_spool *spool);
void segment_spool_destroy(struct segment_spool *spool);
