#include "stream/chain/sp_usage.h"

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
			     "but faster.\n"));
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

void sp_usage_exit(enum usage_form form, const struct stage_type *const *programs)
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
