#include "os/thread_pool.h"

#include "base/memory.h"
#include "os/thread.h"

struct helper {
	struct thread_pool *pool;
	pthread_t thread;
};

struct thread_pool_slot {
	void *job;
	bool is_done;
};

struct thread_pool {
	thread_pool_task *task;
	struct helper helpers[POOL_MOST_WORKERS - 1];
	size_t helper_count, most_helpers;

	pthread_mutex_t lock;
	pthread_cond_t has_work, has_result;
	bool is_ending;
	size_t idle_count;
	size_t taken, started, added; /* jobs so far */
	struct thread_pool_slot slots[POOL_MOST_JOBS];
};

size_t thread_pool_size(void)
{
	size_t cores = processor_count();
	return MIN(cores, POOL_MOST_WORKERS);
}

struct thread_pool *thread_pool_create(thread_pool_task *task)
{
	struct thread_pool *pool = NEW(struct thread_pool);
	pool->task = task;
	pool->most_helpers = thread_pool_size() - 1;
	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->has_work, NULL);
	pthread_cond_init(&pool->has_result, NULL);
	return pool;
}

/* Called with the lock, which it gives up meanwhile. */
static void do_next_job(struct thread_pool *pool, size_t worker)
{
	struct thread_pool_slot *slot = &pool->slots[pool->started++ % POOL_MOST_JOBS];
	pthread_mutex_unlock(&pool->lock);
	pool->task(slot->job, worker);
	pthread_mutex_lock(&pool->lock);
	slot->is_done = true;
}

static void *help(void *argument)
{
	struct helper *helper = argument;
	struct thread_pool *pool = helper->pool;
	thread_give_way();
	pthread_mutex_lock(&pool->lock);
	while (!pool->is_ending) {
		if (pool->started < pool->added) {
			do_next_job(pool, (size_t)(helper - pool->helpers) + 1);
			pthread_cond_signal(&pool->has_result);
		} else {
			pool->idle_count++;
			pthread_cond_wait(&pool->has_work, &pool->lock);
			pool->idle_count--;
		}
	}
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

static void hire(struct thread_pool *pool)
{
	struct helper *helper = &pool->helpers[pool->helper_count];
	helper->pool = pool;
	if (thread_start(&helper->thread, help, helper))
		pool->helper_count++;
	else
		pool->most_helpers = pool->helper_count;
}

void thread_pool_add(struct thread_pool *pool, void *job)
{
	pthread_mutex_lock(&pool->lock);
	pool->slots[pool->added++ % POOL_MOST_JOBS] = (struct thread_pool_slot){ job, false };
	/* A lone job may be wanted back at once, which would not repay a wake-up. */
	bool has_backlog = pool->added - pool->started > 1;
	bool has_idle = pool->idle_count;
	pthread_mutex_unlock(&pool->lock);
	if (has_backlog && has_idle)
		pthread_cond_signal(&pool->has_work);
	else if (has_backlog && pool->helper_count < pool->most_helpers)
		hire(pool);
}

void *thread_pool_take(struct thread_pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	const struct thread_pool_slot *oldest = &pool->slots[pool->taken++ % POOL_MOST_JOBS];
	while (!oldest->is_done) {
		if (pool->started < pool->added)
			do_next_job(pool, 0);
		else
			pthread_cond_wait(&pool->has_result, &pool->lock);
	}
	pthread_mutex_unlock(&pool->lock);
	return oldest->job;
}

void thread_pool_destroy(struct thread_pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	pool->is_ending = true;
	pthread_mutex_unlock(&pool->lock);
	pthread_cond_broadcast(&pool->has_work);
	for (size_t i = 0; i < pool->helper_count; i++)
		pthread_join(pool->helpers[i].thread, NULL);
	pthread_cond_destroy(&pool->has_result);
	pthread_cond_destroy(&pool->has_work);
	pthread_mutex_destroy(&pool->lock);
	free(pool);
}
