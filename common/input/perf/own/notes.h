/*
 * What sp-record adds to a perf.data. It writes pipe mode, in time order, with unwound call chains.
 * What perf has no record for is in the raw data of two further events, so perf reads the file too.
 */
#pragma once

#include "input/perf/file/abi.h"

#define MILLISECOND UINT64_C(1000000)
/* A longer wait gets a snapshot of its own. Of shorter ones, only some do. */
#define LONG_WAIT (2 * MILLISECOND)

/* The feature for perf's version. */
#define OWN_RECORDER "sp-record"
#define OWN_VERSION OWN_RECORDER " 1"

/* The events, in the order of their attrs. */
enum own_event { OWN_CLOCK, OWN_FAULTS, OWN_SNAPSHOTS, OWN_NOTES, OWN_EVENT_COUNT };

/* The raw data is u32 kind, u32 size of the text, u64 value, and the text. Numbers never change. */
enum own_note_kind {
	OWN_START,  /* of the program in the text, whose pid is the sample's; value: START_ bits */
	OWN_END,    /* any text says why the recording was cut short */
	OWN_FILE,   /* value: its number; text: identity, u64 min_vaddr, u64 base offset, path */
	OWN_SYMBOL, /* value: its address; text: u32 number of its file, u64 size, name */
	OWN_SNAPSHOT, /* value: a lock's owner, and SNAPSHOT_ bits; text: call, NUL, waits_on */
	OWN_WOKEN,    /* the thread is runnable from here on */
	OWN_WAKING,   /* the kernel saw it wake the thread in the value; plus WAKING_IN_INTERRUPT */
	OWN_PRESENT,  /* text: the function; value: its surface */
	OWN_PRESENT_END,
	OWN_MARKER, /* text: as written to trace_marker */
	OWN_AWAIT,  /* value: the address of what the thread is about to wait on */
	OWN_TIMED_AWAIT,
	OWN_SIGNAL,	 /* value: the address of which it wakes one waiter */
	OWN_IN_KERNEL,	 /* the thread's next sample was in the kernel; value: 1 for a page fault */
	OWN_CORE_HOLDER, /* text: the outside process that probably keeps it from its core */
	OWN_BROADCAST,	 /* as OWN_SIGNAL, for all waiters */
};

enum { START_POLLED = 1 }; /* there were no perf events, so the switches are estimates */

#define SNAPSHOT_IS_IO (UINT64_C(1) << 32)
#define SNAPSHOT_IS_GUESSED (UINT64_C(1) << 33) /* the unwinder searched for a frame pointer */
#define WAKING_IN_INTERRUPT (UINT64_C(1) << 32)

struct own_note {
	uint32_t kind;
	uint64_t value;
	struct text text;
};

static inline bool own_note_parse(struct text raw, struct own_note *note)
{
	struct cursor in = cursor_over(raw);
	note->kind = cursor_u32(&in);
	uint32_t size = cursor_u32(&in);
	note->value = cursor_u64(&in);
	note->text = cursor_bytes(&in, size);
	return !in.bad;
}
