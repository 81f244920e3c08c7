#include "output/web/piece_packing.h"

#include "base/quantity.h"

/* Into so many parts is the recording cut by the first merge, and by one that is coarse. */
enum { FINEST_PARTS = 1 << 13, COARSE_PARTS = 1 << 9 };

struct piece_key {
	uint32_t box, situation, frame;
};

struct packed_piece {
	struct piece_key key;
	uint64_t weight, count;
};

struct piece_packer {
	const struct piece_source *source;
	struct packed_column *situations, *weights, *samples, *times, *lengths, *nodes, *frames;
	size_t count;
	uint32_t *pool_of; /* by frame: the one that holds its pieces */

	/* Those that are being merged. They share one extent, which then costs next to nothing. */
	uint64_t step;
	struct span extent;
	struct tuple_table keys;
	ARRAY(struct packed_piece) merged;
};

/* A length of 0 stands for that of a sample: its weight if it lasts. */
static void pack_piece(struct piece_packer *packer, struct packed_piece piece, uint64_t begin,
		       uint64_t length)
{
	column_add(packer->situations, piece.key.situation);
	column_add(packer->weights, piece.weight);
	column_add(packer->samples, piece.count);
	column_add_change(packer->times, (int64_t)begin);
	column_add_change(packer->lengths, (int64_t)length);
	column_add_change(packer->nodes, piece.key.box);
	column_add_change(packer->frames,
			  piece.key.frame == NOT_SLICED ? -1 : (int64_t)piece.key.frame);
	packer->count++;
}

static int compare_boxes(const void *left, const void *right)
{
	const struct piece_key *a = left, *b = right;
	return a->box != b->box ? COMPARE(a->box, b->box) : COMPARE(a->situation, b->situation);
}

static void pack_merged_pieces(struct piece_packer *packer)
{
	ARRAY_SORT(packer->merged, compare_boxes);
	for (size_t i = 0; i < packer->merged.count; i++)
		pack_piece(packer, packer->merged.items[i], packer->extent.begin,
			   packer->extent.end - packer->extent.begin);
	tuple_table_release(&packer->keys);
	packer->merged.count = 0;
}

static void merge_piece(struct piece_packer *packer, struct packed_piece more, uint64_t step,
			struct span extent)
{
	if (step != packer->step || !packer->merged.count) {
		pack_merged_pieces(packer);
		packer->step = step;
		packer->extent = extent;
	}
	packer->extent.begin = MIN(packer->extent.begin, extent.begin);
	packer->extent.end = MAX(packer->extent.end, extent.end);
	uint32_t id = tuple_table_intern(&packer->keys, &more.key, sizeof(more.key));
	if (id == packer->merged.count)
		ARRAY_PUSH(packer->merged, (struct packed_piece){ .key = more.key });
	packer->merged.items[id].weight += more.weight;
	packer->merged.items[id].count += more.count;
}

static void take_entry(struct piece_packer *packer, const struct journal_entry *entry)
{
	const struct piece_source *source = packer->source;
	const struct grain *grain = &source->grain;
	uint32_t frame = source->frames->count ? packer->pool_of[entry->frame] : NOT_SLICED;
	struct packed_piece piece = { { source->box_of[entry->node], entry->situation, frame },
				      entry->weight,
				      entry->count };
	uint64_t length =
		situation_at(source->journal, entry->situation)->lasts ? entry->weight : 0;
	if (source->journal->lacks_times) {
		merge_piece(packer, piece, 0, (struct span){ 0 });
	} else if (length < grain->time) {
		uint64_t begin = (entry->begin + length) / grain->time * grain->time;
		merge_piece(
			packer, piece, begin,
			(struct span){ begin, MIN(begin + grain->time, source->journal->span) });
	} else if (grain->frames &&
		   (grain->merges_slow || pace_of_frame(source->frames, frame) == FRAME_NORMAL)) {
		merge_piece(packer, piece, frame,
			    (struct span){ entry->begin, entry->begin + length });
	} else {
		pack_piece(packer, piece, entry->begin, 0);
	}
}

/* A pool is a run of frames within the budget. Its pieces belong to the first. */
static uint32_t *pack_pools(const struct piece_source *source, struct packed *packed)
{
	const struct frame_list *frames = source->frames;
	struct packed_column *distances = packed_column(packed, "framePools");
	uint32_t *pool_of = allocate(frames->count + 1, sizeof(*pool_of));
	for (uint32_t frame = 0; frame < frames->count; frame++) {
		bool joins = frames->hitches->times.all.items[frame].number &&
			     frame - pool_of[frame - 1] < source->grain.frames &&
			     pace_of_frame(frames, frame - 1) == FRAME_NORMAL &&
			     pace_of_frame(frames, frame) == FRAME_NORMAL;
		pool_of[frame] = joins ? pool_of[frame - 1] : frame;
		column_add(distances, frame - pool_of[frame]);
	}
	return pool_of;
}

size_t pack_pieces(const struct piece_source *source, struct packed *packed)
{
	struct piece_packer packer = { source, .pool_of = pack_pools(source, packed) };
	packer.times = packed_column(packed, "times");
	packer.nodes = packed_column(packed, "nodes");
	packer.weights = packed_column(packed, "weights");
	packer.situations = packed_column(packed, "situations");
	packer.samples = packed_column(packed, "samples");
	packer.lengths = packed_column(packed, "lengths");
	packer.frames = packed_column(packed, "frames");
	spool_rewind(&source->journal->entries);
	for (struct journal_entry entry; journal_next(source->journal, &entry);)
		take_entry(&packer, &entry);
	pack_merged_pieces(&packer);
	free(packer.pool_of);
	free(packer.merged.items);
	return packer.count;
}

bool grain_is_coarse(const struct piece_source *source)
{
	return source->journal->lacks_times ||
	       source->grain.time > source->journal->span / COARSE_PARTS ||
	       source->grain.frames > MAX(source->frames->count / COARSE_PARTS, 1);
}

bool coarsen_grain(struct piece_source *source)
{
	struct grain *grain = &source->grain;
	unsigned factor = grain_is_coarse(source) ? 2 : 4;
	if (source->journal->lacks_times || grain->time > source->journal->span ||
	    grain->merges_slow)
		return false;
	if (!source->frames->count)
		grain->time = MAX(grain->time * factor, source->journal->span / FINEST_PARTS + 1);
	else if (grain->frames < source->frames->count)
		grain->frames =
			MAX(grain->frames * factor, source->frames->count / FINEST_PARTS + 1);
	else
		grain->merges_slow = true;
	return true;
}

void add_grain_note(struct buffer *out, const struct piece_source *source)
{
	const struct grain *grain = &source->grain;
	if (grain->time) {
		buffer_add(out,
			   TEXT("To keep the file small, equal samples are merged in steps of "));
		add_picture_duration(out, (double)grain->time);
		buffer_add(out, TEXT(", so the ends of a selection are estimates."));
	} else if (grain->frames > 1) {
		buffer_add(out, TEXT("To keep the file small, the frames within the budget are "
				     "averaged in runs of up to "));
		add_grouped(out, MIN(grain->frames, source->frames->count));
		buffer_add(out, grain->merges_slow
					? TEXT(", and the slow ones keep only their totals.")
					: TEXT("; the slow ones keep every sample."));
	} else if (grain->frames) {
		buffer_add(out,
			   TEXT("To keep the file small, the frames within the budget keep only "
				"their totals; the slow ones keep every sample."));
	}
}
