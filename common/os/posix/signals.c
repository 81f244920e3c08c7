#include "os/signals.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "os/posix/signals.h"

static _Atomic(const char *) unfinished_file;
static atomic_int sparing_count;
static atomic_bool was_interrupted;
static sigset_t mask_before_collecting, mask_before_putting_off;
static struct sigaction action_before_surviving;

void remove_unfinished_file(void)
{
	const char *path = unfinished_file;
	if (path)
		unlink(path);
}

static void die_by(int number)
{
	signal(number, SIG_DFL);
	raise(number);
}

static void on_fatal_signal(int number)
{
	if (number == SIGINT && sparing_count && !atomic_exchange(&was_interrupted, true))
		return;
	remove_unfinished_file();
	die_by(number);
}

static void on_failure(void)
{
	remove_unfinished_file();
	if (was_interrupted)
		die_by(SIGINT);
}

/* Leaves alone a signal that the parent has us ignore, as nohup does. */
static void catch_fatal_signals(void)
{
	static bool has_run;
	if (has_run)
		return;
	has_run = true;
	static const int signals[] = { SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM };
	struct sigaction action = { .sa_handler = on_fatal_signal, .sa_flags = SA_RESTART };
	for (size_t i = 0; i < COUNT_OF(signals); i++) {
		struct sigaction current;
		if (sigaction(signals[i], NULL, &current) == 0 && current.sa_handler == SIG_DFL)
			sigaction(signals[i], &action, NULL);
	}
	at_quick_exit(on_failure);
}

void remove_on_death(const char *path)
{
	unfinished_file = path;
	catch_fatal_signals();
}

void first_interrupt_spare(void)
{
	sparing_count++;
	catch_fatal_signals();
}

void first_interrupt_obey(void)
{
	sparing_count--;
}

static sigset_t stop_signals(void)
{
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGQUIT);
	struct sigaction hangup;
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	return signals;
}

sigset_t disturbing_signals(void)
{
	sigset_t signals = stop_signals();
	sigaddset(&signals, SIGHUP);
	sigaddset(&signals, SIGTSTP);
	sigaddset(&signals, SIGXFSZ); /* from ulimit -f, in the middle of its output */
	return signals;
}

void stop_requests_collect(void)
{
	sigset_t signals = stop_signals();
	sigprocmask(SIG_BLOCK, &signals, &mask_before_collecting);
}

void stop_requests_obey(void)
{
	stop_was_requested(); /* one that came too late to matter must not cost the result */
	sigprocmask(SIG_SETMASK, &mask_before_collecting, NULL);
}

bool stop_was_requested(void)
{
	sigset_t wanted = stop_signals(), pending;
	sigpending(&pending);
	bool was_requested = false;
	for (int number = 1, taken; number < NSIG; number++)
		if (sigismember(&wanted, number) == 1 && sigismember(&pending, number) == 1)
			was_requested |= sigwait(&wanted, &taken) == 0;
	return was_requested;
}

void suspension_put_off(void)
{
	sigset_t signals = disturbing_signals();
	sigprocmask(SIG_BLOCK, &signals, &mask_before_putting_off);
}

void suspension_allow(void)
{
	sigprocmask(SIG_SETMASK, &mask_before_putting_off, NULL);
}

/* Unlike an ignored signal, a caught one is back to its default in a child. */
static void do_nothing(int number)
{
	(void)number;
}

void closed_pipes_survive(void)
{
	catch_fatal_signals();
	sigaction(SIGPIPE, &(struct sigaction){ .sa_handler = do_nothing, .sa_flags = SA_RESTART },
		  &action_before_surviving);
}

void closed_pipes_obey(void)
{
	sigaction(SIGPIPE, &action_before_surviving, NULL);
}
