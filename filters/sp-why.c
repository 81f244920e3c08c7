/* The pipeline from a recording to its late frames and their causes, as one command. */
#include "base/escape.h"
#include "os/self_feeding.h"
#include "os/terminal.h"
#include "record/live.h"
#include "stream/chain/chain.h"

extern const struct stage_type sp_record, sp_decode, sp_frames, sp_blame, sp_hitches, sp_plot;

enum step { RECORD, DECODE, FRAMES, BLAME, PLOT, HITCHES, STEPS };

struct why {
	struct stage stage;
	const char *html, *directory;
	bool shows_pipeline;
	struct arguments given[STEPS]; /* each stage's command line */
	struct arena words;
};

static const struct option_spec options[] = {
	{ 0, "html", "FILE", "also write the report, a page for a browser",
	  INTO(struct why, html) },
	{ 0, "show-pipeline", NULL, "print the pipeline that this stands for, and run nothing",
	  INTO(struct why, shows_pipeline) },
	{ 0, "directory", "DIR", "where to keep a new recording (default: recording)",
	  INTO(struct why, directory) },
	{ 0 },
};

/* An option goes to every stage that lists it, and has the help of the first. */
static const struct forwarded_options forwarded[] = {
	{ &sp_hitches.command, "budget all top by where short causes group fail-above live format "
			       "output fixed-strings" },
	{ &sp_frames.command, "app surface marker startup live fixed-strings" },
	{ &sp_blame.command, "kinds keep-all live" },
	{ &sp_decode.command, "symfs symdir trace markers trace-offset kallsyms "
			      "proguard-mapping-file allow-truncated" },
	{ &sp_record.command, "app pid duration serial frequency symdir" },
	{ &sp_plot.command, "budget keep-all" },
	{ 0 },
};

static const struct stage_type *const types[STEPS] = { &sp_record, &sp_decode, &sp_frames,
						       &sp_blame,  &sp_plot,   &sp_hitches };

static void add_word(struct why *self, enum step step, const char *word)
{
	if (!self->given[step].count)
		ARRAY_PUSH(self->given[step], types[step]->command.name);
	if (word)
		ARRAY_PUSH(self->given[step], word);
}

static void forward(void *settings, const struct command *to, const struct option_spec *option,
		    const char *argument)
{
	struct why *self = settings;
	struct buffer name = { 0 };
	enum step step = RECORD;
	while (&types[step]->command != to)
		step++;
	buffer_printf(&name, "--%s", option->name);
	add_word(self, step, arena_copy(&self->words, buffer_text(&name)).at);
	add_word(self, step, argument);
	buffer_release(&name);
}

static bool has_word(const struct why *self, enum step step, const char *words)
{
	for (size_t i = 0; i < self->given[step].count; i++)
		if (text_is_among(text_of(self->given[step].items[i]), words))
			return true;
	return false;
}

static void add_operands(struct why *self, enum step step, struct arguments operands)
{
	for (size_t i = 0; i < operands.count; i++)
		add_word(self, step, operands.items[i]);
}

/* The options end before the operands, so only a typed -- can stand there. */
static bool is_command(struct arguments operands)
{
	return operands.count && strcmp(operands.items[-1], "--") == 0;
}

static void plan_recording(struct why *self, struct arguments operands)
{
	const char *directory = self->directory ? self->directory : "recording";
	if (operands.count && !is_command(operands))
		fail("--duration, --pid, --serial, --frequency and --directory are for a new "
		     "recording; leave them out to read %s, or put -- before it if it is a command",
		     operands.items[0]);
	add_word(self, RECORD, "-o");
	add_word(self, RECORD, directory);
	add_word(self, RECORD, operands.count ? "--" : NULL);
	add_operands(self, RECORD, operands);
	add_word(self, DECODE, *directory == '-' ? "--" : NULL);
	add_word(self, DECODE, directory);
}

static void prepare(struct stage *stage, struct arguments *operands)
{
	struct why *self = (struct why *)stage;
	for (enum step step = DECODE; step < STEPS; step++)
		add_word(self, step, NULL);
	if (!has_word(self, DECODE, "--trace --markers"))
		add_word(self, DECODE, "--join");
	add_word(self, PLOT, "report");
	add_word(self, PLOT, "-o");
	add_word(self, PLOT, self->html);
	if (is_command(*operands) || self->directory ||
	    has_word(self, RECORD, "--duration --pid --serial --frequency")) {
		plan_recording(self, *operands);
		return;
	}
	if (!operands->count && is_terminal(STANDARD_INPUT) && !self->shows_pipeline)
		fail("name a recording, or record one with sp-why -- COMMAND, or with sp-why --app "
		     "PACKAGE --duration 10s; see --help");
	self->given[RECORD].count = 0;
	add_operands(self, DECODE, *operands);
}

static void show_step(struct output *output, const struct why *self, enum step step,
		      const char *before)
{
	output_add(output, text_of(before));
	for (size_t i = 0; i < self->given[step].count; i++) {
		output_add(output, i ? TEXT(" ") : TEXT(""));
		escape_shell(&output->buffer, text_of(self->given[step].items[i]));
	}
}

