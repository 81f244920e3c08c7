#include "output/web/journal.h"

#include "base/limits.h"
#include "base/number.h"

struct journal journal_open(const struct stream_view *view)
{
	struct journal journal = { .view = view };
	string_table_intern(&journal.texts, TEXT(""));
	return journal;
}

static uint32_t keep_name(struct journal *journal, name_id name)
{
	return string_table_intern(&journal->texts, name_text(journal->view->dictionary, name));
}

static uint32_t keep_field(struct journal *journal, const struct context *context, key_id key)
{
	name_id value = fields_find(journal->view->dictionary, context->fields, key);
	return value ? keep_name(journal, value) : 0;
}

static int64_t tid_in_field(const struct journal *journal, const struct context *context,
			    key_id key)
{
	const struct dictionary *dictionary = journal->view->dictionary;
	struct text value = name_text(dictionary, fields_find(dictionary, context->fields, key));
	int64_t tid;
	return parse_signed(value, &tid) ? tid : NO_ID;
}

static uint32_t learn_lane(struct journal *journal, const struct context *context)
{
	struct lane_key key = { context->tid, NO_ID, (uint32_t)journal->segments.count, 0 };
	struct lane_names names = { keep_name(journal, context->thread_name), 0 };
	if (fields_find(journal->view->dictionary, context->fields, KEY_VIA)) {
		journal->is_blamed = true;
		key.waiter_tid = context->tid;
		key.tid = tid_in_field(journal, context, KEY_CULPRIT_TID);
		if (key.tid != key.waiter_tid)
			names = (struct lane_names){ keep_field(journal, context, KEY_CULPRIT),
						     names.name };
	}
	if (key.tid == NO_ID)
		key.name = names.name;
	uint32_t lane = tuple_table_intern(&journal->lanes, &key, sizeof(key));
	ARRAY_EXTEND(journal->lane_names, (size_t)lane + 1);
	journal->lane_names.items[lane] = names;
	return lane;
}

static uint32_t learn_context(struct journal *journal, const struct context *context)
{
	struct situation situation = {
		.waker_tid = tid_in_field(journal, context, KEY_WAKER_TID),
		.lane = learn_lane(journal, context),
		.sched = keep_field(journal, context, KEY_SCHED),
		.waker = keep_field(journal, context, KEY_WAKER),
		.via = keep_field(journal, context, KEY_VIA),
		.state = (uint16_t)state_of(context),
		.lasts = context_lasts(context),
	};
	if (!situation.sched && context->off_cpu)
		situation.sched = string_table_intern(
			&journal->texts, context->preempted ? TEXT("runnable") : TEXT("sleeping"));
	return tuple_table_intern(&journal->unclassed, &situation, sizeof(situation));
}

void journal_add(struct journal *journal, const struct sample *sample, class_id class,
		 uint32_t node, uint32_t frame)
{
	const struct dictionary *dictionary = journal->view->dictionary;
	uint32_t *known = memo_at(&journal->by_context, dictionary, sample->context);
	if (!*known)
		*known = 1 + learn_context(journal, context_of(dictionary, sample->context));
	struct situation situation =
		((const struct situation *)journal->unclassed.keys)[*known - 1];
	situation.class = class;
	journal->lacks_times |= sample->time == NO_TIME;
	struct journal_entry entry = { sample->time,
				       sample->weight,
				       sample->count,
				       node,
				       tuple_table_intern(&journal->situations, &situation,
							  sizeof(situation)),
				       frame };
	spool_add(&journal->entries, &entry, sizeof(entry));
}

void journal_end_segment(struct journal *journal, size_t frames_so_far)
{
	const struct segment *segment = &journal->view->segment;
	ARRAY_PUSH(journal->segments,
		   (struct journal_segment){ segment->span.begin, journal->span, frames_so_far });
	if (segment->has_times || segment->has_span)
		journal->span = checked_add(
			journal->span, checked_add(segment->span.end - segment->span.begin, 1));
	if (journal->span >> LIMIT_REPORT_SPAN_LOG)
		fail("the input spans over 104 days, too long to draw; narrow it with sp-window, "
		     "or drop its times with sp-merge");
	memo_forget(&journal->by_context);
}

bool journal_next(struct journal *journal, struct journal_entry *entry)
{
	if (!spool_next(&journal->entries, entry, sizeof(*entry)))
		return false;
	uint32_t segment = lane_at(journal, situation_at(journal, entry->situation)->lane)->segment;
	entry->begin = journal->lacks_times ? 0 : journal_time(journal, segment, entry->begin);
	return true;
}

void journal_close(struct journal *journal)
{
	spool_release(&journal->entries);
	tuple_table_release(&journal->lanes);
	tuple_table_release(&journal->situations);
	tuple_table_release(&journal->unclassed);
	free(journal->lane_names.items);
	free(journal->segments.items);
	string_table_release(&journal->texts);
	memo_release(&journal->by_context);
}
