#include "match/expression.h"

#include <regex.h>

#include "base/limits.h"
#include "base/memory.h"
#include "base/number.h"

/* What must be known of a regular expression's source, and that regcomp() does not tell. */

typedef ARRAY(struct literal) literal_list;

/* These two put the literals' text in `bytes`, which has room for the source. */

#define SPECIAL_BYTES ".[]()*+?{}|^$\\"

/* False, with no literals, unless it is only plain words with `|` between. */
static bool parse_literals(struct text source, char *bytes, literal_list *literals)
{
	char *out = bytes;
	struct literal literal = { .text.at = out };
	for (size_t i = 0; i <= source.size; i++) {
		bool is_last = i + 1 >= source.size || source.at[i + 1] == '|';
		if (i == source.size || source.at[i] == '|') {
			literal.text = text_between(literal.text.at, out);
			ARRAY_PUSH(*literals, literal);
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
			literals->count = 0;
			return false;
		}
	}
	return true;
}

/* The index of the `]` that closes the bracket expression at `i`, or the source's size. */
static size_t bracket_end(struct text source, size_t i)
{
	i += 1 + text_starts_with(text_after(source, i), "[^");
	for (size_t first = i; i < source.size && (source.at[i] != ']' || i == first); i++) {
		if (source.at[i] != '[' || i + 1 == source.size || !strchr(":.=", source.at[i + 1]))
			continue;
		const char closer[] = { source.at[i + 1], ']', '\0' };
		const char *end = text_find(text_after(source, i + 2), closer);
		i = end ? (size_t)(end + 1 - source.at) : source.size - 1;
	}
	return i;
}

/* Removes a byte, an escape, a bracket expression or an interval. */
static struct text take_token(struct text *rest)
{
	size_t size = rest->at[0] == '\\' ? 2 : 1;
	if (rest->at[0] == '[')
		size = bracket_end(*rest, 0) + 1;
	while (rest->at[0] == '{' && size < rest->size && rest->at[size - 1] != '}')
		size++;
	struct text token = { rest->at, MIN(size, rest->size) };
	*rest = text_after(*rest, token.size);
	return token;
}

/*
 * Appends the same expression in a form that may be put in parentheses, and in which no `*`, `+` or
 * `?` follows another: POSIX leaves that undefined, and libraries take very long over it.
 */
