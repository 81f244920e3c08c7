#include "edit/slicer.h"

#include "hold/sample_list.h"
#include "stream/fields.h"

/* A sample that crosses a boundary, or what is left of it. */
struct crossing {
	struct sample rest; /* without its ids */
	size_t index;	    /* in `crossers` */
	span_list inner;
};

struct slicer {
	struct slice_labeller labeller;
	const struct slice_boundaries *boundaries;
	struct sample_list crossers;
	ARRAY(struct crossing) crossings; /* by their start */
	ARRAY(struct crossing *) active;
	size_t next_crossing, next_boundary, next_announced;
	struct buffer record;
};

void emit_in_slice(struct slice_labeller *labeller, struct sample sample, uint64_t slice)
{
	struct dictionary *dictionary = labeller->stage->dictionary;
	for (; slice != labeller->slice && labeller->known.count; labeller->known.count--)
		*memo_at(&labeller->contexts, dictionary,
			 labeller->known.items[labeller->known.count - 1]) = 0;
	labeller->slice = slice;
	uint32_t *known = memo_at(&labeller->contexts, dictionary, sample.context);
	if (!*known) {
		struct context context = *context_of(dictionary, sample.context);
		char digits[NUMBER_MAX_SIZE];
		name_id name =
			intern_name(dictionary, text_between(digits, put_decimal(digits, slice)));
		key_id key = intern_key(dictionary, TEXT(LABEL_PREFIX SLICE_LABEL));
		context.fields = fields_set(dictionary, context.fields, key, name);
		*known = intern_context(dictionary, context) + 1;
		ARRAY_PUSH(labeller->known, sample.context);
	}
	sample.context = *known - 1;
	stage_emit_sample(labeller->stage, &sample);
}

void slice_labeller_release(struct slice_labeller *labeller)
{
	memo_release(&labeller->contexts);
	free(labeller->known.items);
	*labeller = (struct slice_labeller){ .stage = labeller->stage };
}

struct sample piece_of(const struct dictionary *dictionary, struct sample whole,
		       const span_list *inner, struct span part)
{
	enum sample_kind kind = context_of(dictionary, whole.context)->kind;
	struct sample piece = whole;
	piece.time = part.begin;
	piece.weight = part.end - part.begin;
	/* The pieces of a wait share its square, so that slicing does not narrow sp-diff's
	 * interval. */
	if (kind < KIND_MARKER)
		piece.weight_squares = sample_weight_squares(&whole) / whole.weight * piece.weight;
	else if (kind == KIND_MARKER)
		piece.self = self_within(&whole, inner, part);
	return piece;
}

struct slicer *slicer_create(struct stage *stage, const struct slice_boundaries *boundaries)
{
	struct slicer *slicer = NEW(struct slicer);
	slicer->labeller.stage = stage;
	slicer->boundaries = boundaries;
	return slicer;
}

static bool is_divided(const struct slicer *slicer, const struct sample *sample, size_t region)
{
	const struct slice_boundaries *boundaries = slicer->boundaries;
	const struct dictionary *dictionary = slicer->labeller.stage->dictionary;
	return region < boundaries->times.count &&
	       boundaries->times.items[region] < sample_end(dictionary, sample) &&
	       (boundaries->clips_markers ||
		context_of(dictionary, sample->context)->kind != KIND_MARKER);
}

static int compare_starts(const void *first, const void *second)
{
	const struct crossing *a = first, *b = second;
	int order = COMPARE(a->rest.time, b->rest.time);
	return order ? order : COMPARE(a->index, b->index);
}

void slicer_gather(struct slicer *slicer, struct segment_spool *spool, struct span span)
{
	struct dictionary *dictionary = slicer->labeller.stage->dictionary;
	struct clipper clipper = { .dictionary = dictionary, .span = span };
	for (struct stream_item item; next_clipped(&clipper, spool, &item);) {
		const struct sample *sample = &item.sample;
		uint64_t end = sample_end(dictionary, sample);
		if (end == sample->time ||
		    !is_divided(slicer, sample, region_at(slicer->boundaries, sample->time, end)))
			continue;
		struct crossing crossing = { .rest = *sample,
					     .index = sample_list_add(&slicer->crossers, dictionary,
								      sample) };
		if (context_of(dictionary, sample->context)->kind == KIND_MARKER) {
			crossing.inner = clipper.inner;
			clipper.inner = (span_list){ 0 };
		}
		ARRAY_PUSH(slicer->crossings, crossing);
	}
	ARRAY_SORT(slicer->crossings, compare_starts);
}

