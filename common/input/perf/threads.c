#include "input/perf/threads.h"

enum { FIRST_BUCKET_COUNT = 64 };
#define SYMBOL_MAP_PAGE UINT64_C(4096)

static struct thread **bucket_of(const struct threads *threads, int32_t tid)
{
	return &threads->buckets[hash_pair((uint32_t)tid, 0) & (threads->bucket_count - 1)];
}

static void link_thread(struct threads *threads, struct thread *thread)
{
	struct thread **bucket = bucket_of(threads, thread->tid);
	thread->next = *bucket;
	*bucket = thread;
}

static void grow(struct threads *threads)
{
	struct thread **old = threads->buckets;
	size_t old_count = old ? threads->bucket_count : 0;
	threads->bucket_count = MAX(FIRST_BUCKET_COUNT, 2 * old_count);
	threads->buckets = allocate(threads->bucket_count, sizeof(struct thread *));
	for (size_t i = 0; i < old_count; i++)
		for (struct thread *thread = old[i], *next; thread; thread = next) {
			next = thread->next;
			link_thread(threads, thread);
		}
	free(old);
}

/* The link that points to the thread, or to NULL. */
static inline struct thread **link_to(struct threads *threads, int32_t tid)
{
	if (!threads->buckets)
		grow(threads);
	struct thread **link = bucket_of(threads, tid);
	while (*link && (*link)->tid != tid)
		link = &(*link)->next;
	return link;
}

static void remove_at(struct threads *threads, struct thread **link)
{
	struct thread *thread = *link;
	*link = thread->next;
	threads->count--;
	address_space_leave(thread->space);
	address_space_leave(thread->former_space);
	free(thread->name);
	free(thread);
}

void threads_forget(struct threads *threads, int32_t tid)
{
	struct thread **link = link_to(threads, tid);
	if (*link)
		remove_at(threads, link);
}

void thread_rename(struct thread *thread, struct text name)
{
	free(thread->name);
	thread->name = text_copy((struct text){ name.at, MIN(name.size, LIMIT_THREAD_NAME_BYTES) });
	thread->context_watch = (struct reset_watch){ 0 };
}

/* Takes over the caller's use of `space`. `name` may be NULL. */
static struct thread *add_thread(struct threads *threads, struct thread_ids ids,
				 struct address_space *space, const char *name)
{
	struct thread *thread = NEW(struct thread);
	*thread = (struct thread){ .pid = ids.pid, .tid = ids.tid, .space = space };
	if (name)
		thread_rename(thread, text_of(name));
	threads_forget(threads, ids.tid);
	if (threads->count == LIMIT_THREADS)
		fail("the recording is past the limit of %d threads at one time", LIMIT_THREADS);
	if (++threads->count > threads->bucket_count)
		grow(threads);
	link_thread(threads, thread);
	return thread;
}

/* simpleperf keeps a process's perf-PID.map as symbols alone, with no mmap record. */
static struct address_space *with_symbol_map(struct threads *threads, struct address_space *space,
					     int32_t pid)
{
	struct file *file = files_find_symbol_map(threads->files, pid);
	if (!file)
		return space;
	struct symbol_table *table = file_recorded_symbols(file);
	symbol_table_sort(table);
	for (size_t i = 0; i < table->symbols.count; i++) {
		const struct symbol *symbol = &table->symbols.items[i];
		uint64_t start = symbol->address - symbol->address % SYMBOL_MAP_PAGE;
		uint64_t size = round_up(symbol->address - start + symbol->size, SYMBOL_MAP_PAGE);
		address_space_map(space, start, size, 0, file->index);
	}
	return space;
}

static struct thread *add_process(struct threads *threads, int32_t pid)
{
	struct address_space *space = address_space_create(&threads->totals);
	return add_thread(threads, (struct thread_ids){ pid, pid },
			  with_symbol_map(threads, space, pid), NULL);
}

struct thread *threads_find(struct threads *threads, int32_t pid, int32_t tid)
{
	struct thread *thread = *link_to(threads, tid);
	return thread && thread->pid == pid ? thread : NULL;
}

struct thread *threads_get(struct threads *threads, int32_t pid, int32_t tid)
{
	struct thread *thread = threads_find(threads, pid, tid);
	if (thread)
		return thread;
	struct thread *process = threads_find(threads, pid, pid);
	if (!process)
		process = add_process(threads, pid);
	if (pid == tid)
		return process;
	return add_thread(threads, (struct thread_ids){ pid, tid },
			  address_space_share(process->space), process->name);
}

void threads_fork(struct threads *threads, struct thread_ids child, struct thread_ids parent,
		  bool copy_maps)
{
	if (child.tid == parent.tid)
		return;
	/* A recorder describes the threads that it finds running as forks, in no fixed order. */
	struct thread *known = threads_find(threads, child.pid, child.tid);
	if (known && known->has_exited)
		known = NULL;
	if (child.pid != parent.pid && child.pid != child.tid) {
		threads_get(threads, child.pid, child.tid);
		return;
	}
	struct thread *from = threads_get(threads, parent.pid, parent.tid);
	struct address_space *space;
	if (child.pid == parent.pid)
		space = address_space_share(from->space);
	else if (known && !(copy_maps && from->space->maps.count))
		space = address_space_share(known->space);
	else
		space = with_symbol_map(threads,
					copy_maps ? address_space_copy(from->space, parent.pid)
						  : address_space_create(&threads->totals),
					child.pid);
	add_thread(threads, child, space, from->name || !known ? from->name : known->name);
}

void threads_exec(struct threads *threads, struct thread *thread)
{
	address_space_leave(thread->former_space);
	thread->former_space = thread->space;
	thread->space = address_space_create(&threads->totals);
	thread->has_exited = false; /* the leader, replaced by another thread's exec */
}

void threads_exit(struct threads *threads, int32_t tid)
{
	struct thread *thread = *link_to(threads, tid);
	if (!thread || thread->has_exited)
		return;
	thread->has_exited = true;
	int32_t *slot = &threads->lingering[threads->exit_count % LINGERING_THREADS];
	struct thread **oldest = link_to(threads, *slot);
	if (threads->exit_count++ >= LINGERING_THREADS && *slot != tid && *oldest &&
	    (*oldest)->has_exited)
		remove_at(threads, oldest);
	*slot = tid;
}

void threads_release(struct threads *threads)
{
	for (size_t i = 0; i < threads->bucket_count; i++)
		while (threads->buckets[i])
			remove_at(threads, &threads->buckets[i]);
	free(threads->buckets);
}
