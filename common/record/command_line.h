/* A program and its arguments, to be run without a shell or shown as one would read them. */
#pragma once

#include "base/buffer.h"
#include "base/memory.h"

/* Empty when zeroed. */
struct command_line {
	ARRAY(char *) words;
};

/* Adds one word, whatever it holds. */
void command_add(struct command_line *command, const char *format, ...) PRINTF_LIKE(2);
/* Adds each of these blank-separated words. */
void command_add_words(struct command_line *command, const char *words);

/* For os/child.h. It lasts until the command next changes. */
const char *const *command_argv(struct command_line *command);

/* Appends the words, quoted so that a POSIX shell takes each as it is. */
void command_quote(const struct command_line *command, struct buffer *out);

void command_release(struct command_line *command);
