/*
 * The parts of the reader of Perfetto traces. It has two passes. The first goes in file order,
 * resolves what depends on that order, and holds each payload in a sorter. The second takes them in
 * time order and gives the model their events.
 */
#pragma once

#include "input/format.h"
#include "input/perfetto/clocks.h"
#include "input/perfetto/read_ahead.h"
#include "input/perfetto/sequence.h"
#include "trace/held_event.h"
#include "trace/model.h"

enum { UNREAD_KINDS = 200 }; /* the last stands for all higher field numbers */

struct perfetto {
	const struct decode_options *options;
	struct sink *sink;
	struct packet_source source; /* in the second pass, its offset is that of the held packet */
	struct perfetto_clocks clocks;
	struct sequences sequences;
	struct sorter *sorter;
	struct read_ahead *ahead;
	struct buffer held;
	uint64_t held_count;
	uint64_t corrupt;	 /* compressed packets */
	uint64_t undefined;	 /* references to what no packet defined */
	uint64_t overwritten;	 /* packets whose definitions went before the trace's start */
	uint64_t other_machines; /* packets */
	uint64_t unread[UNREAD_KINDS];
	struct trace_model *model;

	struct perfetto_ftrace *ftrace;
	struct perfetto_tracks *tracks;
	struct perfetto_owners *owners;
	struct perfetto_samples *samples;
	struct perfetto_stacks *stacks;
	struct perfetto_frames *frames;
	struct perfetto_threads *threads;
	struct perfetto_symbols *symbols;
	struct perfetto_losses *losses;
};

/* One payload of a packet, in the first pass. */
struct payload {
	struct text bytes;
	struct sequence *sequence;
	bool has_time;
	uint64_t time;	    /* on the trace's clock, or 0 */
	int64_t writer_pid; /* as the kernel numbers it, or 0 */
};

/* Append to the buffer what the second pass needs, and then call perfetto_hold(). */
static inline struct buffer *perfetto_start_held(struct perfetto *perfetto, enum held_kind kind)
{
	perfetto->held.size = 0;
	add_protobuf_varint(&perfetto->held, kind);
	add_protobuf_varint(&perfetto->held, perfetto->source.offset);
	return &perfetto->held;
}

/* Among those of one time, a lower rank comes first, and then file order. A flaw stops it. */
static inline void perfetto_hold(struct perfetto *perfetto, uint64_t time, uint64_t rank)
{
	if (time > INT64_MAX)
		packets_flaw(&perfetto->source, "has a time that is below zero or too large");
	if (perfetto->source.flaws->is_in_last)
		return;
	sorter_add(perfetto->sorter,
		   (struct sorter_item){ time, rank, buffer_text(&perfetto->held) });
	perfetto->held_count++;
}

/* For an event that the model can take as it is. */
static inline void perfetto_hold_event(struct perfetto *perfetto, const struct trace_event *event)
{
	held_event_pack(perfetto_start_held(perfetto, HELD_EVENT), event);
	perfetto_hold(perfetto, event->time, 0);
}

/* A blank event with its time and the packet's place. */
static inline struct trace_event perfetto_event(const struct perfetto *perfetto,
						enum trace_event_kind kind, uint64_t time)
{
	struct trace_event event = BLANK_TRACE_EVENT;
	event.kind = kind;
	event.time = time;
	event.place = perfetto->source.offset;
	return event;
}

/* NULL for the iid 0, and for one that is undefined, which is counted. */
static inline struct interned *perfetto_look_up(struct perfetto *perfetto,
						struct sequence *sequence, enum interned_kind kind,
						uint64_t iid)
{
	struct interned *entry = sequence_find(sequence, kind, iid);
	perfetto->undefined += iid && !entry;
	return entry;
}

static inline struct text perfetto_string(struct perfetto *perfetto, struct sequence *sequence,
					  enum interned_kind kind, uint64_t iid)
{
	const struct interned *entry = perfetto_look_up(perfetto, sequence, kind, iid);
	return entry ? entry->bytes : TEXT("");
}

/*
 * In each part, add_* is for the first pass, and begin and give for the second. Finishing comes
 * before the model's end; it reports, and frees the part.
 */

/* ftrace.c: the kernel's events. */
struct perfetto_ftrace *perfetto_ftrace_create(void);
void perfetto_ftrace_add_bundle(struct perfetto *perfetto, const struct payload *payload);
void perfetto_ftrace_add_symbol(struct perfetto *perfetto, const struct sequence *sequence,
				uint64_t iid, struct text name);
void perfetto_ftrace_add_system_info(struct perfetto *perfetto, const struct payload *payload);
void perfetto_ftrace_add_cpu_info(struct perfetto *perfetto, const struct payload *payload);
void perfetto_ftrace_add_stats(struct perfetto *perfetto, const struct payload *payload);
/* `time` is on BOOTTIME. */
void perfetto_ftrace_add_start(struct perfetto *perfetto, uint64_t time);
/* Packets are missing here, which may have been any CPU's. */
void perfetto_ftrace_add_gap(struct perfetto *perfetto);
bool perfetto_ftrace_has_switches(const struct perfetto *perfetto);
void perfetto_ftrace_begin(struct perfetto *perfetto);
/* Its events are given later, among those of the other open bundles. */
void perfetto_ftrace_open(struct perfetto *perfetto, struct held_packet *packet);
void perfetto_ftrace_give_before(struct perfetto *perfetto, uint64_t time);
void perfetto_ftrace_finish(struct perfetto *perfetto);

/* owners.c: until the second pass, track events have an "owner" in place of their ids. */

