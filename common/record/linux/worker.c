#include "record/linux/worker.h"

#include <stdatomic.h>

#include "os/thread.h"
#include "record/linux/stacks.h"

#define FLUSH_PERIOD (200 * MILLISECOND)

struct worker {
	struct writer *writer;
	struct stacks *stacks;
	const char *program; /* for messages */
	uint64_t next_flush;
	atomic_bool has_failed;

	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	bool has_work, is_ending;
	struct buffer facts; /* the thread's own while it has work */
	uint64_t now;
};

static void take_facts(struct worker *self, struct buffer *facts)
{
	size_t offset = 0;
	for (const struct fact *fact; (fact = facts_next(facts, &offset));)
		stacks_add(self->stacks, fact);
	facts->size = 0;
}

static bool await_work(struct worker *self)
{
	pthread_mutex_lock(&self->lock);
	while (!self->has_work && !self->is_ending)
		pthread_cond_wait(&self->changed, &self->lock);
	bool has_work = self->has_work;
	pthread_mutex_unlock(&self->lock);
	return has_work;
}

static void *work(void *argument)
{
	struct worker *self = argument;
	diagnostics_program = self->program;
	thread_give_way();
	while (await_work(self)) {
		take_facts(self, &self->facts);
		if (self->now >= self->next_flush) {
			writer_flush(self->writer, self->now);
			self->next_flush = self->now + FLUSH_PERIOD;
			self->has_failed = writer_error(self->writer);
		}
		pthread_mutex_lock(&self->lock);
		self->has_work = false;
		pthread_mutex_unlock(&self->lock);
	}
	return NULL;
}

struct worker *worker_start(struct writer_settings settings, bool reads_maps)
{
	struct worker *self = NEW(struct worker);
	self->writer = writer_create(settings);
	self->stacks = stacks_create(self->writer, reads_maps);
	self->program = diagnostics_program;
	pthread_mutex_init(&self->lock, NULL);
	pthread_cond_init(&self->changed, NULL);
	if (!thread_start(&self->thread, work, self))
		fail("cannot start a thread; raise ulimit -u");
	return self;
}

void worker_offer(struct worker *worker, struct buffer *facts, uint64_t now)
{
	if (pthread_mutex_trylock(&worker->lock) != 0)
		return;
	bool is_idle = !worker->has_work;
	if (is_idle) {
		struct buffer empty = worker->facts;
		worker->facts = *facts;
		*facts = empty;
		worker->now = now;
		worker->has_work = true;
	}
	pthread_mutex_unlock(&worker->lock);
	if (is_idle)
		pthread_cond_signal(&worker->changed);
}

bool worker_has_failed(const struct worker *worker)
{
	return worker->has_failed;
}

int worker_finish(struct worker *worker, struct buffer *facts, uint64_t now)
{
	pthread_mutex_lock(&worker->lock);
	worker->is_ending = true;
	pthread_cond_signal(&worker->changed);
	pthread_mutex_unlock(&worker->lock);
	pthread_join(worker->thread, NULL);
	take_facts(worker, facts);
	stacks_destroy(worker->stacks);
	int error = writer_finish(worker->writer, now);
	pthread_cond_destroy(&worker->changed);
	pthread_mutex_destroy(&worker->lock);
	buffer_release(&worker->facts);
	free(worker);
	return error;
}
