#include "frames/causes/summary.h"

#include "base/quantity.h"
#include "frames/causes/summary_parts.h"

enum { FEWEST_FOR_RATE = 5 };

struct summarizing {
	struct frames_summary summary;
	struct hitches *hitches;
	ARRAY(row_list) slow_rows; /* by process */
	struct buffer text;
};

static void add_process_name(struct buffer *out, const struct surface *surface)
{
	if (!text_is(surface->process, "-"))
		buffer_add(out, text_base_name(surface->process));
	else if (surface->pid != NO_ID)
		buffer_printf(out, "pid %" PRId64, surface->pid);
	else
		buffer_add(out, TEXT("an unnamed process"));
}

/* In several recordings a program has several pids. */
static uint32_t find_process(struct summarizing *work, struct string_table *names,
			     const struct surface *surface)
{
	add_process_name(&work->text, surface);
	if (surface->is_sliced || work->hitches->table.view->totals.segments == 1)
		buffer_printf(&work->text, "\n%d %" PRId64, surface->is_sliced, surface->pid);
	uint32_t index = string_table_intern(names, buffer_text(&work->text));
	work->text.size = 0;
	ARRAY_EXTEND(work->summary.processes, (size_t)index + 1);
	ARRAY_EXTEND(work->slow_rows, (size_t)index + 1);
	return index;
}

static void add_surface(struct process_summary *process, const struct frame_table *table,
			uint32_t index)
{
	const struct surface *surface = &table->surfaces.items[index];
	ARRAY_PUSH(process->surfaces, index);
	uint32_t *first = process->surfaces.items;
	if (surface->rows.count > table->surfaces.items[*first].rows.count) {
		first[process->surfaces.count - 1] = *first;
		*first = index;
	}
	process->has_launches = surface->source == SOURCE_STARTUP;
	process->frames += surface->rows.count;
	process->slow += surface->slow;
}

static void gather_processes(struct summarizing *work)
{
	const struct hitches *hitches = work->hitches;
	const struct frame_table *table = &hitches->table;
	struct string_table names = { 0 };
	uint32_t *process_of = allocate(table->surfaces.count + 1, sizeof(*process_of));
	for (uint32_t i = 0; i < table->surfaces.count; i++) {
		if (!table->surfaces.items[i].rows.count)
			continue;
		process_of[i] = find_process(work, &names, &table->surfaces.items[i]);
		add_surface(&work->summary.processes.items[process_of[i]], table, i);
	}
	for (size_t i = 0; i < hitches->slow.count; i++) {
		uint32_t row = hitches->slow.items[i].row;
		ARRAY_PUSH(work->slow_rows.items[process_of[table->rows.items[row].surface]], row);
	}
	free(process_of);
	string_table_release(&names);
}

static void add_count(struct buffer *out, uint64_t count, const char *thing)
{
	add_grouped(out, count);
	buffer_printf(out, " %s%s", thing, count == 1 ? "" : "s");
}

static void add_verdicts(struct buffer *out, const struct frame_table *table,
			 const struct process_summary *process, row_list slow)
{
	static const char *const names[] = { " late", " dropped", " delayed by the compositor" };
	uint64_t counts[COUNT_OF(names)] = { 0 }, worst = 0, listed = 0;
	bool hangs = false;
	for (size_t i = 0; i < slow.count; i++) {
		const struct frame_row *row = &table->rows.items[slow.items[i]];
		counts[row->verdict - VERDICT_LATE]++;
		worst = MAX(worst, frame_length(row));
		hangs |= row->is_unfinished;
	}
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (!counts[i])
			continue;
		buffer_add(out, listed++ ? TEXT(", ") : TEXT("; "));
		add_grouped(out, counts[i]);
		buffer_add(out, text_of(names[i]));
	}
	buffer_printf(out, " (%.1f%%), the worst ",
		      100.0 * (double)process->slow / (double)process->frames);
	add_brief_time(out, worst);
	if (hangs)
		buffer_add(out, TEXT("; the last frame never finished"));
}

static void add_seen(struct buffer *out, const struct frame_table *table,
		     const struct process_summary *process)
{
	uint64_t seen = 0;
	for (size_t i = 0; i < process->surfaces.count; i++)
		seen += table->surfaces.items[process->surfaces.items[i]].seen;
	if (!seen)
		return;
	buffer_add(out, TEXT("; "));
	add_count(out, seen, "gap");
	buffer_add(out, TEXT(" seen on screen"));
}

static void add_launches(struct buffer *out, const struct frame_table *table,
			 const struct process_summary *process)
{
	uint64_t worst = 0;
	for (size_t i = 0; i < process->surfaces.count; i++)
		worst = MAX(worst,
			    surface_percentile(&table->surfaces.items[process->surfaces.items[i]],
					       100));
	if (process->frames == 1)
		buffer_add(out, TEXT("the launch took "));
	else
		buffer_printf(out, "%" PRIu64 " launches; the longest took ", process->frames);
	add_brief_time(out, worst);
	if (table->has_budget)
		buffer_printf(out, "; %" PRIu64 " over the budget", process->slow);
}

