/* Notices when a file's addresses do not belong to its binary, and finds the bias that fits. */
#pragma once

#include "base/tuple_table.h"
#include "symbols/locator.h"

/* A bounded number of the distinct addresses seen in one file. Empty when zeroed. */
struct bias_fit {
	struct tuple_table addresses;
	size_t named, renamed; /* of those, how many came with a name, and now have another */
};

/* `address` is before any bias. Returns whether it was kept as a new one. */
bool bias_fit_add(struct bias_fit *fit, uint64_t address);
void bias_fit_release(struct bias_fit *fit);

/* What `--bias segment` adds. */
uint64_t segment_bias(const struct binary *binary);

/* Silent unless something is doubtful. `object` is the option that chose the file, or NULL. */
void bias_fit_warn(const struct bias_fit *fit, const struct located_file *located,
		   const struct object_choice *object);
