/* Runs the recorders, and leaves a directory for sp-decode. */
#include "record/session.h"
#include "stream/stage.h"

#define NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

struct record_command {
	struct stage stage;
	struct record_request request;
	bool has_duration;
};

static const struct option_spec options[] = {
	{ 'o', "output", "DIR", "the directory to write (default: recording)",
	  INTO(struct record_command, request.directory) },
	{ 0, "pid", "PID", "record this running process",
	  INTO(struct record_command, request.pid) },
	{ 0, "app", "PACKAGE", "record this Android app, through adb",
	  INTO(struct record_command, request.app) },
	{ 0, "duration", "D", "stop after D, such as 10s",
	  DURATION_INTO(struct record_command, request.duration),
	  GIVEN(struct record_command, has_duration) },
	{ 0, "serial", "SERIAL", "the device, when there are several",
	  INTO(struct record_command, request.serial) },
	{ 0, "categories", "LIST", "atrace's, beside sched (default: gfx,view,am,dalvik)",
	  INTO(struct record_command, request.categories) },
	{ 0, "frequency", "N", "take N samples a second (default: 1000)",
	  INTO(struct record_command, request.frequency) },
	{ 0, "call-graph", UNWINDING_CHOICES, "unwind by DWARF (default) or by frame pointers",
	  INTO(struct record_command, request.unwinding) },
	{ 0, "symdir", "DIR", "note that unstripped binaries are under DIR",
	  INTO(struct record_command, request.symdirs) },
	{ 0, "dry-run", NULL, "print the commands, and run none",
	  INTO(struct record_command, request.dry_run) },
	{ 0 },
};

/* simpleperf hands the package's name to a shell of its own, so quoting it would not do. */
static void check_app(const struct record_request *request)
{
	const char *app = request->app, *categories = request->categories;
	if (!*app || app[strspn(app, NAME_BYTES ".")])
		fail("--app: '%s' is not a package's name, such as com.example.game; `adb shell pm "
		     "list packages` lists them",
		     app);
	if (categories && categories[strspn(categories, NAME_BYTES ",")])
		fail("--categories: '%s' is not a list such as gfx,view,input", categories);
	if (!request->duration)
		fail("--app needs --duration, such as --duration 10s");
}

static void prepare(struct stage *stage, struct arguments *operands)
{
	enum { SHORTEST_NS = 1000000, DEFAULT_FREQUENCY = 1000 };
	struct record_command *self = (struct record_command *)stage;
	struct record_request *request = &self->request;
	request->command = *operands;
	int targets = (operands->count > 0) + (request->pid > 0) + (request->app != NULL);
	if (targets != 1)
		fail("name %s to record: -- COMMAND, --pid PID or --app PACKAGE",
		     targets ? "only one thing" : "what");
	if (self->has_duration && request->duration < SHORTEST_NS)
		fail("--duration must be at least 1ms");
	if (request->app)
		check_app(request);
	else if (request->serial || request->categories)
		fail("--serial and --categories are for Android, and need --app PACKAGE");
	if (!request->directory)
		request->directory = "recording";
	if (!*request->directory || !strcmp(request->directory, "-"))
		fail("-o takes a directory; a recording cannot go to standard output");
	if (!request->frequency)
		request->frequency = DEFAULT_FREQUENCY;
}

static void record(struct stage *stage, struct arguments operands)
{
	(void)operands;
	stage->status = record_session(&((struct record_command *)stage)->request);
}

const struct stage_type sp_record = {
	.command = {
	.name = "sp-record",
	.task = TASK_READ,
	.operands = "[-- COMMAND [ARGUMENT]...]",
	.summary = "Record stacks, scheduler events and markers, for sp-decode.",
	.details = "A command or --pid is recorded by Linux perf, and --app by the device's\n"
		   "simpleperf and atrace. Ctrl-C stops them and keeps the data.",
	.example = "sp-record -o run --app com.example.game --duration 10s && sp-decode --info run",
	.tables = { { options } },
	},
	.size = sizeof(struct record_command),
	.stands_alone = true,
	.prepare = prepare,
	.read = record,
};
