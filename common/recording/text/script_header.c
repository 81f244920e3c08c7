#include "recording/text/script_line.h"

/* Columns, with the blanks before them. A thread id's is at most 8 wide, and a name's 16. */
enum { PERIOD_WIDTH = 10, ADDRESS_WIDTH = 17 };

enum { NANOSECOND_DIGITS = 9, NANOSECONDS = 1000000000 };

static bool is_digits(struct text text)
{
	uint64_t number;
	return parse_decimal(text, &number);
}

/* Removes the last word. */
static struct text take_last_word(struct text *text)
{
	*text = text_trim_end(*text);
	const char *end = text_end(*text);
	while (text->size && !is_blank(text->at[text->size - 1]))
		text->size--;
	return text_between(text_end(*text), end);
}

static size_t column_width(struct text line, struct text word)
{
	struct text before = text_trim_end(text_between(line.at, word.at));
	return (size_t)(text_end(word) - text_end(before));
}

/* "677.680573:", in seconds. */
static bool parse_time(struct text word, uint64_t *time)
{
	if (!text_ends_with(word, ":"))
		return false;
	struct text decimals = { word.at, word.size - 1 };
	uint64_t seconds, fraction;
	if (!parse_decimal(text_take_until(&decimals, '.'), &seconds) ||
	    decimals.size > NANOSECOND_DIGITS || !parse_decimal(decimals, &fraction))
		return false;
	for (size_t digits = decimals.size; digits < NANOSECOND_DIGITS; digits++)
		fraction *= 10;
	if (__builtin_mul_overflow(seconds, NANOSECONDS, time) ||
	    __builtin_add_overflow(*time, fraction, time))
		*time = NO_TIME;
	return true;
}

/* "[001]" */
static bool parse_cpu(struct text word, int64_t *cpu)
{
	return word.size >= 5 && word.at[0] == '[' && text_ends_with(word, "]") &&
	       parse_signed((struct text){ word.at + 1, word.size - 2 }, cpu);
}

/* "8413" or "8411/8413" */
static bool parse_ids(struct text word, int64_t *pid, int64_t *tid)
{
	int64_t first, second;
	const char *slash = word.size ? memchr(word.at, '/', word.size) : NULL;
	if (!parse_signed(text_take_until(&word, '/'), &first) ||
	    (slash && !parse_signed(word, &second)))
		return false;
	*pid = slash ? first : NO_ID;
	*tid = slash ? second : first;
	return true;
}

static bool is_number_field(struct text word)
{
	int64_t ignored;
	return parse_ids(word, &ignored, &ignored) || parse_cpu(word, &ignored);
}

/* The letters of -F +misc, which are padded on the right. */
static bool is_misc_field(struct text word, struct text text)
{
	for (size_t i = 0; i < word.size; i++)
		if (!word.at[i] || !strchr("KUHGgMESp", word.at[i]))
			return false;
	return word.size && word.size <= 3 && text_end(text) - text_end(word) >= 3;
}

/* Reads "NAME IDS [CPU] MISC" from the right. */
static void parse_thread(struct text text, struct script_header *header)
{
	struct text rest = text, word = take_last_word(&rest);
	if (is_misc_field(word, text)) {
		text = rest;
		word = take_last_word(&rest);
	}
	if (parse_cpu(word, &header->cpu)) {
		text = rest;
		word = take_last_word(&rest);
	}
	if (parse_ids(word, &header->pid, &header->tid))
		text = rest;
	header->is_from_simpleperf = text_ends_with(text, "\t");
	header->thread_name = text_trim(text);
}

/* The same where no time stands between the thread and a period, if there is one. */
static void parse_thread_and_period(struct text text, struct script_header *header)
{
	struct text rest = text, word = take_last_word(&rest), earlier = rest;
	struct text previous = take_last_word(&earlier);
	bool follows_ids =
		is_number_field(previous) && previous.at[0] != '[' && !is_digits(previous);
	bool follows_cpu = parse_cpu(previous, &(int64_t){ 0 });
	header->has_period =
		(follows_ids || follows_cpu || column_width(text, word) >= PERIOD_WIDTH) &&
		parse_decimal(word, &header->period);
	parse_thread(header->has_period ? rest : text, header);
}

