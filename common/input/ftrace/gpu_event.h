/* The kernel's events about GPUs and fences, for the readers of text and of Perfetto's protobuf. */
#pragma once

#include "trace/event.h"

/* What a field of such an event is for. The first three are texts. */
enum gpu_role {
	ROLE_QUEUE,
	ROLE_SOURCE, /* a device or a driver */
	ROLE_FENCE,  /* an address, or "CONTEXT:NUMBER" */
	ROLE_CONTEXT,
	ROLE_NUMBER,
	ROLE_UNIT, /* a ring buffer, a GPU or a CRTC */
	ROLE_BEGIN,
	ROLE_END,
	ROLE_VALUE,
	GPU_ROLES,
};

struct gpu_field {
	struct text key; /* in text; empty after the last */
	enum gpu_role role;
	unsigned number; /* in Perfetto's message, or 0 */
};

struct gpu_event_type {
	struct text name;
	unsigned number; /* in Perfetto's FtraceEvent, or 0 */
	enum trace_event_kind kind;
	enum job_family family;
	const struct gpu_field *fields;
};

/* Only those in `present` are set. */
struct gpu_values {
	unsigned present; /* a bit for each role */
	struct text texts[ROLE_CONTEXT];
	uint64_t numbers[GPU_ROLES];
	char track[sizeof("gpu  uid ") + 2 * (size_t)NUMBER_MAX_SIZE];
};

/* Both return NULL for any other event. */
const struct gpu_event_type *gpu_event_named(struct text name);
const struct gpu_event_type *gpu_event_numbered(unsigned number);

/* From "KEY=VALUE KEY=VALUE", with or without commas. */
void read_gpu_text(const struct gpu_event_type *type, struct text body, struct gpu_values *values);

/*
 * Completes an event that has its time and thread, with texts that point into the values. One that
 * lacks what it needs, as a vendor's variant may, stays TRACE_OTHER.
 */
void make_gpu_event(const struct gpu_event_type *type, struct gpu_values *values,
		    struct trace_event *event);
