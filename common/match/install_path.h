/* Android gives an app's directory new random parts at each install. */
#pragma once

#include "base/buffer.h"

/*
 * Appends the text with those parts taken out of every path in it: "/data/app/~~a==/p-b==/x" and
 * "/data/app/p-2/x" both give "/data/app/p/x".
 */
void add_without_install_marks(struct buffer *out, struct text text);
