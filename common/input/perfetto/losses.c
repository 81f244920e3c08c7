/* What the recorder says went wrong, in its statistics. Their counts are totals so far. */
#include "input/perfetto/perfetto.h"

enum { TRACE_BUFFER = 1, TRACE_INVALID = 10 };
enum { TRACE_FINAL_FLUSH = 15, FLUSH_FAILED = 2 };
enum { BUFFER_OVERWRITTEN = 3, BUFFER_VIOLATIONS = 9 };
enum { BUFFER_DISCARDED = 18, BUFFER_WRITER_LOSSES };
enum { FTRACE_PHASE = 1, FTRACE_CPU, FTRACE_ATRACE_ERRORS = 5, FTRACE_UNKNOWN, FTRACE_FAILED };
enum { FTRACE_PARSE_ERRORS = 9, FTRACE_EXCLUSIVE_ERROR = 13, PHASE_END = 2 };
enum { CPU_OVERRUN = 3, CPU_COMMIT_OVERRUN, CPU_DROPPED = 8 };
enum { MOST_QUOTED_BYTES = 300 };

/* Of the tracing service. A chunk is some KB of one writer's packets. */
struct service_losses {
	uint64_t discarded, overwritten, writer_losses, broken;
	bool flush_failed;
};

struct perfetto_losses {
	struct service_losses service;
	uint64_t dropped_at_start, dropped_at_end; /* by the kernel */
	bool has_start, has_parse_errors;
	struct buffer errors, failed, unknown;
};

struct perfetto_losses *perfetto_losses_create(void)
{
	return NEW(struct perfetto_losses);
}

void perfetto_losses_add_trace_stats(struct perfetto *perfetto, const struct payload *payload)
{
	struct service_losses now = { 0 }, *all = &perfetto->losses->service;
	struct cursor rest = cursor_over(payload->bytes);
	for (struct protobuf_field field; next_field(&perfetto->source, &rest, &field);) {
		if (field.number == TRACE_BUFFER) {
			struct small_message buffer;
			read_small_message(&perfetto->source, field.bytes, &buffer);
			now.discarded += field_value(&buffer, BUFFER_DISCARDED);
			now.overwritten += field_value(&buffer, BUFFER_OVERWRITTEN);
			now.writer_losses += field_value(&buffer, BUFFER_WRITER_LOSSES);
			now.broken += field_value(&buffer, BUFFER_VIOLATIONS);
		} else if (field.number == TRACE_INVALID) {
			now.broken += field.value;
		} else if (field.number == TRACE_FINAL_FLUSH) {
			all->flush_failed |= field.value == FLUSH_FAILED;
		}
	}
	all->discarded = MAX(all->discarded, now.discarded);
	all->overwritten = MAX(all->overwritten, now.overwritten);
	all->writer_losses = MAX(all->writer_losses, now.writer_losses);
	all->broken = MAX(all->broken, now.broken);
}

/* Adds each of its lines that is new to the list. */
static void add_to_list(struct buffer *list, struct text lines)
{
	while (lines.size && list->size < MOST_QUOTED_BYTES) {
		struct text line = text_trim(text_take_until(&lines, '\n'));
		line.size = MIN(line.size, MOST_QUOTED_BYTES);
		if (!line.size || memmem(buffer_text(list).at, list->size, line.at, line.size))
			continue;
		buffer_add(list, list->size ? TEXT(", ") : TEXT(""));
		buffer_add(list, line);
	}
}

