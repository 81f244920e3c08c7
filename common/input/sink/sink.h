/*
 * Takes what a format's reader finds, and makes a stream of it: ordered, with off-CPU samples
 * weighed. Under --report-sample it makes simpleperf's text instead, and under --info a summary.
 *
 *	sink_begin(sink, &meta);
 *	for (each record) {
 *		sink_checkpoint(sink);
 *		sink_sample(), sink_switch(), sink_record() or sink_lost();
 *	}
 *	sink_end(sink);
 *
 * Every argument is borrowed for the call only.
 */
#pragma once

#include "hold/keeper.h"
#include "stream/encoding/reader.h"
#include "stream/stage.h"
#include "symbols/binary.h"

enum sink_product { PRODUCT_STREAM, PRODUCT_REPORT_SAMPLE, PRODUCT_INFO };

enum { DEFAULT_SORT_BYTES = 48 << 20 };

struct sink_settings {
	enum sink_product product;
	bool info_is_json;	       /* only with PRODUCT_INFO */
	enum stream_encoding encoding; /* unless the stage's options say otherwise */
	bool keeps_encoding;	       /* when the input is a stream, write that one's instead */
	bool allow_truncated;
	size_t sort_bytes;   /* of samples held in memory */
	struct sink *parent; /* gets the facts for --info instead, or is NULL */
};

/* Hands the stream on through a source, which is borrowed. */
struct sink *sink_create_for(struct stage *source, struct sink_settings settings);
/* Writes it to an output, which is borrowed and stays open. */
struct sink *sink_create(struct output *output, struct sink_settings settings);
/* Call it only on success. Closes the stream and frees the sink. */
void sink_finish(struct sink *sink);

/* Names the segments that follow. Both strings are borrowed until the last of them ends. */
void sink_set_input(struct sink *sink, const char *name, const char *format);

/* The order in which a reader hands over samples and switches. */
enum input_order {
	/* By time. Nothing is copied or held back; a late sample is kept, and gets a warning. */
	ORDER_BY_TIME,
	/* By time, but for a few that are up to 250 ms late. Each stack is copied once. */
	ORDER_NEARLY,
	/* Any. Everything waits for sink_end(), in TMPDIR when there is much. */
	ORDER_NONE,
	/* Any, but see sink_promise(). It turns into ORDER_NONE when too much has to wait. */
	ORDER_PROMISED,
};

struct recording_meta {
	enum input_order order;
	/*
	 * Samples of sched:sched_switch are the starts of waits. The sink weighs them, and gives
	 * them the name of the first clock among `events`, or else "offcpu-time".
	 */
	bool trace_offcpu;
	bool is_weighed; /* weights and events are final, as in a profile that another tool summed
			  */
	bool is_traced;	 /* intervals or timed records (stream/timed.h) may be among the samples */
	bool has_states; /* its intervals are known to come from scheduler events */
	const struct text *events;
	size_t event_count;
	/* Further lines of meta_info, such as app_package_name, as record_add() writes them. */
	struct text fields;
};

enum switch_kind {
	SWITCH_IN,
	SWITCH_OUT,
	SWITCH_PREEMPTED, /* out, while still runnable */
	SWITCH_EXIT,	  /* the thread is ending, so its last switch starts no wait */
};

struct context_switch {
	uint64_t time;
	int64_t tid;
	int64_t cpu; /* or NO_ID; tells the idle threads apart, which all have tid 0 */
	enum switch_kind kind;
};

struct output *sink_output(const struct sink *sink);

/* Where the ids of samples come from. It is the same for the sink's whole life. */
struct dictionary *sink_dictionary(const struct sink *sink);

/*
 * Starts a segment. A reader that learns its events as it goes may call it last, with ORDER_NONE:
 * everything but sink_record() may come before it.
 */
void sink_begin(struct sink *sink, const struct recording_meta *meta);