static void add_headline(struct buffer *out, const struct frame_table *table,
			 const struct process_summary *process, row_list slow)
{
	const struct surface *chief = &table->surfaces.items[process->surfaces.items[0]];
	add_process_name(out, chief);
	if (text_is(chief->process, "-") && chief->has_screen && !text_is(chief->name, "-")) {
		struct text name = chief->name;
		text_take_prefix(&name, "TX - ");
		name = text_take_until(&name, '#');
		name = text_find(name, "[") ? name : text_take_until(&name, '/');
		buffer_printf(out, " (%.*s)", TEXT_ARG(name));
	}
	buffer_add(out, TEXT(": "));
	if (chief->source == SOURCE_STARTUP) {
		add_launches(out, table, process);
		return;
	}
	add_count(out, process->frames, "frame");
	if (chief->rate > 0 && chief->rows.count >= FEWEST_FOR_RATE)
		buffer_printf(out, " at %.1f a second", chief->rate);
	if (process->slow)
		add_verdicts(out, table, process, slow);
	else
		buffer_printf(out, "; none late%s",
			      table->view->totals.lost ? ", but events were lost" : "");
	add_seen(out, table, process);
}

static void add_budget(struct buffer *out, const struct frame_table *table,
		       const struct surface *surface)
{
	add_duration(out, (double)surface->budget);
	if (!table->has_budget && surface->typical)
		buffer_add(out, surface->budget == surface->usual_step
					? TEXT(", the usual time from one frame to the next")
					: TEXT(", 1.5 times the typical"));
}

static void describe_slices(struct summarizing *work, struct process_summary *process)
{
	static const unsigned percents[] = { 50, 95, 99, 100 };
	static const char *const names[] = { "; typically ", ", p95 ", ", p99 ", ", max " };
	const struct frame_table *table = &work->hitches->table;
	const struct surface *surface = &table->surfaces.items[process->surfaces.items[0]];
	struct buffer *out = &work->text;
	add_count(out, process->frames, "frame");
	buffer_printf(out, ", %.1f a second", surface->rate);
	for (size_t i = 0; i < COUNT_OF(percents); i++) {
		buffer_add(out, text_of(names[i]));
		add_duration(out, (double)surface_percentile(surface, percents[i]));
	}
	process->headline = take_text(&work->text, &work->summary.arena);
	add_grouped(out, process->slow);
	buffer_add(out, TEXT(" over "));
	add_budget(out, table, surface);
	buffer_printf(out, " (%.1f%%)", 100.0 * (double)process->slow / (double)process->frames);
	if (table->trailing / 2 > MAX(surface->budget, surface->typical)) {
		buffer_add(out, TEXT("; "));
		add_duration(out, (double)table->trailing);
		buffer_add(out, TEXT(" follow the last frame, and may be a hang"));
	}
	ARRAY_PUSH(process->remarks, take_text(&work->text, &work->summary.arena));
}

static void describe_stuffing(struct summarizing *work, struct process_summary *process)
{
	uint64_t stuffed = 0;
	for (size_t i = 0; i < process->surfaces.count; i++)
		stuffed += work->hitches->table.surfaces.items[process->surfaces.items[i]].stuffed;
	if (!stuffed)
		return;
	add_count(&work->text, stuffed, "frame");
	buffer_add(&work->text, TEXT(" only waited in the queue behind others (buffer stuffing), "
				     "which adds latency but is no hitch."));
	ARRAY_PUSH(process->remarks, take_text(&work->text, &work->summary.arena));
}

static void describe_frames(struct summarizing *work, struct process_summary *process,
			    row_list slow)
{
	const struct frame_table *table = &work->hitches->table;
	const struct surface *chief = &table->surfaces.items[process->surfaces.items[0]];
	add_headline(&work->text, table, process, slow);
	process->headline = take_text(&work->text, &work->summary.arena);
	add_typical_frame(&work->text, work->hitches, chief);
	if (work->text.size)
		ARRAY_PUSH(process->remarks, take_text(&work->text, &work->summary.arena));
	describe_stuffing(work, process);
	if (!chief->uses_budget || chief->source == SOURCE_STARTUP)
		return;
	buffer_add(&work->text, TEXT("Late means longer than "));
	add_budget(&work->text, table, chief);
	buffer_add(&work->text, table->has_budget ? TEXT(".") : TEXT("; --budget changes that."));
	ARRAY_PUSH(process->remarks, take_text(&work->text, &work->summary.arena));
}

static int compare_processes(const void *first, const void *second)
{
	const struct process_summary *a = first, *b = second;
	return a->lost != b->lost	? COMPARE(b->lost, a->lost)
	       : a->slow != b->slow	? COMPARE(b->slow, a->slow)
	       : a->frames != b->frames ? COMPARE(b->frames, a->frames)
					: COMPARE(a->surfaces.items[0], b->surfaces.items[0]);
}

struct frames_summary summarize_frames(struct hitches *hitches)
{
	struct summarizing work = { .hitches = hitches };
	gather_processes(&work);
	for (size_t i = 0; i < work.summary.processes.count; i++) {
		struct process_summary *process = &work.summary.processes.items[i];
		group_slow_frames(process, hitches, work.slow_rows.items[i], &work.summary.arena);
		if (hitches->table.surfaces.items[process->surfaces.items[0]].is_sliced)
			describe_slices(&work, process);
		else
			describe_frames(&work, process, work.slow_rows.items[i]);
		free(work.slow_rows.items[i].items);
	}
	ARRAY_SORT(work.summary.processes, compare_processes);
	list_missing(&work.summary, hitches);
	free(work.slow_rows.items);
	buffer_release(&work.text);
	return work.summary;
}

void frames_summary_release(struct frames_summary *summary)
{
	for (size_t i = 0; i < summary->processes.count; i++) {
		struct process_summary *process = &summary->processes.items[i];
		for (size_t group = 0; group < process->groups.count; group++)
			free(process->groups.items[group].rows.items);
		free(process->groups.items);
		free(process->surfaces.items);
		free(process->remarks.items);
	}
	free(summary->processes.items);
	free(summary->missing.items);
	arena_release(&summary->arena);
}