static void add_tidy_expression(struct buffer *out, struct text source)
{
	size_t depth = 0;
	for (bool follows_repeat = false; source.size;) {
		struct text token = take_token(&source);
		char first = token.at[0];
		bool repeats = strchr("*+?", first);
		if (first == ')' && !depth)
			buffer_add_byte(out, '\\');
		depth += first == '(';
		depth -= first == ')' && depth;
		if (!repeats || !follows_repeat)
			buffer_add(out, token);
		else if (out->bytes[out->size - 1] != first)
			out->bytes[out->size - 1] = '*';
		follows_repeat = repeats;
	}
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

/*
 * Why regcomp() must not be given it, or NULL. regcomp() recurses on groups and unrolls
 * repetitions, without bounds of its own.
 */
static const char *expression_size_problem(struct text source)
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

struct clue_search {
	struct text rest;
	char *out;
};

/* The length of the shortest, which bounds how much a list can rule out. */
static size_t worth_of(const literal_list *clues)
{
	size_t shortest = clues->count ? SIZE_MAX : 0;
	for (size_t i = 0; i < clues->count; i++)
		shortest = MIN(shortest, clues->items[i].text.size);
	return shortest;
}

static void keep_better(literal_list *best, literal_list other)
{
	bool is_better = worth_of(&other) > worth_of(best);
	free(is_better ? best->items : other.items);
	if (is_better)
		*best = other;
}

static void end_run(literal_list *best, struct text *run, const char *next)
{
	literal_list only = { 0 };
	ARRAY_PUSH(only, (struct literal){ .text = *run });
	keep_better(best, only);
	*run = (struct text){ next, 0 };
}

static literal_list clues_of_alternatives(struct clue_search *search);

static literal_list clues_of_sequence(struct clue_search *search)
{
	literal_list best = { 0 };
	struct text run = { search->out, 0 };
	while (search->rest.size && !strchr("|)", search->rest.at[0])) {
		struct text token = take_token(&search->rest);
		char last = text_end(token)[-1];
		literal_list group = { 0 };
		if (token.at[0] == '(')
			group = clues_of_alternatives(search);
		bool is_repeated = search->rest.size && strchr("*+?{", search->rest.at[0]);
		bool is_plain = token.at[0] == '\\' ? strchr(SPECIAL_BYTES, last) != NULL
						    : !strchr(SPECIAL_BYTES, token.at[0]);
		if (is_repeated)
			group.count = 0;
		keep_better(&best, group);
		if (is_plain && !is_repeated) {
			*search->out++ = last;
			run.size++;
		} else {
			end_run(&best, &run, search->out);
		}
	}
	end_run(&best, &run, search->out);
	return best;
}

/* Takes the closing parenthesis too. */
static literal_list clues_of_alternatives(struct clue_search *search)
{
	literal_list all = { 0 };
	bool each_has_some = true;
	do {
		literal_list own = clues_of_sequence(search);
		each_has_some &= own.count != 0;
		for (size_t i = 0; i < own.count; i++)
			ARRAY_PUSH(all, own.items[i]);
		free(own.items);
	} while (text_take_prefix(&search->rest, "|"));
	text_take_prefix(&search->rest, ")");
	if (!each_has_some)
		all.count = 0;
	return all;
}

/* Literals of which every match contains one, or none. The expression is valid and tidy. */
static void find_clues(struct text source, char *bytes, literal_list *clues)
{
	free(clues->items);
	*clues = clues_of_alternatives(&(struct clue_search){ source, bytes });
}

/* Up to this many bytes, a search that starts anew at each of them is still quick. */
enum { SHORT_TEXT = 256 };

struct expression {
	/* Fast path: memmem() finds plain words many times faster than regexec(). */
	literal_list literals;
	char *literal_bytes;
	bool has_regex; /* then the literals are only clues */
	regex_t regex;
	bool has_one_pass;
	regex_t one_pass; /* the same behind ^.*, so that no library tries a second start */
};

static bool compile_regex(regex_t *regex, const char *source, struct buffer *problem)
{
	int code = regcomp(regex, source, REG_EXTENDED | REG_NOSUB);
	if (code) {
		char reason[128];
		regerror(code, regex, reason, sizeof(reason));
		buffer_printf(problem,
			      "%s; put \\ before a character to match it as it is, or pass -F",
			      reason);
	}
	return !code;
}

static bool compile_regexes(struct expression *expression, const char *source,
			    struct buffer *problem)
{
	expression->has_regex = compile_regex(&expression->regex, source, problem);
	if (!expression->has_regex || !(strpbrk(source, "*+") || strstr(source, ",}")))
		return expression->has_regex;
	struct buffer anchored = { 0 };
	buffer_printf(&anchored, "^.*(%s)", source);
	expression->has_one_pass =
		compile_regex(&expression->one_pass, buffer_string(&anchored), problem);
	buffer_release(&anchored);
	return expression->has_one_pass;
}

struct expression *expression_compile(struct text source, struct buffer *problem)
{
	struct expression *expression = NEW(struct expression);
	expression->literal_bytes = allocate(source.size, 1);
	if (parse_literals(source, expression->literal_bytes, &expression->literals))
		return expression;
	struct buffer tidy = { 0 };
	add_tidy_expression(&tidy, source);
	const char *size_problem = expression_size_problem(buffer_text(&tidy));
	if (size_problem)
		buffer_add(problem, text_of(size_problem));
	if (!size_problem && compile_regexes(expression, buffer_string(&tidy), problem)) {
		find_clues(buffer_text(&tidy), expression->literal_bytes, &expression->literals);
	} else {
		expression_destroy(expression);
		expression = NULL;
	}
	buffer_release(&tidy);
	return expression;
}

struct expression *expression_of_literal(struct literal literal)
{
	struct expression *expression = NEW(struct expression);
	literal.text.at = expression->literal_bytes = text_copy(literal.text);
	ARRAY_PUSH(expression->literals, literal);
	return expression;
}

void expression_destroy(struct expression *expression)
{
	if (expression->has_regex)
		regfree(&expression->regex);
	if (expression->has_one_pass)
		regfree(&expression->one_pass);
	free(expression->literals.items);
	free(expression->literal_bytes);
	free(expression);
}

bool literal_matches(const struct literal *literal, struct text text)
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

bool expression_matches(const struct expression *expression, struct text text)
{
	bool may_match = !expression->literals.count;
	for (size_t i = 0; i < expression->literals.count && !may_match; i++)
		may_match = literal_matches(&expression->literals.items[i], text);
	if (!may_match || !expression->has_regex)
		return may_match;
	bool is_long = text.size > SHORT_TEXT && expression->has_one_pass;
	char *string = text_copy(text);
	int code =
		regexec(is_long ? &expression->one_pass : &expression->regex, string, 0, NULL, 0);
	free(string);
	if (code && code != REG_NOMATCH)
		fail("out of memory while matching a regular expression");
	return !code;
}

struct clues expression_clues(const struct expression *expression)
{
	return (struct clues){ expression->literals.items, expression->literals.count,
			       !expression->has_regex };
}
