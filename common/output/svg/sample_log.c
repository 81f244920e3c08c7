#include "output/svg/sample_log.h"

#include "base/limits.h"
#include "base/number.h"
#include "output/svg/names.h"

struct sample_log sample_log_open(const struct stream_view *view)
{
	struct sample_log log = { view };
	string_table_intern(&log.texts, TEXT(""));
	return log;
}

static uint32_t keep_name(struct sample_log *log, name_id name)
{
	return name ? string_table_intern(&log->texts, name_text(log->view->dictionary, name)) : 0;
}

static uint32_t keep_field(struct sample_log *log, const struct context *context, key_id key)
{
	return keep_name(log, fields_find(log->view->dictionary, context->fields, key));
}

static int64_t id_in_field(const struct sample_log *log, const struct context *context, key_id key)
{
	const struct dictionary *dictionary = log->view->dictionary;
	struct text value = name_text(dictionary, fields_find(dictionary, context->fields, key));
	int64_t id;
	return parse_signed(value, &id) ? id : NO_ID;
}

/* A thread keeps the last names that it had. */
static uint32_t learn_thread(struct sample_log *log, struct logged_thread seen)
{
	bool has_tid = seen.tid != NO_ID;
	int64_t key[] = { (int64_t)log->segments.count, seen.tid, has_tid ? 0 : seen.name,
			  has_tid ? 0 : seen.pid };
	uint32_t index = tuple_table_intern(&log->thread_keys, key, sizeof(key));
	seen.segment = (uint32_t)log->segments.count;
	if (index == log->threads.count)
		ARRAY_PUSH(log->threads, seen);
	struct logged_thread *thread = &log->threads.items[index];
	thread->name = seen.name ? seen.name : thread->name;
	thread->process = seen.process ? seen.process : thread->process;
	thread->pid = seen.pid != NO_ID ? seen.pid : thread->pid;
	return index;
}

static uint32_t learn_culprit(struct sample_log *log, const struct context *context)
{
	return learn_thread(
		log,
		(struct logged_thread){ id_in_field(log, context, KEY_CULPRIT_TID),
					id_in_field(log, context, KEY_CULPRIT_PID),
					.name = keep_field(log, context, KEY_CULPRIT),
					.process = keep_field(log, context, KEY_CULPRIT_PROCESS) });
}

static uint32_t learn_context(struct sample_log *log, const struct context *context)
{
	struct situation situation = {
		.waker_tid = id_in_field(log, context, KEY_WAKER_TID),
		.sched = keep_field(log, context, KEY_SCHED),
		.waker = keep_field(log, context, KEY_WAKER),
		.via = keep_field(log, context, KEY_VIA),
		.kind = keep_field(log, context, KEY_KIND),
		.phase = keep_field(log, context, KEY_PHASE),
		.waits_on = keep_field(log, context, KEY_WAITS_ON),
		.state = (uint16_t)state_of(context),
		.lasts = context_lasts(context),
	};
	situation.thread = situation.culprit = learn_thread(
		log, (struct logged_thread){ context->tid, context->pid,
					     .name = keep_name(log, context->thread_name),
					     .process = keep_field(log, context, KEY_PROCESS) });
	log->is_blamed |= situation.via != 0;
	if (situation.via && id_in_field(log, context, KEY_CULPRIT_TID) != context->tid)
		situation.culprit = learn_culprit(log, context);
	if (!situation.sched && context->off_cpu)
		situation.sched = string_table_intern(
			&log->texts,
			thread_state_name(context_state(log->view->dictionary, context)));
	uint32_t index = tuple_table_intern(&log->unclassed, &situation, sizeof(situation));
	ARRAY_EXTEND(log->classed, (size_t)index + 1);
	return index;
}

