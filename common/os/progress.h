#pragma once

#include "base/diagnostics.h"

/*
 * Redraws a status line, at most ten times a second and only on a terminal. Any message erases it,
 * as does progress_end().
 */
void progress(const char *format, ...) PRINTF_LIKE(1);
void progress_end(void);
