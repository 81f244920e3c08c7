/* What the model tells the user about a flawed trace. */
#include "base/limits.h"
#include "base/quantity.h"
#include "trace/model_parts.h"

#define LARGER_BUFFER \
	"record with a larger buffer (atrace -b, trace-cmd -b, Perfetto's buffer_size_kb)"

void trouble_note(const struct trace_model *model, struct trouble *trouble)
{
	if (!trouble->count++)
		*trouble = (struct trouble){ 1, model->place, model->now };
}

void model_fail(const struct trace_model *model, const char *format, ...)
{
	struct buffer place = { 0 };
	buffer_add(&place, text_of(model->name));
	if (model->place)
		buffer_printf(&place, ": %s %" PRIu64, model->place_unit, model->place);
	va_list arguments;
	va_start(arguments, format);
	fail_at(buffer_string(&place), format, arguments);
}

/* "at line 12, 1.402 s into the trace" */
static const char *first_place(const struct trace_model *model, const struct trouble *trouble,
			       struct buffer *text)
{
	text->size = 0;
	if (trouble->place)
		buffer_printf(text, "at %s %" PRIu64 ", ", model->place_unit, trouble->place);
	add_duration(text, (double)(MAX(trouble->time, model->first) - model->first));
	buffer_add(text, TEXT(" into the trace"));
	return buffer_string(text);
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static void report_losses(const struct trace_model *model, struct buffer *place)
{
	const struct troubles *troubles = &model->troubles;
	struct buffer what = { 0 };
	if (troubles->overwritten_events) {
		buffer_printf(&what, "%" PRIu64 " of the oldest events were lost, by overwriting",
			      troubles->overwritten_events);
	} else if (troubles->lost_events) {
		buffer_printf(&what, "%s%" PRIu64 " event%s lost",
			      troubles->has_uncounted_loss ? "more than " : "",
			      troubles->lost_events,
			      troubles->lost_events == 1 ? " was" : "s were");
	} else if (troubles->losses.count) {
		buffer_add(&what, TEXT("an unknown number of events were lost"));
	} else {
		return;
	}
	if (troubles->losses.count) {
		buffer_printf(&what, ", in %" PRIu64 " gap%s; the first ends ",
			      troubles->losses.count, plural(troubles->losses.count));
		if (troubles->first_lossy_cpu != NO_ID)
			buffer_printf(&what, "on CPU %" PRId64 " ", troubles->first_lossy_cpu);
		buffer_add(&what, text_of(first_place(model, &troubles->losses, place)));
	}
	warning("%s: %s; time that this leaves in doubt has sched=unknown; " LARGER_BUFFER,
		model->name, buffer_string(&what));
	buffer_release(&what);
}

static void report_steps_back(const struct trace_model *model, struct buffer *place)
{
	const struct trouble *steps = &model->troubles.steps_back;
	struct buffer longest = { 0 };
	add_duration(&longest, (double)model->troubles.longest_step_back);
	warning("%s: time steps back at %" PRIu64 " event%s, by up to %s, first %s; each counts at "
		"the time of the event before it; record on a clock that all CPUs share, such as "
		"mono or boot",
		model->name, steps->count, plural(steps->count), buffer_string(&longest),
		first_place(model, steps, place));
	buffer_release(&longest);
}

/* "2 NOUNs are FATE, the first at line 3, ...; REMEDY" */
PRINTF_LIKE(5)
static void report_counted(const struct trace_model *model, const struct trouble *trouble,
			   const char *noun, const char *remedy, const char *fate, ...)
{
	if (!trouble->count)
		return;
	struct buffer place = { 0 }, what = { 0 };
	va_list arguments;
	va_start(arguments, fate);
	buffer_vprintf(&what, fate, arguments);
	va_end(arguments);
	warning("%s: %" PRIu64 " %s%s %s, the first %s; %s", model->name, trouble->count, noun,
		trouble->count == 1 ? " is" : "s are", buffer_string(&what),
		first_place(model, trouble, &place), remedy);
	buffer_release(&place);
	buffer_release(&what);
}

static void report_flawed_events(const struct trace_model *model)
{
	const struct troubles *troubles = &model->troubles;
	if (troubles->bad_times.count)
		sink_incomplete(model->sink);
	report_counted(model, &troubles->bad_times, "event",
		       "copy the trace again if there are many", "left out for a damaged time");
	report_counted(model, &troubles->bad_cpus, "event", "copy the trace again",
		       "left out for a CPU past the limit of %d CPUs", LIMIT_CPUS);
	report_counted(model, &troubles->long_names, "name", "shorten such names in the program",
		       "cut to the limit of %d bytes", LIMIT_MARKER_NAME_BYTES);
	report_counted(model, &troubles->extra_counters, "value",
		       "keep changing numbers out of counters' names",
		       "left out for the limit of %d counters", LIMIT_COUNTERS);
	report_counted(model, &troubles->deep_markers, "marker",
		       "the program may begin markers and never end them",
		       "ended early, as partial, where a thread such as %" PRId64
		       " nests past the limit of %d",
		       troubles->first_deep_tid, LIMIT_MARKER_DEPTH);
	report_counted(model, &troubles->skipped_markers, "marker",
		       "their time counts in the markers around them",
		       "left out for nesting past the limit of %d", LIMIT_MARKER_DEPTH);
	report_counted(model, &troubles->shed_markers, "asynchronous marker",
		       "the program may begin markers and never end them",
		       "ended early, as partial, for the limit of %d open ones",
		       LIMIT_OPEN_ASYNC_MARKERS);
}

void troubles_count_unread(struct trace_model *model, struct text name)
{
	enum { MOST_NAMES = 4096 };
	struct string_table *names = &model->unread_names;
	if (!model->unread.count ||
	    !text_equal(string_table_text(names, model->last_unread), name)) {
		if (!string_table_find(names, name, &model->last_unread))
			model->last_unread = string_table_intern(
				names, model->unread.count < MOST_NAMES ? name : TEXT("[other]"));
		ARRAY_EXTEND(model->unread, names->strings.count);
	}
	model->unread.items[model->last_unread]++;
}

void troubles_report(const struct trace_model *model)
{
	const struct troubles *troubles = &model->troubles;
	struct buffer place = { 0 };
	report_losses(model, &place);
	if (troubles->missing_switches.count && !troubles->losses.count)
		warning("%s: %" PRIu64 " context switch%s missing, the first %s; time that this "
			"leaves in doubt has sched=unknown; trace all CPUs and threads, "
			"and " LARGER_BUFFER,
			model->name, troubles->missing_switches.count,
			troubles->missing_switches.count == 1 ? " is" : "es are",
			first_place(model, &troubles->missing_switches, &place));
	if (troubles->steps_back.count)
		report_steps_back(model, &place);
	if (troubles->unresolved_waits)
		warning("%s: %" PRIu64
			" piece%s of long waits lack their waker or next CPU, because "
			"a thread's markers changed while it did not run; record markers and "
			"scheduler events on one clock",
			model->name, troubles->unresolved_waits,
			plural(troubles->unresolved_waits));
	report_flawed_events(model);
	if (troubles->unsure_wakers && !model->has_interrupts)
		note("%s: its wakers are only inferred, since nothing in it shows which wakeups "
		     "came "
		     "from interrupts; record the irq events too, or use trace-cmd report -l, or "
		     "Perfetto's compact_sched",
		     model->name);
	for (uint32_t i = 0; i < model->unread.count; i++)
		sink_unread(model->sink, string_table_text(&model->unread_names, i),
			    model->unread.items[i]);
	if (troubles->unmatched_ends.count)
		sink_fact(model->sink, "unmatched ends", "%" PRIu64 ", the first %s",
			  troubles->unmatched_ends.count,
			  first_place(model, &troubles->unmatched_ends, &place));
	if (troubles->unfinished_markers)
		sink_fact(model->sink, "unfinished markers", "%" PRIu64,
			  troubles->unfinished_markers);
	buffer_release(&place);
}
