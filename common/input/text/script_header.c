#include "input/text/script_header.h"

/* Columns, with the blanks before them. A thread id's is 6 to 8 wide, and a name's 16. */
enum { LATENCY_CPU_WIDTH = 4, ID_WIDTH = 6, PERIOD_WIDTH = 10, ADDRESS_WIDTH = 17 };

enum { HIGHEST_ID = 1 << 22 };

enum { NANOSECOND_DIGITS = 9, NANOSECONDS = 1000000000 };

static bool is_digits(struct text text)
{
	uint64_t number;
	return parse_decimal(text, &number);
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

/* In `shape`, 0 stands for any digit. */
static bool starts_with_shape(struct text word, const char *shape)
{
	for (size_t i = 0; shape[i]; i++)
		if (i == word.size || (shape[i] == '0' ? !is_digits((struct text){ word.at + i, 1 })
						       : word.at[i] != shape[i]))
			return false;
	return true;
}

/* Drops the "2026-03-01 10:00:00.000001" of -F +tod. */
static struct text without_time_of_day(struct text text)
{
	struct text rest = text;
	bool has_it = starts_with_shape(take_last_word(&rest), "00:00:00") &&
		      starts_with_shape(take_last_word(&rest), "0000-00-00");
	return has_it ? rest : text;
}

/* Drops the "VM: 4711 VCPU:001" that stands before a guest's thread. */
static struct text without_guest(struct text name)
{
	struct text rest = name;
	if (text_take_prefix(&rest, "VM:") && is_digits(text_take_word(&rest)))
		name = text_trim(rest);
	rest = name;
	return starts_with_shape(text_take_word(&rest), "VCPU:000") ? text_trim(rest) : name;
}

static bool is_pair_of_ids(struct text word)
{
	int64_t pid, tid;
	return parse_ids(word, &pid, &tid) && pid != NO_ID;
}

/* Under -L the CPU has no brackets: "     app  8411   3". */
static bool ends_with_bare_cpu(struct text text)
{
	struct text rest = text, word = take_last_word(&rest), ids = take_last_word(&rest);
	if (!is_digits(word) || word.size >= LATENCY_CPU_WIDTH || !is_number_field(ids) ||
	    ids.at[0] == '[')
		return false;
	size_t width = column_width(text, word);
	if (is_pair_of_ids(ids))
		return width < PERIOD_WIDTH && width > word.size + 1;
	return width == LATENCY_CPU_WIDTH && column_width(text, ids) >= ID_WIDTH;
}

/* Reads "NAME IDS [CPU] MISC TIME-OF-DAY" from the right. */
static void parse_thread(struct text text, struct script_header *header)
{
	text = without_time_of_day(text);
	struct text rest = text, word = take_last_word(&rest);
	if (is_misc_field(word, text)) {
		text = rest;
		word = take_last_word(&rest);
	}
	if (parse_cpu(word, &header->cpu) ||
	    (ends_with_bare_cpu(text) && parse_signed(word, &header->cpu))) {
		text = rest;
		word = take_last_word(&rest);
	}
	if (parse_ids(word, &header->pid, &header->tid)) {
		header->is_guessed |=
			header->cpu == NO_ID && header->pid == NO_ID &&
			column_width(text, word) == word.size + 1 &&
			word.size < LATENCY_CPU_WIDTH && !text_ends_with(rest, "\t") &&
			is_digits(take_last_word(&(struct text){ rest.at, rest.size }));
		text = rest;
	}
	header->is_from_simpleperf = text_ends_with(text, "\t");
	header->thread_name = without_guest(text_trim(text));
}

/* For "app 10 5", which may be a thread and a period, or the thread "app 10". */
static bool guess_is_period(uint64_t number, size_t width, enum period_habit habit)
{
	if (habit)
		return habit == PERIODS_PRINTED;
	return width < ID_WIDTH || number > HIGHEST_ID || number % 1000 == 0;
}

/* The same where no time stands between the thread and a period, if there is one. */
static void parse_thread_and_period(struct text text, enum period_habit habit,
				    struct script_header *header)
{
	struct text rest = text, word = take_last_word(&rest), earlier = rest;
	struct text previous = take_last_word(&earlier);
	size_t width = column_width(text, word);
	if (!parse_decimal(word, &header->period) || ends_with_bare_cpu(text)) {
		header->has_period = false;
	} else if (width < PERIOD_WIDTH && is_digits(previous)) {
		bool is_padded_id = width >= ID_WIDTH && width > word.size + 1;
		header->has_period = !is_padded_id && guess_is_period(header->period, width, habit);
		header->is_guessed = !is_padded_id;
	} else {
		header->has_period = width >= PERIOD_WIDTH || is_number_field(previous) ||
				     without_time_of_day(rest).size < rest.size;
	}
	parse_thread(header->has_period ? rest : text, header);
}

/* The first word that fills an address's column, or NULL. */
static const char *find_address(struct text text)
{
	uint64_t address;
	for (struct text rest = text, word; (word = text_take_word(&rest)).size;)
		if (column_width(text, word) >= ADDRESS_WIDTH && parse_hex(word, &address))
			return word.at;
	return NULL;
}

/* The last one, since -F +addr, +data_src and +weight print others before it. */
static const char *find_leaf(struct text text)
{
	const char *found = NULL;
	for (const char *next; (next = find_address(text)); text_take_word(&text)) {
		found = next;
		text = text_between(found, text_end(text));
	}
	return found;
}

/* Reads what follows the event: a tracepoint's text, which is dropped, and a leaf. */
static void parse_leaf(struct text text, struct script_header *header)
{
	/* Right after the event, a leaf's column may be as narrow as a physical address's. */
	struct text cut = without_appendix(text);
	text = cut.size ? cut : text;
	const char *leaf = find_leaf(text);
	if (leaf)
		text = text_between(leaf, text_end(text));
	/* -F +data_src prints "1e05080021 |OP N/A|...", which is neither. */
	header->has_leaf = parse_script_frame(text, &header->leaf) &&
			   !text_starts_with(header->leaf.symbol, "|") &&
			   (leaf || text_starts_with(header->leaf.file, "/") ||
			    text_starts_with(header->leaf.file, "["));
	header->has_text = !header->has_leaf && text_trim(text).size && !text_find(text, " |OP ");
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
static bool parse_with_event(struct text line, enum period_habit habit,
			     struct script_header *header)
{
	struct text event = TEXT(""), previous = TEXT("");
	for (struct text rest = line, word; (word = text_take_word(&rest)).size; previous = word) {
		bool is_numbered =
			is_number_field(previous) || starts_with_shape(previous, "00:00:00");
		struct text tail = after_word(line, word);
		struct text next = text_take_word(&(struct text){ rest.at, rest.size });
		bool precedes_id =
			is_pair_of_ids(next) ||
			(is_number_field(next) && column_width(line, next) < PERIOD_WIDTH);
		if (is_event(word) &&
		    (is_numbered || !tail.size || (!precedes_id && find_address(tail))))
			event = word;
		if (event.at == word.at && is_numbered)
			break;
		if (text_end(word) - line.at > 256)
			break;
	}
	if (!event.size)
		return false;
	header->event = (struct text){ event.at, event.size - 1 };
	parse_thread_and_period(text_between(line.at, event.at), habit, header);
	parse_leaf(after_word(line, event), header);
	return true;
}

static bool parse_with_numbers(struct text line, enum period_habit habit,
			       struct script_header *header)
{
	const char *address = find_address(line);
	if (address) {
		struct text digits = text_take_word(
			&(struct text){ address, (size_t)(text_end(line) - address) });
		const char *column = text_end(digits) - MAX(digits.size, ADDRESS_WIDTH);
		parse_leaf(text_between(column, text_end(line)), header);
		line = text_between(line.at, column);
	}
	parse_thread_and_period(line, habit, header);
	return address || header->has_period || header->tid != NO_ID || header->cpu != NO_ID;
}

enum header_evidence parse_script_header(struct text line, enum period_habit habit,
					 struct script_header *header)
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
	if (parse_with_event(line, habit, header))
		return HEADER_BY_EVENT;
	return parse_with_numbers(line, habit, header) ? HEADER_BY_NUMBERS : HEADER_NONE;
}
