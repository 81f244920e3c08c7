/*
 * Keeps a program's output from destroying its input. Inputs and outputs are opened in either
 * order, so whichever call comes second fails the program.
 */
#pragma once

#include "os/file.h"

void self_feeding_note_input(struct file_status input, const char *name);
/* That input has turned out to be a stream. */
void self_feeding_note_stream(struct file_status input);

/* Refuses `sp-prune f >> f`, which would read what it writes until the disk is full. */
void self_feeding_note_standard_output(void);

/* A file that the user named, or NULL. It may replace an input only when both are streams. */
void self_feeding_note_output(const char *path, bool is_stream);
/* Before a file is replaced, when it is known which inputs are streams. */
void self_feeding_check_replacement(void);
