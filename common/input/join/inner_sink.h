/* A sink whose finished items go to two functions. */
#pragma once

#include "input/format.h"
#include "stream/view.h"

struct item_receiver {
	void *receiver;
	/* The view has already noted the record. */
	void (*record)(void *receiver, const struct stream_view *view, struct text record);
	void (*sample)(void *receiver, struct dictionary *dictionary, const struct sample *sample);
};

/* `parent` gets only the facts for --info. */
struct inner_sink *inner_sink_create(struct item_receiver receiver, const struct input *input,
				     const struct format *format, struct sink *parent);
struct sink *sink_of(const struct inner_sink *inner);
/* Call it only on success. It hands over the last record. */
void inner_sink_destroy(struct inner_sink *inner);
