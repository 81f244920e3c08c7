#include "frames/causes/layers.h"

#include "frames/rules/built_in.h"

enum { DEFAULT_LAYER = 1 };

void code_layers_release(struct code_layers *layers)
{
	if (layers->classifier)
		classifier_destroy(layers->classifier);
	rules_release(&layers->rules);
}

uint32_t layer_of_sample(struct code_layers *layers, struct sample sample)
{
	if (!layers->classifier) {
		rules_read_built_in(&layers->rules, layers->view, "graphics");
		layers->classifier = classifier_create(layers->view, &layers->rules);
	}
	sample.context = intern_context(layers->view->dictionary, EMPTY_CONTEXT);
	int rule = classify(layers->classifier, &sample);
	return rule < 0 ? DEFAULT_LAYER
			: DEFAULT_LAYER + 1 + layers->rules.list.items[rule].class_id;
}

struct text layer_name(const struct code_layers *layers, uint32_t layer)
{
	return layer == DEFAULT_LAYER
		       ? classifier_default(layers->classifier)
		       : string_table_text(&layers->rules.classes, layer - DEFAULT_LAYER - 1);
}

static bool is_system_library(struct text file)
{
	static const char *const android[] = { "/system", "/apex/", "/vendor/", "/data/misc/apex" };
	struct text name = text_base_name(file);
	for (size_t i = 0; i < COUNT_OF(android); i++)
		if (text_starts_with(file, android[i]) && !text_find(file, "app/") &&
		    !text_find(file, "/bin/"))
			return true;
	return text_starts_with(name, "libSDL") || text_starts_with(name, "libglfw") ||
	       (text_find(name, ".so") &&
		(text_starts_with(file, "/usr/lib") || text_starts_with(file, "/lib")));
}

bool frame_is_programs_own(struct code_layers *layers, frame_id frame)
{
	const struct dictionary *dictionary = layers->view->dictionary;
	struct text symbol = name_text(dictionary, frame_of(dictionary, frame)->symbol);
	if (is_system_library(name_text(dictionary, frame_of(dictionary, frame)->file)) ||
	    text_starts_with(symbol, "SDL_") || text_starts_with(symbol, "glfw"))
		return false;
	uint32_t layer = layer_of_sample(
		layers, (struct sample){ .count = 1, .depth = 1, .frames = &frame });
	return layer == DEFAULT_LAYER || text_is_among(layer_name(layers, layer), "app engine");
}
