/*
 * The library that sp-record loads into its command, and that is also its Vulkan layer. Every hook
 * passes its call on unchanged, and keeps errno. Most end in a tail call, so that they are on no
 * stack: build-aux/preload.mk always optimises.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "record/preload/channel.h"

#define EXPORTED __attribute__((visibility("default")))
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* The function that a hook hides. It is looked up once, before main() unless it is needed first. */
#define DECLARE_NEXT(name)                                                      \
	static __typeof__(name) *next_##name(void)                              \
	{                                                                       \
		static void *_Atomic found;                                     \
		if (!found)                                                     \
			found = find_next(#name);                               \
		return (__typeof__(name) *)found;                               \
	}                                                                       \
	__attribute__((constructor(101))) static void look_up_next_##name(void) \
	{                                                                       \
		next_##name();                                                  \
	}

/* NULL when nobody records. */
extern struct channel *channel;

void *find_next(const char *name);
/* dlsym() as it would be without this library. */
void *next_dlsym(void *handle, const char *name);

int32_t own_tid(void);

/* A signal handler may call these. The first returns false when the message was dropped. */
bool post(enum message_kind kind, uint64_t value);
void post_text(enum message_kind kind, uint64_t value, const char *text, size_t size);
/* With the thread's name, since it may end before the recorder can look. */
void post_birth(enum message_kind kind);

/*
 * A call that other wrappers pass back to us is marked only once. Only where marked_call_enter()
 * returned true, mark the call and then call marked_call_leave().
 */
bool marked_call_enter(void);
void marked_call_leave(void);

/* Starts the timers in a new program, or in the child of a fork, if the recorder wants them. */
void sampling_start(void);
