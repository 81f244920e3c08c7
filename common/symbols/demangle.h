/* Symbol names as people read them. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

/*
 * Appends a C++ or Rust name demangled, with its arguments, and any other as it is. The prefix
 * "__dl_" of Android's linker becomes "[linker]".
 */
void add_demangled(struct buffer *out, const char *name);

/* Ends the name of a stub, and is all of it when its target is unknown. */
#define PLT_SUFFIX "@plt"

/* Appends "*BASENAME[+hex]", the name of an address that no symbol covers. */
void add_placeholder_name(struct buffer *out, struct text path, uint64_t address);
/* Whether a frame's symbol says only that it has none: a placeholder, "[unknown]" or "-". */
bool is_placeholder_name(struct text symbol);

/* Appends "BASENAME[fn+hex]", the name of a function of which only the start is known. */
void add_entry_name(struct buffer *out, struct text path, uint64_t start);
/* Whether it is one of those or a placeholder, and so gives way to any real name. */
bool is_stand_in_name(struct text symbol);

/* Whether a Linux distribution installed the file. Its unnamed code gets add_entry_name(). */
bool is_of_distribution(struct text path);
