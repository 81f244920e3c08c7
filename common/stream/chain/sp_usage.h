/* The help and the completion scripts of sp. */
#pragma once

#include "cli/usage.h"
#include "stream/stage.h"

/* "decode" for sp-decode. */
static inline const char *short_program_name(const struct command *command)
{
	return command->name + strlen("sp-");
}

/* `programs` end with NULL. */
_Noreturn void sp_usage_exit(enum usage_form form, const struct stage_type *const *programs);
