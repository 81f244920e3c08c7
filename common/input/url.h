/* The URLs by which other tools name files. */
#pragma once

#include "base/buffer.h"

/* Appends a file:// URL as its path, with %NN decoded, and anything else as it is. */
void add_url_as_path(struct buffer *out, struct text url);
