/*
 * decode-tightly BYTES FILE: sp-decode with that little memory to sort in, so that a small input
 * goes through temporary files.
 */
#include "input/format.h"

int main(int argc, char **argv)
{
	uint64_t bytes;
	if (argc != 3 || !parse_decimal(text_of(argv[1]), &bytes))
		fail("usage: decode-tightly BYTES FILE");
	struct finder_settings finder_settings = { 0 };
	struct decode_options options = { .finder = finder_create(&finder_settings) };
	struct output *output = output_open(NULL);
	struct sink *sink = sink_create(output, (struct sink_settings){ .sort_bytes = bytes });
	struct input *input = input_open(argv[2]);
	const struct format *format = format_of(input);
	sink_set_input(sink, input->name, format->name);
	format->read(input, &options, sink);
	input_close(input);
	sink_finish(sink);
	output_close(output);
	finder_destroy(options.finder);
	return EXIT_SUCCESS;
}
