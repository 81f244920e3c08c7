#include "input/perf/stacks/call_chain.h"

static bool is_marker(uint64_t word)
{
	return word >= PERF_CONTEXT_MAX;
}

static size_t skip_markers(struct words words, size_t at)
{
	while (at < words.count && is_marker(word_at(words, at)))
		at++;
	return at;
}

static inline void set_part(struct chain_part *part, struct words addresses)
{
	size_t first = skip_markers(addresses, 0);
	part->is_present = first < addresses.count;
	part->ip = part->is_present ? word_at(addresses, first) : 0;
	part->callers = words_between(addresses, first + part->is_present, addresses.count);
}

struct chain_part chain_part_of(struct words addresses)
{
	struct chain_part part;
	set_part(&part, addresses);
	return part;
}

/*
 * The chain's first address usually repeats the ip. Where it differs, simpleperf's is a caller, but
 * the kernel's is the same frame after the skid of a precise event.
 */
static void set_leaf(struct chain_part *part, uint64_t ip, bool is_simpleperf)
{
	if (part->is_present && part->ip != ip && is_simpleperf)
		part->callers = (struct words){ part->callers.at - sizeof(uint64_t),
						part->callers.count + 1 };
	part->is_present = true;
	part->ip = ip;
}

void call_chain_of_any(const struct sample_fields *fields, bool is_simpleperf,
		       struct call_chain *chain)
{
	unsigned mode = fields->cpu_mode;
	bool in_user = mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN;
	struct words words = fields->chain;
	size_t user_at = 0;
	if (words.count && (!in_user || word_at(words, 0) == PERF_CONTEXT_KERNEL))
		while (user_at < words.count && word_at(words, user_at) != PERF_CONTEXT_USER &&
		       word_at(words, user_at) != CONTEXT_USER_DEFERRED)
			user_at++;

	set_part(&chain->kernel, words_between(words, 0, user_at));
	chain->kernel_is_foreign = !in_user && mode != PERF_RECORD_MISC_KERNEL;
	chain->user_is_stepped = is_simpleperf;
	chain->user_is_deferred =
		user_at < words.count && word_at(words, user_at) == CONTEXT_USER_DEFERRED;
	chain->cookie = chain->user_is_deferred ? word_at(words, words.count - 1) : 0;
	set_part(&chain->user, words_between(words, chain->user_is_deferred ? words.count : user_at,
					     words.count));
	if (fields->has_ip && !in_user)
		set_leaf(&chain->kernel, fields->ip, is_simpleperf);
	else if (fields->has_ip && !chain->kernel.is_present)
		set_leaf(&chain->user, fields->ip, is_simpleperf);
}
