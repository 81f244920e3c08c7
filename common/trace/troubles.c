/* What the model tells the user about a flawed trace. */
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

/* "2 events are left out, the first at line 3, ...; REMEDY" */
static void report_counted(const struct trace_model *model, const struct trouble *trouble,
			   const char *noun, const char *fate, const char *remedy)
{
	struct buffer place = { 0 };
	if (trouble->count)
		warning("%s: %" PRIu64 " %s%s %s, the first %s; %s", model->name, trouble->count,
			noun, trouble->count == 1 ? " is" : "s are", fate,
			first_place(model, trouble, &place), remedy);
	buffer_release(&place);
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
	report_counted(model, &troubles->bad_times, "event", "left out for a damaged time",
		       "copy the trace again if there are many");
	report_counted(model, &troubles->bad_cpus, "event",
		       "left out for a CPU past the limit of 8192 CPUs", "copy the trace again");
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
