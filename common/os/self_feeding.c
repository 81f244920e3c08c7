#include "os/self_feeding.h"

#include <stdio.h>
#include <string.h>

#include "base/diagnostics.h"
#include "base/memory.h"

struct known_file {
	struct file_status status;
	const char *path; /* of an output */
	bool is_stream;
};

static ARRAY(struct known_file) inputs, outputs;

static bool writes_standard_output;
static char input_at_standard_output[1024]; /* its name */

static void refuse_if_both(void)
{
	if (writes_standard_output && *input_at_standard_output)
		fail("%s: the input file is the output file; write to another, or replace it with "
		     "-o",
		     input_at_standard_output);
}

static void refuse_replacing(const struct known_file *input, bool may_be_stream)
{
	for (size_t i = 0; i < outputs.count; i++) {
		const struct known_file *output = &outputs.items[i];
		if (file_is_same(output->status, input->status) &&
		    !(output->is_stream && may_be_stream))
			fail("%s is also an input, and only a stream may replace a stream; write "
			     "to another file",
			     output->path);
	}
}

void self_feeding_note_output(const char *path, bool is_stream)
{
	if (!path || strcmp(path, "-") == 0)
		return;
	ARRAY_PUSH(outputs, (struct known_file){ file_status(path), path, is_stream });
	for (size_t i = 0; i < inputs.count; i++)
		refuse_replacing(&inputs.items[i], true);
}

void self_feeding_note_stream(struct file_status input)
{
	for (size_t i = 0; i < inputs.count; i++)
		inputs.items[i].is_stream |= file_is_same(inputs.items[i].status, input);
}

void self_feeding_check_replacement(void)
{
	for (size_t i = 0; i < inputs.count; i++)
		refuse_replacing(&inputs.items[i], inputs.items[i].is_stream);
}

void self_feeding_note_input(struct file_status input, const char *name)
{
	if (input.kind != FILE_IS_REGULAR || !input.size)
		return;
	ARRAY_PUSH(inputs, (struct known_file){ .status = input });
	refuse_replacing(&inputs.items[inputs.count - 1], true);
	if (!file_is_same(input, file_status_of(STANDARD_OUTPUT)))
		return;
	snprintf(input_at_standard_output, sizeof(input_at_standard_output), "%s", name);
	refuse_if_both();
}

void self_feeding_note_standard_output(void)
{
	writes_standard_output = true;
	refuse_if_both();
}
