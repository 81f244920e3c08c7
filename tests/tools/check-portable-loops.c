/* check-loops, on the code that machines without SSE2 run. */
#undef __SSE2__
#include "check-loops.c" /* NOLINT(bugprone-suspicious-include) */
