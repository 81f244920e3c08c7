#include "os/self_feeding.h"

#include <stdio.h>

#include "base/diagnostics.h"

static bool writes_standard_output;
static char input_at_standard_output[1024]; /* its name */

static void refuse_if_both(void)
{
	if (writes_standard_output && *input_at_standard_output)
		fail("%s: the input file is the output file; write to another, or replace it with "
		     "-o",
		     input_at_standard_output);
}

void self_feeding_note_input(struct file_status input, const char *name)
{
	if (input.kind != FILE_IS_REGULAR || !input.size ||
	    !file_is_same(input, file_status_of(STANDARD_OUTPUT)))
		return;
	snprintf(input_at_standard_output, sizeof(input_at_standard_output), "%s", name);
	refuse_if_both();
}

void self_feeding_note_standard_output(void)
{
	writes_standard_output = true;
	refuse_if_both();
}
