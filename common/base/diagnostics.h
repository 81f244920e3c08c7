/*
 * Messages on standard error. They are lower case, name the place and the remedy, and take no
 * final newline. Control bytes in them are escaped, so they may quote input.
 */
#pragma once

#include <stdarg.h>

#define PRINTF_LIKE(index) __attribute__((format(PRINTF_DIALECT, index, (index) + 1)))
#define VPRINTF_LIKE(index) __attribute__((format(PRINTF_DIALECT, index, 0)))

enum { EXIT_GATE_FAILED = 1, EXIT_ERROR = 2 };

/* Starts each message: in a chain, the name of the stage at work. */
extern _Thread_local const char *diagnostics_program;

/* Exits with EXIT_ERROR. Unfinished output files vanish, and streams stay unclosed. */
_Noreturn void fail(const char *format, ...) PRINTF_LIKE(1);
/* The same, after "PLACE: ". */
_Noreturn void fail_at(const char *place, const char *format, va_list arguments) VPRINTF_LIKE(2);
void warning(const char *format, ...) PRINTF_LIKE(1);
void note(const char *format, ...) PRINTF_LIKE(1);

/* Prints "PROGRAM: PREFIX: MESSAGE" and the ending. The prefix may be empty. */
void diagnostics_print(const char *prefix, const char *format, va_list arguments, char ending)
	VPRINTF_LIKE(2);
/* Puts a finished line on standard error. The platform supplies it; see os/progress.c. */
void diagnostics_write(const char *line);

/* What a failure in the calling thread does between its message and the exit; nothing when zeroed.
 */
struct last_act {
	void (*run)(void *argument);
	void *argument;
};

/* Returns the one that it replaces. */
struct last_act diagnostics_swap_last_act(struct last_act act);
