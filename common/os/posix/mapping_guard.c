#include "os/mapping.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/memory.h"
#include "os/posix/signals.h"

/* The handler may walk the list on any thread, so a guard is never freed, only used again. */
struct guard {
	struct guard *next;
	_Atomic uintptr_t start, end; /* `end` is 0 while it is unused */
	struct buffer name;	      /* printable */
};

static struct guard *_Atomic guards;
static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER; /* two stages of a chain may */

static struct text name_at(uintptr_t address)
{
	for (const struct guard *guard = guards; guard; guard = guard->next)
		if (address < guard->end && address >= guard->start)
			return buffer_text(&guard->name);
	return TEXT("a file of debug information"); /* libdw maps some for itself */
}

static void say(struct text text)
{
	if (write(STDERR_FILENO, text.at, text.size) < 0)
		_exit(EXIT_ERROR);
}

/* It makes only async-signal-safe calls. */
static void on_bus_error(int number, siginfo_t *info, void *context)
{
	(void)context;
	remove_unfinished_file();
	if (info->si_code != BUS_ADRERR && info->si_code != BUS_OBJERR) {
		signal(number, SIG_DFL);
		raise(number);
		return;
	}
	say(TEXT("samplepipe"));
	say(TEXT(": cannot read "));
	say(name_at((uintptr_t)info->si_addr));
	say(TEXT(": it shrank while it was being read, or its disk failed; run this again once "
		 "nothing is writing to it\n"));
	_exit(EXIT_ERROR);
}

static struct guard *unused_guard(void)
{
	for (struct guard *guard = guards; guard; guard = guard->next)
		if (!guard->end)
			return guard;
	struct guard *guard = NEW(struct guard);
	guard->next = guards;
	guards = guard;
	return guard;
}

void mapping_guard(struct text bytes, const char *name)
{
	struct sigaction action = { .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO };
	pthread_mutex_lock(&writing);
	if (!guards)
		sigaction(SIGBUS, &action, NULL);
	struct guard *guard = unused_guard();
	guard->name.size = 0;
	escape_printable(&guard->name, text_of(name));
	guard->start = (uintptr_t)bytes.at;
	guard->end = (uintptr_t)bytes.at + bytes.size;
	pthread_mutex_unlock(&writing);
}

void mapping_unguard(struct text bytes)
{
	pthread_mutex_lock(&writing);
	for (struct guard *guard = guards; guard; guard = guard->next)
		if (guard->start == (uintptr_t)bytes.at)
			guard->end = 0;
	pthread_mutex_unlock(&writing);
}
