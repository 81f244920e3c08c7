#include "match/rules.h"

#include "base/limits.h"
#include "match/attribute.h"
#include "os/lines.h"
#include "stream/encoding/reader.h"
#include "stream/record.h"

struct source_line {
	struct rules *rules;
	struct stream_view *view;
	const char *place;
	bool is_inline;
};

void rules_set_label(struct rules *rules, struct text label, const char *place)
{
	const char *problem = label_name_problem(label);
	if (problem)
		fail("%s: a label cannot be called '%.*s': %s", place, TEXT_BRIEF(label), problem);
	rules->label = arena_copy(&rules->arena, label);
}

static struct text check_class(const struct source_line *line, struct text name)
{
	if (!name.size || text_is(name, "-") || !is_stream_value(name))
		fail("%s: a class needs a name, other than -, without tabs or control characters",
		     line->place);
	return name;
}

static struct rule compile_rule(const struct source_line *line, struct text pattern)
{
	struct rules *rules = line->rules;
	if (rules->list.count + rules->skips.count == LIMIT_RULES)
		fail("%s: more than the limit of %d rules", line->place, LIMIT_RULES);
	return (struct rule){
		.pattern = pattern_compile(line->view, pattern, line->place),
		.source = arena_copy(&rules->arena, pattern),
		.place = arena_copy(&rules->arena, text_of(line->place)),
		.is_inline = line->is_inline,
	};
}

static void refuse_repeat(const struct source_line *line, bool is_given, struct text directive)
{
	if (is_given)
		fail("%s: %.*s is given twice; to use two rule files, run sp-classify twice",
		     line->place, TEXT_ARG(directive));
}

static void add_directive(const struct source_line *line, struct text rest)
{
	struct rules *rules = line->rules;
	struct text directive = text_take_word(&rest);
	rest = text_trim(rest);
	if (text_is(directive, "%label")) {
		refuse_repeat(line, rules->label.size, directive);
		rules_set_label(rules, rest, line->place);
	} else if (text_is(directive, "%default")) {
		refuse_repeat(line, rules->default_class.size, directive);
		rules->default_class = arena_copy(&rules->arena, check_class(line, rest));
	} else if (text_is(directive, "%policy")) {
		refuse_repeat(line, rules->has_policy, directive);
		rules->has_policy = true;
		rules->policy = (enum policy)options_choose(line->place, "nearest|priority",
							    arena_copy(&rules->arena, rest).at);
	} else if (text_is(directive, "%skip")) {
		struct rule skip = compile_rule(line, rest);
		ARRAY_PUSH(rules->skips, skip);
	} else {
		fail("%s: unknown directive '%.*s'; there are %%label, %%default, %%skip and "
		     "%%policy",
		     line->place, TEXT_BRIEF(directive));
	}
}

/* The first colon that a blank follows. */
static const char *find_separator(struct text text)
{
	for (size_t i = 0; i + 1 < text.size; i++)
		if (text.at[i] == ':' && is_blank(text.at[i + 1]))
			return text.at + i;
	return NULL;
}

static void add_line(const struct source_line *line, struct text text)
{
	text = text_trim(text);
	if (text_starts_with(text, "%")) {
		add_directive(line, text);
		return;
	}
	const char *colon = find_separator(text);
	if (!colon)
		fail("%s: expected 'CLASS: PATTERN', with a space after the colon, but found "
		     "'%.*s'",
		     line->place, TEXT_BRIEF(text));
	struct text name = check_class(line, text_trim(text_between(text.at, colon)));
	struct rule rule = compile_rule(line, text_trim(text_between(colon + 1, text_end(text))));
	rule.class_id = string_table_intern(&line->rules->classes, name);
	ARRAY_PUSH(line->rules->list, rule);
}

void rules_add_inline(struct rules *rules, struct stream_view *view, const char *line)
{
	add_line(&(struct source_line){ rules, view, "-r", true }, text_of(line));
}

/* Closes the input. */
static void read_rules(struct rules *rules, struct stream_view *view, struct input *input)
{
	struct text start = input_peek(input, strlen("samplepipe compact 1\n"));
	if (looks_like_stream(start) || text_starts_with(start, "PERFILE2"))
		fail("%s is a profile, not a rule file; name the rules first, or give them with -r",
		     input->name);
	struct buffer place = { 0 };
	for (struct text text; input_read_line(input, &text);) {
		if (memchr(text.at, '\r', text.size))
			input_fail(input,
				   "a CR inside the line; save the file with LF or CRLF line ends");
		if (!text.size || text_starts_with(text_trim(text), "#"))
			continue;
		place.size = 0;
		buffer_printf(&place, "%s:%" PRIu64, input->name, input->line);
		add_line(&(struct source_line){ rules, view, buffer_string(&place), false }, text);
	}
	if (!rules->list.count)
		fail("%s has no rules; a rule is a line 'CLASS: PATTERN'", input->name);
	buffer_release(&place);
	input_close(input);
}

void rules_read_file(struct rules *rules, struct stream_view *view, const char *path)
{
	read_rules(rules, view, input_open(path));
}

void rules_read_text(struct rules *rules, struct stream_view *view, struct text text,
		     const char *name)
{
	read_rules(rules, view, input_over(text, name));
}

void rules_check_fields(const struct rules *rules)
{
	for (size_t i = 0; i < rules->skips.count; i++)
		pattern_check_fields(rules->skips.items[i].pattern);
	for (size_t i = 0; i < rules->list.count; i++)
		pattern_check_fields(rules->list.items[i].pattern);
}

void rules_finish(const struct rules *rules)
{
	rules_check_fields(rules);
	bool needs_no_warning = false;
	for (size_t i = 0; i < rules->list.count; i++) {
		const struct rule *rule = &rules->list.items[i];
		if (rule->is_inline)
			pattern_finish(rule->pattern);
		needs_no_warning |= rule->is_inline || pattern_has_matched(rule->pattern);
	}
	if (!needs_no_warning)
		warning("no rule matched any sample; sp-classify --explain lists the hottest "
			"frames");
}

void rules_release(struct rules *rules)
{
	for (size_t i = 0; i < rules->list.count; i++)
		pattern_destroy(rules->list.items[i].pattern);
	for (size_t i = 0; i < rules->skips.count; i++)
		pattern_destroy(rules->skips.items[i].pattern);
	free(rules->list.items);
	free(rules->skips.items);
	string_table_release(&rules->classes);
	arena_release(&rules->arena);
}
