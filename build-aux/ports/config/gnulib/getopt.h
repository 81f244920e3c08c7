/* GNU's getopt, under names that do not clash with the C library's. */
#pragma once

#define optarg gnulib_optarg
#define opterr gnulib_opterr
#define optind gnulib_optind
#define optopt gnulib_optopt
#define getopt gnulib_getopt
#define getopt_long gnulib_getopt_long
#define getopt_long_only gnulib_getopt_long_only

#ifndef __BEGIN_DECLS
#define __BEGIN_DECLS
#define __END_DECLS
#endif
#ifndef __THROW
#define __THROW
#endif
#define _GL_ARG_NONNULL(arguments)
#define __getopt_argv_const const
#include <getopt-core.h>
#include <getopt-ext.h>
