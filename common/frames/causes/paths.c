#include "frames/causes/paths.h"

enum {
	RUN_BYTES = 256 << 10,
	SMALL_TAIL_BYTES = 1 << 20,

	EARLIER_FRAMES = 8, /* how far back a frame's path may run into another's work */
};

void paths_init(struct paths *paths, struct stream_view *view, const struct frame_table *table,
		struct arguments by, bool shortens)
{
	*paths = (struct paths){ .table = table, .activities.view = view };
	candidates_init(&paths->candidates, view, by, shortens);
}

void paths_release(struct paths *paths)
{
	activities_release(&paths->activities);
	candidates_release(&paths->candidates);
	spool_release(&paths->spool);
	buffer_release(&paths->open);
	free(paths->rows.items);
	buffer_release(&paths->read);
}

void paths_add_frame(struct paths *paths, uint32_t row)
{
	const struct frame_table *table = paths->table;
	const struct surface *surface = &table->surfaces.items[table->rows.items[row].surface];
	ARRAY_EXTEND(paths->rows, (size_t)row + 1);
	if (surface->rows.count > 1)
		paths->rows.items[row].previous_row =
			1 + surface->rows.items[surface->rows.count - 2];
}

static bool involves(const struct circumstances *who, int64_t tid)
{
	return tid != NO_ID &&
	       (tid == who->tid || tid == who->culprit_tid || tid == who->waker_tid);
}

static bool was_at_work(const struct frame_table *table, const struct frame_row *row,
			const struct circumstances *who, uint64_t time)
{
	struct phase phases[PHASE_KINDS];
	for (size_t i = 0, count = frame_phases(table, row, phases); i < count; i++)
		if (phases[i].span.begin <= time && time < phases[i].span.end)
			return phases[i].kind != PHASE_GPU && involves(who, phases[i].tid);
	return false;
}

/* The earliest frame of the same surface that had one of these threads at that time. */
static uint32_t find_frame_ahead(const struct paths *paths, uint32_t row,
				 const struct circumstances *who, uint64_t time)
{
	const struct frame_row *rows = paths->table->rows.items;
	uint32_t found = NO_FRAME, earlier = paths->rows.items[row].previous_row;
	for (size_t i = 0; earlier-- && i < EARLIER_FRAMES && rows[earlier].span.end > time; i++) {
		if (rows[earlier].span.begin < rows[row].span.begin &&
		    was_at_work(paths->table, &rows[earlier], who, time))
			found = earlier;
		earlier = paths->rows.items[earlier].previous_row;
	}
	return found;
}

static void close_run(struct paths *paths)
{
	if (!paths->open.size)
		return;
	struct piece_run *run = &paths->rows.items[paths->open_row];
	run->offset = spool_size(&paths->spool);
	run->size = (uint32_t)paths->open.size;
	spool_add(&paths->spool, paths->open.bytes, paths->open.size);
	if (paths->saves_memory && paths->spool.tail.size >= SMALL_TAIL_BYTES)
		spool_flush(&paths->spool);
	paths->open.size = paths->last_piece = 0;
}

static size_t piece_size(const struct piece *piece)
{
	return sizeof(*piece) + round_up(piece->count * sizeof(uint32_t), sizeof(piece->time));
}

/* A piece like the one before only adds its time. */
static void add_piece(struct paths *paths, uint32_t row, const struct piece *head,
		      const uint32_t *candidates)
{
	struct buffer *open = &paths->open;
	if (row != paths->open_row || open->size >= RUN_BYTES)
		close_run(paths);
	paths->open_row = row;
	if (!open->size)
		buffer_add(open, (struct text){ (const char *)&paths->rows.items[row],
						sizeof(struct piece_run) });
	size_t size = piece_size(head), skipped = sizeof(head->time);
	struct piece *piece = memset(buffer_reserve(open, size), 0, size);
	struct piece *last = (struct piece *)(open->bytes + paths->last_piece);
	*piece = *head;
	memcpy(piece->candidates, candidates, head->count * sizeof(*candidates));
	if (paths->last_piece && last->count == head->count &&
	    memcmp((char *)last + skipped, (char *)piece + skipped, size - skipped) == 0) {
		last->time = checked_add(last->time, head->time);
		return;
	}
	paths->last_piece = open->size;
	open->size += size;
}

void paths_add_sample(struct paths *paths, uint32_t row, const struct sample *sample)
{
	struct candidates *candidates = &paths->candidates;
	bool is_in_frame = paths->table->segment.has_frames;
	struct piece piece = {
		.time = sample->weight,
		.circumstances = find_circumstances(&paths->activities, sample, is_in_frame),
		.behind = NO_FRAME,
	};
	if (piece.circumstances == NO_CIRCUMSTANCES) {
		paths->has_other_events = true;
		return;
	}
	ARRAY_EXTEND(paths->rows, (size_t)row + 1);
	const struct activity *activity = piece_activity(paths, &piece);
	if (is_in_frame) {
		paths->has_pieces = true;
		find_path_candidates(candidates, sample,
				     activity_text(&paths->activities, activity->kind));
		piece.behind = find_frame_ahead(paths, row, piece_circumstances(paths, &piece),
						sample->time + sample->weight / 2);
	} else {
		find_slice_candidates(candidates, sample);
	}
	if (candidates->has_code && activity->state == IS_RUNNING)
		piece.layer = (uint16_t)layer_of_sample(&candidates->layers, *sample);
	piece.ends_unnamed = candidates->ends_unnamed;
	piece.site = candidates->site;
	piece.library = candidates->library;
	piece.count = (uint32_t)candidates->found.count;
	add_piece(paths, row, &piece, candidates->found.items);
}

const struct piece *first_piece(struct paths *paths, uint32_t row)
{
	close_run(paths);
	paths->unread.size = 0;
	paths->next_run =
		row < paths->rows.count ? paths->rows.items[row] : (struct piece_run){ 0 };
	return next_piece(paths);
}

const struct piece *next_piece(struct paths *paths)
{
	struct piece_run *run = &paths->next_run;
	if (!paths->unread.size && run->size) {
		char *bytes = buffer_reserve(&paths->read, run->size);
		spool_copy(&paths->spool, run->offset, bytes, run->size);
		paths->unread = text_after((struct text){ bytes, run->size }, sizeof(*run));
		memcpy(run, bytes, sizeof(*run));
	}
	if (!paths->unread.size)
		return NULL;
	const struct piece *piece = (const struct piece *)paths->unread.at;
	paths->unread = text_after(paths->unread, piece_size(piece));
	return piece;
}
