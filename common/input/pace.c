#include "input/pace.h"

#include "os/clock.h"
#include "os/file.h"

enum { MILLISECOND = 1000000, PATIENCE = 200 * MILLISECOND };

static bool would_wait(const struct input *input)
{
	return !input->ended && !input->unpacker && file_read_would_wait(input->fd);
}

bool input_is_live(const struct input *input, struct pace *pace)
{
	if (pace->waited < PATIENCE && would_wait(input)) {
		uint64_t start = clock_now();
		bool came = file_await_bytes(input->fd,
					     (unsigned)((PATIENCE - pace->waited) / MILLISECOND));
		pace->waited = came ? pace->waited + (clock_now() - start) : PATIENCE;
	}
	return pace->waited >= PATIENCE;
}

bool input_pauses(const struct input *input)
{
	if (!would_wait(input))
		return false;
	if (input->waiter)
		output_flush(input->waiter);
	return !file_await_bytes(input->fd, PATIENCE / MILLISECOND);
}
