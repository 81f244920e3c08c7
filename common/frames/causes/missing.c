/* What a recording lacks for explaining its frames, and how to record it. */
#include "frames/causes/summary_parts.h"

/* What the frames' paths show. */
struct evidence {
	bool is_android, has_timeline, has_derived_verdicts, is_recorded_by_us;
	bool has_states, has_sleeps, has_wakers, has_inferred_wakers;
	uint64_t frames_with_holes, hole_time;
};

static void look_at_frame(struct evidence *evidence, struct paths *paths, uint32_t index)
{
	const struct frame_row *row = &paths->table->rows.items[index];
	uint64_t hole = 0;
	FOR_EACH_PIECE(piece, paths, index)
	{
		const struct activity *activity = piece_activity(paths, piece);
		if (text_is(activity_text(&paths->activities, activity->kind), "unknown"))
			hole += piece->time;
	}
	if (hole > frame_length(row) / 5 && !is_launch(paths->table, row)) {
		evidence->frames_with_holes++;
		evidence->hole_time += hole;
	}
}

static struct evidence gather_evidence(struct hitches *hitches)
{
	const struct activities *activities = &hitches->paths.activities;
	struct evidence evidence = { 0 };
	for (size_t i = 0; i < hitches->table.surfaces.count; i++) {
		enum frame_source source = hitches->table.surfaces.items[i].source;
		evidence.is_android |= source != SOURCE_PRESENTS && source != SOURCE_MARKER;
		evidence.has_timeline |= source == SOURCE_TIMELINE;
		evidence.has_derived_verdicts |= source == SOURCE_BUFFERS;
		evidence.is_recorded_by_us |= source == SOURCE_PRESENTS;
	}
	for (uint32_t i = 0; i < activities->circumstances.count; i++) {
		const struct circumstances *how = circumstances_at(activities, i);
		enum activity_state state = activity_at(activities, how->activity)->state;
		evidence.has_states |= state != IS_IN_MARKER && state != IS_UNSEEN;
		evidence.has_sleeps |= state == IS_ASLEEP;
		evidence.has_wakers |= how->has_waker;
	}
	for (size_t i = 0; i < hitches->slow.count; i++) {
		look_at_frame(&evidence, &hitches->paths, hitches->slow.items[i].row);
		evidence.has_inferred_wakers |=
			chief_cause(hitches, &hitches->slow.items[i])->is_inferred;
	}
	return evidence;
}

static void add_line(struct frames_summary *summary, const char *format, ...) PRINTF_LIKE(2);

static void add_line(struct frames_summary *summary, const char *format, ...)
{
	struct buffer line = { 0 };
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(&line, format, arguments);
	va_end(arguments);
	ARRAY_PUSH(summary->missing, arena_copy(&summary->arena, buffer_text(&line)));
	buffer_release(&line);
}

static void list_missing_states(struct frames_summary *summary, const struct evidence *evidence)
{
	const char *recorder = evidence->is_android ? "sp-record --app" : "sp-record";
	if (!evidence->has_states) {
		add_line(summary,
			 "No scheduler events for these frames, so running cannot be told from "
			 "waiting. Record "
			 "sched_switch and sched_waking too, as %s does.",
			 recorder);
		return;
	}
	if (evidence->has_sleeps && !evidence->has_wakers && !evidence->is_recorded_by_us)
		add_line(summary, "No wakers, so a wait for another thread looks like a sleep. "
				  "Record sched_waking or sched_wakeup too.");
	if (evidence->has_inferred_wakers)
		add_line(summary, "Some wakers are inferred, and may be wrong. %s",
			 evidence->is_recorded_by_us
				 ? "As root, sp-record records them."
				 : "Record the irq events too, to tell interrupts from threads.");
	if (evidence->frames_with_holes)
		add_line(summary,
			 "No data for %.1f ms of %" PRIu64
			 " slow frame%s, whose cause may lie there. "
			 "Record all threads, with a larger buffer, and start earlier.",
			 (double)evidence->hole_time / 1e6, evidence->frames_with_holes,
			 evidence->frames_with_holes == 1 ? "" : "s");
}

static void list_missing_names(struct frames_summary *summary, const struct evidence *evidence,
			       const struct candidates *candidates)
{
	if (!candidates->has_functions)
		add_line(
			summary,
			"No call stacks, so causes are markers and not functions. %s records them.",
			evidence->is_android ? "sp-record --app PACKAGE" : "sp-record");
	else if (candidates->has_unnamed_program && !candidates->has_named_program)
		add_line(summary, "No symbols for the program, so causes are files and library "
				  "functions. Give --symdir the folder of an unstripped build, or "
				  "install the distribution's debug package.");
}

static void list_missing_in_slices(struct frames_summary *summary, const struct hitches *hitches)
{
	if (hitches->table.doubtful)
		add_line(summary,
			 "The lengths of %" PRIu64 " slices are uncertain, since the samples that "
			 "ended them are gone. Leave out any sp-select after sp-window.",
			 hitches->table.doubtful);
	if (hitches->only_slept)
		add_line(summary,
			 "In %" PRIu64 " slow slice%s the threads only slept longer. To see what "
			 "for, put sp-blame after sp-window.",
			 hitches->only_slept, hitches->only_slept == 1 ? "" : "s");
	if (hitches->unexplained)
		add_line(summary,
			 "In %" PRIu64
			 " slow slice%s the samples hold under a quarter of the excess. "
			 "Record waits too, as sp-record does, and drop no time before this.",
			 hitches->unexplained, hitches->unexplained == 1 ? "" : "s");
}

void list_missing(struct frames_summary *summary, struct hitches *hitches)
{
	const struct frame_table *table = &hitches->table;
	struct evidence evidence = gather_evidence(hitches);
	uint64_t lost = table->view->totals.lost;
	if (lost)
		add_line(summary,
			 "Events were lost (at least %" PRIu64 "), so frames and causes may be "
			 "missing. Record with a larger buffer, or for a shorter time.",
			 lost);
	list_missing_in_slices(summary, hitches);
	if (!table->has_frames)
		return;
	if (!hitches->paths.has_pieces && !hitches->conditions.count)
		add_line(summary, "No critical paths, so no causes. Put sp-blame after sp-frames, "
				  "or run sp-why.");
	if (hitches->paths.has_pieces)
		list_missing_states(summary, &evidence);
	if (hitches->paths.has_pieces && hitches->slow.count)
		list_missing_names(summary, &evidence, &hitches->paths.candidates);
	if (evidence.has_derived_verdicts && !evidence.has_timeline && !table->has_budget)
		add_line(summary,
			 "No FrameTimeline, so late frames are worked out from buffers and "
			 "vsyncs. Perfetto records it from Android 12, but not for a SurfaceView.");
}
