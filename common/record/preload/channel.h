/*
 * The shared memory through which the preload library tells sp-record what a program does. A
 * writer never waits, so the program runs on whatever becomes of the recorder.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

/* The variable holds the path of the memory, which is a memfd of this name. */
#define CHANNEL_VARIABLE "SAMPLEPIPE_CHANNEL"
#define CHANNEL_NAME "samplepipe-channel"

enum {
	CHANNEL_VERSION = 1,
	QUEUE_LENGTH = 1 << 14,
	MESSAGE_TEXT_SIZE = 256,
	STACK_SLOTS = 128,
	STACK_SLOT_BYTES = 32 << 10,
};

/* The registers of a sample, numbered and ordered as perf events do. */
#if defined(__aarch64__)
#define SAMPLED_REGISTERS UINT64_C(0x1ffffffff)
enum { SAMPLED_REGISTER_COUNT = 33, SAMPLED_STACK_POINTER = 31, SAMPLED_PC = 32 };
#else
#define SAMPLED_REGISTERS UINT64_C(0xff01ff)
enum { SAMPLED_REGISTER_COUNT = 17, SAMPLED_STACK_POINTER = 7, SAMPLED_PC = 8 };
#endif

enum message_kind {
	MESSAGE_EXEC,	     /* the library was loaded into a new program */
	MESSAGE_THREAD,	     /* a thread or a fork began; only while the library samples */
	MESSAGE_PRESENT,     /* the text is the function, and the value its surface */
	MESSAGE_PRESENT_END, /* that function returns */
	MESSAGE_MARKER,	     /* the text is as for trace_marker: "B|pid|name", "E" */
	MESSAGE_SAMPLE,	     /* the value is the index of its stack slot */
	MESSAGE_AWAIT,	     /* the thread may now wait on the address in the value */
	MESSAGE_TIMED_AWAIT,
	MESSAGE_SIGNAL, /* the thread wakes one that waits on that address */
	MESSAGE_BROADCAST,
};

enum slot_state { SLOT_FREE, SLOT_TAKEN, SLOT_READY };

struct message {
	_Atomic uint32_t state;
	uint16_t kind, text_size;
	int32_t pid, tid;
	uint64_t time; /* of CLOCK_MONOTONIC */
	uint64_t value;
};

/* A writer counts `head` up, and drops its message if the slot there is not free. */
struct message_queue {
	_Alignas(64) _Atomic uint64_t head;
	_Atomic uint64_t dropped;
	_Alignas(64) struct message slots[QUEUE_LENGTH];
};

enum sampled_mode { SAMPLED_IN_USER, SAMPLED_IN_KERNEL, SAMPLED_IN_FAULT };

struct stack_slot {
	_Atomic uint32_t state;
	uint32_t size, mode;
	int32_t cpu;
	uint64_t period; /* the thread's CPU time since its last sample */
	uint64_t registers[SAMPLED_REGISTER_COUNT];
	char bytes[STACK_SLOT_BYTES];
};

struct channel {
	uint32_t version;
	_Atomic uint32_t is_closed;
	uint64_t sample_period; /* in ns; 0 unless the library is to sample */
	/* Awaits and signals have a queue of their own, so that a flood of them costs no frame. */
	struct message_queue markers, wakeups;
	char texts[QUEUE_LENGTH][MESSAGE_TEXT_SIZE]; /* of `markers` */
	struct stack_slot stacks[STACK_SLOTS];
};
