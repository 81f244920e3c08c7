#include "input/ftrace/gpu_event.h"

#include "base/hash.h"
#include "base/scan.h"

#define KEY(literal)                         \
	{                                    \
		literal, sizeof(literal) - 1 \
	}
#define FIELDS(name, ...) static const struct gpu_field name[] = { __VA_ARGS__, { KEY(""), 0, 0 } }

/* A second key for a role is the raw field's name, which trace-cmd report -R prints. */
FIELDS(old_job, { KEY("fence"), ROLE_FENCE, 2 }, { KEY("ring"), ROLE_QUEUE, 6 },
       { KEY("name"), ROLE_QUEUE, 0 });
FIELDS(old_done, { KEY("fence"), ROLE_FENCE, 1 });
FIELDS(job, { KEY("fence"), ROLE_FENCE, 0 }, { KEY("ring"), ROLE_QUEUE, 1 },
       { KEY("dev"), ROLE_SOURCE, 4 }, { KEY("name"), ROLE_QUEUE, 0 },
       { KEY("fence_context"), ROLE_CONTEXT, 5 }, { KEY("fence_seqno"), ROLE_NUMBER, 6 });
FIELDS(done, { KEY("fence"), ROLE_FENCE, 0 }, { KEY("fence_context"), ROLE_CONTEXT, 1 },
       { KEY("fence_seqno"), ROLE_NUMBER, 2 });
FIELDS(amdgpu, { KEY("timeline"), ROLE_QUEUE, 0 }, { KEY("context"), ROLE_CONTEXT, 0 },
       { KEY("seqno"), ROLE_NUMBER, 0 }, { KEY("fence"), ROLE_FENCE, 0 });
FIELDS(fence, { KEY("driver"), ROLE_SOURCE, 2 }, { KEY("timeline"), ROLE_QUEUE, 4 },
       { KEY("context"), ROLE_CONTEXT, 1 }, { KEY("seqno"), ROLE_NUMBER, 3 });
#define BATCH                                                           \
	{ KEY("ctx"), ROLE_CONTEXT, 1 }, { KEY("ts"), ROLE_NUMBER, 2 }, \
		{ KEY("id"), ROLE_CONTEXT, 0 },                         \
	{                                                               \
		KEY("timestamp"), ROLE_NUMBER, 0                        \
	}
FIELDS(batch_queued, BATCH);
FIELDS(batch_submitted, BATCH, { KEY("ticks"), ROLE_BEGIN, 5 }, { KEY("rb_id"), ROLE_UNIT, 9 });
FIELDS(batch_sync, { KEY("ticks"), ROLE_BEGIN, 3 });
FIELDS(batch_retired, BATCH, { KEY("start"), ROLE_BEGIN, 6 }, { KEY("retire"), ROLE_END, 7 });
FIELDS(vblank, { KEY("crtc"), ROLE_UNIT, 1 });
FIELDS(frequency, { KEY("state"), ROLE_VALUE, 2 }, { KEY("gpu_id"), ROLE_UNIT, 1 },
       { KEY("gpu_freq"), ROLE_VALUE, 0 });
FIELDS(kgsl_frequency, { KEY("gpu_freq"), ROLE_VALUE, 1 }, { KEY("gpu_id"), ROLE_UNIT, 2 });
FIELDS(kgsl_level, { KEY("freq"), ROLE_VALUE, 0 });
FIELDS(work_period, { KEY("gpu_id"), ROLE_UNIT, 1 }, { KEY("uid"), ROLE_CONTEXT, 2 },
       { KEY("start_time_ns"), ROLE_BEGIN, 3 }, { KEY("end_time_ns"), ROLE_END, 4 },
       { KEY("total_active_duration_ns"), ROLE_VALUE, 5 });

