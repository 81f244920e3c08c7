#include "cli/options.h"

#include <getopt.h>

#include "base/number.h"
#include "base/quantity.h"
#include "cli/usage.h"

enum { MAX_OPTIONS = 64, FIRST_LONG_CODE = 256 };

struct option_parser {
	const struct command *command;
	const struct option_spec *specs[MAX_OPTIONS + 1];
	char *settings[MAX_OPTIONS];
	struct option longs[MAX_OPTIONS + 1];
	char letters[2 * MAX_OPTIONS + 2];
	int count;
};

int options_choose(const char *what, const char *choices, const char *word)
{
	struct text rest = text_of(choices);
	for (int index = 0; rest.size; index++)
		if (text_is(text_take_until(&rest, '|'), word))
			return index;
	fail("%s: '%s' is not one of %s", what, word, choices);
}

static void store(const struct option_spec *spec, char *settings, const char *argument)
{
	char what[64] = "--";
	strncat(what, spec->name, sizeof(what) - 3);
	void *member = settings + spec->offset;
	if (spec->given)
		*(bool *)(settings + spec->given - 1) = true;
	if (spec->call) {
		spec->call(settings, argument);
	} else if (spec->kind == OPTION_FLAG) {
		*(bool *)member = true;
	} else if (spec->kind == OPTION_TEXT) {
		const char **text = member;
		if (*text && strcmp(*text, argument) != 0)
			fail("%s is given twice; it takes one value", what);
		*text = argument;
	} else if (spec->kind == OPTION_LIST) {
		ARRAY_PUSH(*(struct arguments *)member, argument);
	} else if (spec->kind == OPTION_COUNT) {
		if (!parse_decimal(text_trim(text_of(argument)), member) || !*(uint64_t *)member)
			fail("%s: '%s' is not a positive whole number", what, argument);
	} else if (spec->kind == OPTION_DURATION) {
		*(uint64_t *)member = parse_duration(what, argument);
	} else {
		*(int *)member = argument ? options_choose(what, spec->argument, argument) : 0;
	}
}

/* `settings` is NULL for an option that is forwarded. */
static void add_option(struct option_parser *parser, const struct option_spec *spec, char *settings)
{
	if (parser->count == MAX_OPTIONS)
		return;
	parser->specs[parser->count] = spec;
	parser->settings[parser->count] = settings;
	int takes = spec->is_optional ? optional_argument : required_argument;
	parser->longs[parser->count] =
		(struct option){ spec->name, spec->argument ? takes : no_argument, NULL,
				 FIRST_LONG_CODE + parser->count };
	parser->count++;
	char *end = strchr(parser->letters, '\0');
	end[0] = (char)spec->letter;
	end[1] = spec->letter && spec->argument ? ':' : '\0';
}

static void add_table(struct option_parser *parser, const struct option_spec *spec, char *settings)
{
	for (; spec && spec->name; spec++)
		add_option(parser, spec, settings);
}

static bool has_option(const struct option_parser *parser, const char *name)
{
	for (int i = 0; i < parser->count; i++)
		if (strcmp(parser->specs[i]->name, name) == 0)
			return true;
	return false;
}

static void add_forwarded(struct option_parser *parser, const struct forwarded_options *options)
{
	for (size_t i = 0; i < COMMAND_MAX_TABLES; i++)
		for (const struct option_spec *spec = options->to->tables[i].specs;
		     spec && spec->name; spec++)
			if (text_is_among(text_of(spec->name), options->names) &&
			    !has_option(parser, spec->name))
				add_option(parser, spec, NULL);
}

static void forward(const struct command *command, void *settings, const struct option_spec *spec)
{
	for (const struct forwarded_options *options = command->forwarded; options->to; options++)
		if (text_is_among(text_of(spec->name), options->names))
			command->forward(settings, options->to, spec,
					 spec->argument ? optarg : NULL);
}

