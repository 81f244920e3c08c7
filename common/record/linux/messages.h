/* The recorder's end of the channel from the preload library (record/preload/channel.h). */
#pragma once

#include "os/inspect.h"
#include "record/linux/facts.h"

/* One whose writer was still at work. */
struct unready_slot {
	uint64_t index, since;
};

struct queue_reader {
	uint64_t tail;
	ARRAY(struct unready_slot) unready;
};

struct messages {
	struct channel *channel;
	int fd;
	struct queue_reader markers, wakeups;
	uint64_t dropped;

	bool has_library; /* some program has loaded it */
	uint64_t present_count, last_present;
	id_list presenters; /* the processes */
};

struct messages messages_open(void);
/* Asks the library to sample each `period` ns. Call it before the command starts. */
void messages_ask_for_samples(struct messages *messages, uint64_t period);
/* Adds what has come, in no order. Where the library samples, it also tells of forks and execs. */
void messages_read(struct messages *messages, uint64_t now, struct buffer *facts);
void messages_close(struct messages *messages);
