#include "base/diagnostics.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "base/utf8.h"

_Thread_local const char *diagnostics_program = "samplepipe";
static _Thread_local struct last_act last_act;

struct last_act diagnostics_swap_last_act(struct last_act act)
{
	struct last_act former = last_act;
	last_act = act;
	return former;
}

/* Allocates nothing, so that it can report a lack of memory. */
void diagnostics_print(const char *prefix, const char *format, va_list arguments, char ending)
{
	char raw[2048];
	char safe[4 * sizeof(raw)];
	int used = snprintf(raw, sizeof(raw) / 2, "%s%s", prefix, *prefix ? ": " : "");
	size_t start = strnlen(raw, (size_t)used);
	vsnprintf(raw + start, sizeof(raw) - start, format, arguments);
	size_t size = utf8_make_printable(text_of(raw), safe);
	char line[sizeof(safe) + 128];
	snprintf(line, sizeof(line), "%s: %.*s%c", diagnostics_program, (int)size, safe, ending);
	diagnostics_write(line);
}

void fail(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	fail_at("", format, arguments);
}

void fail_at(const char *place, const char *format, va_list arguments)
{
	diagnostics_print(place, format, arguments, '\n');
	struct last_act act = diagnostics_swap_last_act((struct last_act){ 0 });
	if (act.run)
		act.run(act.argument);
	quick_exit(EXIT_ERROR);
}

void warning(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	diagnostics_print("warning", format, arguments, '\n');
	va_end(arguments);
}

void note(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	diagnostics_print("", format, arguments, '\n');
	va_end(arguments);
}
