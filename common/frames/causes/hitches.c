#include "frames/causes/hitches.h"

#include "frames/causes/causes.h"
#include "match/pattern.h"

enum { FEWEST_SLICES = 3, NO_EVENT = UINT32_MAX, SEVERAL_EVENTS = NO_EVENT - 1 };

struct hitches *hitches_create(struct stream_view *view, const struct hitch_settings *settings)
{
	struct hitches *hitches = NEW(struct hitches);
	hitches->settings = *settings;
	hitches->times.view = hitches->parties.view = view;
	hitches->ledger = ledger_create();
	view->needs_weights = true;
	suspects_init(&hitches->suspects, view, settings->by, settings->shortens);
	for (size_t i = 0; i < settings->where.count; i++)
		ARRAY_PUSH(hitches->conditions,
			   pattern_compile(view, text_of(settings->where.items[i]), "--where"));
	return hitches;
}

void hitches_destroy(struct hitches *hitches)
{
	for (size_t i = 0; i < hitches->conditions.count; i++)
		pattern_destroy(hitches->conditions.items[i]);
	slice_times_release(&hitches->times);
	suspects_release(&hitches->suspects);
	parties_release(&hitches->parties);
	ledger_destroy(hitches->ledger);
	free(hitches->conditions.items);
	free(hitches->lengths.items);
	free(hitches->causes.items);
	free(hitches);
}

void hitches_add_sample(struct hitches *hitches, const struct sample *sample)
{
	uint32_t slice = slice_times_add_sample(&hitches->times, sample);
	bool counts = slice != NOT_SLICED && hitches->settings.causes;
	for (size_t i = 0; i < hitches->conditions.count; i++)
		counts &= pattern_matches(hitches->conditions.items[i], sample);
	if (!counts)
		return;
	uint32_t party = party_of_sample(&hitches->parties, sample);
	if (party == NO_PARTY) {
		hitches->has_other_events = true;
		return;
	}
	struct suspects *suspects = &hitches->suspects;
	suspects_find(suspects, sample);
	ledger_add(hitches->ledger, slice, party, suspects->found.items, suspects->found.count,
		   sample->weight);
}

void hitches_add_item(struct hitches *hitches, const struct stream_item *item)
{
	slice_times_add_item(&hitches->times, item);
}

/* The event whose running time counts: a trace's, or else the only clock. */
static uint32_t choose_event(const struct parties *parties)
{
	uint32_t event = NO_EVENT;
	for (uint32_t i = 0; i < parties->table.count; i++) {
		const struct party *party = party_at(parties, i);
		if (text_is(party_text(parties, party->event), TRACE_CLOCK))
			return party->event;
		if (party->activity == IS_RUNNING)
			event = event == NO_EVENT || event == party->event ? party->event
									   : SEVERAL_EVENTS;
	}
	return event;
}

const char *hitches_problem(const struct hitches *hitches)
{
	size_t whole = 0;
	for (size_t i = 0; i < hitches->times.all.count; i++)
		whole += hitches->times.all.items[i].is_whole;
	if (hitches->times.is_unsliced || !hitches->times.all.count)
		return "the input has no slices; cut it into frames with sp-window --during "
		       "MARKER, or without a trace with sp-window --split-at PATTERN, and do not "
		       "merge or narrow it afterwards";
	if (whole < FEWEST_SLICES)
		return "it takes 3 whole slices to tell a slow one from a typical one, and the "
		       "input has fewer; to see where the time of these went, run sp-aggregate "
		       "--by slice,symbol";
	uint32_t event = choose_event(&hitches->parties);
	if (event == SEVERAL_EVENTS)
		return "the input measures running time with several clocks; choose one with "
		       "--where event=NAME";
	if (event == NO_EVENT && hitches->has_other_events)
		return "the weights of the input's samples are not time; record with -e cpu-clock, "
		       "or decode with --trace or --sched";
	return NULL;
}

