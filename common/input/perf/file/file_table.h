/* simpleperf's tables of files, which carry the symbols that it found on the device. */
#pragma once

#include "input/perf/code/files.h"

/* Each is false for a malformed table. `table` is borrowed for as long as `files` lasts. */
bool read_file_table(struct files *files, struct text table);
bool read_old_file_table(struct files *files, struct text table);
