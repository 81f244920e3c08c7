/* FrameTimeline's actual frames, as asynchronous markers. */
#include "input/perfetto/perfetto.h"

enum { ACTUAL_DISPLAY_FRAME = 2, EXPECTED_SURFACE_FRAME, ACTUAL_SURFACE_FRAME, FRAME_END };
enum { COOKIE = 1, TOKEN, DISPLAY_TOKEN, SURFACE_NAME = 5 };

/* The two kinds of frame number their fields differently. */
struct frame_layout {
	unsigned pid, present, jank;
};

static const struct frame_layout display_layout = { 3, 4, 7 }, surface_layout = { 4, 6, 9 };

static const char *const present_names[] = { "unknown", "on-time", "late", "early", "dropped" };

/* By bit. */
static const char *const jank_names[] = {
	"none",
	"surfaceflinger-scheduling",
	"prediction-error",
	"display-hal",
	"surfaceflinger-cpu-deadline-missed",
	"surfaceflinger-gpu-deadline-missed",
	"app-deadline-missed",
	"buffer-stuffing",
	"unknown",
	"surfaceflinger-stuffing",
	"dropped",
	"non-animating",
	"app-resynced-jitter",
	"display-not-on",
	"display-mode-change-in-progress",
	"display-power-mode-change-in-progress",
};

struct perfetto_frames {
	/* An end has only the cookie, and may be that of an expected frame. */
	struct tuple_table cookies;
	ARRAY(int64_t) pids; /* by cookie */
	struct buffer jank;

	/* SurfaceFlinger writes both ends of an expected frame before the actual one. */
	struct tuple_table tokens; /* with the pid: a frame's layers may share one expected frame */
	ARRAY(struct span) expected; /* by token */
	uint64_t expected_cookie;    /* of the latest start */
	size_t expected_index;
};

struct perfetto_frames *perfetto_frames_create(void)
{
	return NEW(struct perfetto_frames);
}

static struct text jank_text(struct buffer *text, uint32_t mask)
{
	text->size = 0;
	for (unsigned bit = 0; bit < 32; bit++) {
		if (!(mask >> bit & 1))
			continue;
		if (text->size)
			buffer_add_byte(text, ',');
		if (bit < COUNT_OF(jank_names))
			buffer_add(text, text_of(jank_names[bit]));
		else
			buffer_printf(text, "0x%x", 1U << bit);
	}
	return mask ? buffer_text(text) : TEXT("unspecified");
}

static struct span *expected_frame(struct perfetto_frames *frames,
				   const struct small_message *message)
{
	uint64_t key[] = { field_value(message, TOKEN), field_value(message, surface_layout.pid) };
	size_t index = tuple_table_intern(&frames->tokens, key, sizeof(key));
	ARRAY_EXTEND(frames->expected, index + 1);
	return &frames->expected.items[index];
}

static void add_expected(struct perfetto_frames *frames, const struct small_message *message,
			 uint64_t time)
{
	struct span *expected = expected_frame(frames, message);
	*expected = (struct span){ time, time };
	frames->expected_cookie = field_value(message, COOKIE);
	frames->expected_index = (size_t)(expected - frames->expected.items);
}

static struct text number_text(char digits[NUMBER_MAX_SIZE], uint64_t number)
{
	return text_between(digits, put_signed(digits, (int64_t)number));
}

static void add_start(struct perfetto *perfetto, struct trace_event event,
		      const struct small_message *message, const struct frame_layout *layout)
{
	struct perfetto_frames *frames = perfetto->frames;
	uint64_t present = field_value(message, layout->present);
	struct frame_verdict verdict = {
		.present = text_of(present_names[present < COUNT_OF(present_names) ? present : 0]),
		.jank = jank_text(&frames->jank, (uint32_t)field_value(message, layout->jank)),
		.surface = TEXT(TIMELINE_DISPLAY),
	};
	char digits[4][NUMBER_MAX_SIZE];
	if (has_field(message, TOKEN))
		verdict.vsync_id = number_text(digits[0], field_value(message, TOKEN));
	if (layout == &surface_layout) {
		struct span expected = *expected_frame(frames, message);
		verdict.surface = field_bytes(message, SURFACE_NAME);
		if (has_field(message, DISPLAY_TOKEN))
			verdict.display_id =
				number_text(digits[1], field_value(message, DISPLAY_TOKEN));
		if (expected.end > expected.begin) {
			verdict.after_vsync = number_text(digits[2], event.time - expected.begin);
			verdict.allowed = number_text(digits[3], expected.end - expected.begin);
		}
	}
	event.kind = TRACE_ASYNC_BEGIN;
	event.pid = has_field(message, layout->pid) ? field_id(message, layout->pid) : NO_ID;
	event.name = TEXT(TIMELINE_MARKER);
	event.track = verdict.surface;
	event.verdict = &verdict;
	size_t index = tuple_table_intern(&frames->cookies, &event.cookie, sizeof(event.cookie));
	ARRAY_EXTEND(frames->pids, index + 1);
	frames->pids.items[index] = event.pid;
	perfetto_hold_event(perfetto, &event);
}

void perfetto_frames_add(struct perfetto *perfetto, const struct payload *payload)
{
	struct perfetto_frames *frames = perfetto->frames;
	struct cursor rest = cursor_over(payload->bytes);
	for (struct protobuf_field field; next_field(&perfetto->source, &rest, &field);) {
		if (field.number < ACTUAL_DISPLAY_FRAME || field.number > FRAME_END)
			continue;
		if (!payload->has_time) {
			packets_flaw(&perfetto->source, "has a frame without a time");
			return;
		}
		struct small_message message;
		read_small_message(&perfetto->source, field.bytes, &message);
		struct trace_event event = perfetto_event(perfetto, TRACE_ASYNC_END, payload->time);
		event.scope = TEXT(TIMELINE_MARKER);
		event.cookie = field_value(&message, COOKIE);
		uint32_t index;
		if (field.number == EXPECTED_SURFACE_FRAME) {
			add_expected(frames, &message, payload->time);
			continue;
		}
		if (field.number != FRAME_END) {
			bool is_display = field.number == ACTUAL_DISPLAY_FRAME;
			add_start(perfetto, event, &message,
				  is_display ? &display_layout : &surface_layout);
		} else if (tuple_table_find(&frames->cookies, &event.cookie, sizeof(event.cookie),
					    &index)) {
			event.pid = frames->pids.items[index];
			perfetto_hold_event(perfetto, &event);
		} else if (frames->expected.count && event.cookie == frames->expected_cookie) {
			frames->expected.items[frames->expected_index].end = payload->time;
		}
		sequence_note_event(payload->sequence, payload->time);
	}
}

void perfetto_frames_finish(struct perfetto *perfetto)
{
	struct perfetto_frames *frames = perfetto->frames;
	tuple_table_release(&frames->cookies);
	free(frames->pids.items);
	tuple_table_release(&frames->tokens);
	free(frames->expected.items);
	buffer_release(&frames->jank);
	free(frames);
}
