#include "input/text/folded_line.h"

#include <math.h>

#include "os/lines.h"

enum { MOST_DECIMALS = 9 };

static bool is_digit(char byte)
{
	return byte >= '0' && byte <= '9';
}

/* "12", "12.00", "1.5", and awk's "1.5e+06". */
static bool parse_count(struct text word, struct folded_count *count)
{
	*count = (struct folded_count){ .written = word };
	struct text zeros = word, digits = text_take_until(&zeros, '.');
	while (text_take_prefix(&zeros, "0"))
		continue;
	count->is_whole = !zeros.size && parse_decimal(digits, &count->whole);
	count->value = (double)count->whole;
	if (count->is_whole)
		return true;
	return word.size && (is_digit(word.at[0]) || word.at[0] == '.') &&
	       !text_starts_with(word, "0x") && !text_starts_with(word, "0X") &&
	       parse_double(word, &count->value);
}

bool take_folded_count(struct text *line, struct folded_count *count)
{
	size_t start = line->size;
	while (start && !is_blank(line->at[start - 1]))
		start--;
	if (!start || !parse_count(text_after(*line, start), count))
		return false;
	*line = text_trim_end((struct text){ line->at, start });
	return true;
}

unsigned folded_decimals(const struct folded_count *count)
{
	unsigned decimals = 0;
	for (double value = count->value; !count->is_whole && decimals < MOST_DECIMALS;
	     value *= 1000) {
		if (fabs(value - round(value)) <= value * 1e-14) /* a sum's rounding error */
			break;
		decimals += 3;
	}
	return decimals;
}

bool is_folded_noise(struct text line)
{
	if (!line.size || text_starts_with(line, "# "))
		return true;
	return is_log_line(line) &&
	       !(has_several_frames(line) && take_folded_count(&line, &(struct folded_count){ 0 }));
}
