#include "match/install_path.h"

#include "base/number.h"

#define APP_DIRECTORY "/app/"

/* Takes the directories that follow APP_DIRECTORY if they have such parts, and gives the package.
 */
static bool take_package(struct text *rest, struct text *package)
{
	struct text after = *rest, mark = text_take_until(&after, '/');
	if (text_starts_with(mark, "~~") && text_ends_with(mark, "=="))
		mark = text_take_until(&after, '/');
	*package = text_take_until(&mark, '-'); /* a package's name has none */
	uint64_t number;
	if (!after.size || !(text_ends_with(mark, "==") || parse_decimal(mark, &number)))
		return false;
	*rest = after;
	return true;
}

void add_without_install_marks(struct buffer *out, struct text text)
{
	for (const char *at; (at = text_find(text, APP_DIRECTORY));) {
		struct text before = text_between(text.at, at), package;
		text = text_after(text, before.size + strlen(APP_DIRECTORY));
		buffer_printf(out, "%.*s" APP_DIRECTORY, TEXT_ARG(before));
		if ((text_ends_with(before, "/data") || text_find(before, "/mnt/expand/")) &&
		    take_package(&text, &package))
			buffer_printf(out, "%.*s/", TEXT_ARG(package));
	}
	buffer_add(out, text);
}
