/* Records a program, and leaves a directory for sp-decode. */
#include "record/live.h"
#include "stream/stage.h"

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
	{ 0, "categories", "LIST", "atrace's, in place of those that sp-why reads",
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

static void prepare(struct stage *stage, struct arguments *operands)
{
	enum { SHORTEST_NS = 1000000 };
	struct record_command *self = (struct record_command *)stage;
	self->request.command = *operands;
	if (self->has_duration && self->request.duration < SHORTEST_NS)
		fail("--duration must be at least 1ms");
	record_request_check(&self->request);
}

struct record_request *request_of_recorder(struct stage *recorder)
{
	return &((struct record_command *)recorder)->request;
}

static void record(struct stage *stage, struct arguments operands)
{
	(void)operands;
	stage->status = record_session(request_of_recorder(stage));
}

const struct stage_type sp_record = {
	.command = {
	.name = "sp-record",
	.task = TASK_READ,
	.operands = "[-- COMMAND [ARGUMENT]...]",
	.summary = "Record a program's frames, stacks and waits.",
	.details = "A command or --pid is recorded on this Linux machine, without root or perf.\n"
		   "--app runs the device's own recorders. Ctrl-C stops, and keeps the data.",
	.example = "sp-record -o run -- ./game && sp-why run",
	.tables = { { options } },
	},
	.size = sizeof(struct record_command),
	.stands_alone = true,
	.prepare = prepare,
	.read = record,
};
