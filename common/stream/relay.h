/*
 * Passes samples to a second thread, in order: the fast path for calling the receiver directly.
 *
 * That thread reads the dictionary through a view: a copy of the struct, taken with each batch of
 * samples. What a view covers never changes, and the relay drains before the tables move.
 * It drains at a failure too, so what was written by then does not depend on timing.
 */
#pragma once

#include "stream/sample.h"

typedef void sample_receiver(void *receiver, const struct sample *sample);

/* Both pointers are borrowed. */
struct relay *relay_create(struct dictionary *dictionary, sample_receiver *receive, void *receiver);
/* Drain it first. */
void relay_destroy(struct relay *relay);

/* The receiver's dictionary: the same pointer throughout, valid within its calls and after a drain.
 */
const struct dictionary *relay_view(const struct relay *relay);

void relay_add(struct relay *relay, const struct sample *sample);

/* Returns once all are received. Until the next add, the receiver is the caller's. */
void relay_drain(struct relay *relay);
