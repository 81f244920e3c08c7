/*
 * Does jobs on all cores, and hands them back in the order in which they were added. The caller's
 * thread is worker 0, and works while it would otherwise wait. Other threads start when there is
 * work for them; should the system refuse them, worker 0 does it all.
 */
#pragma once

#include <stddef.h>

enum { POOL_MOST_WORKERS = 32, POOL_MOST_JOBS = 4 * POOL_MOST_WORKERS };

/* No two calls at one time have the same `worker`, which is below thread_pool_size(). */
typedef void thread_pool_task(void *job, size_t worker);

struct thread_pool *thread_pool_create(thread_pool_task *task);
/* Every job must have been taken back. */
void thread_pool_destroy(struct thread_pool *pool);

/* One worker for each core. */
size_t thread_pool_size(void);

/* The job is the pool's until it is taken back. The pool must hold fewer than POOL_MOST_JOBS. */
void thread_pool_add(struct thread_pool *pool, void *job);
/* The oldest job, once it is done. There must be one. */
void *thread_pool_take(struct thread_pool *pool);
