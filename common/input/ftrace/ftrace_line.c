#include "input/ftrace/ftrace_line.h"

#include "base/hash.h"
#include "base/scan.h"

enum {
	MAX_ID_DIGITS = 10,
	NS_DIGITS = 9,
	NS_PER_SECOND = 1000000000,
	MAX_COMM_SIZE = 128, /* with room for the name of a trace-cmd instance before it */
};

struct scan {
	const char *at, *end;
};

static inline char next_byte(const struct scan *scan)
{
	return (char)(scan->at < scan->end ? *scan->at : 0);
}

static inline bool take_byte(struct scan *scan, char byte)
{
	if (next_byte(scan) != byte)
		return false;
	scan->at++;
	return true;
}

static inline bool skip_spaces(struct scan *scan)
{
	if (!take_byte(scan, ' '))
		return false;
	if (next_byte(scan) == ' ')
		scan->at = scan_past(scan->at, scan->end, ' ');
	return true;
}

/* Columns that are full leave no space before a bracket. */
static inline bool skip_gap(struct scan *scan)
{
	return skip_spaces(scan) || next_byte(scan) == '[' || next_byte(scan) == '(';
}

static inline bool is_digit(char byte)
{
	return byte >= '0' && byte <= '9';
}

static inline size_t take_digits(struct scan *scan, uint64_t *value)
{
	size_t count = scan_decimal(scan->at, scan->end, value);
	scan->at += count;
	return count;
}

static inline bool take_id(struct scan *scan, int64_t *id)
{
	uint64_t value;
	size_t digits = take_digits(scan, &value);
	*id = (int64_t)value;
	return digits && digits <= MAX_ID_DIGITS;
}

/* "( 7459)" or "(-----)" */
static inline bool take_process(struct scan *scan, int64_t *pid)
{
	*pid = NO_ID;
	if (!take_byte(scan, '('))
		return true;
	skip_spaces(scan);
	if (is_digit(next_byte(scan)) && !take_id(scan, pid))
		return false;
	if (take_byte(scan, '-'))
		scan->at = scan_past(scan->at, scan->end, '-');
	return take_byte(scan, ')') && skip_gap(scan);
}

/* Where the flags end in "d..2.200.000100:", which has no gap before its time. */
static const char *end_of_fused_flags(const char *flags, const char *colon)
{
	enum { FEWEST = 4 };
	const char *at = colon;
	for (int part = 0; part < 2; part++)
		for (at -= part; at - flags > FEWEST && is_digit(at[-1]);)
			at--;
	return at;
}

static inline bool is_interrupt_flag(char flag)
{
	return (flag | 0x20) == 'h' || (flag | 0x20) == 'z' || flag == 's';
}

/*
 * Interrupts off, reschedule wanted, context, and then some depths. Real-time kernels have one more
 * flag before the context.
 */
static inline bool take_flags(struct scan *scan, struct ftrace_line *line)
{
	const char *flags = scan->at;
	scan->at = scan_word_to(flags, scan->end, ':');
	if (next_byte(scan) == ':')
		scan->at = end_of_fused_flags(flags, scan->at);
	if (scan->at - flags < 3 || scan->at - flags > 8)
		return false;
	line->has_flags = true;
	line->in_interrupt = is_interrupt_flag(flags[2]) ||
			     (scan->at - flags > 3 && is_interrupt_flag(flags[3]));
	return skip_spaces(scan) || is_digit(next_byte(scan));
}

static inline bool take_cpu_and_flags(struct scan *scan, struct ftrace_line *line)
{
	line->has_flags = line->in_interrupt = false;
	if (!take_byte(scan, '['))
		return take_id(scan, &line->cpu) && take_flags(scan, line);
	if (!take_id(scan, &line->cpu) || !take_byte(scan, ']'))
		return false;
	skip_spaces(scan);
	return is_digit(next_byte(scan)) || take_flags(scan, line);
}

