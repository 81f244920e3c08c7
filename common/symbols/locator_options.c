#include "symbols/locator.h"

struct locator_settings locator_settings;

static void add_object(const char *argument)
{
	const char *equals = strchr(argument, '=');
	if (!equals || equals == argument || !equals[1])
		fail("--object: '%s' is not TEXT=ELF, as in libfoo=out/libfoo.so", argument);
	ARRAY_PUSH(locator_settings.objects, (struct object_choice){ .argument = argument });
}

static void set_bias(const char *argument)
{
	if (!locator_settings.objects.count)
		fail("--bias must follow the --object that it applies to");
	struct object_choice *object =
		&locator_settings.objects.items[locator_settings.objects.count - 1];
	if (object->bias_kind != BIAS_NONE)
		fail("--bias is given twice for --object %s", object->argument);
	struct text typed = text_trim(text_of(argument));
	object->bias_kind = text_is(typed, "segment") ? BIAS_SEGMENT : BIAS_NUMBER;
	bool is_negative = text_take_prefix(&typed, "-");
	if (object->bias_kind == BIAS_NUMBER && !parse_hex(typed, &object->bias))
		fail("--bias: '%s' is neither a hexadecimal number nor 'segment'", argument);
	if (is_negative)
		object->bias = -object->bias;
}

const struct option_spec locator_options[] = {
	FINDER_OPTIONS(locator_settings.finder),
	{ 0, "object", "TEXT=ELF",
	  "use ELF for files whose path contains TEXT, whatever its build id", .call = add_object },
	{ 0, "bias", "HEX|segment", "add this to the addresses of the preceding --object",
	  .call = set_bias },
	{ 0, "strict", NULL, "fail when a file that was offered has the wrong build id",
	  .flag = &locator_settings.finder.strict },
	{ 0, "debuginfod", NULL, "download missing files from the servers in DEBUGINFOD_URLS",
	  .flag = &locator_settings.finder.debuginfod },
	{ 0 },
};
