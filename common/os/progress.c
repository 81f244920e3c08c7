#include "os/progress.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "os/clock.h"
#include "os/file.h"
#include "os/terminal.h"

#define ERASE_LINE "\r\033[K"

static _Atomic bool is_shown;

void diagnostics_write(const char *line)
{
	progress_end();
	file_write(STANDARD_ERROR, line, strlen(line));
}

static bool is_due(void)
{
	static uint64_t last_tick;
	uint64_t tick = clock_now() / 100000000;
	bool due = tick != last_tick;
	last_tick = tick;
	return due;
}

void progress(const char *format, ...)
{
	if (!is_due() || !is_terminal(STANDARD_ERROR))
		return;
	va_list arguments;
	va_start(arguments, format);
	diagnostics_print("", format, arguments, '\r');
	va_end(arguments);
	is_shown = true;
}

void progress_end(void)
{
	if (is_shown)
		file_write(STANDARD_ERROR, ERASE_LINE, strlen(ERASE_LINE));
	is_shown = false;
}
