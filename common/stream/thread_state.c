#include "stream/thread_state.h"

#include "stream/fields.h"

#define STATE_NAMES "unknown running runnable sleeping uninterruptible stopped"

struct text thread_state_name(enum thread_state state)
{
	return nth_word(STATE_NAMES, state);
}

enum thread_state thread_state_named(struct text name)
{
	size_t state;
	return find_word(STATE_NAMES, name, &state) ? (enum thread_state)state : THREAD_UNKNOWN;
}

enum thread_state context_state(const struct dictionary *dictionary, const struct context *context)
{
	if (context->state_unknown)
		return THREAD_UNKNOWN;
	if (!context->off_cpu)
		return THREAD_RUNNING;
	if (context->preempted)
		return THREAD_RUNNABLE;
	enum thread_state state = thread_state_named(
		name_text(dictionary, fields_find(dictionary, context->fields, KEY_SCHED)));
	return state > THREAD_RUNNING ? state : THREAD_SLEEPING;
}