/*
 * For a reader with ORDER_NONE whose input is live. After sink_begin(), sink_release() writes what
 * has been held and lets the rest through as ORDER_BY_TIME does; it returns false and does neither
 * if some already waits in TMPDIR. sink_hold() goes back to holding. sink_revise() applies what has
 * been learnt about waits to those not yet written; the `meta_info:` stays as it was.
 */
bool sink_release(struct sink *sink);
void sink_hold(struct sink *sink);
void sink_revise(struct sink *sink, const struct recording_meta *meta);

/* The same for a stream's own `meta_info:`. A segment that is already decoded is only copied. */
void sink_begin_stream(struct sink *sink, struct text meta_info, enum stream_encoding encoding);

/* How the join takes the samples of a reader, as they come and with their waits unweighed. */
struct sink_interceptor {
	void *owner;
	/* To take the segment, it calls sink_begin_joined() and returns true. */
	bool (*begin)(void *owner, const struct recording_meta *meta, struct text meta_info);
	void (*sample)(void *owner, const struct sample *sample);
	void (*end)(void *owner);
};

/* It is asked at each sink_begin(). A zeroed one removes it. */
void sink_intercept(struct sink *sink, struct sink_interceptor interceptor);
/* Starts a segment of finished samples, which sink_joined_sample() takes in any order. */
void sink_begin_joined(struct sink *sink, struct text meta_info);
void sink_joined_sample(struct sink *sink, const struct sample *sample);
/* No later sample ends before `time`, so the earlier ones may be written. */
void sink_promise(struct sink *sink, uint64_t time);

/*
 * Call it between samples, where you hold no id but in caches. It resets the dictionary when that
 * is full, and then returns true; a `struct memo` notices by itself.
 */
bool sink_checkpoint(struct sink *sink);

/* Until it is removed, the holder's ids stay valid across sink_checkpoint(). */
void sink_add_holder(struct sink *sink, struct id_holder holder);
void sink_remove_holder(struct sink *sink, const void *owner);

/*
 * A sample as it was recorded, with its own event and weight, and with pid and cpu where known.
 *
 * A wait that the recorder has already weighed (perf's offcpu-time) has `off_cpu` in its context
 * and its duration as the weight. Its time is when it began, or NO_TIME when the recorder made
 * one up, and its place in the order is its end. It too takes the clock's name.
 */
void sink_sample(struct sink *sink, const struct sample *sample);
/* False when an on-CPU sample of this time and weight may as well come with its leaf alone. */
bool sink_needs_callers(const struct sink *sink, const struct sample *sample);

/* After sink_begin(): what is read of the segment, if it is a trace. */
enum trace_use sink_trace_use(const struct sink *sink);

void sink_switch(struct sink *sink, struct context_switch change);

/*
 * Any other record, such as `binary:`. It is written at once, so before any later sample. A `span:`
 * or `lost_situation:` takes the place of the sink's own.
 */
void sink_record(struct sink *sink, struct text record);

/*
 * Says what the finder gave for a frame's file (or NULL), for the advice about missing symbols.
 * From the first call on the sink counts unnamed frames, and sink_end() warns about the worst
 * files.
 */
void sink_note_binary(struct sink *sink, struct text path, struct binary *binary);

/* For --info: `count` more events or packets of this name were not read. */
void sink_unread(struct sink *sink, struct text name, uint64_t count);

/* Adds to lost_count. */
void sink_lost(struct sink *sink, uint64_t count);
/* Something is missing that may have been any part of a trace, such as a slow frame. */
void sink_incomplete(struct sink *sink);

/*
 * A line for --info, as in ("architecture", "%s", "arm64"). The sink works out events, threads,
 * span, losses and the files that lack symbols by itself.
 */
void sink_fact(struct sink *sink, const char *title, const char *format, ...) PRINTF_LIKE(3);

/*
 * Says where the input is cut short and what is lost, without the input's name or a remedy. It
 * returns, so go on to hand over every whole record. sink_end() then writes them out and fails,
 * or only warns under --allow-truncated.
 */
void sink_truncated(struct sink *sink, const char *format, ...) PRINTF_LIKE(2);

/* Ends the segment. */
void sink_end(struct sink *sink);
