#include "os/process.h"

#include <fcntl.h>
#include <signal.h>

#include "base/diagnostics.h"
#include "os/file.h"

/*
 * A file that took a closed descriptor's number would get what was meant for that. The stand-in is
 * open the wrong way, so that using it still fails.
 */
static void occupy_if_closed(int fd)
{
	if (fcntl(fd, F_GETFD) < 0 &&
	    open("/dev/null", fd == STANDARD_INPUT ? O_WRONLY : O_RDONLY) != fd)
		fail("descriptor %d is closed, and /dev/null cannot be opened in its place", fd);
}

void process_start(void)
{
	for (int fd = STANDARD_INPUT; fd <= STANDARD_ERROR; fd++)
		occupy_if_closed(fd);
	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_IGN); /* report it as the failed write it is */
}

struct text process_name(const char *first_argument)
{
	return text_base_name(text_of(first_argument));
}
