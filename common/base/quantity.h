/* Quantities as people type and read them. `what` names the option in the failure message. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

/* "250us", "16.6ms", "2s": exact nanoseconds. */
uint64_t parse_duration(const char *what, const char *typed);
/* "300" or "59.94", not negative. */
double parse_real(const char *what, struct text typed);
/* "1,234,567" */
void add_grouped(struct buffer *buffer, uint64_t value);
/* Three or four significant digits and a unit: "1.402 s", "16.6 ms". */
void add_duration(struct buffer *buffer, double nanoseconds);
