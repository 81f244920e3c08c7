#include "stream/encoding/record_scanner.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/limits.h"
#include "os/lines.h"

static bool is_ignored(struct text clean)
{
	if (text_is(clean, "sample:") || text_is(clean, "marker:") || text_is(clean, "counter:"))
		return false;
	return !clean.size || is_log_line(clean);
}

bool peek_record_start(struct input *input, struct text *first_line)
{
	for (struct text line; (line = input_peek_line(input, 0)).size; input->line++) {
		*first_line = clean_line(line);
		if (!is_ignored(*first_line))
			return true;
		input_consume(input, line.size);
	}
	return false;
}

#ifdef __SSE2__
enum { BLOCK = 4 * sizeof(__m128i) };

/* A bit for each byte of the block. */
static inline uint64_t find_line_ends(const char *block)
{
	uint64_t ends = 0;
#pragma GCC unroll 4
	for (size_t i = 0; i < BLOCK; i += sizeof(__m128i)) {
		__m128i here = _mm_loadu_si128((const __m128i *)(block + i));
		ends |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(here, _mm_set1_epi8('\n'))) << i;
	}
	return ends;
}
#endif

/*
 * Advances `*at` to the first LF before `last` that no space follows, or else to `last`, and
 * returns the number of LFs passed. The byte at `last` is readable.
 */
static uint64_t skip_indented_lines(const char **at, const char *last)
{
	const char *position = *at;
	uint64_t lines = 0;
#ifdef __SSE2__
	/* Fast path: whole blocks without such an LF, and then the block that has it. */
	const __m128i zero = _mm_setzero_si128();
	__m128i sums = zero;
	for (; last - position >= BLOCK; position += BLOCK) {
		__m128i stops = zero, counts = zero;
#pragma GCC unroll 4
		for (size_t i = 0; i < BLOCK; i += sizeof(__m128i)) {
			__m128i here = _mm_loadu_si128((const __m128i *)(position + i));
			__m128i next = _mm_loadu_si128((const __m128i *)(position + i + 1));
			__m128i ends = _mm_cmpeq_epi8(here, _mm_set1_epi8('\n'));
			__m128i indents = _mm_cmpeq_epi8(next, _mm_set1_epi8(' '));
			stops = _mm_or_si128(stops, _mm_andnot_si128(indents, ends));
			counts = _mm_sub_epi8(counts, ends);
		}
		if (_mm_movemask_epi8(stops))
			break;
		sums = _mm_add_epi64(sums, _mm_sad_epu8(counts, zero));
	}
	lines = (uint32_t)_mm_cvtsi128_si32(_mm_add_epi64(sums, _mm_srli_si128(sums, 8)));
	uint64_t ends = last - position >= BLOCK ? find_line_ends(position) : 0;
	for (; ends; ends &= ends - 1, lines++) {
		*at = position + __builtin_ctzll(ends);
		if ((*at)[1] != ' ')
			return lines;
	}
#endif
	const char *end;
	for (; (end = memchr(position, '\n', (size_t)(last - position))) && end[1] == ' '; lines++)
		position = end + 1;
	*at = end ? end : last;
	return lines;
}

struct scanned_record peek_record(struct input *input)
{
	struct scanned_record record = { .next_line = TEXT("") };
	size_t size = 0;
	for (;;) {
		if (size > LIMIT_RECORD_BYTES) {
			input->line++;
			input_fail(input,
				   "the record is past the limit of %d MiB, or a line in it past "
				   "%d MiB",
				   LIMIT_RECORD_BYTES >> 20, LIMIT_LINE_BYTES >> 20);
		}
		if (input_peek(input, size + 2).size < size + 2) {
			size = input_buffered(input).size;
			record.lines += input->end[-1] == '\n';
			break;
		}
		const char *at = input->at + size;
		record.lines += skip_indented_lines(&at, input->end - 1);
		size = (size_t)(at - input->at);
		if (at == input->end - 1)
			continue;
		size++;
		record.lines++;
		struct text line = clean_line(input_peek_line(input, size));
		if (!is_ignored(line) && !is_blank(input->at[size])) {
			record.next_line = line;
			break;
		}
	}
	record.text = (struct text){ input->at, size };
	return record;
}

void add_clean_record(struct buffer *out, struct text record)
{
	while (record.size) {
		struct text line = clean_line(text_take_until(&record, '\n'));
		if (is_ignored(line))
			continue;
		buffer_add(out, line);
		buffer_add_byte(out, '\n');
	}
}
