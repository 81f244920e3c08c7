#include "frames/causes/sentences.h"

#include "base/quantity.h"
#include "stream/short_name.h"

enum { LONGEST_REPEATED_NAME = 40 };

/* What a sentence is made of. The texts are "-" where there is none. */
struct words {
	const struct cause *cause;
	const struct activity *activity;
	struct text kind, name, waiter, culprit, site, library, waits_on;
	bool is_launch, has_keys;
	bool is_own, is_awaited; /* the time is the waiter's; that of a thread that it waited for */
	bool starts_late;
};

void add_brief_number(struct buffer *out, uint64_t time)
{
	if (time >= 9950000)
		add_grouped(out, (time + 500000) / 1000000);
	else
		buffer_printf(out, "%.*f", time && time < 95000 ? 2 : 1, (double)time / 1e6);
}

void add_brief_time(struct buffer *out, uint64_t time)
{
	add_brief_number(out, time);
	buffer_add(out, TEXT(" ms"));
}

static bool is_given(struct text text)
{
	return !text_is(text, "-");
}

static struct words find_words(const struct hitches *hitches, const struct cause *cause)
{
	const struct activities *activities = &hitches->paths.activities;
	const struct activity *activity = cause_activity(hitches, cause);
	return (struct words){
		cause,
		activity,
		.kind = cause_kind(hitches, cause),
		.name = cause_name(hitches, cause),
		.waiter = activity_text(activities, activity->waiter),
		.culprit = activity_text(activities, activity->culprit),
		.site = function_name(&hitches->paths.candidates, cause->site),
		.library = function_name(&hitches->paths.candidates, cause->library),
		.waits_on = activity_text(activities, cause->waits_on),
		.is_launch = is_launch(&hitches->table, &hitches->table.rows.items[cause->row]),
		.has_keys = hitches->paths.candidates.keys.count,
		.is_own = text_is(cause_via(hitches, cause), "self"),
		.is_awaited = text_is(cause_via(hitches, cause), "wakeup"),
		.starts_late = text_is(cause_phase(hitches, cause), "start"),
	};
}

static void add_name(struct buffer *out, const char *before, struct text name)
{
	buffer_add(out, text_of(before));
	if (text_find(name, "::") || (text_find(name, "(") && !text_find(name, " (")))
		add_short_name(out, name);
	else
		buffer_add(out, name);
}

bool is_place(struct text name)
{
	return is_given(name) && !text_starts_with(name, "waits for ") &&
	       !text_starts_with(name, "preempted by ");
}

/* " in load_level". A long name has been read once, and is not repeated. */
static void add_place(struct buffer *out, const struct words *words)
{
	if (is_place(words->name) && words->name.size <= LONGEST_REPEATED_NAME && !words->has_keys)
		add_name(out, " in ", words->name);
	else if (is_place(words->name) && !words->has_keys && !text_is(words->kind, "cpu-wait"))
		buffer_add(out, TEXT(" there"));
}

/* "game waited in load_level" */
static void add_waiting(struct buffer *out, const struct words *words)
{
	buffer_printf(out, "%.*s waited", TEXT_ARG(words->waiter));
	if (is_given(words->site) && words->site.size <= LONGEST_REPEATED_NAME)
		add_name(out, " in ", words->site);
}

/* The subject of what the culprit did: "game", or "game waited for loader, which". */
static void add_culprit(struct buffer *out, const struct words *words)
{
	if (words->is_awaited) {
		add_waiting(out, words);
		buffer_add(out, TEXT(" for "));
	}
	buffer_printf(out, "%.*s%s", TEXT_ARG(words->culprit), words->is_awaited ? ", which" : "");
}

/* add_culprit() has named the waiter's place already. */
static void add_culprits_place(struct buffer *out, const struct words *words)
{
	if (!words->is_awaited || !text_equal(words->site, words->name))
		add_place(out, words);
}

static void add_slower_running(struct buffer *out, struct slower_running slower)
{
	if (slower.core)
		buffer_printf(out, "on %s cores (%u%% of its time, against %u%% in on-time frames)",
			      slower.core == CORE_LITTLE ? "little" : "mid or little",
			      slower.percent, slower.usual_percent);
	else
		buffer_printf(out, "at a lower clock (%.1f GHz, against %.1f in on-time frames)",
			      slower.khz / 1e6, slower.usual_khz / 1e6);
}

static bool runs_slower(const struct cause *cause)
{
	return cause->slower.core || cause->slower.khz;
}

static bool names_library(const struct words *words)
{
	return is_place(words->library) && !text_equal(words->library, words->name);
}

