#include "os/windows/handles.h"

#include <stdatomic.h>

#include "os/signals.h"

static atomic_int sparing_count;
static atomic_bool was_interrupted, is_collecting, has_request, survives_closed_pipes;

/* It runs on a thread of its own. False lets Windows end the program. */
static BOOL WINAPI on_console_event(DWORD event)
{
	if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT)
		return false;
	if (is_collecting)
		return has_request = true;
	return event == CTRL_C_EVENT && sparing_count && !atomic_exchange(&was_interrupted, true);
}

static void on_failure(void)
{
	if (was_interrupted)
		ExitProcess(STATUS_CONTROL_C_EXIT);
}

static void catch_console_events(void)
{
	static bool has_run;
	if (has_run)
		return;
	has_run = true;
	SetConsoleCtrlHandler(on_console_event, true);
	at_quick_exit(on_failure);
}

void first_interrupt_spare(void)
{
	sparing_count++;
	catch_console_events();
}

void first_interrupt_obey(void)
{
	sparing_count--;
}

void stop_requests_collect(void)
{
	is_collecting = true;
	catch_console_events();
}

void stop_requests_obey(void)
{
	is_collecting = has_request = false;
}

bool stop_was_requested(void)
{
	return atomic_exchange(&has_request, false);
}

/* Windows has no Ctrl-Z. */
void suspension_put_off(void)
{
}

void suspension_allow(void)
{
}

void closed_pipes_survive(void)
{
	survives_closed_pipes = true;
}

void closed_pipes_obey(void)
{
	survives_closed_pipes = false;
}

bool closed_pipes_are_survived(void)
{
	return survives_closed_pipes;
}
