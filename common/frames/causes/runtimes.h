/* Code that is seldom the one to blame, since it does what its caller asks. */
#pragma once

#include "stream/dictionary.h"

/* In the kernel, the C or C++ library, the dynamic linker, or ART and its core classes. */
bool frame_is_runtime(const struct dictionary *dictionary, const struct frame *frame);
