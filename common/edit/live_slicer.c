#include "edit/live_slicer.h"

static void decide(struct live_slicer *slicer, uint64_t slice)
{
	for (size_t i = 0; i < sample_list_count(&slicer->undecided); i++)
		emit_in_slice(slicer->stage, &slicer->labeller,
			      sample_list_get(&slicer->undecided, i), slice);
	sample_list_clear(&slicer->undecided);
}

static void move_to(struct live_slicer *slicer, uint64_t time)
{
	if (time >= slicer->slice_span.begin && time < slicer->slice_span.end)
		return;
	slicer->slice = (time - slicer->begin) / slicer->length;
	check_slice_count("--every", slicer->slice + ((time - slicer->begin) % slicer->length != 0),
			  "make them longer");
	uint64_t begin = slicer->begin + slicer->slice * slicer->length;
	slicer->slice_span =
		(struct span){ begin, begin + MIN(slicer->length, UINT64_MAX - begin) };
}

/* A stream that promised no waits may have one all the same. Its pieces come late, but whole. */
static void write_pieces(struct live_slicer *slicer, const struct sample *sample, uint64_t end)
{
	const struct dictionary *dictionary = slicer->stage->dictionary;
	for (uint64_t time = sample->time; time < end; time = slicer->slice_span.end) {
		move_to(slicer, time);
		struct span part = { time, MIN(end, slicer->slice_span.end) };
		bool is_whole = part.end - part.begin == sample->weight;
		struct sample piece =
			is_whole ? *sample : piece_of(dictionary, *sample, &(span_list){ 0 }, part);
		piece.count = time == sample->time ? sample->count : 0;
		emit_in_slice(slicer->stage, &slicer->labeller, piece, slicer->slice);
	}
}

void live_slicer_write(struct live_slicer *slicer, const struct sample *sample)
{
	struct dictionary *dictionary = slicer->stage->dictionary;
	uint64_t end = sample_end(dictionary, sample);
	if (sample_list_count(&slicer->undecided) &&
	    (sample->time != slicer->slice_span.begin || end > sample->time))
		decide(slicer, slicer->slice);
	move_to(slicer, sample->time);
	if (end > sample->time)
		write_pieces(slicer, sample, end);
	else if (slicer->slice && sample->time == slicer->slice_span.begin)
		sample_list_add(&slicer->undecided, dictionary, sample);
	else
		emit_in_slice(slicer->stage, &slicer->labeller, *sample, slicer->slice);
}

uint64_t live_slicer_finish(struct live_slicer *slicer, uint64_t end)
{
	uint64_t count = end > slicer->begin ? (end - slicer->begin - 1) / slicer->length + 1 : 1;
	check_slice_count("--every", count, "make them longer");
	decide(slicer, MIN(slicer->slice, count - 1));
	sample_list_release(&slicer->undecided);
	slice_labeller_release(&slicer->labeller);
	return count;
}
