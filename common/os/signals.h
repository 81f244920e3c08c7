/* What Ctrl-C, and other requests to stop, do to the program. */
#pragma once

#include <stdbool.h>

/*
 * Ctrl-C reaches every stage of a pipeline, and a recorder at its head answers by finishing its
 * output. So between these calls, which nest, only a second Ctrl-C ends the program. Should it fail
 * after the first, it ends as Ctrl-C would have ended it.
 */
void first_interrupt_spare(void);
void first_interrupt_obey(void);

/* Between these calls, a request to stop only makes stop_was_requested() true. */
void stop_requests_collect(void);
void stop_requests_obey(void);
/* Whether one came since the last call. */
bool stop_was_requested(void);

/* While requests are collected, these also put off Ctrl-Z and a hangup. */
void suspension_put_off(void);
void suspension_allow(void);

/* Between these calls, a write to a pipe that nobody reads only fails. Children are unaffected. */
void closed_pipes_survive(void);
void closed_pipes_obey(void);