static void tell_code(struct buffer *out, const struct words *words)
{
	add_culprit(out, words);
	if (runs_slower(words->cause)) {
		buffer_add(out, TEXT(" ran "));
		add_slower_running(out, words->cause->slower);
		return;
	}
	buffer_add(out,
		   words->cause->typical ? TEXT(" worked longer than usual") : TEXT(" was busy"));
	add_culprits_place(out, words);
	if (names_library(words))
		add_name(out, ", inside ", words->library);
	else if (!is_given(words->name))
		buffer_add(out, TEXT(", outside any marker"));
}

static void tell_shader(struct buffer *out, const struct words *words)
{
	buffer_printf(out, "the driver compiled a shader on %s%.*s",
		      text_find(words->culprit, "thread") || text_find(words->culprit, "Thread")
			      ? ""
			      : "the thread ",
		      TEXT_ARG(words->culprit));
	if (!words->is_own)
		buffer_printf(out, ", and %.*s waited", TEXT_ARG(words->waiter));
}

static void tell_fault(struct buffer *out, const struct words *words)
{
	add_culprit(out, words);
	buffer_add(out, TEXT(" touched new memory"));
	add_culprits_place(out, words);
	buffer_add(out, TEXT(", and took page faults"));
}

static void tell_gc(struct buffer *out, const struct words *words)
{
	if (words->is_own && words->activity->state == IS_RUNNING) {
		buffer_printf(out, "%.*s collected garbage", TEXT_ARG(words->waiter));
		return;
	}
	add_waiting(out, words);
	buffer_add(out, TEXT(" for the garbage collector"));
}

static void tell_lock(struct buffer *out, const struct words *words)
{
	struct text owner = is_given(words->waits_on) ? words->waits_on : words->culprit;
	if (words->is_own && !is_given(words->waits_on)) {
		add_waiting(out, words);
		buffer_add(out, TEXT(" for a lock"));
		return;
	}
	buffer_printf(out, "%.*s held a lock that %.*s needed", TEXT_ARG(owner),
		      TEXT_ARG(words->waiter));
	if (is_given(words->site) && !text_equal(words->site, words->name))
		add_name(out, " in ", words->site);
}

static void tell_binder(struct buffer *out, const struct words *words)
{
	add_waiting(out, words);
	buffer_add(out, TEXT(" for a binder call"));
	if (is_given(words->waits_on))
		buffer_printf(out, " to %.*s", TEXT_ARG(text_base_name(words->waits_on)));
}

static void tell_io(struct buffer *out, const struct words *words)
{
	if (words->is_awaited && words->activity->state == IS_BLOCKED) {
		add_culprit(out, words);
		buffer_add(out, TEXT(" waited"));
	} else {
		add_waiting(out, words);
	}
	buffer_add(out, TEXT(" for the disk"));
	if (text_starts_with(words->waits_on, "/"))
		buffer_printf(out, ", to read or write %.*s",
			      TEXT_ARG(text_base_name(words->waits_on)));
}

static void tell_gpu(struct buffer *out, const struct words *words)
{
	bool has_job = !words->is_own && !words->is_awaited;
	if (!has_job && words->activity->state == IS_UNSEEN) {
		buffer_add(out, TEXT("the GPU took longer to finish the frame"));
		return;
	}
	add_waiting(out, words);
	buffer_add(out, TEXT(" for the GPU"));
	if (has_job && text_equal(words->culprit, words->waiter))
		buffer_add(out, TEXT(", which was running its own job"));
	else if (has_job)
		buffer_printf(out, ", which was running a job of %.*s", TEXT_ARG(words->culprit));
}

static void tell_display(struct buffer *out, const struct words *words)
{
	struct text peer = words->waits_on;
	add_waiting(out, words);
	if (text_starts_with(peer, "socket:")) {
		text_take_until(&peer, ' ');
		buffer_printf(out, " for the display server%s%.*s", peer.size ? " " : "",
			      TEXT_ARG(peer));
	} else {
		buffer_add(out, TEXT(" for the compositor to hand back a buffer, or to answer"));
	}
}

