/* What each platform does for child.c. */
#pragma once

#include "os/child.h"

/* Starts it on its two descriptors, and sets `process`. Returns 0, or an errno value. */
int spawn_child(struct child *child, const char *const *argv, bool is_shielded);

/* Sets `status` and `signal`. False, with errno, when it cannot. */
bool spawn_wait(struct child *child);

/* Neither of these reaps it. */
bool spawn_is_running(const struct child *child);
void spawn_kill(const struct child *child);
