#include "match/expression.h"

#include <regex.h>

#include "base/buffer.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/number.h"

struct literal {
	struct text text;
	bool at_start, at_end;
};

struct expression {
	ARRAY(struct literal) literals; /* the alternatives, when that is all there is */
	char *literal_bytes;
	regex_t regex; /* otherwise */
};

#define SPECIAL_BYTES ".[]()*+?{}|^$\\"

/*
 * Fast path: most expressions are plain words with `|` between, and memmem() finds those many times
 * faster than regexec().
 */
static bool compile_literals(struct expression *expression, struct text source)
{
	char *out = expression->literal_bytes = allocate(source.size, 1);
	struct literal literal = { .text.at = out };
	for (size_t i = 0; i <= source.size; i++) {
		bool is_last = i + 1 >= source.size || source.at[i + 1] == '|';
		if (i == source.size || source.at[i] == '|') {
			literal.text = text_between(literal.text.at, out);
			ARRAY_PUSH(expression->literals, literal);
			literal = (struct literal){ .text.at = out };
		} else if (source.at[i] == '^' && out == literal.text.at) {
			literal.at_start = true;
		} else if (source.at[i] == '$' && is_last) {
			literal.at_end = true;
		} else if (!strchr(SPECIAL_BYTES, source.at[i])) {
			*out++ = source.at[i];
		} else if (source.at[i] == '\\' && i + 1 < source.size &&
			   strchr(SPECIAL_BYTES, source.at[i + 1])) {
			*out++ = source.at[++i];
		} else {
			expression->literals.count = 0;
			return false;
		}
	}
	return true;
}

static bool literal_matches(const struct literal *literal, struct text text)
{
	size_t size = literal->text.size;
	if (size > text.size || (literal->at_start && literal->at_end && size != text.size))
		return false;
	if (literal->at_start)
		return text_equal((struct text){ text.at, size }, literal->text);
	if (literal->at_end)
		return text_equal(text_after(text, text.size - size), literal->text);
	return memmem(text.at, text.size, literal->text.at, size) != NULL;
}

/* The index of the `]` that closes the bracket expression at `i`. */
static size_t bracket_end(struct text source, size_t i)
{
	i += 1 + text_starts_with(text_after(source, i), "[^");
	for (size_t first = i; i < source.size && (source.at[i] != ']' || i == first); i++) {
		const char *end = text_find(text_after(source, i), ":]");
		if (text_starts_with(text_after(source, i), "[:") && end)
			i = (size_t)(end + 1 - source.at);
	}
	return i;
}

/* How many copies of its operand regcomp() makes for the repetition that starts the text. */
static uint64_t copies_for(struct text text)
{
	if (!text_take_prefix(&text, "{"))
		return text.at[0] == '+' ? 2 : 1;
	struct text bounds = text_take_until(&text, '}');
	uint64_t least = 1, most = 1;
	parse_decimal(text_take_until(&bounds, ','), &least);
	parse_decimal(bounds, &most);
	return MIN(MAX(least, most), LIMIT_EXPRESSION_SIZE) + 1;
}

/* regcomp() recurses on groups and unrolls repetitions, without bounds of its own. */
static const char *size_problem(struct text source)
{
	uint64_t starts[LIMIT_PATTERN_NESTING];
	uint64_t size = 0, operand_start = 0;
	size_t depth = 0;
	for (size_t i = 0; i < source.size && size <= LIMIT_EXPRESSION_SIZE; i++, size++) {
		char byte = source.at[i];
		if (byte == '(' && depth == LIMIT_PATTERN_NESTING)
			return "its groups nest deeper than the limit of 100";
		if (byte == '\\' && i + 1 < source.size && strchr("123456789", source.at[i + 1]))
			return "extended regular expressions have no back-references";
		if (byte == '\\' && i + 1 < source.size && source.at[i + 1] == 'd')
			return "POSIX has no \\d; write [0-9]";
		if (strchr("*+?{", byte)) {
			size += (size - operand_start) * (copies_for(text_after(source, i)) - 1);
			while (byte == '{' && i + 1 < source.size && source.at[i] != '}')
				i++;
			continue;
		}
		operand_start = byte == ')' && depth ? starts[--depth] : size;
		if (byte == '(')
			starts[depth++] = size;
		i = byte == '[' ? bracket_end(source, i) : i + (byte == '\\');
	}
	return size > LIMIT_EXPRESSION_SIZE ? "with its repetitions written out, it is longer than "
					      "the limit of 4096; split it with 'or'"
					    : NULL;
}

struct expression *expression_compile(struct text source, const char *place)
{
	struct expression *expression = NEW(struct expression);
	if (compile_literals(expression, source))
		return expression;
	const char *problem = size_problem(source);
	if (problem)
		fail("%s: bad regular expression '%.*s': %s", place, TEXT_BRIEF(source), problem);
	char *string = text_copy(source);
	int code = regcomp(&expression->regex, string, REG_EXTENDED | REG_NOSUB);
	free(string);
	if (code) {
		char reason[128];
		regerror(code, &expression->regex, reason, sizeof(reason));
		fail("%s: bad regular expression '%.*s': %s; put \\ before a character to match it "
		     "as it is",
		     place, TEXT_BRIEF(source), reason);
	}
	return expression;
}

bool expression_matches(const struct expression *expression, struct text text)
{
	for (size_t i = 0; i < expression->literals.count; i++)
		if (literal_matches(&expression->literals.items[i], text))
			return true;
	if (expression->literals.count)
		return false;
	char *string = text_copy(text);
	bool matches = regexec(&expression->regex, string, 0, NULL, 0) == 0;
	free(string);
	return matches;
}

void expression_destroy(struct expression *expression)
{
	if (!expression->literals.count)
		regfree(&expression->regex);
	free(expression->literals.items);
	free(expression->literal_bytes);
	free(expression);
}