static const struct gpu_event_type types[] = {
	{ KEY("dma_fence_signaled"), 416, TRACE_FENCE_SIGNALED, FAMILY_FENCE, fence },
	{ KEY("drm_sched_job"), 411, TRACE_JOB_SUBMIT, FAMILY_OLD_SCHEDULER, old_job },
	{ KEY("drm_run_job"), 412, TRACE_JOB_RUN, FAMILY_OLD_SCHEDULER, old_job },
	{ KEY("drm_sched_process_job"), 413, TRACE_JOB_DONE, FAMILY_OLD_SCHEDULER, old_done },
	{ KEY("drm_sched_job_queue"), 593, TRACE_JOB_SUBMIT, FAMILY_SCHEDULER, job },
	{ KEY("drm_sched_job_run"), 594, TRACE_JOB_RUN, FAMILY_SCHEDULER, job },
	{ KEY("drm_sched_job_done"), 592, TRACE_JOB_DONE, FAMILY_SCHEDULER, done },
	{ KEY("dma_fence_init"), 414, TRACE_FENCE_INIT, FAMILY_FENCE, fence },
	{ KEY("dma_fence_wait_start"), 417, TRACE_FENCE_WAIT_BEGIN, FAMILY_FENCE, fence },
	{ KEY("dma_fence_wait_end"), 418, TRACE_FENCE_WAIT_END, FAMILY_FENCE, fence },
	{ KEY("amdgpu_cs_ioctl"), 0, TRACE_JOB_SUBMIT, FAMILY_AMDGPU, amdgpu },
	{ KEY("amdgpu_sched_run_job"), 0, TRACE_JOB_RUN, FAMILY_AMDGPU, amdgpu },
	{ KEY("adreno_cmdbatch_queued"), 534, TRACE_JOB_SUBMIT, FAMILY_ADRENO, batch_queued },
	{ KEY("adreno_cmdbatch_submitted"), 535, TRACE_JOB_RUN, FAMILY_ADRENO, batch_submitted },
	{ KEY("adreno_cmdbatch_sync"), 536, TRACE_GPU_CLOCK, FAMILY_ADRENO, batch_sync },
	{ KEY("adreno_cmdbatch_retired"), 537, TRACE_JOB_DONE, FAMILY_ADRENO, batch_retired },
	{ KEY("fence_init"), 316, TRACE_FENCE_INIT, FAMILY_FENCE, fence }, /* before Linux 4.10 */
	{ KEY("fence_signaled"), 319, TRACE_FENCE_SIGNALED, FAMILY_FENCE, fence },
	{ KEY("fence_wait_start"), 0, TRACE_FENCE_WAIT_BEGIN, FAMILY_FENCE, fence },
	{ KEY("fence_wait_end"), 0, TRACE_FENCE_WAIT_END, FAMILY_FENCE, fence },
	{ KEY("drm_vblank_event"), 409, TRACE_INSTANT, FAMILY_FENCE, vblank },
	{ KEY("gpu_frequency"), 332, TRACE_COUNTER, FAMILY_FENCE, frequency },
	{ KEY("kgsl_gpu_frequency"), 509, TRACE_COUNTER, FAMILY_FENCE, kgsl_frequency },
	{ KEY("kgsl_pwrlevel"), 0, TRACE_COUNTER, FAMILY_FENCE, kgsl_level },
	{ KEY("gpu_work_period"), 488, TRACE_COUNTER, FAMILY_FENCE, work_period },
};

const struct gpu_event_type *gpu_event_named(struct text name)
{
	for (size_t i = 0; i < COUNT_OF(types); i++)
		if (text_equal(types[i].name, name))
			return &types[i];
	return NULL;
}

const struct gpu_event_type *gpu_event_numbered(unsigned number)
{
	for (size_t i = 0; number && i < COUNT_OF(types); i++)
		if (types[i].number == number)
			return &types[i];
	return NULL;
}

static bool has(const struct gpu_values *values, enum gpu_role role)
{
	return values->present >> role & 1;
}

static uint64_t number_of(const struct gpu_values *values, enum gpu_role role)
{
	return has(values, role) ? values->numbers[role] : 0;
}

static void set_number(struct gpu_values *values, enum gpu_role role, struct text text)
{
	bool is_number = text_starts_with(text, "0x")
				 ? parse_hex(text, &values->numbers[role])
				 : scan_decimal(text.at, text_end(text), &values->numbers[role]);
	values->present |= (unsigned)is_number << role;
}

static void set_value(struct gpu_values *values, enum gpu_role role, struct text text)
{
	if (role > ROLE_FENCE) {
		set_number(values, role, text);
	} else if (role < ROLE_FENCE) {
		values->texts[role] = text;
		values->present |= 1U << role;
	} else if (memchr(text.at, ':', text.size)) {
		set_number(values, ROLE_CONTEXT, text_take_until(&text, ':'));
		set_number(values, ROLE_NUMBER, text);
	} else {
		/* An address is only compared. Early in its boot a kernel prints "(ptrval)" for
		 * all. */
		values->numbers[role] = hash_bytes(text.at, text.size);
		values->present |= (unsigned)(text.size && text.at[0] != '(') << role;
	}
}

