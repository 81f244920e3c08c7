/* Downloads by build id. libdebuginfod is loaded only here: it would triple every start-up time. */
#pragma once

#include "symbols/build_id.h"

struct debuginfod;

/* Fails when DEBUGINFOD_URLS is not set or the library is not installed. */
struct debuginfod *debuginfod_create(void);
void debuginfod_destroy(struct debuginfod *server);

enum debuginfod_part { DEBUGINFOD_DEBUG_FILE, DEBUGINFOD_EXECUTABLE };

/* The path of the cached file, for the caller to free; NULL when no server has it. */
char *debuginfod_fetch(struct debuginfod *server, enum debuginfod_part part, struct build_id id);
