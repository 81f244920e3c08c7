#include "stream/chain/chain.h"

#include "cli/usage.h"
#include "os/process.h"
#include "os/self_feeding.h"
#include "stream/chain/driver.h"

/* The help and the completion scripts of sp. */

/* "decode" for sp-decode. */
static inline const char *short_program_name(const struct command *command)
{
	return command->name + strlen("sp-");
}

static void print_help(struct buffer *out, const struct stage_type *const *programs)
{
	static const char *const headings[TASK_COUNT] = {
		[TASK_READ] = "Record and read",
		[TASK_EDIT] = "Narrow and label",
		[TASK_ANSWER] = "Answer",
		[TASK_SHOW] = "Draw and export",
	};
	buffer_add(out, TEXT("Usage: sp STAGE [ARGUMENT]... [then STAGE [ARGUMENT]...]...\n"
			     "Run samplepipe's filters as one process: the same as their pipeline, "
			     "but faster.\nTo learn why frames were late, start with sp why.\n"));
	for (enum task task = 0; task < TASK_COUNT; task++) {
		buffer_printf(out, "\n%s:\n", headings[task]);
		for (const struct stage_type *const *at = programs; *at; at++)
			if ((*at)->command.task == task)
				buffer_printf(out, "  %-10s %s\n",
					      short_program_name(&(*at)->command),
					      (*at)->command.summary);
	}
	buffer_add(out, TEXT("\nOnly the first stage takes input files, and only the last -o.\n"
			     "sp help STAGE shows a stage's options. sp also takes --version and "
			     "--completion bash|zsh.\n"
			     "\nExample:\n  sp decode perf.data then select thread~Render then "
			     "aggregate --by symbol\n"
			     "\nSee sp(1) and samplepipe(7).\n"));
}

static void add_names(struct buffer *out, const struct stage_type *const *programs)
{
	for (; *programs; programs++)
		buffer_printf(out, " %s", short_program_name(&(*programs)->command));
}

/* Each script finds the stage under the cursor, and asks that stage for its own script. */
static void print_bash(struct buffer *out, const struct stage_type *const *programs)
{
	buffer_add(out, TEXT("_sp() {\n\tlocal i start=1 stages='"));
	add_names(out, programs);
	buffer_add(out, TEXT(" '\n"
			     "\tfor ((i = 1; i < COMP_CWORD; i++)); do\n"
			     "\t\t[[ ${COMP_WORDS[i]} == then || $i${COMP_WORDS[i]} == 1help ]] && "
			     "start=$((i + 1))\n"
			     "\tdone\n"
			     "\tlocal stage=${COMP_WORDS[start]}\n"
			     "\tif ((start == COMP_CWORD)); then\n"
			     "\t\tmapfile -t COMPREPLY < <(compgen -W \"$stages\" -- \"$2\")\n"
			     "\telif [[ $2 == the ]]; then\n"
			     "\t\tCOMPREPLY=(then)\n"
			     "\telif [[ $stages == *\" $stage \"* ]]; then\n"
			     "\t\teval \"$(sp \"$stage\" --completion bash)\"\n"
			     "\t\t\"_sp-$stage\" \"$@\"\n"
			     "\tfi\n}\n"
			     "complete -o default -F _sp sp\n"));
}

static void print_zsh(struct buffer *out, const struct stage_type *const *programs)
{
	buffer_add(out, TEXT("#compdef sp\nlocal -a stages=("));
	add_names(out, programs);
	buffer_add(out, TEXT(" )\n"
			     "local start=${${words[1,CURRENT-1]}[(I)then]}\n"
			     "(( start )) || start=1\n"
			     "shift $start words\n"
			     "(( CURRENT -= start ))\n"
			     "if (( CURRENT == 1 )) || [[ $words[1] == help ]]; then\n"
			     "\tcompadd -a stages\n"
			     "elif (( $stages[(Ie)$words[1]] )); then\n"
			     "\tcompadd then\n"
			     "\teval \"$(sp $words[1] --completion zsh | tail -n +2)\"\n"
			     "fi\n"));
}

/* `programs` end with NULL. */
static void sp_usage_exit(enum usage_form form, const struct stage_type *const *programs)
{
	struct output *output = output_open(NULL);
	if (form == USAGE_HELP)
		print_help(&output->buffer, programs);
	else if (form == USAGE_BASH)
		print_bash(&output->buffer, programs);
	else if (form == USAGE_ZSH)
		print_zsh(&output->buffer, programs);
	else
		output_printf(output, "sp (samplepipe) %s\n", SAMPLEPIPE_VERSION);
	output_close(output);
	exit(EXIT_SUCCESS);
}

struct stage_chain {
	struct stage *first, *last;
	struct arguments files;
};

static void start_process(void)
{
	process_start();
	process_tune_heap();
}