static int compare_lengths(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void mark_slow_slices(struct hitches *hitches)
{
	struct timed_slice *slices = hitches->times.all.items;
	for (size_t i = 0; i < hitches->times.all.count; i++)
		if (slices[i].is_whole)
			ARRAY_PUSH(hitches->lengths, slice_length(&slices[i]));
	ARRAY_SORT(hitches->lengths, compare_lengths);
	uint64_t median = hitches_percentile(hitches, 50);
	hitches->budget = hitches->settings.has_budget ? hitches->settings.budget
						       : checked_add(median, median);
	for (size_t i = 0; i < hitches->times.all.count; i++) {
		slices[i].is_slow =
			slices[i].is_whole && slice_length(&slices[i]) > hitches->budget;
		hitches->slow_count += slices[i].is_slow;
	}
}

static bool threads_run_side_by_side(const struct parties *parties)
{
	return parties->has_several_threads && !parties->has_blame;
}

/* Every thread that waits for the frame sleeps longer when it is late. */
static charge_list settle(struct hitches *hitches, bool *ignores_sleep)
{
	const struct parties *parties = &hitches->parties;
	uint32_t event = choose_event(parties);
	bool is_traced = event != NO_EVENT && text_is(party_text(parties, event), TRACE_CLOCK);
	bool *admits = allocate(parties->table.count + 1, sizeof(bool));
	for (uint32_t i = 0; i < parties->table.count; i++) {
		const struct party *party = party_at(parties, i);
		bool sleeps = party->activity >= IS_ASLEEP && threads_run_side_by_side(parties);
		admits[i] = !sleeps && (!is_traced || party->event == event);
		*ignores_sleep |= sleeps;
	}
	charge_list charges = ledger_settle(hitches->ledger, &hitches->times, admits);
	free(admits);
	return charges;
}

/* Then what grew may be noise. */
static bool is_all_small(const struct inquiry *inquiry)
{
	uint64_t most = 0;
	for (size_t i = 0; i < inquiry->count; i++)
		most = MAX(most, charge_excess(&inquiry->charges[i]));
	return most < inquiry->excess / 4;
}

/* The samples lack the excess, as those of running time lack a wait, so what grew is noise. */
static bool is_mostly_missing(const struct inquiry *inquiry)
{
	uint64_t outermost = 0;
	for (size_t i = 0; i < inquiry->count; i++)
		if (inquiry->charges[i].caller == NO_SUSPECT)
			outermost += charge_excess(&inquiry->charges[i]);
	return outermost < inquiry->excess / 4 && is_all_small(inquiry);
}

static void find_causes(struct hitches *hitches)
{
	bool ignores_sleep = false;
	charge_list charges = settle(hitches, &ignores_sleep);
	uint64_t median = hitches_percentile(hitches, 50), slept = 0, missing = 0;
	size_t next = 0;
	for (uint32_t slice = 0; slice < hitches->times.all.count; slice++) {
		if (!hitches->times.all.items[slice].is_slow)
			continue;
		uint64_t length = slice_length(&hitches->times.all.items[slice]);
		struct inquiry inquiry = {
			.excess = length - MIN(length, median),
			.threads = threads_run_side_by_side(&hitches->parties) ? &hitches->parties
									       : NULL,
			.wanted = hitches->settings.causes,
		};
		for (; next < charges.count && charges.items[next].slice == slice; next++)
			if (!inquiry.count++)
				inquiry.charges = &charges.items[next];
		size_t before = hitches->causes.count;
		if (ignores_sleep && is_all_small(&inquiry))
			slept++;
		else if (!hitches->conditions.count && is_mostly_missing(&inquiry))
			missing++;
		else if (hitches->suspects.keys.count)
			choose_largest_rows(&inquiry, &hitches->causes);
		else
			choose_deepest_functions(&inquiry, &hitches->causes);
		if (hitches->causes.count == before)
			ARRAY_PUSH(hitches->causes, (struct charge){ .slice = slice,
								     .suspect = NO_SUSPECT,
								     .party = NO_PARTY });
	}
	if (slept)
		note("in %" PRIu64 " slow slice%s the threads only slept longer; to see what for, "
		     "put sp-blame before this, or name one thread with --where",
		     slept, slept == 1 ? "" : "s");
	if (missing)
		note("in %" PRIu64 " slow slice%s the samples hold under a quarter of the excess; "
		     "record waits too, as sp-record does, and drop no time before this",
		     missing, missing == 1 ? "" : "s");
	free(charges.items);
}

void hitches_finish(struct hitches *hitches)
{
	for (size_t i = 0; i < hitches->conditions.count; i++)
		pattern_finish(hitches->conditions.items[i]);
	for (size_t i = 0; i < hitches->suspects.keys.count && hitches->suspects.rows.count; i++)
		key_finish(hitches->suspects.keys.items[i]);
	if (hitches->times.doubtful)
		warning("the lengths of %" PRIu64
			" slices are uncertain, since the samples that ended them are gone; leave "
			"out any sp-select after sp-window, and give its pattern to --where",
			hitches->times.doubtful);
	if (hitches->parties.has_blame && hitches->parties.has_several_threads)
		warning("several threads were blamed, so a cause that held up more than one counts "
			"once for each; give sp-blame only the frame's thread, as in tid=N");
	mark_slow_slices(hitches);
	if (hitches->settings.causes && hitches->slow_count)
		find_causes(hitches);
}

uint64_t hitches_percentile(const struct hitches *hitches, unsigned percent)
{
	return hitches->lengths.items[(percent * hitches->lengths.count + 99) / 100 - 1];
}

double hitches_rate(const struct hitches *hitches)
{
	const struct timed_slice *slices = hitches->times.all.items;
	double steps = 0, time = 0;
	for (size_t i = 1; i < hitches->times.all.count; i++) {
		if (!slices[i].number || !slices[i - 1].is_whole)
			continue;
		steps++;
		time += (double)slices[i].span.begin - (double)slices[i - 1].span.begin;
	}
	return time > 0 ? steps * 1e9 / time : 0;
}

struct text cause_thread(const struct hitches *hitches, const struct charge *cause)
{
	const struct parties *parties = &hitches->parties;
	return cause->party == NO_PARTY
		       ? TEXT("-")
		       : party_text(parties, party_at(parties, cause->party)->thread);
}

struct text cause_via(const struct hitches *hitches, const struct charge *cause)
{
	const struct parties *parties = &hitches->parties;
	return cause->party == NO_PARTY ? TEXT("-")
					: party_text(parties, party_at(parties, cause->party)->via);
}

const char *cause_manner(const struct hitches *hitches, const struct charge *cause)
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
	if (cause->party == NO_PARTY)
		return "-";
	struct text via = cause_via(hitches, cause);
	if (text_is(via, "preemption"))
		return "it took the CPU";
	return (text_is(via, "wakeup") ? awaited
				       : own)[party_at(&hitches->parties, cause->party)->activity];
}
