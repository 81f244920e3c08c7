/* sort-lines BYTES: sorts lines of "TIME RANK TEXT" with hold/sorter.h, in that much memory. */
#include "base/number.h"
#include "hold/sorter.h"
#include "os/input.h"
#include "os/output.h"

int main(int argc, char **argv)
{
	uint64_t memory;
	if (argc != 2 || !parse_decimal(text_of(argv[1]), &memory))
		fail("usage: sort-lines BYTES");
	struct sorter *sorter = sorter_create((size_t)memory);
	struct input *input = input_open("-");
	struct sorter_item item;
	for (struct text rest = input_peek(input, 1 << 26); rest.size;) {
		item.bytes = text_take_until(&rest, '\n');
		if (!parse_decimal(text_take_until(&item.bytes, ' '), &item.time) ||
		    !parse_decimal(text_take_until(&item.bytes, ' '), &item.rank))
			fail("a line lacks its time or rank");
		sorter_add(sorter, item);
	}
	input_close(input);

	struct output *output = output_open(NULL);
	while (sorter_next(sorter, &item))
		output_printf(output, "%" PRIu64 " %" PRIu64 " %.*s\n", item.time, item.rank,
			      TEXT_ARG(item.bytes));
	sorter_destroy(sorter);
	output_close(output);
	return EXIT_SUCCESS;
}
