/*
 * Holds one segment in TMPDIR, for filters that must see its end before they write its start.
 * Replaying resets the dictionary, which is safe once the segment has been read to its end.
 */
#pragma once

#include "stream/encoding/reader.h"

struct spool *spool_create(struct dictionary *dictionary);
/* Everything from ITEM_BEGIN to ITEM_END. */
void spool_write(struct spool *spool, const struct stream_item *item);
void spool_write_sample(struct spool *spool, const struct sample *sample);
/* The same again; false after ITEM_END. */
bool spool_read(struct spool *spool, struct stream_item *item);
/* Makes the next read start from the beginning. */
void spool_rewind(struct spool *spool);
void spool_destroy(struct spool *spool);