/* A thread or process as one descriptor or event gives it. A reused tid comes with a new track. */
struct owner_key {
	int64_t writer_pid, pid, tid;
	uint64_t track;
};

struct perfetto_owners *perfetto_owners_create(void);
int64_t perfetto_owners_add(struct perfetto *perfetto, struct owner_key key, struct text name);
struct owner_key perfetto_owners_key(const struct perfetto *perfetto, int64_t owner);
/* The process tree comes between these two: it names processes better, and threads worse. */
void perfetto_owners_begin(struct perfetto *perfetto);
void perfetto_owners_name_threads(struct perfetto *perfetto);
/* Replaces the owner in each by its id. NO_ID stays. */
void perfetto_owners_resolve(struct perfetto *perfetto, int64_t *pid, int64_t *tid);
void perfetto_owners_finish(struct perfetto *perfetto);

/* tracks.c: track events. */
struct perfetto_tracks *perfetto_tracks_create(void);
void perfetto_tracks_add_descriptor(struct perfetto *perfetto, const struct payload *payload);
void perfetto_tracks_add_thread(struct perfetto *perfetto, const struct payload *payload);
void perfetto_tracks_add_process(struct perfetto *perfetto, const struct payload *payload);
void perfetto_tracks_add_event(struct perfetto *perfetto, const struct payload *payload);
/* Packets of the sequence are missing here. */
void perfetto_tracks_add_gap(struct perfetto *perfetto, const struct sequence *sequence);
/* The owner that writes the sequence's track events, or NO_ID. */
int64_t perfetto_tracks_writer(struct perfetto *perfetto, const struct sequence *sequence);
/* A time that old versions of Chrome count in microseconds, on the trace's clock. */
uint64_t perfetto_tracks_legacy_time(struct perfetto *perfetto, uint64_t microseconds);
void perfetto_tracks_give(struct perfetto *perfetto, uint64_t time, struct cursor *held);
void perfetto_tracks_finish(struct perfetto *perfetto);

/* samples.c: call stack samples, from linux.perf, from any profiler, and from Chrome's. */
struct perfetto_samples *perfetto_samples_create(void);
void perfetto_samples_add(struct perfetto *perfetto, const struct payload *payload);
void perfetto_samples_add_generic(struct perfetto *perfetto, const struct payload *payload);
void perfetto_samples_add_streamed(struct perfetto *perfetto, const struct payload *payload);
/* Fills in the events, which last until the finish. */
void perfetto_samples_describe(const struct perfetto *perfetto, struct trace_source *source);
void perfetto_samples_give(struct perfetto *perfetto, uint64_t time, struct cursor *held);
void perfetto_samples_finish(struct perfetto *perfetto);

/* stacks.c: their frames. */
struct source_line {
	struct text function, file;
	uint64_t line;
};

/* Of one address: those that are inlined, from the innermost, and then the function itself. */
typedef ARRAY(struct source_line) source_line_list;

struct perfetto_stacks *perfetto_stacks_create(void);
/* Each appends the stack to what is being held, as its last part. */
void perfetto_stacks_add(struct perfetto *perfetto, struct sequence *sequence, uint64_t iid);
void perfetto_stacks_add_inline(struct perfetto *perfetto, struct text stack);
uint32_t perfetto_stacks_module(struct perfetto *perfetto, struct text path, struct text build_id);
/* From a message of the three, in that order. */
struct source_line perfetto_source_line(struct perfetto *perfetto, struct text bytes);
void perfetto_stacks_begin(struct perfetto *perfetto);
/* Sets the sample's frames, which last until the next call. */
void perfetto_stacks_give(struct perfetto *perfetto, struct cursor *held, struct sample *sample);
void perfetto_stacks_finish(struct perfetto *perfetto);

/* symbols.c: what was appended about those frames. The texts that it gives last until the next. */
struct perfetto_symbols *perfetto_symbols_create(void);
void perfetto_symbols_add_module(struct perfetto *perfetto, const struct payload *payload);
void perfetto_symbols_add_java(struct perfetto *perfetto, const struct payload *payload);
void perfetto_symbols_look_up(struct perfetto *perfetto, uint32_t module, uint64_t address,
			      source_line_list *lines);
/* For at least one line, of a frame in the file at `path`. */
void perfetto_symbols_restore_java(struct perfetto *perfetto, struct text path,
				   source_line_list *lines);
void perfetto_symbols_finish(struct perfetto *perfetto);

/* losses.c: the recorder's statistics. */
struct perfetto_losses *perfetto_losses_create(void);
void perfetto_losses_add_trace_stats(struct perfetto *perfetto, const struct payload *payload);
void perfetto_losses_add_ftrace_stats(struct perfetto *perfetto, const struct payload *payload);
void perfetto_losses_finish(struct perfetto *perfetto);

/* unread.c */
void perfetto_report_unread(struct perfetto *perfetto);

/* frames.c: FrameTimeline. */
struct perfetto_frames *perfetto_frames_create(void);
void perfetto_frames_add(struct perfetto *perfetto, const struct payload *payload);
void perfetto_frames_finish(struct perfetto *perfetto);

/* threads.c: the names and processes of threads, which may follow their events. */
struct perfetto_threads *perfetto_threads_create(void);
void perfetto_threads_add_tree(struct perfetto *perfetto, const struct payload *payload);
void perfetto_threads_add_birth(struct perfetto *perfetto, int64_t tid, uint64_t time);
/* The kernel's id for what a process calls `id`. */
int64_t perfetto_threads_outer_id(struct perfetto *perfetto, int64_t process, int64_t id);
void perfetto_threads_begin(struct perfetto *perfetto);
void perfetto_threads_finish(struct perfetto *perfetto);
