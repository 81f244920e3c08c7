#include "symbols/bias_fit.h"

#include "symbols/elf/binary_files.h"

enum {
	MAX_ADDRESSES = 1024,
	PAGE_BYTES = 4096,
	/* Fewer addresses fit some page or other by chance. */
	MIN_ADDRESSES_TO_SCAN = 8,
	MAX_PAGES_TO_SCAN = 65536,
};

bool bias_fit_add(struct bias_fit *fit, uint64_t address)
{
	size_t count = fit->addresses.count;
	return count < MAX_ADDRESSES &&
	       tuple_table_intern(&fit->addresses, &address, sizeof(address)) == count;
}

void bias_fit_release(struct bias_fit *fit)
{
	tuple_table_release(&fit->addresses);
}

static uint64_t round_down(uint64_t value, uint64_t unit)
{
	return value - value % unit;
}

uint64_t segment_bias(const struct binary *binary)
{
	struct load_segment code;
	return binary_code_segment(binary, &code) ? round_down(code.address, code.alignment) : 0;
}

struct bias_verdict {
	size_t count, misses; /* with the bias in use */
	bool is_doubtful, has_better_bias;
	uint64_t better_bias;
};

struct trial {
	const uint64_t *addresses;
	size_t count;
	struct binary *binary;
	struct load_segment code;
	uint64_t best_bias;
	size_t fewest_misses;
};

/* A stripped file names too little to judge by, so there anything in its code is a hit. */
static bool is_hit(const struct trial *trial, uint64_t address)
{
	if (binary_has_full_symbols(trial->binary))
		return symbol_table_find(binary_symbols(trial->binary), address) ||
		       elf_file_is_stub(trial->binary->symtab, address);
	return address - trial->code.address < trial->code.size;
}

/* Of equally good biases, the one tried first stays. */
static void try_bias(struct trial *trial, uint64_t bias)
{
	size_t misses = 0;
	for (size_t i = 0; i < trial->count && misses < trial->fewest_misses; i++)
		misses += !is_hit(trial, trial->addresses[i] + bias);
	if (misses < trial->fewest_misses) {
		trial->fewest_misses = misses;
		trial->best_bias = bias;
	}
}

/* ELF addresses, addresses counted from the mapping, and file offsets. */
static void try_usual_biases(struct trial *trial)
{
	try_bias(trial, 0);
	try_bias(trial, segment_bias(trial->binary));
	try_bias(trial, round_down(trial->code.address, PAGE_BYTES));
	try_bias(trial, round_down(trial->code.address, 4 * PAGE_BYTES));
	try_bias(trial, trial->code.address - trial->code.offset);
	try_bias(trial, -(trial->code.address % PAGE_BYTES));
}

/* For run-time addresses: every whole number of pages that leaves them all in the code. */
static void try_every_page(struct trial *trial)
{
	uint64_t lowest = UINT64_MAX;
	uint64_t highest = 0;
	for (size_t i = 0; i < trial->count; i++) {
		lowest = MIN(lowest, trial->addresses[i]);
		highest = MAX(highest, trial->addresses[i]);
	}
	if (highest - lowest >= trial->code.size)
		return;
	uint64_t pages = (trial->code.size - (highest - lowest)) / PAGE_BYTES + 2;
	uint64_t first = round_down(trial->code.address - lowest, PAGE_BYTES);
	for (uint64_t page = 0; page < MIN(pages, MAX_PAGES_TO_SCAN); page++)
		try_bias(trial, first + page * PAGE_BYTES);
}

/*
 * Functions lie so densely that a wrong bias may miss only the padding between them. So a few
 * misses are enough when another bias does far better.
 */
static struct bias_verdict judge(const struct bias_fit *fit, struct binary *binary, uint64_t bias)
{
	struct trial trial = { fit->addresses.keys, fit->addresses.count, binary,
			       .fewest_misses = SIZE_MAX };
	struct bias_verdict verdict = { .count = trial.count };
	if (!binary_code_segment(binary, &trial.code))
		return verdict;
	try_bias(&trial, bias);
	verdict.misses = trial.fewest_misses;
	if (verdict.misses < 2)
		return verdict;

	bool misses_many = verdict.misses * 4 >= verdict.count;
	size_t acceptable = MIN(verdict.misses / 4, verdict.count / 10);
	trial.fewest_misses = acceptable + 1;
	try_usual_biases(&trial);
	if (trial.best_bias == bias && misses_many && trial.count >= MIN_ADDRESSES_TO_SCAN &&
	    binary_has_full_symbols(binary))
		try_every_page(&trial);
	verdict.better_bias = trial.best_bias;
	verdict.has_better_bias = trial.best_bias != bias;
	verdict.is_doubtful = verdict.has_better_bias || misses_many;
	return verdict;
}

static void add_bias_remedy(struct buffer *out, const struct located_file *located,
			    const struct object_choice *object, uint64_t bias)
{
	bool is_negative = (int64_t)bias < 0;
	if (object)
		buffer_printf(out, "they fit --object %s", object->argument);
	else
		buffer_printf(out, "they fit --object %s=%s",
			      text_base_name(located->record.path).at,
			      binary_found_name(located->binary));
	buffer_printf(out, " --bias %s%#" PRIx64, is_negative ? "-" : "",
		      is_negative ? -bias : bias);
	if (bias && bias == segment_bias(located->binary) && !located->record.addresses)
		buffer_printf(out, " (that is, --bias segment)");
}

static bool renames_most(const struct bias_fit *fit, struct binary *binary)
{
	return fit->named >= 4 && fit->renamed * 4 > fit->named * 3 &&
	       binary_has_full_symbols(binary);
}

void bias_fit_warn(const struct bias_fit *fit, const struct located_file *located,
		   const struct object_choice *object)
{
	const char *path = located->record.path.at;
	const char *found = binary_found_name(located->binary);
	bool is_certain = !object && located->record.addresses &&
			  build_id_is_known(located->record.build_id) && !located->bias;
	if (is_certain || !found)
		return;
	struct bias_verdict verdict = judge(fit, located->binary, located->bias);
	struct buffer remedy = { 0 };
	if (verdict.has_better_bias)
		add_bias_remedy(&remedy, located, object, verdict.better_bias);
	else
		buffer_printf(&remedy, "no bias fits them, so it is probably another build");
	if (verdict.is_doubtful)
		warning("%s: %zu of %zu addresses miss every function of %s, and the names of the "
			"rest may be wrong; %s",
			path, verdict.misses, verdict.count, found, buffer_string(&remedy));
	else if (renames_most(fit, located->binary) &&
		 (verdict.misses || !located->changes_addresses))
		warning("%s: %s names %zu of %zu addresses differently from the stream; it may be "
			"another build, or need another --bias",
			path, found, fit->renamed, fit->named);
	buffer_release(&remedy);
}
