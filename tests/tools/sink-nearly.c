/*
 * sink-nearly STEP: hands the sink 2,000 samples STEP ns apart, some of them late by up to 160 ms.
 * Each is named after its time, at such length that the dictionary fills several times.
 */
#include "input/sink/sink.h"

enum { SAMPLES = 2000, PADDING = 50000, START = 1000000000, DELAY = 40000000 };

int main(int argc, char **argv)
{
	uint64_t step;
	if (argc != 2 || !parse_decimal(text_of(argv[1]), &step))
		fail("usage: sink-nearly STEP");
	struct output *output = output_open(NULL);
	struct sink *sink =
		sink_create(output, (struct sink_settings){ .sort_bytes = DEFAULT_SORT_BYTES });
	struct dictionary *dictionary = sink_dictionary(sink);
	sink_set_input(sink, "made up", "none");
	sink_begin(sink, &(struct recording_meta){ .order = ORDER_NEARLY });

	struct buffer name = { 0 };
	size_t resets = 0;
	for (uint64_t i = 0; i < SAMPLES; i++) {
		resets += sink_checkpoint(sink);
		uint64_t time = START + i * step - i * i % 7 * DELAY;
		name.size = 0;
		buffer_printf(&name, "%" PRIu64, time);
		memset(buffer_reserve(&name, PADDING), 'x', PADDING);
		name.size += PADDING;
		struct frame leaf = { .symbol = intern_name(dictionary, buffer_text(&name)) };
		frame_id frame = intern_frame(dictionary, leaf);
		struct sample sample = { .time = time,
					 .weight = 1,
					 .count = 1,
					 .context = intern_context(dictionary, EMPTY_CONTEXT),
					 .depth = 1,
					 .frames = &frame };
		sink_sample(sink, &sample);
	}
	if (!resets)
		fail("the dictionary was never reset");
	buffer_release(&name);
	sink_end(sink);
	sink_finish(sink);
	output_close(output);
	return EXIT_SUCCESS;
}
