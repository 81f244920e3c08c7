/*
 * Tells text that is being produced as it is read from text that is merely piped. Both calls wait
 * briefly for more bytes, and read none. A file or a compressed input never keeps them waiting.
 */
#pragma once

#include "os/input.h"

/* Start with it zeroed. */
struct pace {
	uint64_t waited; /* ns */
};

/* Whether these calls have been kept waiting for a fifth of a second in all. It stays so. */
bool input_is_live(const struct input *input, struct pace *pace);

/* Whether nothing more comes for a fifth of a second. It flushes the waiter first. */
bool input_pauses(const struct input *input);
