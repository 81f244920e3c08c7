/* Loads an optional shared library: libdebuginfod, with curl, would slow every start. */
#pragma once

struct library {
	const char *file;
	const char *needed_by, *package; /* for the message when it is missing */
};

/* Stores the function's address at `pointer`, or fails the program. */
void library_load(const struct library *library, const char *function, void *pointer);