/* An abbreviation would stop working when a later release adds a similar option. */
static void refuse_abbreviation(const struct option_spec *spec, char **argv)
{
	bool argument_is_apart = spec->argument && optarg == argv[optind - 1];
	struct text typed = text_of(argv[optind - 1 - argument_is_apart]);
	typed = text_take_until(&typed, '=');
	if (!text_is(text_after(typed, 2), spec->name))
		fail("unknown option %.*s; did you mean --%s?", TEXT_ARG(typed), spec->name);
}

static int find_spec(const struct option_parser *parser, int code, char **argv)
{
	const char *program = parser->command->name;
	if (code >= FIRST_LONG_CODE) {
		refuse_abbreviation(parser->specs[code - FIRST_LONG_CODE], argv);
		return code - FIRST_LONG_CODE;
	}
	for (int i = 0; i < parser->count; i++)
		if (parser->specs[i]->letter == code)
			return i;
	if (code == ':')
		fail("%s needs a value; see %s --help", argv[optind - 1], program);
	if (optopt >= FIRST_LONG_CODE)
		fail("--%s takes no value", parser->specs[optopt - FIRST_LONG_CODE]->name);
	if (optopt)
		fail("unknown option -%c; see %s --help", optopt, program);
	fail("unknown option %s; see %s --help", argv[optind - 1], program);
}

struct request {
	bool help, version, completion;
	int shell;
};

static const struct option_spec builtin[] = {
	{ 'h', "help", NULL, "show this help", INTO(struct request, help) },
	{ 0, "version", NULL, "show the version", INTO(struct request, version) },
	{ 0, "completion", "bash|zsh", "print a completion script", INTO(struct request, shell),
	  GIVEN(struct request, completion) },
	{ 0 },
};

struct arguments options_parse(const struct command *command, void *settings, int argc, char **argv)
{
	struct request asked = { 0 };
	struct option_parser parser = { .command = command, .letters = ":" };
	for (size_t i = 0; command->forwarded && command->forwarded[i].to; i++)
		add_forwarded(&parser, &command->forwarded[i]);
	for (size_t i = 0; i < COMMAND_MAX_TABLES; i++)
		add_table(&parser, command->tables[i].specs,
			  (char *)settings + command->tables[i].offset);
	add_table(&parser, builtin, (char *)&asked);

	optind = 0; /* starts afresh, for the next stage of a chain */
	for (int code;
	     (code = getopt_long(argc, argv, parser.letters, parser.longs, NULL)) != -1;) {
		int index = find_spec(&parser, code, argv);
		if (parser.settings[index])
			store(parser.specs[index], parser.settings[index], optarg);
		else
			forward(command, settings, parser.specs[index]);
		if (asked.help)
			usage_exit(USAGE_HELP, command, parser.specs);
		if (asked.version)
			usage_exit(USAGE_VERSION, command, parser.specs);
		if (asked.completion)
			usage_exit(asked.shell ? USAGE_ZSH : USAGE_BASH, command, parser.specs);
	}
	return (struct arguments){ (const char **)argv + optind, (size_t)(argc - optind), 0 };
}

void options_release(const struct command *command, void *settings)
{
	for (const struct option_table *table = command->tables;
	     table < command->tables + COMMAND_MAX_TABLES; table++) {
		for (const struct option_spec *spec = table->specs; spec && spec->name; spec++) {
			struct arguments *list =
				(void *)((char *)settings + table->offset + spec->offset);
			if (spec->kind != OPTION_LIST)
				continue;
			free(list->items);
			list->items = NULL;
		}
	}
}

const char *operands_take(struct arguments *operands, const char *what)
{
	if (!operands->count)
		fail("missing %s; see --help", what);
	operands->count--;
	return *operands->items++;
}

struct arguments operands_or_standard_input(struct arguments files)
{
	static const char *const standard_input[] = { "-" };
	return files.count ? files : (struct arguments){ (const char **)standard_input, 1, 0 };
}
