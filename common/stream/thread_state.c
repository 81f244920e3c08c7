#include "stream/thread_state.h"

#include "stream/fields.h"

static const char *const state_names[THREAD_STATES] = {
	"unknown", "running", "runnable", "sleeping", "uninterruptible", "stopped",
};

struct text thread_state_name(enum thread_state state)
{
	return text_of(state_names[state]);
}

enum thread_state thread_state_named(struct text name)
{
#pragma GCC unroll 6 /* so that each length is a constant */
	for (enum thread_state state = 0; state < THREAD_STATES; state++)
		if (text_is(name, state_names[state]))
			return state;
	return THREAD_UNKNOWN;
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
