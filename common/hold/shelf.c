#include "hold/shelf.h"

size_t shelf_put(struct shelf *shelf, struct dictionary *dictionary, const struct sample *sample)
{
	if (!shelf->in.to) {
		shelf->out.from = shelf->in.to = dictionary_create();
		shelf->in.from = shelf->out.to = dictionary;
	}
	struct sample copy = *sample;
	importer_move(&shelf->in, &copy);
	ARRAY_PUSH(shelf->starts, shelf->frames.count);
	for (size_t i = 0; i < copy.depth; i++)
		ARRAY_PUSH(shelf->frames, copy.frames[i]);
	copy.frames = NULL;
	ARRAY_PUSH(shelf->samples, copy);
	return shelf->samples.count - 1;
}

struct sample shelf_get(struct shelf *shelf, size_t index)
{
	struct sample sample = shelf->samples.items[index];
	sample.frames = shelf->frames.items + shelf->starts.items[index];
	importer_move(&shelf->out, &sample);
	return sample;
}

void shelf_clear(struct shelf *shelf)
{
	shelf->samples.count = shelf->starts.count = shelf->frames.count = 0;
	if (shelf->in.to && dictionary_is_full(shelf->in.to))
		dictionary_reset(shelf->in.to);
}

void shelf_release(struct shelf *shelf)
{
	if (shelf->in.to)
		dictionary_destroy(shelf->in.to);
	importer_release(&shelf->in);
	importer_release(&shelf->out);
	free(shelf->samples.items);
	free(shelf->starts.items);
	free(shelf->frames.items);
	*shelf = (struct shelf){ 0 };
}