static void tell_cpu_wait(struct buffer *out, const struct words *words)
{
	struct text outsider = words->waits_on, ready = words->library;
	bool was_preempted = !words->is_own && !words->is_awaited;
	bool waits_for_another =
		words->is_awaited || (was_preempted && text_take_prefix(&ready, "waits for "));
	if (was_preempted && waits_for_another) {
		add_waiting(out, words);
		buffer_printf(out, " for %.*s, which", TEXT_ARG(ready));
	} else if (was_preempted) {
		buffer_add(out, words->waiter);
	} else {
		add_culprit(out, words);
	}
	buffer_add(out, TEXT(" was ready to run"));
	if (!waits_for_another && is_place(words->site) &&
	    words->site.size <= LONGEST_REPEATED_NAME)
		add_name(out, " in ", words->site);
	buffer_add(out, TEXT(" but got no CPU"));
	if (was_preempted && text_is(words->name, WAITS_FOR_CPU)) {
		buffer_printf(out, "; several threads had it, such as %.*s",
			      TEXT_ARG(words->culprit));
	} else if (was_preempted) {
		buffer_printf(out, "; %.*s had it", TEXT_ARG(words->culprit));
		add_place(out, words);
	} else if (text_take_prefix(&outsider, "process:")) {
		buffer_printf(out, "; %.*s probably had it", TEXT_ARG(outsider));
	}
}

static void tell_sleep(struct buffer *out, const struct words *words)
{
	add_culprit(out, words);
	buffer_add(out, words->cause->typical ? TEXT(" slept longer than usual") : TEXT(" slept"));
	add_culprits_place(out, words);
}

static void tell_kernel(struct buffer *out, const struct words *words)
{
	add_culprit(out, words);
	buffer_add(out, TEXT(" was blocked in the kernel"));
	if (is_given(words->waits_on))
		buffer_printf(out, ", on %.*s", TEXT_ARG(words->waits_on));
	else if (names_library(words))
		add_name(out, ", inside ", words->library);
}

static void tell_unknown(struct buffer *out, const struct words *words)
{
	if (words->is_awaited && (!is_place(words->name) || text_equal(words->name, words->site))) {
		add_waiting(out, words);
		buffer_printf(out, " for %.*s, and the recording does not show what that did",
			      TEXT_ARG(words->culprit));
	} else if (is_given(words->name)) {
		add_culprit(out, words);
		buffer_add(out, words->cause->typical ? TEXT(" took longer than usual")
						      : TEXT(" spent the time"));
		add_culprits_place(out, words);
	} else if (words->is_launch) {
		buffer_add(out, TEXT("the app's process had not started yet, or was not traced"));
	} else {
		buffer_printf(out, "the recording does not show what %.*s did",
			      TEXT_ARG(words->waiter));
	}
}

static void tell_ordinary(struct buffer *out, const struct words *words)
{
	static void (*const tellers[])(struct buffer *, const struct words *) = {
		tell_code,   tell_shader, tell_fault,	tell_gc,      tell_lock,
		tell_binder, tell_io,	  tell_gpu,	tell_display, tell_cpu_wait,
		tell_sleep,  tell_kernel, tell_unknown,
	};
	size_t index;
	if (words->starts_late)
		buffer_add(out, TEXT("the frame started late, as "));
	if (find_word(
		    "code shader fault gc lock binder io gpu display cpu-wait sleep kernel unknown",
		    words->kind, &index)) {
		tellers[index](out, words);
	} else {
		add_culprit(out, words);
		buffer_printf(out, " spent the time on %.*s", TEXT_ARG(words->kind));
	}
	if (words->cause->is_inferred && !text_is_among(words->kind, "binder display gpu io gc"))
		buffer_add(out, TEXT(" (the waker is inferred)"));
}

const char *cause_manner(const struct hitches *hitches, const struct cause *cause)
{
	static const char *const own[] = {
		[IS_RUNNING] = "it ran longer",	 [IS_READY] = "it had no CPU",
		[IS_BLOCKED] = "it was blocked", [IS_IN_MARKER] = "it took longer",
		[IS_ASLEEP] = "it slept",	 [IS_UNSEEN] = "its state is unknown"
	};
	static const char *const awaited[] = { [IS_RUNNING] = "waited for its work",
					       [IS_READY] = "waited while it had no CPU",
					       [IS_BLOCKED] = "waited while it was blocked",
					       [IS_IN_MARKER] = "waited for it",
					       [IS_ASLEEP] = "waited while it slept",
					       [IS_UNSEEN] = "waited while its state was unknown" };
	if (!cause->activity)
		return "-";
	struct text via = cause_via(hitches, cause);
	if (text_is(via, "preemption"))
		return "it took the CPU";
	if (text_is(via, "gpu"))
		return "its job held the GPU";
	return (text_is(via, "wakeup") ? awaited : own)[cause_activity(hitches, cause)->state];
}

static struct text jank_of(const struct hitches *hitches, const struct cause *cause)
{
	return frame_text(&hitches->table, hitches->table.rows.items[cause->row].name);
}