static inline bool take_time(struct scan *scan, struct ftrace_line *line)
{
	uint64_t whole, fraction;
	size_t digits = take_digits(scan, &whole);
	line->is_in_ticks = !take_byte(scan, '.');
	line->time = digits > SAFE_DECIMAL_DIGITS ? NO_TIME : whole;
	if (!line->is_in_ticks) {
		size_t decimals = take_digits(scan, &fraction);
		if (!decimals || decimals > NS_DIGITS)
			return false;
		for (; decimals < NS_DIGITS; decimals++)
			fraction *= 10;
		bool fits = line->time < UINT64_MAX / NS_PER_SECOND;
		line->time = fits ? whole * NS_PER_SECOND + fraction : NO_TIME;
	}
	return digits && take_byte(scan, ':');
}

static inline void take_event(struct scan *scan, struct ftrace_line *line)
{
	skip_spaces(scan);
	const char *start = scan->at;
	scan->at = scan_word_to(start, scan->end, ':');
	line->event = text_between(start, scan->at);
	if (!take_byte(scan, ':') || (!skip_spaces(scan) && scan->at < scan->end))
		line->event.size = 0;
	line->body = text_between(scan->at, scan->end);
}

static inline bool take_rest(struct scan *scan, struct ftrace_line *line)
{
	if (!take_cpu_and_flags(scan, line) || !take_time(scan, line))
		return false;
	take_event(scan, line);
	return true;
}

/* trace-cmd puts "INSTANCE: " before the thread's column, which is narrower with -l. */
static struct text without_instance(struct text comm, bool is_narrow)
{
	enum { WIDTH = 16, NARROW_WIDTH = 8 };
	struct text rest = comm;
	bool has_prefix = text_ends_with(text_take_until(&rest, ' '), ":") && rest.size &&
			  (rest.at[0] == ' ' || rest.size == (is_narrow ? NARROW_WIDTH : WIDTH));
	return has_prefix ? text_trim_start(rest) : comm;
}

/*
 * Returns where the CPU is, or NULL. A thread's name may hold anything, so each dash is tried as
 * the one before the tid.
 */
static const char *parse_any_line(struct text text, struct ftrace_line *line)
{
	if (!text.size)
		return NULL;
	const char *end = text_end(text), *start = scan_past(text.at, end, ' ');
	const char *last = start + MIN(end - start, MAX_COMM_SIZE);
	for (const char *dash = start; (dash = scan_to(dash, last, '-')) < last; dash++) {
		struct scan scan = { dash + 1, end };
		if (!take_id(&scan, &line->tid) || !skip_gap(&scan) ||
		    !take_process(&scan, &line->pid))
			continue;
		const char *cpu = scan.at;
		line->comm = text_between(start, dash);
		if (take_rest(&scan, line)) {
			line->comm = without_instance(line->comm, *cpu != '[');
			return cpu;
		}
	}
	return NULL;
}

bool parse_ftrace_line(struct text text, struct ftrace_line *line)
{
	return parse_any_line(text, line);
}

static inline struct known_head *head_slot(struct ftrace_heads *heads, const char *at)
{
	return &heads->known[hash_bytes(at, heads->size) % COUNT_OF(heads->known)];
}

__attribute__((noinline)) static bool parse_and_learn(struct ftrace_heads *heads, struct text text,
						      struct ftrace_line *line)
{
	const char *cpu = parse_any_line(text, line);
	if (cpu && cpu - text.at <= MAX_HEAD_SIZE) {
		heads->size = (uint8_t)(cpu - text.at);
		struct known_head *head = head_slot(heads, text.at);
		*head = (struct known_head){ .tid = line->tid,
					     .pid = line->pid,
					     .size = heads->size,
					     .comm_at = (uint8_t)(line->comm.at - text.at),
					     .comm_size = (uint8_t)line->comm.size };
		memcpy(head->text, text.at, heads->size);
	}
	return cpu;
}

__attribute__((flatten)) bool parse_next_ftrace_line(struct ftrace_heads *heads, struct text text,
						     struct ftrace_line *line)
{
	if (heads->size && heads->size < text.size) {
		const struct known_head *head = head_slot(heads, text.at);
		struct scan scan = { text.at + heads->size, text_end(text) };
		if (head->size == heads->size && memcmp(head->text, text.at, head->size) == 0 &&
		    take_rest(&scan, line)) {
			line->comm = (struct text){ text.at + head->comm_at, head->comm_size };
			line->tid = head->tid;
			line->pid = head->pid;
			return true;
		}
	}
	return parse_and_learn(heads, text, line);
}
