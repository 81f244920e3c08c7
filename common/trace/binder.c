/* Follows each thread's synchronous binder calls, from the transaction to the reply's receipt. */
#include "trace/model_parts.h"

enum { MAX_NESTED_CALLS = 64 };

/* The innermost call, unless the thread is serving one that its server made back to it. */
static struct binder_call *awaited_call(struct trace_thread *thread)
{
	struct binder_call *call = thread ? trace_thread_call(thread) : NULL;
	return call && !call->is_serving ? call : NULL;
}

void binder_leave(struct trace_model *model, struct trace_thread *thread)
{
	if (!awaited_call(thread))
		return;
	pieces_cut_quietly(&model->pieces, thread, model->now);
	thread->calls.count--;
}

static struct recent_call *recent_slot(struct trace_model *model, uint64_t id)
{
	return &model->recent_calls[id % COUNT_OF(model->recent_calls)];
}

static void begin_call(struct trace_model *model, const struct trace_event *event,
		       struct trace_thread *client)
{
	binder_leave(model, client);
	struct binder_call *outer =
		awaited_call(trace_threads_find(&model->threads, event->target));
	if (outer)
		outer->nested_id = event->cookie;
	if (client->calls.count == MAX_NESTED_CALLS || event->target_pid <= 0)
		return;
	pieces_cut_quietly(&model->pieces, client, model->now);
	ARRAY_PUSH(client->calls, (struct binder_call){ .server = trace_threads_process(
								&model->threads, event->target_pid),
							.begin = model->now });
	*recent_slot(model, event->cookie) = (struct recent_call){ event->cookie, client->tid };
}

static void reply(struct trace_model *model, const struct trace_event *event,
		  struct trace_thread *server)
{
	binder_leave(model, server);
	if (server->calls.count)
		trace_thread_call(server)->is_serving = false;
	struct binder_call *call = awaited_call(trace_threads_find(&model->threads, event->target));
	if (call)
		call->was_received = call->was_answered = true;
}

static void receive(struct trace_model *model, const struct trace_event *event,
		    struct trace_thread *thread)
{
	const struct recent_call *recent = recent_slot(model, event->cookie);
	struct binder_call *call;
	if (recent->id == event->cookie &&
	    (call = awaited_call(trace_threads_find(&model->threads, recent->client))))
		call->was_received = true;
	call = awaited_call(thread);
	if (call && call->nested_id == event->cookie)
		call->is_serving = true;
	else
		binder_leave(model, thread);
}

void binder_add(struct trace_model *model, const struct trace_event *event,
		struct trace_thread *thread)
{
	if (event->kind == TRACE_BINDER_CALL)
		begin_call(model, event, thread);
	else if (event->kind == TRACE_BINDER_REPLY)
		reply(model, event, thread);
	else
		receive(model, event, thread);
}

/*
 * A call that fails, as one to a frozen process does, leaves no event. Its client is then woken
 * from a later sleep although no server has taken the call.
 */
void binder_end_sleep(struct trace_thread *thread)
{
	const struct binder_call *call = awaited_call(thread);
	if (call && !call->was_received)
		thread->calls.count--;
}

void binder_begin_sleep(struct trace_thread *thread)
{
	const struct binder_call *call = awaited_call(thread);
	if (call && call->was_answered && call->has_slept)
		thread->calls.count--; /* the reply's receipt is not in the trace */
	else if (call)
		trace_thread_call(thread)->has_slept = true;
}
