/* What the command is, and how it comes to load the preload library. */
#pragma once

#include "record/command_line.h"

#define PRELOAD_LIBRARY "libsamplepipe-preload.so"

struct program {
	char *path;
	bool is_32_bit, is_static, is_privileged;
};

/* Looks along PATH as a shell does. Fails when there is none. Release `path` with free(). */
struct program program_find(const char *name);

/*
 * The NAME=VALUE pairs that load the library and the Vulkan layer, which then use the memory
 * `channel_fd` of this process. There are none, after a warning, where the library cannot work.
 */
struct command_line preload_variables(const struct program *program, int channel_fd);

/* Warns of what the recording lacks because no process loaded the library. */
void explain_missing_library(const struct program *program);
