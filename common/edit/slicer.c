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
	struct stage *stage;
	struct slice_labeller labeller;
	const struct slice_boundaries *boundaries;
	struct sample_list crossers;
	ARRAY(struct crossing) crossings; /* by their start */
	ARRAY(struct crossing *) active;
	ARRAY(uint64_t) kept_before; /* by boundary: the time in slices up to it */
	uint64_t repeats_end;
	size_t next_crossing, next_boundary, next_announced;
	struct buffer record;
};

void emit_in_slice(struct stage *stage, struct slice_labeller *labeller, struct sample sample,
		   uint64_t slice)
{
	sample.context = label_slice(labeller, stage->dictionary, sample.context, slice);
	stage_emit_sample(stage, &sample);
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
	slicer->stage = stage;
	slicer->boundaries = boundaries;
	const uint64_t *times = boundaries->times.items;
	for (uint64_t region = 0, kept = 0; region < boundaries->times.count; region++) {
		if (region && slice_of_region(boundaries, region) != NO_SLICE)
			kept += times[region] - times[region - 1];
		ARRAY_PUSH(slicer->kept_before, kept);
	}
	return slicer;
}

static bool is_divided(const struct slicer *slicer, const struct sample *sample, size_t region)
{
	const struct slice_boundaries *boundaries = slicer->boundaries;
	const struct dictionary *dictionary = slicer->stage->dictionary;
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
	struct dictionary *dictionary = slicer->stage->dictionary;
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
		stage_emit_record(slicer->stage, buffer_text(&slicer->record));
	}
}

static void emit_in_region(struct slicer *slicer, const struct sample *sample, size_t region)
{
	uint32_t slice = slice_of_region(slicer->boundaries, region);
	if (slice == NO_SLICE)
		return;
	announce(slicer, slice);
	emit_in_slice(slicer->stage, &slicer->labeller, *sample, slice);
}

/* Only the first piece that is kept counts as a sample; each piece of a timed record is one. */
static uint64_t count_of_later_piece(const struct dictionary *dictionary,
				     const struct sample *sample)
{
	return sample_is_timed_record(dictionary, sample);
}

static void write_piece(struct slicer *slicer, struct crossing *crossing, size_t region)
{
	const struct dictionary *dictionary = slicer->stage->dictionary;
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

/*
 * After a piece that ended at this boundary: hands on all but the last of the later ones. False
 * when they differ, as those of a marker that holds others do.
 */
static bool write_repeat(struct slicer *slicer, const struct crossing *crossing, size_t boundary)
{
	if (slice_of_region(slicer->boundaries, boundary) == NO_SLICE || crossing->inner.count)
		return false;
	uint64_t end = crossing->rest.time + crossing->rest.weight;
	const uint64_t *times = slicer->boundaries->times.items;
	if (boundary + 1 == slicer->boundaries->times.count || times[boundary + 1] >= end)
		return true;
	size_t last = region_at(slicer->boundaries, end - 1, end) - 1;
	struct dictionary *dictionary = slicer->stage->dictionary;
	struct repeat repeat = { sample_list_get(&slicer->crossers, crossing->index),
				 { times[boundary], times[last] },
				 slicer->kept_before.items[last] -
					 slicer->kept_before.items[boundary] };
	uint128 amount = sample_is_timed_record(dictionary, &repeat.whole)
				 ? repeat.whole.self
				 : sample_weight_squares(&repeat.whole) / repeat.whole.weight;
	if (amount > UINT64_MAX)
		return false;
	repeat.amount = (uint64_t)amount;
	struct sample packed = pack_repeat(dictionary, &repeat);
	if (repeat.covered)
		stage_emit_sample(slicer->stage, &packed);
	slicer->repeats_end = MAX(slicer->repeats_end, repeat.span.end);
	return true;
}

static void write_slice_end(struct slicer *slicer, size_t region)
{
	const uint64_t *end = slicer->boundaries->times.items + region;
	uint32_t slice = slice_of_region(slicer->boundaries, region);
	if (!region || *end > slicer->repeats_end || slice == NO_SLICE)
		return;
	frame_id frame;
	announce(slicer, slice);
	struct sample packed = pack_slice_end(
		slicer->stage->dictionary, (struct slice_end){ slice, { end[-1], *end } }, &frame);
	stage_emit_sample(slicer->stage, &packed);
}

/* Writes the pieces that end at the next boundary. */
static void pass_boundary(struct slicer *slicer)
{
	size_t region = slicer->next_boundary++;
	uint64_t time = slicer->boundaries->times.items[region];
	while (slicer->next_crossing < slicer->crossings.count &&
	       slicer->crossings.items[slicer->next_crossing].rest.time < time)
		ARRAY_PUSH(slicer->active, &slicer->crossings.items[slicer->next_crossing++]);
	write_slice_end(slicer, region);
	size_t count = 0;
	for (size_t i = 0; i < slicer->active.count; i++) {
		struct crossing *crossing = slicer->active.items[i];
		if (crossing->rest.time + crossing->rest.weight <= time)
			continue;
		write_piece(slicer, crossing, region);
		if (!write_repeat(slicer, crossing, region))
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
	const struct dictionary *dictionary = slicer->stage->dictionary;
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
	free(slicer->kept_before.items);
	buffer_release(&slicer->record);
	free(slicer);
}
