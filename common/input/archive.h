/* Recordings inside tar and zip archives. */
#pragma once

#include "input/format.h"

bool starts_as_archive(struct text start);

/*
 * Unpacks the archive's recordings into TMPDIR, and fails when it has none. A single one takes the
 * input's place, so that it can be joined like any other. Returns the format that reads the input.
 */
const struct format *archive_open(struct input *input);

/* formats.c. Like format_of(), but NULL for what is no recording, or is another archive. */
const struct format *format_if_known(struct input *input);
