/* check-loops: compares the hand-tuned loops with the C library's, on random input. */
#include <stdio.h>

#include "base/diagnostics.h"
#include "base/number.h"
#include "base/radix_sort.h"
#include "base/scan.h"
#include "base/utf8.h"
#include "stream/encoding/frame_codes.h"
#include "stream/suffix.h"

enum { ROUNDS = 20000, LONGEST = 2500 };

static size_t below(size_t limit)
{
	return (size_t)random() % limit;
}

/* Of every length. */
static uint64_t random_number(void)
{
	uint64_t bits = (uint64_t)random() << 42 ^ (uint64_t)random() << 21 ^ (uint64_t)random();
	return bits >> below(64);
}

static void check_hex(void)
{
	uint64_t value = random_number(), read;
	char expected[2 * HEX_MAX_SIZE], written[HEX_MAX_SIZE];
	memset(expected, '7', sizeof(expected));
	size_t size = (size_t)sprintf(expected, "%" PRIx64, value);
	if (!text_is(text_between(written, put_hex(written, value)), expected))
		fail("put_hex() of %s", expected);
	if (get_hex(expected, &read) != size || read != value)
		fail("get_hex() of %s", expected);
	expected[below(size)] = (char)below(256);
	if (get_hex(expected, &read) != strspn(expected, "0123456789abcdef"))
		fail("get_hex() does not stop in %s", expected);
}

static void check_decimal(void)
{
	uint64_t value = random_number() << below(2), read;
	char expected[NUMBER_MAX_SIZE], written[NUMBER_MAX_SIZE];
	size_t size = (size_t)sprintf(expected, "%" PRIu64, value);
	if (!text_is(text_between(written, put_decimal(written, value)), expected))
		fail("put_decimal() of %s", expected);
	if (scan_decimal(expected, expected + size, &read) != size || read != value)
		fail("scan_decimal() of %s", expected);
	expected[below(size)] = (char)below(256);
	size_t digits = strspn(expected, "0123456789");
	if (scan_decimal(expected, expected + size, &read) != digits ||
	    (digits && digits <= SAFE_DECIMAL_DIGITS && read != strtoull(expected, NULL, 10)))
		fail("scan_decimal() does not stop in %s", expected);
}

/* This and the next are on the heap, where a sanitizer sees a read past either end. */
static void check_scans(void)
{
	size_t size = below(30), past = 0, to = 0, word = 0;
	char *at = allocate(size, 1), *end = at + size;
	memset(at, 'a', size);
	for (size_t changes = below(4); size && changes; changes--)
		at[below(size)] = (char)(below(3) ? below(256) : ':');
	while (past < size && at[past] == 'a')
		past++;
	while (to < size && at[to] != ':')
		to++;
	while (word < to && (unsigned char)at[word] > ' ')
		word++;
	if (scan_past(at, end, 'a') != at + past || scan_to(at, end, ':') != at + to ||
	    scan_word_to(at, end, ':') != at + word)
		fail("a scan of '%.*s'", (int)size, at);
	free(at);
}

static void check_suffix(void)
{
	size_t most = below(8) ? 100 : LONGEST, a_size = below(most), b_size = below(most);
	char *a = allocate(a_size, 1), *b = allocate(b_size, 1);
	for (size_t changes = below(3); a_size && changes; changes--)
		a[below(a_size)] = (char)(1 << below(8));
	size_t expected = 0;
	while (expected < MIN(a_size, b_size) && !a[a_size - 1 - expected])
		expected++;
	if (common_suffix_size((struct text){ a, a_size }, (struct text){ b, b_size }) != expected)
		fail("common_suffix_size() of %zu and %zu bytes is not %zu", a_size, b_size,
		     expected);
	free(a);
	free(b);
}

static void check_frame_codes(void)
{
	uint32_t codes[MOST_CODES_AT_ONCE + 16] = { 0 }, numbers[MOST_CODES_AT_ONCE];
	uint32_t limit = (uint32_t)(random_number() % (1 << 21));
	size_t count = below(below(8) ? 20 : MOST_CODES_AT_ONCE + 8);
	for (size_t i = 0; i < count; i++)
		codes[i] = frame_code_of(below(200) ? (uint32_t)below(MAX(limit, 1)) : limit);
	((char *)codes)[below(count * FRAME_CODE_SIZE + 40) % sizeof(codes)] = (char)below(256);
	size_t read = read_frame_codes((const char *)codes, limit, numbers);
	for (size_t i = 0; i < read; i++)
		if (numbers[i] >= limit || numbers[i] != frame_code_number((const char *)&codes[i]))
			fail("read_frame_codes() misreads code %zu", i);
	if (read < MOST_CODES_AT_ONCE && frame_code_number((const char *)&codes[read]) < limit)
		fail("read_frame_codes() stops early, at %zu", read);
}

static void check_plain_size(void)
{
	char name[40];
	size_t size = below(sizeof(name)), odd = below(sizeof(name)), byte = below(256);
	memset(name, below(2) ? ' ' : '~', sizeof(name));
	name[odd] = (char)byte;
	size_t expected = byte >= ' ' && byte <= '~' ? size : MIN(size, odd);
	if (utf8_plain_size((struct text){ name, size }) != expected)
		fail("utf8_plain_size() of %zu bytes with %zu at %zu", size, byte, odd);
}

static int by_key_then_index(const void *first, const void *second)
{
	const struct keyed_index *a = first, *b = second;
	return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->index, b->index);
}

static void check_radix_sort(void)
{
	struct keyed_index items[150], expected[COUNT_OF(items)], spare[COUNT_OF(items)];
	size_t count = below(COUNT_OF(items));
	uint64_t mask = random_number() << below(64);
	for (uint32_t i = 0; i < count; i++)
		items[i] = expected[i] = (struct keyed_index){ ~random_number() & mask, i };
	radix_sort(items, spare, count);
	qsort(expected, count, sizeof(*expected), by_key_then_index);
	if (memcmp(items, expected, count * sizeof(*items)) != 0)
		fail("radix_sort() of %zu keys within %" PRIx64, count, mask);
}

int main(void)
{
	for (int round = 0; round < ROUNDS; round++) {
		check_hex();
		check_decimal();
		check_scans();
		check_suffix();
		check_frame_codes();
		check_plain_size();
		check_radix_sort();
	}
	return EXIT_SUCCESS;
}