/* Of the key that ends at this equals sign, or NULL. */
static const struct gpu_field *field_before(const struct gpu_field *field, const char *start,
					    const char *equals)
{
	for (; field->key.size; field++) {
		if ((size_t)(equals - start) < field->key.size)
			continue;
		const char *key = equals - field->key.size;
		if (*key == *field->key.at && (key == start || key[-1] == ' ') &&
		    !memcmp(key, field->key.at, field->key.size))
			return field;
	}
	return NULL;
}

void read_gpu_text(const struct gpu_event_type *type, struct text body, struct gpu_values *values)
{
	const char *end = text_end(body);
	values->present = 0;
	for (const char *at = body.at; (at = scan_to(at, end, '=')) < end;) {
		const struct gpu_field *field = field_before(type->fields, body.at, at++);
		if (!field)
			continue;
		const char *value = at, *context;
		at = scan_word_to(at, end, ',');
		/* Adreno names a timeline after a thread, whose name may hold anything. */
		if (type->fields == fence && field->role == ROLE_QUEUE &&
		    !text_starts_with(text_between(at, end), " context=") &&
		    (context = text_find(text_between(at, end), " context=")))
			at = context;
		set_value(values, field->role, text_between(value, at));
	}
}

static char *put_unit(struct gpu_values *values, struct text noun)
{
	return put_decimal(put_text(values->track, noun), number_of(values, ROLE_UNIT));
}

/* Frequencies are in kHz, and a period's work is the percentage of it in which the GPU was active.
 */
static void make_counter(const struct gpu_event_type *type, struct gpu_values *values,
			 struct trace_event *event)
{
	uint64_t begin = number_of(values, ROLE_BEGIN), end = number_of(values, ROLE_END);
	bool is_period = type->fields == work_period;
	if (!has(values, ROLE_VALUE) || (is_period && end <= begin))
		return;
	char *track_end = put_unit(values, TEXT("gpu "));
	event->value = (double)values->numbers[ROLE_VALUE];
	if (is_period) {
		track_end = put_decimal(put_text(track_end, TEXT(" uid ")),
					number_of(values, ROLE_CONTEXT));
		event->value = 100 * event->value / (double)(end - begin);
	} else if (type->fields == kgsl_level) {
		event->value /= 1000;
	}
	event->kind = TRACE_COUNTER;
	event->pid = NO_ID;
	event->name = is_period ? type->name : TEXT("gpu_frequency");
	event->track = text_between(values->track, track_end);
}

/* Each of Adreno's ring buffers is a queue: one preempts another, but each keeps its order. */
static void complete_batch(struct gpu_values *values, struct trace_event *event)
{
	event->name = has(values, ROLE_UNIT)
			      ? text_between(values->track, put_unit(values, TEXT("kgsl-rb")))
			      : TEXT("kgsl");
	event->inner_time = number_of(values, ROLE_BEGIN);
	if (event->kind == TRACE_JOB_DONE)
		event->target = (int64_t)(number_of(values, ROLE_END) & INT64_MAX);
	else if (event->kind == TRACE_GPU_CLOCK ? !event->inner_time
						: !number_of(values, ROLE_NUMBER))
		event->kind = TRACE_NO_EFFECT; /* a batch with no timestamp only waits for others */
}

static bool find_key(const struct gpu_event_type *type, const struct gpu_values *values,
		     uint64_t *key)
{
	if (type->family == FAMILY_OLD_SCHEDULER) {
		*key = number_of(values, ROLE_FENCE);
		return *key;
	}
	*key = number_of(values, ROLE_CONTEXT) << 32 | (uint32_t)number_of(values, ROLE_NUMBER);
	return type->kind == TRACE_GPU_CLOCK || has(values, ROLE_CONTEXT) ||
	       has(values, ROLE_NUMBER);
}

void make_gpu_event(const struct gpu_event_type *type, struct gpu_values *values,
		    struct trace_event *event)
{
	if (type->kind == TRACE_COUNTER) {
		make_counter(type, values, event);
	} else if (type->kind == TRACE_INSTANT) {
		event->kind = TRACE_INSTANT;
		event->tid = event->pid = NO_ID;
		event->name = TEXT("vblank");
		event->track = text_between(values->track, put_unit(values, TEXT("crtc ")));
	} else if (find_key(type, values, &event->cookie)) {
		event->kind = type->kind;
		event->family = (uint8_t)type->family;
		event->name = has(values, ROLE_QUEUE) ? values->texts[ROLE_QUEUE] : TEXT("");
		event->scope = has(values, ROLE_SOURCE) ? values->texts[ROLE_SOURCE] : TEXT("");
		if (type->family == FAMILY_ADRENO)
			complete_batch(values, event);
	}
}
