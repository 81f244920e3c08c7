#include "edit/slicer.h"

#include "edit/window.h"
#include "stream/fields.h"

/* A wait that crosses a boundary, or what is left of it. Its ids belong to slicer.kept. */
struct crossing {
	struct sample sample;
	size_t first_frame;
};

struct slicer {
	struct filter *filter;
	struct slice_boundaries boundaries;
	key_id key;
	struct dictionary *kept;
	frame_list kept_frames, frames;
	ARRAY(struct crossing) crossings; /* by their start */
	ARRAY(struct crossing) active;
	size_t next_crossing, next_boundary;
};

static bool crosses(const struct slicer *slicer, uint64_t begin, uint64_t end)
{
	size_t slice = slice_at(&slicer->boundaries, begin, end);
	return slice < slicer->boundaries.times.count &&
	       slicer->boundaries.times.items[slice] < end;
}

static void keep_crossing(struct slicer *slicer, const struct sample *sample)
{
	const struct dictionary *dictionary = slicer->filter->dictionary;
	struct crossing crossing = { *sample, slicer->kept_frames.count };
	crossing.sample.context = import_context(slicer->kept, dictionary, sample->context);
	for (size_t i = 0; i < sample->depth; i++)
		ARRAY_PUSH(slicer->kept_frames,
			   import_frame(slicer->kept, dictionary, sample->frames[i]));
	ARRAY_PUSH(slicer->crossings, crossing);
}

static int compare_starts(const void *first, const void *second)
{
	const struct crossing *a = first, *b = second;
	int order = COMPARE(a->sample.time, b->sample.time);
	return order ? order : COMPARE(a->first_frame, b->first_frame);
}

struct slicer *slicer_create(struct filter *filter, struct spool *spool, struct span span,
			     struct slice_boundaries boundaries)
{
	struct slicer *slicer = NEW(struct slicer);
	slicer->filter = filter;
	slicer->boundaries = boundaries;
	slicer->key = intern_label_key(filter->dictionary, TEXT(SLICE_LABEL));
	slicer->kept = dictionary_create();
	for (struct sample sample; next_clipped_sample(spool, filter->dictionary, span, &sample);) {
		uint64_t end = sample_end(filter->dictionary, &sample);
		if (end > sample.time && crosses(slicer, sample.time, end))
			keep_crossing(slicer, &sample);
	}
	ARRAY_SORT(slicer->crossings, compare_starts);
	return slicer;
}

static void write_labelled(const struct slicer *slicer, struct sample sample, size_t slice)
{
	struct dictionary *dictionary = slicer->filter->dictionary;
	struct context context = *context_of(dictionary, sample.context);
	char digits[NUMBER_MAX_SIZE];
	name_id name = intern_name(dictionary, text_between(digits, put_decimal(digits, slice)));
	context.fields = fields_set(dictionary, context.fields, slicer->key, name);
	sample.context = intern_context(dictionary, context);
	filter_write_sample(slicer->filter, &sample);
}

/* The pieces of a wait share its square, so that slicing does not narrow sp-diff's interval. */
static void shorten(struct sample *wait, uint64_t weight)
{
	wait->weight_squares = sample_weight_squares(wait) / wait->weight * weight;
	wait->weight = weight;
}

/* Removes the part before `time`, and with it the right to count as a sample. */
static void drop_start(struct sample *wait, uint64_t time)
{
	shorten(wait, wait->time + wait->weight - time);
	wait->time = time;
	wait->count = 0;
}

static void write_piece(struct slicer *slicer, const struct crossing *crossing, size_t slice)
{
	struct dictionary *dictionary = slicer->filter->dictionary;
	struct sample piece = crossing->sample;
	shorten(&piece, slicer->boundaries.times.items[slice] - piece.time);
	piece.context = import_context(dictionary, slicer->kept, piece.context);
	slicer->frames.count = 0;
	for (size_t i = 0; i < piece.depth; i++)
		ARRAY_PUSH(slicer->frames,
			   import_frame(dictionary, slicer->kept,
					slicer->kept_frames.items[crossing->first_frame + i]));
	piece.frames = slicer->frames.items;
	write_labelled(slicer, piece, slice);
}

/* Writes the pieces that end at the next boundary. */
static void pass_boundary(struct slicer *slicer)
{
	size_t slice = slicer->next_boundary++;
	uint64_t time = slicer->boundaries.times.items[slice];
	while (slicer->next_crossing < slicer->crossings.count &&
	       slicer->crossings.items[slicer->next_crossing].sample.time < time)
		ARRAY_PUSH(slicer->active, slicer->crossings.items[slicer->next_crossing++]);
	size_t count = 0;
	for (size_t i = 0; i < slicer->active.count; i++) {
		struct crossing crossing = slicer->active.items[i];
		if (crossing.sample.time + crossing.sample.weight <= time)
			continue;
		write_piece(slicer, &crossing, slice);
		drop_start(&crossing.sample, time);
		slicer->active.items[count++] = crossing;
	}
	slicer->active.count = count;
}

void slicer_write(struct slicer *slicer, const struct sample *sample)
{
	const struct slice_boundaries *boundaries = &slicer->boundaries;
	uint64_t end = sample_end(slicer->filter->dictionary, sample);
	while (slicer->next_boundary < boundaries->times.count &&
	       boundaries->times.items[slicer->next_boundary] < end)
		pass_boundary(slicer);
	struct sample last_piece = *sample;
	if (end > sample->time && crosses(slicer, sample->time, end))
		drop_start(&last_piece,
			   boundaries->times.items[slice_at(boundaries, end - 1, end) - 1]);
	write_labelled(slicer, last_piece, slice_at(boundaries, last_piece.time, end));
}

uint64_t slicer_finish(struct slicer *slicer)
{
	uint64_t slices = slicer->boundaries.times.count + 1;
	dictionary_destroy(slicer->kept);
	free(slicer->boundaries.times.items);
	free(slicer->kept_frames.items);
	free(slicer->frames.items);
	free(slicer->crossings.items);
	free(slicer->active.items);
	free(slicer);
	return slices;
}
