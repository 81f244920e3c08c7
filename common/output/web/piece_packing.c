#include "output/web/piece_packing.h"

#include "base/quantity.h"
#include "frames/causes/slow_frames.h"
#include "output/svg/names.h"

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
			  piece.key.frame == NO_FRAME ? -1 : (int64_t)piece.key.frame);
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

static size_t frame_count(const struct piece_source *source)
{
	return source->frames ? source->frames->frames->rows.count : 0;
}

static bool is_kept_whole(const struct piece_source *source, uint32_t frame)
{
	return frame != NO_FRAME && !frame_is_typical(&source->frames->frames->rows.items[frame]);
}

static void take_entry(struct piece_packer *packer, const struct log_entry *entry)
{
	const struct piece_source *source = packer->source;
	const struct grain *grain = &source->grain;
	uint32_t row = source->frames ? entry_row(source->log, entry) : NO_FRAME;
	uint32_t frame = row == NO_FRAME ? NO_FRAME : packer->pool_of[row];
	struct packed_piece piece = { { source->box_of[entry->subject], entry->situation, frame },
				      entry->weight,
				      entry->count };
	uint64_t length = situation_at(source->log, entry->situation)->lasts ? entry->weight : 0;
	if (source->log->lacks_times) {
		merge_piece(packer, piece, 0, (struct span){ 0 });
	} else if (length < grain->time) {
		uint64_t begin = (entry->begin + length) / grain->time * grain->time;
		merge_piece(packer, piece, begin,
			    (struct span){ begin, MIN(begin + grain->time, source->log->span) });
	} else if (grain->frames && (grain->merges_slow || !is_kept_whole(source, frame))) {
		merge_piece(packer, piece, frame,
			    (struct span){ entry->begin, entry->begin + length });
	} else {
		pack_piece(packer, piece, entry->begin, 0);
	}
}

/* A pool is a run of one surface's on-time frames. Its pieces belong to the first. */
static uint32_t *pack_pools(const struct piece_source *source, struct packed *packed)
{
	struct packed_column *distances = packed_column(packed, "framePools");
	uint32_t *pool_of = allocate(frame_count(source), sizeof(*pool_of));
	for (uint32_t frame = 0; frame < frame_count(source); frame++)
		pool_of[frame] = frame;
	for (size_t i = 0; source->frames && i < source->frames->series.count; i++) {
		const struct series *series = &source->frames->series.items[i];
		const uint32_t *rows = series->rows.items;
		for (size_t first = 0, at = 1; at < series->rows.count; at++) {
			if (at - first >= source->grain.frames || is_kept_whole(source, rows[at]) ||
			    is_kept_whole(source, rows[first]))
				first = at;
			pool_of[rows[at]] = rows[first];
		}
	}
	for (uint32_t frame = 0; frame < frame_count(source); frame++)
		column_add(distances, frame - pool_of[frame]);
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
	sample_log_rewind(source->log);
	for (struct log_entry entry; sample_log_next(source->log, &entry);)
		take_entry(&packer, &entry);
	pack_merged_pieces(&packer);
	free(packer.pool_of);
	free(packer.merged.items);
	return packer.count;
}

bool grain_is_coarse(const struct piece_source *source)
{
	return source->log->lacks_times || source->grain.time > source->log->span / COARSE_PARTS ||
	       source->grain.frames > MAX(frame_count(source) / COARSE_PARTS, 1);
}

bool coarsen_grain(struct piece_source *source)
{
	struct grain *grain = &source->grain;
	unsigned factor = grain_is_coarse(source) ? 2 : 4;
	if (source->log->lacks_times || grain->time > source->log->span || grain->merges_slow)
		return false;
	if (!frame_count(source))
		grain->time = MAX(grain->time * factor, source->log->span / FINEST_PARTS + 1);
	else if (grain->frames < frame_count(source))
		grain->frames = MAX(grain->frames * factor, frame_count(source) / FINEST_PARTS + 1);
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
		buffer_add(out, TEXT("To keep the file small, the on-time frames are "
				     "averaged in runs of up to "));
		add_grouped(out, MIN(grain->frames, frame_count(source)));
		buffer_add(out, grain->merges_slow
					? TEXT(", and the slow ones keep only their totals.")
					: TEXT("; the slow ones keep every sample."));
	} else if (grain->frames) {
		buffer_add(out, TEXT("To keep the file small, the on-time frames keep only "
				     "their totals; the slow ones keep every sample."));
	}
}