/* Writes the `slice:` records up to this one's. */
static void announce(struct slicer *slicer, size_t slice)
{
	const struct slice_boundaries *boundaries = slicer->boundaries;
	while (slicer->next_announced <= slice &&
	       slicer->next_announced < boundaries->named.count) {
		build_slice_record(&slicer->record,
				   boundaries->named.items[slicer->next_announced++]);
		stage_emit_record(slicer->labeller.stage, buffer_text(&slicer->record));
	}
}

static void emit_in_region(struct slicer *slicer, const struct sample *sample, size_t region)
{
	uint32_t slice = slice_of_region(slicer->boundaries, region);
	if (slice == NO_SLICE)
		return;
	announce(slicer, slice);
	emit_in_slice(&slicer->labeller, *sample, slice);
}

/* Only the first piece that is kept counts as a sample; each piece of a timed record is one. */
static uint64_t count_of_later_piece(const struct dictionary *dictionary,
				     const struct sample *sample)
{
	return sample_is_timed_record(dictionary, sample);
}

static void write_piece(struct slicer *slicer, struct crossing *crossing, size_t region)
{
	const struct dictionary *dictionary = slicer->labeller.stage->dictionary;
	uint64_t time = slicer->boundaries->times.items[region];
	if (slice_of_region(slicer->boundaries, region) != NO_SLICE) {
		struct sample whole = sample_list_get(&slicer->crossers, crossing->index);
		struct sample piece = piece_of(dictionary, whole, &crossing->inner,
					       (struct span){ crossing->rest.time, time });
		piece.count = crossing->rest.count;
		emit_in_region(slicer, &piece, region);
		crossing->rest.count = count_of_later_piece(dictionary, &whole);
	}
	crossing->rest.weight -= time - crossing->rest.time;
	crossing->rest.time = time;
}

/* Writes the pieces that end at the next boundary. */
static void pass_boundary(struct slicer *slicer)
{
	size_t region = slicer->next_boundary++;
	uint64_t time = slicer->boundaries->times.items[region];
	while (slicer->next_crossing < slicer->crossings.count &&
	       slicer->crossings.items[slicer->next_crossing].rest.time < time)
		ARRAY_PUSH(slicer->active, &slicer->crossings.items[slicer->next_crossing++]);
	size_t count = 0;
	for (size_t i = 0; i < slicer->active.count; i++) {
		struct crossing *crossing = slicer->active.items[i];
		if (crossing->rest.time + crossing->rest.weight <= time)
			continue;
		write_piece(slicer, crossing, region);
		slicer->active.items[count++] = crossing;
	}
	slicer->active.count = count;
}

/* region_at(), with a fast path for the region that the stream has reached. */
static size_t find_region(const struct slicer *slicer, uint64_t begin, uint64_t end)
{
	const struct slice_boundaries *boundaries = slicer->boundaries;
	size_t region = slicer->next_boundary;
	if (region && region < boundaries->times.count &&
	    boundaries->times.items[region - 1] < begin && begin < boundaries->times.items[region])
		return region;
	return region_at(boundaries, begin, end);
}

void slicer_write(struct slicer *slicer, const struct sample *sample, const span_list *inner)
{
	const struct slice_boundaries *boundaries = slicer->boundaries;
	const struct dictionary *dictionary = slicer->labeller.stage->dictionary;
	uint64_t end = sample_end(dictionary, sample);
	while (slicer->next_boundary < boundaries->times.count &&
	       boundaries->times.items[slicer->next_boundary] < end)
		pass_boundary(slicer);
	size_t first = find_region(slicer, sample->time, end);
	if (end == sample->time || !is_divided(slicer, sample, first)) {
		emit_in_region(slicer, sample, first);
		return;
	}
	size_t last = find_region(slicer, end - 1, end);
	struct sample piece = piece_of(dictionary, *sample, inner,
				       (struct span){ boundaries->times.items[last - 1], end });
	/* No two regions in a row are left out. */
	if (last > first + 1 || slice_of_region(boundaries, first) != NO_SLICE)
		piece.count = count_of_later_piece(dictionary, sample);
	emit_in_region(slicer, &piece, last);
}

void slicer_finish(struct slicer *slicer)
{
	announce(slicer, SIZE_MAX - 1);
	slice_labeller_release(&slicer->labeller);
	sample_list_release(&slicer->crossers);
	for (size_t i = 0; i < slicer->crossings.count; i++)
		free(slicer->crossings.items[i].inner.items);
	free(slicer->crossings.items);
	free(slicer->active.items);
	buffer_release(&slicer->record);
	free(slicer);
}