static void check_link(const struct stage *before, const struct stage_type *type)
{
	const char *name = short_program_name(&type->command);
	const char *earlier = short_program_name(&before->type->command);
	diagnostics_program = "sp";
	if (type->stands_alone)
		fail("%s is not a stage; run it by itself", name);
	if (type->read)
		fail("%s reads files of its own, so it must be the first stage", name);
	if (before->writes_report)
		fail("%s writes no stream here, so it must be the last stage", earlier);
	if (before->settings.output)
		fail("only the last stage takes -o; move it from %s to the end", earlier);
}

static struct stage *make_stage(const struct stage_type *type, const char *name, bool is_first,
				struct arguments words, struct arguments *operands)
{
	struct stage *stage = stage_create(type);
	diagnostics_program = stage->name = name;
	stage->is_first = is_first;
	*operands = options_parse(&type->command, stage, (int)words.count, (char **)words.items);
	if (stage->settings.compact && stage->settings.text)
		fail("-c and --text ask for different encodings; give one");
	if (type->prepare)
		type->prepare(stage, operands);
	return stage;
}

struct stage *stage_from_arguments(const struct stage_type *type, const char *name,
				   struct arguments words, struct arguments *operands)
{
	return make_stage(type, name, type->read, words, operands);
}

/* argv[0] is not looked at. */
static void add_stage(struct stage_chain *chain, const struct stage_type *type, int argc,
		      char **argv)
{
	struct stage *before = chain->last;
	if (before)
		check_link(before, type);
	struct arguments operands;
	struct stage *stage =
		make_stage(type, type->command.name, !before,
			   (struct arguments){ (const char **)argv, (size_t)argc }, &operands);
	if (!before) {
		chain->first = stage;
		chain->files = operands;
	} else if (operands.count > 1 || (operands.count && strcmp(operands.items[0], "-") != 0)) {
		fail("only the first stage takes input files; leave out %s, or put then before it "
		     "if it is a stage",
		     operands.items[0]);
	} else {
		before->next = stage;
	}
	chain->last = stage;
}

static int run_alone(struct stage *program, struct arguments operands)
{
	program->type->read(program, operands);
	int status = program->status;
	stage_destroy(program);
	return status;
}

static int run_chain(struct stage_chain *chain)
{
	if (chain->first->type->stands_alone)
		return run_alone(chain->first, chain->files);
	const char *path = chain->last->settings.output;
	self_feeding_note_output(path, !chain->last->writes_report);
	return drive_stages(chain->first, chain->files, output_open(path));
}

int run_linked_stages(struct stage *first, struct arguments files)
{
	struct stage_chain chain = { first, first, files };
	while (chain.last->next)
		chain.last = chain.last->next;
	return run_chain(&chain);
}

int run_program(const struct stage_type *type, int argc, char **argv)
{
	struct stage_chain chain = { 0 };
	start_process();
	add_stage(&chain, type, argc, argv);
	return run_chain(&chain);
}

static const struct stage_type *find_program(const struct stage_type *const *programs,
					     struct text name)
{
	text_take_prefix(&name, "sp-");
	while (*programs && !text_is(name, short_program_name(&(*programs)->command)))
		programs++;
	return *programs;
}

static const struct stage_type *require_program(const struct stage_type *const *programs,
						const char *name)
{
	diagnostics_program = "sp";
	const struct stage_type *type = find_program(programs, text_of(name));
	if (!type)
		fail("unknown %s '%s'; sp help lists the stages", *name == '-' ? "option" : "stage",
		     name);
	return type;
}

static int run_stages(const struct stage_type *const *programs, int argc, char **argv)
{
	struct stage_chain chain = { 0 };
	start_process();
	int start = 0;
	do {
		diagnostics_program = "sp";
		if (start == argc)
			fail("a stage must follow then; sp help lists them");
		const struct stage_type *type = require_program(programs, argv[start]);
		int end = start + 1;
		while (end < argc && (type->stands_alone || strcmp(argv[end], "then") != 0))
			end++;
		add_stage(&chain, type, end - start, argv + start);
		start = end + 1;
	} while (start <= argc);
	return run_chain(&chain);
}

int run_sp(const struct stage_type *const *programs, int argc, char **argv)
{
	const struct stage_type *named =
		argc ? find_program(programs, process_name(argv[0])) : NULL;
	if (named)
		return run_program(named, argc, argv);
	diagnostics_program = "sp";
	const char *word = argc > 1 ? argv[1] : "help";
	if (argc > 2 && strcmp(word, "help") == 0)
		return run_program(require_program(programs, argv[2]), 2,
				   (char *[]){ argv[2], "--help", NULL });
	if (text_is_among(text_of(word), "help --help -h"))
		sp_usage_exit(USAGE_HELP, programs);
	if (strcmp(word, "--version") == 0)
		sp_usage_exit(USAGE_VERSION, programs);
	if (strcmp(word, "--completion") == 0)
		sp_usage_exit(options_choose(word, "bash|zsh", argc > 2 ? argv[2] : "")
				      ? USAGE_ZSH
				      : USAGE_BASH,
			      programs);
	return run_stages(programs, argc - 1, argv + 1);
}
