#include "output/listing/rows.h"

struct listing_row blank_row(enum listing_row_kind kind)
{
	struct text none = TEXT("");
	return (struct listing_row){
		.kind = kind, .encoding = none, .text = none, .source = none, .inlined = none
	};
}

struct text rows_keep(struct listing_rows *rows, struct buffer *text)
{
	struct text kept = arena_copy(&rows->texts, buffer_text(text));
	text->size = 0;
	return kept;
}

void rows_release(struct listing_rows *rows)
{
	free(rows->rows.items);
	arena_release(&rows->texts);
	*rows = (struct listing_rows){ 0 };
}

/* Marks the rows that follow a hot one closely, in the direction of `step`. */
static void mark_near_hits(const struct listing_rows *rows, uint64_t context, ptrdiff_t step,
			   bool *is_near)
{
	size_t count = rows->rows.count;
	uint64_t left = 0;
	for (size_t i = step > 0 ? 0 : count - 1; i < count; i += (size_t)step) {
		const struct listing_row *row = &rows->rows.items[i];
		if (row->tally.samples || row->tally.weight || row->kind != ROW_CODE) {
			is_near[i] = row->kind != ROW_GAP;
			left = row->kind == ROW_CODE ? context : 0;
		} else if (left) {
			is_near[i] = true;
			left--;
		}
	}
}

void rows_fold(struct listing_rows *rows, uint64_t context)
{
	bool *is_near = allocate(rows->rows.count + 1, sizeof(bool));
	mark_near_hits(rows, context, 1, is_near);
	mark_near_hits(rows, context, -1, is_near);
	struct listing_row *items = rows->rows.items;
	size_t kept = 0;
	for (size_t i = 0; i < rows->rows.count; i++) {
		struct listing_row row = items[i];
		if (is_near[i]) {
			items[kept++] = row;
			continue;
		}
		if (!kept || items[kept - 1].kind != ROW_GAP)
			items[kept++] = blank_row(ROW_GAP);
		items[kept - 1].skipped += row.kind == ROW_CODE;
	}
	rows->rows.count = kept;
	free(is_near);
}
