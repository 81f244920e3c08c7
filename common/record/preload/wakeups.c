/* Tells who waits on a condition variable, barrier, semaphore or futex, and who signals it. */
#include <dlfcn.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>

#include "record/preload/preload.h"

/* Roughly how many wait on the addresses that share a counter. A signal to none is not told. */
static _Atomic uint8_t waiter_counts[1 << 14];

static _Atomic uint8_t *waiters_on(const void *address)
{
	return &waiter_counts[(uintptr_t)address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - 14)];
}

static void note_await(const void *address, bool is_timed)
{
	if (!post(is_timed ? MESSAGE_TIMED_AWAIT : MESSAGE_AWAIT, (uintptr_t)address))
		return;
	if (*waiters_on(address) < INT8_MAX)
		++*waiters_on(address);
}

static void note_signal(const void *address, bool wakes_all)
{
	_Atomic uint8_t *waiters = waiters_on(address);
	uint8_t count = *waiters;
	if (!count)
		return;
	atomic_compare_exchange_strong(waiters, &count, (uint8_t)(wakes_all ? 0 : count - 1));
	post(wakes_all ? MESSAGE_BROADCAST : MESSAGE_SIGNAL, (uintptr_t)address);
}

/* Before glibc 2.36, dlsym() gives the condition variables of 2002, which are laid out otherwise.
 */
static void *find_current(const char *name)
{
	void *found = find_next(name);
	void *current = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
	bool is_old = current && found == dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5");
	dlerror();
	return is_old ? current : found;
}
#define find_next find_current

/* Not <unistd.h>'s, whose variable arguments would rule out a tail call. */
EXPORTED long pass_syscall(long, long, long, long, long, long, long) __asm__("syscall");
extern __typeof__(pass_syscall) syscall;

DECLARE_NEXT(pthread_cond_wait)
DECLARE_NEXT(pthread_cond_timedwait)
DECLARE_NEXT(pthread_cond_clockwait)
DECLARE_NEXT(pthread_cond_signal)
DECLARE_NEXT(pthread_cond_broadcast)
DECLARE_NEXT(pthread_barrier_wait)
DECLARE_NEXT(sem_wait)
DECLARE_NEXT(sem_timedwait)
DECLARE_NEXT(sem_clockwait)
DECLARE_NEXT(sem_post)
DECLARE_NEXT(syscall)

EXPORTED int pthread_cond_wait(pthread_cond_t *cond, pthread_mutex_t *mutex)
{
	note_await(cond, false);
	return next_pthread_cond_wait()(cond, mutex);
}

EXPORTED int pthread_cond_timedwait(pthread_cond_t *cond, pthread_mutex_t *mutex,
				    const struct timespec *abstime)
{
	note_await(cond, true);
	return next_pthread_cond_timedwait()(cond, mutex, abstime);
}

EXPORTED int pthread_cond_clockwait(pthread_cond_t *cond, pthread_mutex_t *mutex,
				    clockid_t clock_id, const struct timespec *abstime)
{
	note_await(cond, true);
	return next_pthread_cond_clockwait()(cond, mutex, clock_id, abstime);
}

EXPORTED int pthread_cond_signal(pthread_cond_t *cond)
{
	note_signal(cond, false);
	return next_pthread_cond_signal()(cond);
}

EXPORTED int pthread_cond_broadcast(pthread_cond_t *cond)
{
	note_signal(cond, true);
	return next_pthread_cond_broadcast()(cond);
}

/* The last to arrive wakes the others. */
EXPORTED int pthread_barrier_wait(pthread_barrier_t *barrier)
{
	const struct {
		_Atomic unsigned arrivals, round, count;
	} *state = (const void *)barrier; /* as glibc has had it since 2.23 */
	unsigned count = state->count;
	if (count && (state->arrivals + 1) % count == 0)
		note_signal(barrier, true);
	else
		note_await(barrier, false);
	return next_pthread_barrier_wait()(barrier);
}

__attribute__((noinline)) static void note_semaphore_await(sem_t *semaphore, bool is_timed)
{
	int value = 0;
	sem_getvalue(semaphore, &value);
	if (value <= 0)
		note_await(semaphore, is_timed);
}

EXPORTED int sem_wait(sem_t *sem)
{
	note_semaphore_await(sem, false);
	return next_sem_wait()(sem);
}

EXPORTED int sem_timedwait(sem_t *sem, const struct timespec *abstime)
{
	note_semaphore_await(sem, true);
	return next_sem_timedwait()(sem, abstime);
}

EXPORTED int sem_clockwait(sem_t *sem, clockid_t clock, const struct timespec *abstime)
{
	note_semaphore_await(sem, true);
	return next_sem_clockwait()(sem, clock, abstime);
}

EXPORTED int sem_post(sem_t *sem)
{
	note_signal(sem, false);
	return next_sem_post()(sem);
}

static void note_futex(long address, long operation, long count, long timeout)
{
	const void *word = (const void *)address; /* NOLINT(performance-no-int-to-ptr) */
	int command = (int)operation & FUTEX_CMD_MASK;
	if (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET)
		note_await(word, timeout != 0);
	else if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET)
		note_signal(word, (int)count != 1);
}

/* Rust, Mesa and C++'s atomic waits reach futexes this way. */
long pass_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	if (number == SYS_futex)
		note_futex(a, b, c, d);
	return next_syscall()(number, a, b, c, d, e, f);
}
