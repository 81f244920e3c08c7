#include "frames/causes/parties.h"

#include "stream/fields.h"

static uint32_t keep_name(struct parties *parties, name_id name)
{
	const struct dictionary *dictionary = parties->view->dictionary;
	uint32_t *known = memo_at(&parties->by_name, dictionary, name);
	if (!*known)
		*known = 1 + string_table_intern(&parties->texts, name_text(dictionary, name));
	return *known - 1;
}

static enum activity activity_of(const struct dictionary *dictionary, const struct context *context)
{
	if (context->state_unknown)
		return fields_find(dictionary, context->fields, KEY_MARKER) ? IS_IN_MARKER
									    : IS_UNSEEN;
	if (!context->off_cpu)
		return IS_RUNNING;
	struct text sched =
		name_text(dictionary, fields_find(dictionary, context->fields, KEY_SCHED));
	if (context->preempted || text_is(sched, "runnable"))
		return IS_READY;
	return text_is(sched, "uninterruptible") ? IS_BLOCKED : IS_ASLEEP;
}

/* Each segment is a run of its own, with other ids for the same threads. */
static void count_threads(struct parties *parties, int64_t tid, uint32_t thread)
{
	if (parties->segment != parties->view->segment.number) {
		parties->segment = parties->view->segment.number;
		parties->first_tid = tid;
		parties->first_thread = thread;
	}
	parties->has_several_threads |=
		tid != parties->first_tid || (tid == NO_ID && thread != parties->first_thread);
}

static uint32_t learn_party(struct parties *parties, const struct context *context)
{
	const struct dictionary *dictionary = parties->view->dictionary;
	if (!context_lasts(context) && !event_is_clock(name_text(dictionary, context->event)))
		return NO_PARTY;
	name_id via = fields_find(dictionary, context->fields, KEY_VIA);
	name_id thread =
		via ? fields_find(dictionary, context->fields, KEY_CULPRIT) : context->thread_name;
	struct party party = { keep_name(parties, thread), keep_name(parties, via),
			       keep_name(parties, context->event),
			       activity_of(dictionary, context) };
	parties->has_blame |= via != 0;
	return tuple_table_intern(&parties->table, &party, sizeof(party));
}

uint32_t party_of_sample(struct parties *parties, const struct sample *sample)
{
	const struct dictionary *dictionary = parties->view->dictionary;
	const struct context *context = context_of(dictionary, sample->context);
	uint32_t *known = memo_at(&parties->by_context, dictionary, sample->context);
	if (!*known)
		*known = learn_party(parties, context) + 2;
	uint32_t party = *known - 2;
	if (party != NO_PARTY)
		count_threads(parties, context->tid, party_at(parties, party)->thread);
	return party;
}

void parties_release(struct parties *parties)
{
	tuple_table_release(&parties->table);
	string_table_release(&parties->texts);
	memo_release(&parties->by_context);
	memo_release(&parties->by_name);
}
