/* A sink whose finished items go to two functions. */
#pragma once

#include "input/sink/sink.h"
#include "stream/view.h"

struct tap_receiver {
	void *receiver;
	/* The view has already noted the record. */
	void (*record)(void *receiver, const struct stream_view *view, struct text record);
	void (*sample)(void *receiver, struct dictionary *dictionary, const struct sample *sample);
};

/* `parent` gets only the facts for --info. */
struct tap *tap_create(struct tap_receiver receiver, const struct input *input,
		       struct sink *parent);
struct sink *tap_sink(const struct tap *tap);
/* Call it only on success. It hands over the last record. */
void tap_destroy(struct tap *tap);
