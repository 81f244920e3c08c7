/* Tells a program's own code from the layers below it, by the built-in rules `graphics`. */
#pragma once

#include "match/classifier.h"

/* Set `view`, and zero the rest. */
struct code_layers {
	struct stream_view *view;
	struct rules rules;
	struct classifier *classifier;
};

void code_layers_release(struct code_layers *layers);

/* From 1, for layer_name(). It may add to the dictionary. */
uint32_t layer_of_sample(struct code_layers *layers, struct sample sample);
struct text layer_name(const struct code_layers *layers, uint32_t layer);

/* In the program, or in a library or engine that it brought along. */
bool frame_is_programs_own(struct code_layers *layers, frame_id frame);
