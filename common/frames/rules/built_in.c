#include "frames/rules/built_in.h"

static const char graphics[] = {
#include "frames/rules/graphics.rules.inc"
};
static const char kinds[] = {
#include "frames/rules/kinds.rules.inc"
};

struct text built_in_rules(const char *name)
{
	if (text_is(TEXT("graphics"), name))
		return (struct text){ graphics, sizeof(graphics) };
	if (text_is(TEXT("kinds"), name))
		return (struct text){ kinds, sizeof(kinds) };
	fail("there is no built-in rule file '%.*s'; choose graphics or kinds",
	     TEXT_BRIEF(text_of(name)));
}

void rules_read_built_in(struct rules *rules, struct stream_view *view, const char *name)
{
	/* These files hold expressions, whatever -F says about the user's. */
	bool are_literal = view->patterns.are_literal;
	view->patterns.are_literal = false;
	rules_read_text(rules, view, built_in_rules(name), name);
	view->patterns.are_literal = are_literal;
}
