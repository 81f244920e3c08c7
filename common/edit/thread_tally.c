#include "edit/thread_tally.h"

#include "base/escape.h"
#include "stream/fields.h"
#include "stream/record.h"
#include "stream/segment.h"
#include "stream/short_name.h"
#include "stream/timed.h"

enum { MOST_NAMED = 5, MOST_PROCESSES_NAMED = 20 };

/* A thread's identity is the term of a pattern that chooses it. */
static uint32_t intern_thread(struct thread_tally *tally, const struct dictionary *dictionary,
			      const struct context *context)
{
	struct buffer term = { 0 };
	name_id track = context->kind == KIND_MARKER
				? fields_find(dictionary, context->fields, KEY_TRACK)
				: 0;
	struct text name = name_text(dictionary, track ? track : context->thread_name);
	if (context->tid != NO_ID)
		buffer_printf(&term, "tid=%" PRId64, context->tid);
	else if (track && context->pid != NO_ID)
		buffer_printf(&term, "pid=%" PRId64, context->pid);
	else
		buffer_printf(&term, "%s=\"%.*s\"", track ? "track" : "thread", TEXT_ARG(name));
	uint32_t thread = string_table_intern(&tally->threads, buffer_text(&term));
	if (thread == tally->pids.count) {
		name_id process = fields_find(dictionary, context->fields, KEY_PROCESS);
		string_table_append(&tally->titles, name);
		string_table_append(&tally->processes, name_text(dictionary, process));
		ARRAY_PUSH(tally->pids, context->pid);
	} else if (tally->pids.items[thread] == NO_ID) {
		tally->pids.items[thread] = context->pid;
	}
	buffer_release(&term);
	return thread;
}

uint32_t tally_thread(struct thread_tally *tally, const struct dictionary *dictionary,
		      const struct sample *sample)
{
	uint32_t *known = memo_at(&tally->by_context, dictionary, sample->context);
	if (!*known)
		*known = 1 +
			 intern_thread(tally, dictionary, context_of(dictionary, sample->context));
	return *known - 1;
}

void tally_add(struct thread_tally *tally, const struct dictionary *dictionary,
	       const struct sample *sample, uint64_t amount)
{
	size_t thread = tally_thread(tally, dictionary, sample);
	ARRAY_EXTEND(tally->sums, thread + 1);
	tally->sums.items[thread] = checked_add(tally->sums.items[thread], amount);
}

uint32_t tally_leader(const struct thread_tally *tally)
{
	uint32_t leader = 0;
	for (uint32_t thread = 1; thread < tally->sums.count; thread++)
		if (tally->sums.items[thread] > tally->sums.items[leader])
			leader = thread;
	return leader;
}

static void add_thread(struct buffer *out, const struct thread_tally *tally, uint32_t thread)
{
	buffer_printf(out, "%.*s (%.*s, %" PRIu64 " %s)",
		      TEXT_BRIEF(string_table_text(&tally->titles, thread)),
		      TEXT_BRIEF(string_table_text(&tally->threads, thread)),
		      tally->sums.items[thread],
		      tally->sums.items[thread] == 1 ? "match" : "matches");
}

/* In the quotes of a shell. */
static void add_narrower_pattern(struct buffer *out, struct text term, struct text pattern)
{
	bool needs_braces = text_find(pattern, " or ");
	struct buffer narrower = { 0 };
	buffer_printf(&narrower, "%.*s and %s%.*s%s", TEXT_BRIEF(term), needs_braces ? "{ " : "",
		      TEXT_ARG(pattern), needs_braces ? " }" : "");
	escape_shell(out, buffer_text(&narrower));
	buffer_release(&narrower);
}

static void warn_of_other_threads(const struct thread_tally *tally, const char *option,
				  struct text pattern)
{
	uint32_t leader = tally_leader(tally), second = leader, others = 0;
	struct buffer list = { 0 }, chosen = { 0 };
	for (uint32_t thread = 0; thread < tally->sums.count; thread++) {
		if (thread == leader || !tally->sums.items[thread])
			continue;
		if (second == leader || tally->sums.items[thread] > tally->sums.items[second])
			second = thread;
		if (++others > MOST_NAMED)
			continue;
		buffer_add(&list, others > 1 ? TEXT(", ") : TEXT(""));
		add_thread(&list, tally, thread);
	}
	if (others > MOST_NAMED)
		buffer_printf(&list, " and %" PRIu32 " more", others - MOST_NAMED);
	if (others) {
		struct buffer narrower = { 0 };
		add_narrower_pattern(&narrower, string_table_text(&tally->threads, second),
				     pattern);
		add_thread(&chosen, tally, leader);
		warning("%s matches several threads, and follows %s, not %s; choose one as in %s",
			option, buffer_string(&chosen), buffer_string(&list),
			buffer_string(&narrower));
		buffer_release(&narrower);
	}
	buffer_release(&list);
	buffer_release(&chosen);
}

