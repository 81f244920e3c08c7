#include "record/live.h"

#include <stdio.h>

#include "os/host.h"
#include "os/launch.h"
#include "os/signals.h"

struct live_recording record_live_start(struct record_request *request)
{
	host_require_linux("--live");
	record_request_check(request);
	if (request->app)
		fail("--live needs a command on this machine; a device gives its recording only at "
		     "the end");
	struct live_recording live;
	live.pid = fork_with_pipe(&live.fd);
	if (!live.pid) {
		request->live_fd = live.fd;
		_Exit(record_session(request));
	}
	first_interrupt_spare();
	while (!file_await_bytes(live.fd, 1000))
		continue;
	if (pipe_has_run_out(live.fd))
		quick_exit(record_live_finish(&live));
	snprintf(live.path, sizeof(live.path), "/proc/self/fd/%d", live.fd);
	return live;
}

int record_live_finish(struct live_recording *live)
{
	struct child recorder = { .process = live->pid, .is_attached = true };
	file_close(live->fd);
	child_wait(&recorder);
	first_interrupt_obey();
	return child_succeeded(&recorder) ? 0 : EXIT_ERROR;
}
