#include "edit/busiest.h"

#include "hold/segment_spool.h"

static void weigh(struct busiest *busiest, const struct dictionary *dictionary,
		  const struct sample *sample)
{
	const struct context *context = context_of(dictionary, sample->context);
	struct text event = name_text(dictionary, context->event);
	if (!busiest->event && !context->off_cpu)
		busiest->event = text_copy(event);
	bool counts = !context->off_cpu && text_is(event, busiest->event);
	tally_add(&busiest->tally, dictionary, sample, counts ? sample->weight : 0);
}

static void write_segment(struct busiest *busiest, struct stage *stage)
{
	uint32_t leader = tally_leader(&busiest->tally);
	for (struct stream_item item; segment_spool_read(busiest->spool, &item);)
		if (!item_has_sample(&item) ||
		    tally_thread(&busiest->tally, stage->dictionary, &item.sample) == leader)
			stage_emit(stage, &item);
	segment_spool_destroy(busiest->spool);
	tally_release(&busiest->tally);
	free(busiest->event);
	*busiest = (struct busiest){ 0 };
}

void busiest_write(struct busiest *busiest, struct stage *stage, const struct stream_item *item)
{
	if (item->kind == ITEM_BEGIN)
		busiest->spool = segment_spool_create(stage->dictionary);
	segment_spool_write(busiest->spool, item);
	if (item->kind == ITEM_SAMPLE)
		weigh(busiest, stage->dictionary, &item->sample);
	if (item->kind == ITEM_END)
		write_segment(busiest, stage);
}