void add_cause_sentence(struct buffer *out, const struct hitches *hitches,
			const struct cause *cause)
{
	static const char *const special[] = {
		[CAUSE_NONE] = "the recording does not show why",
		[CAUSE_COMPOSITOR] =
			"the app was in time, but the compositor or the display was late",
		[CAUSE_DROPPED] = "the app was in time, but the frame was never shown",
		[CAUSE_EXPIRED] = "the frame was short, but used a vsync so old that Android no "
				  "longer knew its deadline",
		[CAUSE_PACING] =
			"the frame took no longer than usual, but reached the screen late: "
			"the app is not in step with the display",
		[CAUSE_OVERSLEPT] = "the usual sleep between frames lasted longer: the timer or "
				    "the vsync came late",
	};
	struct words words = find_words(hitches, cause);
	if (cause->special)
		buffer_add(out, text_of(special[cause->special]));
	else if (words.activity->waiter)
		tell_ordinary(out, &words);
	else
		buffer_printf(out, "%.*s: %s", TEXT_ARG(cause_thread(hitches, cause)),
			      cause_manner(hitches, cause));
	if (cause->special == CAUSE_COMPOSITOR && is_given(jank_of(hitches, cause)))
		buffer_printf(out, " (%.*s)", TEXT_ARG(jank_of(hitches, cause)));
}

const struct cause *second_cause(const struct hitches *hitches, const struct slow_frame *frame)
{
	const struct cause *second = chief_cause(hitches, frame) + 1;
	return frame->cause_count > 1 && frame->excess && second->weight >= frame->excess / 3
		       ? second
		       : NULL;
}

void add_second_cause(struct buffer *out, const struct hitches *hitches, const struct cause *cause,
		      uint64_t time)
{
	struct buffer name = { 0 };
	add_name(&name, "", cause_name(hitches, cause));
	buffer_add(out, TEXT("; also "));
	add_brief_time(out, time);
	buffer_add(out, TEXT(" because "));
	size_t start = out->size;
	add_cause_sentence(out, hitches, cause);
	if (is_place(buffer_text(&name)) && name.size <= LONGEST_REPEATED_NAME &&
	    !text_find(text_after(buffer_text(out), start), buffer_string(&name)))
		buffer_printf(out, " (%s)", buffer_string(&name));
	buffer_release(&name);
}

void add_frame_sentence(struct buffer *out, const struct hitches *hitches,
			const struct slow_frame *frame)
{
	const struct cause *second = second_cause(hitches, frame);
	if (frame->follows != NO_FRAME)
		buffer_printf(out, "it was held up by frame %" PRIu32 ", where ",
			      hitches->table.rows.items[frame->follows].number);
	add_cause_sentence(out, hitches, chief_cause(hitches, frame));
	if (second)
		add_second_cause(out, hitches, second, second->weight);
}

void add_frame_line(struct buffer *out, const struct hitches *hitches,
		    const struct slow_frame *frame)
{
	const struct frame_row *row = &hitches->table.rows.items[frame->row];
	struct text process = hitches->table.surfaces.items[row->surface].process;
	struct words words = find_words(hitches, chief_cause(hitches, frame));
	if (is_given(process))
		buffer_printf(out, "%.*s: ", TEXT_ARG(text_base_name(process)));
	buffer_printf(out, "frame %" PRIu32 " took ", row->number);
	add_brief_time(out, frame_length(row));
	if (is_given(words.kind))
		buffer_printf(out, "; %.*s", TEXT_ARG(words.kind));
	if (is_given(words.name))
		add_name(out, ", ", words.name);
	buffer_add(out, TEXT(": "));
	add_frame_sentence(out, hitches, frame);
}

static struct text chief_detail(const struct hitches *hitches, const struct words *words)
{
	if (words->cause->special == CAUSE_COMPOSITOR || words->cause->special == CAUSE_DROPPED)
		return jank_of(hitches, words->cause);
	if (text_is_among(words->kind, "lock cpu-wait") && !words->is_own && is_given(words->site))
		return words->site;
	if (is_given(words->waits_on))
		return words->waits_on;
	if (text_is(words->kind, "cpu-wait"))
		return words->site;
	return names_library(words) ? words->library : TEXT("-");
}

void add_cause_detail(struct buffer *out, const struct hitches *hitches, const struct cause *cause)
{
	struct words words = find_words(hitches, cause);
	struct text detail = chief_detail(hitches, &words);
	size_t start = out->size;
	if (is_given(detail))
		buffer_add(out, detail);
	if (runs_slower(cause)) {
		buffer_add(out, out->size > start ? TEXT("; ") : TEXT(""));
		add_slower_running(out, cause->slower);
	}
	if (cause->is_inferred)
		buffer_printf(out, "%swaker inferred", out->size > start ? "; " : "");
}
