#include "output/web/privacy.h"

/* A thread of another process held up a waiter. */
struct holdup {
	int64_t segment, tid;
	struct span span; /* in the picture */
};

struct privacy {
	struct tracks *tracks;
	struct sample_log *log;
	struct tuple_table own, culprits; /* of segment and pid */
	struct tuple_table waiters;	  /* of segment and tid */
	ARRAY(struct holdup) holdups;
};

static void add_id(struct tuple_table *set, uint64_t segment, int64_t id)
{
	int64_t key[] = { (int64_t)segment, id };
	if (id != NO_ID)
		tuple_table_intern(set, key, sizeof(key));
}

static bool has_id(struct tuple_table *set, uint64_t segment, int64_t id)
{
	int64_t key[] = { (int64_t)segment, id };
	uint32_t unused;
	return tuple_table_find(set, key, sizeof(key), &unused);
}

static int compare_holdups(const void *left, const void *right)
{
	const struct holdup *a = left, *b = right;
	if (a->segment != b->segment || a->tid != b->tid)
		return a->segment != b->segment ? COMPARE(a->segment, b->segment)
						: COMPARE(a->tid, b->tid);
	return COMPARE(a->span.end, b->span.end);
}

static void find_own(struct privacy *privacy, const struct frame_table *frames)
{
	for (size_t i = 0; i < frames->surfaces.count; i++)
		add_id(&privacy->own, frames->surfaces.items[i].segment - 1,
		       frames->surfaces.items[i].pid);
	for (size_t i = 0; i < privacy->log->situations.count; i++) {
		const struct situation *situation = situation_at(privacy->log, i);
		const struct logged_thread *waiter =
			&privacy->log->threads.items[situation->thread];
		add_id(&privacy->own, waiter->segment, waiter->pid);
		add_id(&privacy->waiters, waiter->segment, waiter->tid);
		add_id(&privacy->culprits, waiter->segment,
		       privacy->log->threads.items[situation->culprit].pid);
	}
}

static void find_holdups(struct privacy *privacy)
{
	struct sample_log *log = privacy->log;
	sample_log_rewind(log);
	for (struct log_entry entry; sample_log_next(log, &entry);) {
		const struct logged_thread *culprit =
			&log->threads.items[situation_at(log, entry.situation)->culprit];
		if (!has_id(&privacy->own, culprit->segment, culprit->pid))
			ARRAY_PUSH(privacy->holdups,
				   (struct holdup){ culprit->segment,
						    culprit->tid,
						    { entry.begin, entry.begin + entry.weight } });
	}
	ARRAY_SORT(privacy->holdups, compare_holdups);
}

static bool is_on_path(const struct privacy *privacy, const struct track *track,
		       const struct track_entry *marker)
{
	uint64_t begin = logged_time(privacy->log, track->segment, marker->begin);
	struct holdup wanted = { track->segment, track->tid, { .end = begin } };
	size_t low = 0;
	for (size_t high = privacy->holdups.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (compare_holdups(&privacy->holdups.items[middle], &wanted) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == privacy->holdups.count)
		return false;
	const struct holdup *next = &privacy->holdups.items[low];
	return next->segment == wanted.segment && next->tid == wanted.tid &&
	       next->span.begin < begin + marker->length;
}

static bool keep_entry(struct privacy *privacy, struct track_entry *entry)
{
	const struct track *track = track_at(privacy->tracks, entry->track);
	if (has_id(&privacy->own, track->segment, entry->pid))
		return true;
	if (track->kind == KIND_JOB && !has_id(&privacy->culprits, track->segment, entry->pid))
		entry->name = string_table_intern(&privacy->tracks->names, TEXT("another process"));
	if (track->tid != NO_ID)
		return has_id(&privacy->waiters, track->segment, track->tid) ||
		       is_on_path(privacy, track, entry);
	return track->kind == KIND_JOB || (track->kind == KIND_COUNTER && entry->pid == NO_ID);
}

static void filter_entries(struct privacy *privacy, track_entries *entries)
{
	size_t kept = 0;
	for (size_t i = 0; i < entries->count; i++)
		if (keep_entry(privacy, &entries->items[i]))
			entries->items[kept++] = entries->items[i];
	entries->count = kept;
}

void drop_other_processes(struct tracks *tracks, struct sample_log *log,
			  const struct frame_table *frames)
{
	struct privacy privacy = { tracks, log };
	find_own(&privacy, frames);
	find_holdups(&privacy);
	filter_entries(&privacy, &tracks->markers);
	filter_entries(&privacy, &tracks->values);
	tuple_table_release(&privacy.own);
	tuple_table_release(&privacy.culprits);
	tuple_table_release(&privacy.waiters);
	free(privacy.holdups.items);
}