/* With --html two programs read the paths, which therefore go through a file. */
static void show_pipeline(const struct why *self)
{
	struct output *output = output_open(NULL);
	bool records = self->given[RECORD].count;
	show_step(output, self, RECORD, "");
	show_step(output, self, DECODE, records ? "\n" : "");
	show_step(output, self, FRAMES, " | ");
	show_step(output, self, BLAME, " | ");
	if (self->html)
		show_step(output, self, PLOT, " -o paths.sp &&\n<paths.sp ");
	show_step(output, self, HITCHES, self->html ? " &&\n<paths.sp " : " | ");
	output_add(output, TEXT("\n"));
	output_close(output);
}

/* A stage that hands its input on, and gives it to a report as well. */
struct report_branch {
	struct stage stage;
	struct stage *report;
};

static void start_branch(struct stage *stage)
{
	struct stage *report = ((struct report_branch *)stage)->report;
	self_feeding_note_output(report->settings.output, false);
	report->view = stage->view;
	report->output = output_open(report->settings.output);
	stage_start(report);
}

static void feed_branch(struct stage *stage, const struct stream_item *item)
{
	stage_emit(stage, item);
	stage_take(((struct report_branch *)stage)->report, item);
}

static void finish_branch(struct stage *stage)
{
	struct stage *report = ((struct report_branch *)stage)->report;
	stage_finish(report);
	output_close(report->output);
	stage_destroy(report);
}

static struct stage *make_branch(struct stage *report)
{
	static const struct stage_type type = { .size = sizeof(struct report_branch),
						.start = start_branch,
						.item = feed_branch,
						.finish = finish_branch };
	struct stage *branch = stage_create(&type);
	((struct report_branch *)branch)->report = report;
	return branch;
}

static struct stage *make_stage(struct why *self, enum step step, struct arguments *operands)
{
	return stage_from_arguments(types[step], self->stage.name, self->given[step], operands);
}

static bool is_standard_output(const char *path)
{
	return !path || strcmp(path, "-") == 0;
}

static bool is_same_output(const char *a, const char *b)
{
	if (is_standard_output(a) || is_standard_output(b))
		return is_standard_output(a) && is_standard_output(b);
	return file_is_regular(a) ? file_is_same(file_status(a), file_status(b))
				  : strcmp(a, b) == 0 && file_status(a).kind == FILE_IS_MISSING;
}

/* The later stages check their options before a recording is made. */
static struct stage *make_later_stages(struct why *self)
{
	struct stage *first = NULL, **link = &first;
	for (enum step step = FRAMES; step < STEPS; step++) {
		struct arguments none;
		if (step == PLOT && !self->html)
			continue;
		*link = make_stage(self, step, &none);
		if (step == PLOT)
			*link = make_branch(*link);
		if (step == HITCHES && self->html &&
		    is_same_output(self->html, (*link)->settings.output))
			fail("the page and the table would both go to %s; give --html a file of "
			     "its own",
			     is_standard_output(self->html) ? "standard output" : self->html);
		link = &(*link)->next;
	}
	return first;
}

static int read_recordings(struct why *self, struct stage *later)
{
	struct arguments files;
	struct stage *decoder = make_stage(self, DECODE, &files);
	decoder->next = later;
	return run_linked_stages(decoder, files);
}

/* Reads the recording as it grows, in place of the directory that it is also written to. */
static int record_live(struct why *self, struct stage *recorder, struct stage *later)
{
	struct live_recording live = record_live_start(request_of_recorder(recorder));
	self->given[DECODE].items[self->given[DECODE].count - 1] = live.path;
	int status = read_recordings(self, later), recorded = record_live_finish(&live);
	stage_destroy(recorder);
	return MAX(status, recorded);
}

static int record_and_read(struct why *self, struct stage *later)
{
	struct arguments command;
	struct stage *recorder = make_stage(self, RECORD, &command);
	if (has_word(self, HITCHES, "--live"))
		return record_live(self, recorder, later);
	int recorded = run_linked_stages(recorder, command), status = read_recordings(self, later);
	return MAX(status, recorded);
}

static void run(struct stage *stage, struct arguments operands)
{
	struct why *self = (struct why *)stage;
	(void)operands;
	if (self->shows_pipeline)
		show_pipeline(self);
	else if (self->given[RECORD].count)
		stage->status = record_and_read(self, make_later_stages(self));
	else
		stage->status = read_recordings(self, make_later_stages(self));
}

static void release(struct stage *stage)
{
	struct why *self = (struct why *)stage;
	for (enum step step = RECORD; step < STEPS; step++)
		free(self->given[step].items);
	arena_release(&self->words);
}

const struct stage_type sp_why = {
	.command = {
	.name = "sp-why",
	.task = TASK_ANSWER,
	.operands = "[RECORDING... | -- COMMAND [ARGUMENT]...]",
	.summary = "Say which frames were late, and why.",
	.details = "It is the pipeline sp-decode | sp-frames | sp-blame | sp-hitches. Given a\n"
		   "command, --pid, or --app with --duration, it runs sp-record first.",
	.example = "sp-why -- ./game",
	.tables = { { options } },
	.forwarded = forwarded,
	.forward = forward,
	},
	.size = sizeof(struct why),
	.stands_alone = true,
	.prepare = prepare,
	.read = run,
	.release = release,
};
