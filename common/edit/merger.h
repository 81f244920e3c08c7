/* Sums the samples that are equal once times, ids and perhaps addresses are dropped. */
#pragma once

#include "stream/writer.h"

struct merger *merger_create(const struct dictionary *dictionary, bool keeps_addresses);
void merger_add(struct merger *merger, const struct sample *sample);
/* For a writer of the merged samples. */
struct dictionary *merger_dictionary(struct merger *merger);
/* In an order that depends only on what the samples say, and not on how they came. */
void merger_write(struct merger *merger, struct stream_writer *writer);
void merger_destroy(struct merger *merger);