/* The last word that fills an address's column, since -F +addr prints another before it. */
static const char *find_leaf(struct text text)
{
	const char *found = NULL;
	uint64_t address;
	for (struct text rest = text, word; (word = text_take_word(&rest)).size;)
		if (column_width(text, word) >= ADDRESS_WIDTH && parse_hex(word, &address))
			found = word.at;
	return found;
}

/* Reads what follows the event: a tracepoint's text, which is dropped, and a leaf. */
static void parse_leaf(struct text text, struct script_header *header)
{
	const char *leaf = find_leaf(text);
	if (leaf)
		text = text_between(leaf, text_end(text));
	header->has_leaf = parse_script_frame(text, &header->leaf) &&
			   (leaf || text_starts_with(header->leaf.file, "/") ||
			    text_starts_with(header->leaf.file, "["));
}

static struct text after_word(struct text line, struct text word)
{
	return text_between(text_end(word), text_end(line));
}

static bool is_event(struct text word)
{
	return word.size > 1 && text_ends_with(word, ":");
}

static void parse_after_time(struct text text, struct script_header *header)
{
	struct text rest = text, word = text_take_word(&rest);
	if (column_width(text, word) < ADDRESS_WIDTH && parse_decimal(word, &header->period)) {
		header->has_period = true;
		text = after_word(text, word);
		word = text_take_word(&rest);
	}
	if (is_event(word)) {
		header->event = (struct text){ word.at, word.size - 1 };
		text = after_word(text, word);
	}
	parse_leaf(text, header);
}

static bool parse_with_time(struct text line, struct script_header *header)
{
	for (struct text rest = line, word; (word = text_take_word(&rest)).size;) {
		if (!parse_time(word, &header->time))
			continue;
		/* The time's own column is 13 wide, and its padding must not pass for -F +misc's.
		 */
		struct text before = text_between(line.at, word.at);
		size_t padding = word.size < 13 ? 13 - word.size : 0;
		before.size -= MIN(padding, column_width(line, word) - word.size);
		parse_thread(before, header);
		parse_after_time(after_word(line, word), header);
		return true;
	}
	return false;
}

/* A name such as "tmux: server" looks like an event, so prefer a word that follows a number. */
static bool parse_with_event(struct text line, struct script_header *header)
{
	struct text event = TEXT(""), previous = TEXT("");
	for (struct text rest = line, word; (word = text_take_word(&rest)).size; previous = word) {
		bool is_numbered = is_number_field(previous);
		struct text tail = after_word(line, word);
		if (is_event(word) && (is_numbered || !tail.size || find_leaf(tail)))
			event = word;
		if (event.at == word.at && is_numbered)
			break;
		if (text_end(word) - line.at > 256)
			break;
	}
	if (!event.size)
		return false;
	header->event = (struct text){ event.at, event.size - 1 };
	parse_thread_and_period(text_between(line.at, event.at), header);
	parse_leaf(after_word(line, event), header);
	return true;
}

static bool parse_with_numbers(struct text line, struct script_header *header)
{
	const char *leaf = find_leaf(line);
	if (leaf) {
		header->has_leaf =
			parse_script_frame(text_between(leaf, text_end(line)), &header->leaf);
		line = text_trim_end(text_between(line.at, leaf));
	}
	parse_thread_and_period(line, header);
	return leaf || header->has_period || header->tid != NO_ID || header->cpu != NO_ID;
}

enum header_evidence parse_script_header(struct text line, struct script_header *header)
{
	*header = (struct script_header){ .thread_name = TEXT(""),
					  .event = TEXT(""),
					  .record = TEXT(""),
					  .pid = NO_ID,
					  .tid = NO_ID,
					  .cpu = NO_ID,
					  .time = NO_TIME };
	const char *record = text_find(line, "PERF_RECORD_");
	if (record && (record == line.at || is_blank(record[-1]))) {
		header->record = text_between(record + strlen("PERF_RECORD_"), text_end(line));
		parse_with_time(text_between(line.at, record), header);
		return HEADER_BY_TIME;
	}
	if (parse_with_time(line, header))
		return HEADER_BY_TIME;
	if (parse_with_event(line, header))
		return HEADER_BY_EVENT;
	return parse_with_numbers(line, header) ? HEADER_BY_NUMBERS : HEADER_NONE;
}