struct process_matches {
	int64_t pid;
	uint64_t matches;
	uint32_t thread; /* its busiest */
};

typedef ARRAY(struct process_matches) process_list;

static int compare_processes(const void *first, const void *second)
{
	const struct process_matches *a = first, *b = second;
	return a->matches != b->matches ? COMPARE(b->matches, a->matches) : COMPARE(a->pid, b->pid);
}

/* Those that are known, the one with the most matches first. */
static process_list list_processes(const struct thread_tally *tally)
{
	process_list list = { 0 };
	struct tuple_table pids = { 0 };
	for (uint32_t thread = 0; thread < tally->sums.count; thread++) {
		int64_t pid = tally->pids.items[thread];
		if (pid == NO_ID || !tally->sums.items[thread])
			continue;
		size_t index = tuple_table_intern(&pids, &pid, sizeof(pid));
		if (index >= list.count)
			ARRAY_PUSH(list, (struct process_matches){ .pid = pid, .thread = thread });
		struct process_matches *process = &list.items[index];
		process->matches += tally->sums.items[thread];
		if (tally->sums.items[thread] > tally->sums.items[process->thread])
			process->thread = thread;
	}
	tuple_table_release(&pids);
	ARRAY_SORT(list, compare_processes);
	return list;
}

static struct text name_of_process(const struct thread_tally *tally,
				   const struct process_matches *process)
{
	struct text name = string_table_text(&tally->processes, process->thread);
	return text_is(name, "-") ? string_table_text(&tally->titles, process->thread) : name;
}

static bool is_recorded_program(struct text meta_info, int64_t pid, struct text name)
{
	struct recorded_program program = find_recorded_program(meta_info);
	return (program.pid != NO_ID && program.pid == pid) ||
	       (program.name.size &&
		(text_equal(name, program.name) || is_kernel_form(name, program.name)));
}

static _Noreturn void refuse_processes(const struct thread_tally *tally, process_list list,
				       const char *option, struct text pattern)
{
	for (size_t i = 0; i < MIN(list.count, MOST_PROCESSES_NAMED); i++) {
		struct buffer term = { 0 }, narrower = { 0 };
		buffer_printf(&term, "pid=%" PRId64, list.items[i].pid);
		add_narrower_pattern(&narrower, buffer_text(&term), pattern);
		note("for %.*s (%" PRIu64 " %s): %s %s",
		     TEXT_BRIEF(name_of_process(tally, &list.items[i])), list.items[i].matches,
		     list.items[i].matches == 1 ? "match" : "matches", option,
		     buffer_string(&narrower));
		buffer_release(&term);
		buffer_release(&narrower);
	}
	fail("%s matches in %zu processes, and the recording does not say which is yours; choose "
	     "one with a pattern above",
	     option, list.count);
}

uint32_t tally_choose(struct thread_tally *tally, struct text meta_info, const char *option,
		      struct text pattern)
{
	process_list list = list_processes(tally);
	size_t named = 0;
	int64_t pid = NO_ID;
	for (size_t i = 0; i < list.count; i++) {
		if (is_recorded_program(meta_info, list.items[i].pid,
					name_of_process(tally, &list.items[i]))) {
			pid = list.items[i].pid;
			named++;
		}
	}
	if (list.count > 1 && named != 1)
		refuse_processes(tally, list, option, pattern);
	for (size_t thread = 0; list.count > 1 && thread < tally->sums.count; thread++)
		if (tally->pids.items[thread] != pid)
			tally->sums.items[thread] = 0;
	free(list.items);
	warn_of_other_threads(tally, option, pattern);
	return tally_leader(tally);
}

void tally_release(struct thread_tally *tally)
{
	string_table_release(&tally->processes);
	free(tally->pids.items);
	string_table_release(&tally->threads);
	string_table_release(&tally->titles);
	memo_release(&tally->by_context);
	free(tally->sums.items);
	*tally = (struct thread_tally){ 0 };
}
