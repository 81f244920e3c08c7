#include "frames/causes/pace.h"

#include "stream/fields.h"

#define PACE_LABEL "pace"

struct held_segment {
	struct segment_spool *spool;
	size_t first_slice;
};

struct labelling {
	const struct frame_table *table;
	struct dictionary *dictionary;
	struct memo numbers, labelled;
};

void pace_hold(struct pace_labeller *labeller, const struct frame_table *table,
	       const struct stream_item *item)
{
	if (item->kind == ITEM_END && totals_find_label(&table->view->totals, TEXT(PACE_LABEL)))
		fail("--label would overwrite the label '" PACE_LABEL
		     "' that sp-classify gave; give that one another name");
	if (item->kind == ITEM_BEGIN)
		ARRAY_PUSH(labeller->segments,
			   (struct held_segment){ segment_spool_create(table->view->dictionary),
						  table->first });
	segment_spool_write(labeller->segments.items[labeller->segments.count - 1].spool, item);
}

static context_id with_pace(struct labelling *labelling, size_t first_slice, context_id id)
{
	struct dictionary *dictionary = labelling->dictionary;
	uint32_t number = slice_in_context(dictionary, &labelling->numbers, id);
	if (number == NO_FRAME || first_slice + number >= labelling->table->rows.count)
		return id;
	const struct frame_row *slice = &labelling->table->rows.items[first_slice + number];
	if (!slice->counts)
		return id;
	struct context context = *context_of(dictionary, id);
	name_id pace =
		intern_name(dictionary, frame_is_slow(slice) ? TEXT("slow") : TEXT("normal"));
	context.fields = fields_set(dictionary, context.fields,
				    intern_label_key(dictionary, TEXT(PACE_LABEL)), pace);
	return intern_context(dictionary, context);
}

void pace_write(struct pace_labeller *labeller, const struct frame_table *table,
		struct stage *stage)
{
	struct labelling labelling = { .table = table, .dictionary = stage->dictionary };
	for (size_t i = 0; i < labeller->segments.count; i++) {
		struct held_segment *held = &labeller->segments.items[i];
		for (struct stream_item item; segment_spool_read(held->spool, &item);) {
			if (item_has_sample(&item)) {
				context_id id = item.sample.context;
				uint32_t *known =
					memo_at(&labelling.labelled, stage->dictionary, id);
				if (!*known)
					*known = 1 + with_pace(&labelling, held->first_slice, id);
				item.sample.context = *known - 1;
			}
			stage_emit(stage, &item);
		}
		segment_spool_destroy(held->spool);
	}
	memo_release(&labelling.numbers);
	memo_release(&labelling.labelled);
	free(labeller->segments.items);
}
