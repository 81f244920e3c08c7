/*
 * Samples each thread's stack where perf events are refused, by a timer on its CPU time.
 *
 * The kernel raises such a timer's signal on the way back to user space, so it interrupts no call.
 * It must never stay pending, or it would end a later ppoll() or sigwait(): so, like the C
 * library's own signals, it cannot be blocked. A program that sets its action ends the sampling.
 */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "record/preload/preload.h"

enum { MOST_TIMERS = 1024 };
/* The calling thread's time in user space, as the kernel's ticks count it. */
#define USER_TICKS_CLOCK ((clockid_t)-3)

struct thread_timer {
	_Atomic uint32_t state;
	timer_t id;
};

struct thread_start {
	void *(*run)(void *);
	void *argument;
};

static _Atomic int sample_signal; /* 0 while nothing is sampled */
static pid_t sampled_pid;
static struct thread_timer timers[MOST_TIMERS];
static pthread_key_t timer_key;

static THREAD_LOCAL struct {
	uint64_t cpu_time, user_ticks;
	long faults;
} at_last_sample;

DECLARE_NEXT(sigaction)
DECLARE_NEXT(signal)
DECLARE_NEXT(sigprocmask)
DECLARE_NEXT(pthread_sigmask)
DECLARE_NEXT(pthread_create)

static uint64_t read_clock(clockid_t clock)
{
	struct timespec time = { 0 };
	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void copy_registers(const mcontext_t *machine, uint64_t *registers)
{
#if defined(__aarch64__)
	memcpy(registers, machine->regs, sizeof(machine->regs));
	registers[SAMPLED_STACK_POINTER] = machine->sp;
	registers[SAMPLED_PC] = machine->pc;
#else
	static const int order[SAMPLED_REGISTER_COUNT] = {
		REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_RIP,
		REG_R8,	 REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
	};
	for (size_t i = 0; i < SAMPLED_REGISTER_COUNT; i++)
		registers[i] = (uint64_t)machine->gregs[order[i]];
#endif
}

/* It stops at the end of a mapping, where a plain copy would crash. */
static uint32_t copy_memory(void *to, uint64_t address, size_t size)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	struct iovec local = { to, size }, remote = { (void *)address, size };
	ssize_t copied = process_vm_readv(own_tid(), &local, 1, &remote, 1, 0);
	return copied < 0 ? 0 : (uint32_t)copied;
}

static bool follows_system_call(uint64_t pc)
{
#if defined(__aarch64__)
	static const char call[4] = { 0x01, 0x00, 0x00, (char)0xd4 };
#else
	static const char call[2] = { 0x0f, 0x05 };
#endif
	char found[sizeof(call)];
	return copy_memory(found, pc - sizeof(call), sizeof(call)) == sizeof(call) &&
	       memcmp(found, call, sizeof(call)) == 0;
}

/* Of a sample in the kernel. So many faults took most of its period, wherever the tick fell. */
static bool is_in_fault(const struct stack_slot *slot, uint64_t faults)
{
	enum { DENSE_FAULTS_NS = 4000 };
	return faults * DENSE_FAULTS_NS >= slot->period ||
	       (faults && !follows_system_call(slot->registers[SAMPLED_PC]));
}

static void describe_sample(struct stack_slot *slot)
{
	struct rusage usage = { 0 };
	getrusage(RUSAGE_THREAD, &usage);
	uint64_t cpu_time = read_clock(CLOCK_THREAD_CPUTIME_ID);
	uint64_t user_ticks = read_clock(USER_TICKS_CLOCK);
	long faults = usage.ru_minflt + usage.ru_majflt;
	slot->period = cpu_time - at_last_sample.cpu_time;
	slot->cpu = sched_getcpu();
	if (user_ticks != at_last_sample.user_ticks)
		slot->mode = SAMPLED_IN_USER;
	else if (is_in_fault(slot, (uint64_t)(faults - at_last_sample.faults)))
		slot->mode = SAMPLED_IN_FAULT;
	else
		slot->mode = SAMPLED_IN_KERNEL;
	at_last_sample.cpu_time = cpu_time;
	at_last_sample.user_ticks = user_ticks;
	at_last_sample.faults = faults;
}

static bool take_if_free(_Atomic uint32_t *state)
{
	uint32_t expected = SLOT_FREE;
	return *state == SLOT_FREE && atomic_compare_exchange_strong(state, &expected, SLOT_TAKEN);
}

static void take_sample(int number, siginfo_t *info, void *context)
{
	(void)number, (void)info;
	size_t index = 0;
	while (index < STACK_SLOTS && !take_if_free(&channel->stacks[index].state))
		index++;
	if (index == STACK_SLOTS) {
		channel->markers.dropped++;
		return;
	}
	int saved_errno = errno;
	struct stack_slot *slot = &channel->stacks[index];
	copy_registers(&((const ucontext_t *)context)->uc_mcontext, slot->registers);
	describe_sample(slot);
	slot->size = copy_memory(slot->bytes, slot->registers[SAMPLED_STACK_POINTER],
				 sizeof(slot->bytes));
	if (!post(MESSAGE_SAMPLE, index))
		slot->state = SLOT_FREE;
	errno = saved_errno;
}

