#include "input/join/stack_events.h"

#include "stream/record.h"

static bool follows_time(struct text event)
{
	bool counts_cycles = text_find(event, "cycles") && !text_find(event, "stall");
	return counts_cycles || text_find(event, "cpu-clock") || text_find(event, "task-clock") ||
	       text_is(event, "samples") || text_is(event, "events");
}

struct stack_events stack_events_of(struct text meta_info)
{
	struct stack_events events = { 0 };
	for (struct text key, value; record_next_field(&meta_info, &key, &value);)
		events.has_timer |= text_is(key, "event_type") && follows_time(value);
	return events;
}

static bool judge(struct stack_events *events, struct text event)
{
	if (text_starts_with(event, "sched:"))
		return false;
	bool is_used = !events->has_timer || follows_time(event);
	string_table_intern(is_used ? &events->used : &events->left_out, event);
	return is_used;
}

bool stack_events_admit(struct stack_events *events, const struct dictionary *dictionary,
			const struct sample *sample)
{
	name_id event = context_of(dictionary, sample->context)->event;
	uint32_t *verdict = memo_at(&events->verdicts, dictionary, event);
	if (!*verdict)
		*verdict = 1U + judge(events, name_text(dictionary, event));
	return *verdict > 1;
}

void stack_events_finish(struct stack_events *events, const char *input)
{
	if (events->left_out.strings.count)
		note("%s: left out the samples of %.*s%s, since they do not measure time; "
		     "--markers alone keeps every event",
		     input, TEXT_BRIEF(string_table_text(&events->left_out, 0)),
		     events->left_out.strings.count > 1 ? " and other events" : "");
	if (events->used.strings.count && !follows_time(string_table_text(&events->used, 0)))
		warning("%s: running time is shared among samples of %.*s, which do not measure "
			"time; record with -e cpu-clock",
			input, TEXT_BRIEF(string_table_text(&events->used, 0)));
	memo_release(&events->verdicts);
	string_table_release(&events->used);
	string_table_release(&events->left_out);
}