static uint32_t find_situation(struct sample_log *log, context_id context, class_id class)
{
	const struct dictionary *dictionary = log->view->dictionary;
	uint32_t *known = memo_at(&log->by_context, dictionary, context);
	if (!*known)
		*known = 1 + learn_context(log, context_of(dictionary, context));
	uint32_t *last = &log->classed.items[*known - 1];
	if (!*last || situation_at(log, *last - 1)->class != class) {
		struct situation situation =
			((const struct situation *)log->unclassed.keys)[*known - 1];
		situation.class = class;
		*last = 1 + tuple_table_intern(&log->situations, &situation, sizeof(situation));
	}
	return *last - 1;
}

uint32_t sample_log_add(struct sample_log *log, const struct sample *sample, class_id class,
			uint32_t subject)
{
	uint32_t slice =
		slice_in_context(log->view->dictionary, &log->slice_by_context, sample->context);
	struct log_entry entry = { sample->time,
				   sample->weight,
				   sample->count,
				   subject,
				   find_situation(log, sample->context, class),
				   slice };
	const struct situation *situation = situation_at(log, entry.situation);
	log->threads.items[situation->thread].weight[situation->state] += sample->weight;
	log->lacks_times |= sample->time == NO_TIME;
	++*(slice == NO_FRAME ? &log->unsliced : &log->sliced);
	if (slice != NO_FRAME)
		log->slices = MAX(log->slices, slice + 1);
	if (!situation->lasts) {
		log->runs += sample->count;
		log->run_weight += sample->weight;
	}
	spool_add(&log->entries, &entry, sizeof(entry));
	return slice;
}

void sample_log_end_segment(struct sample_log *log, const struct frame_table *frames)
{
	const struct segment *segment = &log->view->segment;
	size_t count = log->segments.count;
	struct logged_segment logged = {
		.first = segment->span.begin,
		.offset = log->span,
		.slices = MAX(log->slices, MIN(segment->slices, LIMIT_SLICES)),
		.first_row = count ? log->segments.items[count - 1].end_row : 0,
		.end_row = frames->rows.count,
	};
	for (size_t row = logged.first_row; row < logged.end_row; row++)
		logged.has_frames |=
			frames->rows.items[row].is_whole &&
			!frames->surfaces.items[frames->rows.items[row].surface].is_sliced;
	if (segment->has_times || segment->has_span)
		logged.length = checked_add(segment->span.end - segment->span.begin, 1);
	log->span = checked_add(log->span, logged.length);
	ARRAY_PUSH(log->segments, logged);
	log->slices = 0;
	memo_forget(&log->by_context);
}

void sample_log_check_span(const struct sample_log *log)
{
	if (log->span >> LIMIT_REPORT_SPAN_LOG)
		fail("the input spans over 104 days, too long to draw; narrow it with sp-window, "
		     "or drop its times with sp-merge");
}

void sample_log_rewind(struct sample_log *log)
{
	spool_rewind(&log->entries);
}

bool sample_log_next(struct sample_log *log, struct log_entry *entry)
{
	if (!spool_next(&log->entries, entry, sizeof(*entry)))
		return false;
	entry->begin =
		log->lacks_times ? 0 : logged_time(log, entry_segment(log, entry), entry->begin);
	return true;
}

void sample_log_close(struct sample_log *log)
{
	spool_release(&log->entries);
	tuple_table_release(&log->thread_keys);
	tuple_table_release(&log->situations);
	tuple_table_release(&log->unclassed);
	free(log->classed.items);
	free(log->threads.items);
	free(log->segments.items);
	string_table_release(&log->texts);
	memo_release(&log->by_context);
	memo_release(&log->slice_by_context);
}

void add_logged_thread(struct buffer *name, struct buffer *place, const struct sample_log *log,
		       const struct logged_thread *thread)
{
	buffer_add(name, string_table_text(&log->texts, thread->name));
	add_thread_place(thread->name ? place : name, thread->tid, thread->pid,
			 string_table_text(&log->texts, thread->process));
	if (!name->size)
		buffer_add(name, TEXT("an unknown thread"));
	if (log->segments.count > 1)
		buffer_printf(place, "%sin recording %u", place->size ? " " : "",
			      thread->segment + 1);
}
