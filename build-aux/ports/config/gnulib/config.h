/* The configuration of the files from gnulib, which is where glibc's own are kept portable. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

#define HAVE_ISBLANK 1
#define HAVE_DECL_ISBLANK 1
#define _REGEX_LARGE_OFFSETS 1
#define nl_langinfo(codeset) "ASCII" /* samplepipe never sets a locale */
#define alignof _Alignof
#define static_assert(...) _Static_assert(__VA_ARGS__, "")

#define _GL_ATTRIBUTE_CONST __attribute__((const))
#define _GL_ATTRIBUTE_PURE __attribute__((pure))
#define _GL_ATTRIBUTE_FALLTHROUGH __attribute__((fallthrough))
#define _GL_ATTRIBUTE_MAYBE_UNUSED __attribute__((unused))
#define _GL_ATTRIBUTE_NODISCARD
#define _GL_UNUSED __attribute__((unused))
#define libc_hidden_proto(name)

#define memmem gnulib_memmem
#define memrchr gnulib_memrchr
#define tsearch gnulib_tsearch
#define tfind gnulib_tfind
#define tdelete gnulib_tdelete
#define twalk gnulib_twalk
#define GNULIB_defined_tsearch 1

typedef uint32_t ucs4_t;