static void delete_timer(void *argument)
{
	struct thread_timer *timer = argument;
	uint32_t expected = SLOT_READY;
	if (!atomic_compare_exchange_strong(&timer->state, &expected, SLOT_TAKEN))
		return;
	timer_delete(timer->id);
	timer->state = SLOT_FREE;
}

static void start_timer(struct thread_timer *timer, int number)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = number };
	event._sigev_un._tid = own_tid();
	if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer->id) != 0) {
		timer->state = SLOT_FREE;
		return;
	}
	struct timespec period = { (time_t)(channel->sample_period / 1000000000),
				   (long)(channel->sample_period % 1000000000) };
	timer->state = SLOT_READY;
	pthread_setspecific(timer_key, timer);
	if (sample_signal)
		timer_settime(timer->id, 0, &(struct itimerspec){ period, period }, NULL);
}

__attribute__((noinline)) static void sample_this_thread(void)
{
	int number = sample_signal;
	post_birth(MESSAGE_THREAD);
	if (!number)
		return;
	sigset_t own;
	sigemptyset(&own);
	sigaddset(&own, number);
	next_pthread_sigmask()(SIG_UNBLOCK, &own, NULL);
	at_last_sample.cpu_time = read_clock(CLOCK_THREAD_CPUTIME_ID);
	at_last_sample.user_ticks = read_clock(USER_TICKS_CLOCK);
	size_t index = 0;
	while (index < MOST_TIMERS && !take_if_free(&timers[index].state))
		index++;
	if (index < MOST_TIMERS)
		start_timer(&timers[index], number);
}

/* Programs take theirs from either end of the range. */
static int claim_signal(void)
{
	int number = SIGRTMAX - 9;
	struct sigaction action = { .sa_sigaction = take_sample,
				    .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK },
			 former;
	bool is_unused =
		next_sigaction()(number, NULL, &former) == 0 && former.sa_handler == SIG_DFL;
	if (!is_unused || pthread_key_create(&timer_key, delete_timer) != 0)
		return 0;
	return next_sigaction()(number, &action, NULL) == 0 ? number : 0;
}

void sampling_start(void)
{
	if (!channel->sample_period || channel->is_closed)
		return;
	if (!sampled_pid)
		sample_signal = claim_signal();
	sampled_pid = getpid();
	for (size_t i = 0; i < MOST_TIMERS; i++) /* a fork inherits no timer */
		if (timers[i].state)
			timers[i].state = SLOT_FREE;
	sample_this_thread();
}

/* The child of a vfork shares our memory, but has no timer. */
__attribute__((noinline)) static void give_signal_back(int number)
{
	if (getpid() != sampled_pid || !atomic_exchange(&sample_signal, 0))
		return;
	for (size_t i = 0; i < MOST_TIMERS; i++)
		delete_timer(&timers[i]);
	next_signal()(number, SIG_IGN); /* drops any that is pending */
	next_signal()(number, SIG_DFL);
}

EXPORTED int sigaction(int sig, const struct sigaction *act, struct sigaction *oact)
{
	if (act && sig && sig == sample_signal)
		give_signal_back(sig);
	return next_sigaction()(sig, act, oact);
}

EXPORTED sighandler_t signal(int sig, sighandler_t handler)
{
	if (sig && sig == sample_signal)
		give_signal_back(sig);
	return next_signal()(sig, handler);
}

static int change_mask(__typeof__(sigprocmask) *change, int how, const sigset_t *set, sigset_t *old)
{
	int number = sample_signal;
	if (!number || !set || how == SIG_UNBLOCK)
		return change(how, set, old);
	sigset_t others = *set;
	sigdelset(&others, number);
	return change(how, &others, old);
}

EXPORTED int sigprocmask(int how, const sigset_t *set, sigset_t *oset)
{
	return change_mask(next_sigprocmask(), how, set, oset);
}

EXPORTED int pthread_sigmask(int how, const sigset_t *newmask, sigset_t *oldmask)
{
	return change_mask(next_pthread_sigmask(), how, newmask, oldmask);
}

static void *run_thread(void *argument)
{
	struct thread_start start = *(struct thread_start *)argument;
	free(argument);
	sample_this_thread();
	return start.run(start.argument);
}

EXPORTED int pthread_create(pthread_t *newthread, const pthread_attr_t *attr,
			    void *(*start_routine)(void *), void *arg)
{
	struct thread_start *start = sampled_pid ? malloc(sizeof(*start)) : NULL;
	if (!start)
		return next_pthread_create()(newthread, attr, start_routine, arg);
	*start = (struct thread_start){ start_routine, arg };
	int error = next_pthread_create()(newthread, attr, run_thread, start);
	if (error)
		free(start);
	return error;
}