void perfetto_losses_add_ftrace_stats(struct perfetto *perfetto, const struct payload *payload)
{
	struct perfetto_losses *losses = perfetto->losses;
	uint64_t dropped = 0, phase = 0;
	struct cursor rest = cursor_over(payload->bytes);
	for (struct protobuf_field field; next_field(&perfetto->source, &rest, &field);) {
		if (field.number == FTRACE_CPU) {
			struct small_message cpu;
			read_small_message(&perfetto->source, field.bytes, &cpu);
			dropped += field_value(&cpu, CPU_OVERRUN) + field_value(&cpu, CPU_DROPPED) +
				   field_value(&cpu, CPU_COMMIT_OVERRUN);
		} else if (field.number == FTRACE_ATRACE_ERRORS ||
			   field.number == FTRACE_EXCLUSIVE_ERROR) {
			add_to_list(&losses->errors, field.bytes);
		} else if (field.number == FTRACE_FAILED || field.number == FTRACE_UNKNOWN) {
			add_to_list(field.number == FTRACE_FAILED ? &losses->failed
								  : &losses->unknown,
				    field.bytes);
		}
		phase = field.number == FTRACE_PHASE ? field.value : phase;
		losses->has_parse_errors |= field.number == FTRACE_PARSE_ERRORS;
	}
	if (phase == PHASE_END)
		losses->dropped_at_end = MAX(losses->dropped_at_end, dropped);
	else if (!losses->has_start)
		losses->dropped_at_start = dropped;
	losses->has_start |= phase != PHASE_END;
	perfetto_ftrace_add_stats(perfetto, payload);
}

/* Each of these is at least one event. */
static void report_count(struct perfetto *perfetto, uint64_t count, const char *what,
			 const char *remedy)
{
	if (!count)
		return;
	warning("%s: Perfetto %s, %" PRIu64 " in all, so events are missing; %s",
		perfetto->source.input->name, what, count, remedy);
	sink_lost(perfetto->sink, MIN(count, UINT32_MAX));
}

static void report_service(struct perfetto *perfetto, const struct service_losses *losses)
{
	report_count(perfetto, losses->discarded, "discarded chunks once its buffer was full",
		     "raise size_kb in the config, or set write_into_file");
	report_count(perfetto, losses->writer_losses, "had writers drop packets",
		     "record fewer events, or give them more shared memory");
	report_count(perfetto, losses->broken, "threw away broken chunks or packets",
		     "record it again");
	if (losses->flush_failed)
		warning("%s: a data source did not answer Perfetto's last flush, so the trace may "
			"lack its last events; raise flush_timeout_ms in the config",
			perfetto->source.input->name);
	if (losses->overwritten)
		sink_fact(perfetto->sink, "overwritten chunks",
			  "%" PRIu64 "; the ring buffer kept only the end of the recording",
			  losses->overwritten);
}

/* FrameTimeline does not come through the kernel, so only these losses can cost its frames. */
static void record_lost_packets(struct perfetto *perfetto, const struct service_losses *losses)
{
	sink_lost(perfetto->sink, perfetto->corrupt);
	if (losses->discarded || losses->writer_losses || losses->broken ||
	    perfetto->source.flaws->count)
		sink_incomplete(perfetto->sink);
}

static void report_ftrace(struct perfetto *perfetto, struct perfetto_losses *losses)
{
	const char *name = perfetto->source.input->name;
	if (losses->has_start && losses->dropped_at_end > losses->dropped_at_start)
		report_count(perfetto, losses->dropped_at_end - losses->dropped_at_start,
			     "saw the kernel drop events",
			     "raise buffer_size_kb in the config's ftrace_config");
	if (losses->has_parse_errors)
		warning("%s: Perfetto could not parse some of the kernel's data, so events are "
			"missing; record it again, with a newer Perfetto",
			name);
	if (losses->errors.size)
		warning("%s: markers or events may be missing, since setting up the trace gave "
			"errors: %s; check the config's atrace_categories and atrace_apps",
			name, buffer_string(&losses->errors));
	if (losses->failed.size)
		warning("%s: these events are missing, since they could not be enabled: %s; record "
			"as root, or on a userdebug build",
			name, buffer_string(&losses->failed));
	if (losses->unknown.size)
		sink_fact(perfetto->sink, "events that the kernel lacks", "%s",
			  buffer_string(&losses->unknown));
}

void perfetto_losses_finish(struct perfetto *perfetto)
{
	struct perfetto_losses *losses = perfetto->losses;
	report_service(perfetto, &losses->service);
	record_lost_packets(perfetto, &losses->service);
	report_ftrace(perfetto, losses);
	buffer_release(&losses->errors);
	buffer_release(&losses->failed);
	buffer_release(&losses->unknown);
	free(losses);
}
