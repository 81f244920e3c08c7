#include "symbols/gaps.h"

#include "stream/memo.h"
#include "symbols/demangle.h"
#include "symbols/finder.h"
#include "symbols/jitdump.h"
#include "symbols/made_up_frames.h"

enum { MAX_WARNINGS = 5 };
/*
 * A byte for each frame. Each is a bit of a word, so that a stack is summed up without a branch.
 * The first files with unnamed frames get a code of their own.
 */
enum { CODE_UNSEEN, CODE_NAMED, CODE_FIRST_FILE, CODE_OTHER_FILE = 63 };

struct gap_key {
	uint32_t file, event;
};

struct gap_weights {
	uint64_t leaf, stack;
	uint64_t last_sample; /* so that each sample counts once */
};

struct gap_counter {
	const struct dictionary *dictionary;
	struct reset_watch watch;
	ARRAY(uint8_t) codes;			 /* by frame */
	struct memo file_numbers, event_numbers; /* by name */
	struct string_table files, events, noted_paths;
	ARRAY(struct binary *) binaries; /* by noted path */
	ARRAY(uint64_t) event_weights;
	struct tuple_table keys;
	ARRAY(struct gap_weights) weights; /* by key */
	uint64_t samples;
	ARRAY(struct gap) gaps;
};

bool path_holds_no_file(struct text path)
{
	static const char *const starts[] = { "[unknown]", "//anon",	"[anon",   "[heap]",
					      "[stack",	   "/dev/zero", "/memfd:", "[JIT " };
	for (size_t i = 0; i < COUNT_OF(starts); i++)
		if (text_starts_with(path, starts[i]))
			return true;
	return text_is(path, "unknown") || is_jitdump_path(path) ||
	       (text_starts_with(text_base_name(path), "perf-") && text_ends_with(path, ".map"));
}

static const char *advice_without_file(struct text path, const struct binary *binary)
{
	if (text_starts_with(path, KERNEL_PATH) || text_find(text_base_name(path), ".ko"))
		return "give sp-decode --kallsyms with a copy of that boot's /proc/kallsyms, or "
		       "--symdir with its vmlinux and modules";
	if (is_jitdump_path(path))
		return "the jitdump gives this code no name";
	if (path_holds_no_file(path))
		return "the code is in no file; if it is JIT code, give sp-symbolize --perf-map";
	if (text_ends_with(path, ".apk") || text_ends_with(path, ".zip"))
		return "if a library was mapped from this archive, give sp-decode a --symdir that "
		       "holds the archive";
	if (binary && binary_has_changed(binary))
		return build_id_is_known(binary_recorded_id(binary))
			       ? "the file here has changed since the recording, or is another "
				 "machine's; pass --symdir with the build that was recorded"
			       : "it has changed since the recording; pass --symdir with the build "
				 "that was recorded";
	if (binary && !build_id_is_known(binary_recorded_id(binary)))
		return "pass --symdir with its unstripped build, or --symfs / if it was recorded "
		       "on this host";
	return "pass --symdir or --symfs with its unstripped build";
}

void add_gap_advice(struct buffer *out, struct text path, struct binary *binary)
{
	if (binary && binary_has_full_symbols(binary))
		buffer_printf(out, "no function of %s covers those addresses",
			      binary_found_name(binary));
	else if (binary && binary_rejected_name(binary))
		buffer_printf(out, "%s is another build; pass the one with build id %s",
			      binary_rejected_name(binary),
			      build_id_hex(binary_recorded_id(binary)).digits);
	else if (binary && binary_is_found(binary) && text_is(path, "[vdso]"))
		buffer_printf(
			out,
			"the kernel names only its entry points; its debug package has the rest");
	else if (binary && binary_is_found(binary) && is_of_distribution(path))
		buffer_printf(
			out,
			"it is stripped; install the distribution's debug package for it (-dbgsym "
			"or -debuginfo), or set DEBUGINFOD_URLS and add sp-symbolize --debuginfod");
	else if (binary && binary_is_found(binary))
		buffer_printf(
			out,
			"%s is stripped; pass --symdir with its unstripped build or debug file",
			text_is(path, binary_found_name(binary)) ? "it"
								 : binary_found_name(binary));
	else
		buffer_add(out, text_of(advice_without_file(path, binary)));
}

struct gap_counter *gap_counter_create(const struct dictionary *dictionary)
{
	struct gap_counter *counter = NEW(struct gap_counter);
	counter->dictionary = dictionary;
	return counter;
}

void gap_counter_destroy(struct gap_counter *counter)
{
	free(counter->codes.items);
	string_table_release(&counter->noted_paths);
	memo_release(&counter->file_numbers);
	memo_release(&counter->event_numbers);
	string_table_release(&counter->files);
	string_table_release(&counter->events);
	tuple_table_release(&counter->keys);
	free(counter->binaries.items);
	free(counter->event_weights.items);
	free(counter->weights.items);
	free(counter->gaps.items);
	free(counter);
}

void gap_counter_note_binary(struct gap_counter *counter, struct text path, struct binary *binary)
{
	uint32_t id = string_table_intern(&counter->noted_paths, path);
	ARRAY_EXTEND(counter->binaries, (size_t)id + 1);
	counter->binaries.items[id] = binary;
}

static struct binary *noted_binary(struct gap_counter *counter, struct text path)
{
	uint32_t id;
	return string_table_find(&counter->noted_paths, path, &id) ? counter->binaries.items[id]
								   : NULL;
}

/* A number for the name that outlasts resets of the dictionary. */
static uint32_t number_of(const struct dictionary *dictionary, struct memo *memo,
			  struct string_table *table, name_id name)
{
	uint32_t *number = memo_at(memo, dictionary, name);
	if (!*number)
		*number = 1 + string_table_intern(table, name_text(dictionary, name));
	return *number - 1;
}

static uint32_t file_number(struct gap_counter *counter, frame_id frame)
{
	return number_of(counter->dictionary, &counter->file_numbers, &counter->files,
			 frame_of(counter->dictionary, frame)->file);
}

static uint8_t code_of(struct gap_counter *counter, frame_id id)
{
	const struct frame *frame = frame_of(counter->dictionary, id);
	struct text symbol = name_text(counter->dictionary, frame->symbol);
	struct text path = name_text(counter->dictionary, frame->file);
	if (!is_stand_in_name(symbol) ||
	    (!is_placeholder_name(symbol) && !is_of_distribution(path)) || text_is(path, "-") ||
	    frame_is_made_up(counter->dictionary, frame))
		return CODE_NAMED;
	uint32_t code = CODE_FIRST_FILE + file_number(counter, id);
	return (uint8_t)MIN(code, CODE_OTHER_FILE);
}

/* No sum here can exceed its event's, which is checked. */
static void charge(struct gap_counter *counter, struct gap_key key, uint64_t weight, bool is_leaf)
{
	uint32_t id = tuple_table_intern(&counter->keys, &key, sizeof(key));
	ARRAY_EXTEND(counter->weights, (size_t)id + 1);
	struct gap_weights *weights = &counter->weights.items[id];
	if (weights->last_sample == counter->samples)
		return;
	weights->last_sample = counter->samples;
	weights->stack += weight;
	weights->leaf += is_leaf ? weight : 0;
}

static void charge_frame_by_frame(struct gap_counter *counter, const struct sample *sample,
				  uint32_t event)
{
	for (uint32_t i = 0; i < sample->depth; i++) {
		frame_id frame = sample->frames[i];
		uint8_t *code = &counter->codes.items[frame];
		if (*code == CODE_UNSEEN)
			*code = code_of(counter, frame);
		if (*code != CODE_NAMED)
			charge(counter, (struct gap_key){ file_number(counter, frame), event },
			       sample->weight, i == 0);
	}
}

/* The fast path. Returns false, having done nothing, unless every frame has a telling code. */
static bool charge_by_codes(struct gap_counter *counter, const struct sample *sample,
			    uint32_t event)
{
	const uint8_t *codes = counter->codes.items;
	uint64_t present = 0;
#pragma GCC unroll 4
	for (uint32_t i = 0; i < sample->depth; i++)
		present |= UINT64_C(1) << codes[sample->frames[i]];
	if (present & (UINT64_C(1) << CODE_UNSEEN | UINT64_C(1) << CODE_OTHER_FILE))
		return false;
	for (present >>= CODE_FIRST_FILE; present; present &= present - 1) {
		uint32_t file = (uint32_t)__builtin_ctzll(present);
		charge(counter, (struct gap_key){ file, event }, sample->weight,
		       codes[sample->frames[0]] == CODE_FIRST_FILE + file);
	}
	return true;
}

void gap_counter_add(struct gap_counter *counter, const struct sample *sample)
{
	const struct dictionary *dictionary = counter->dictionary;
	uint32_t event = number_of(dictionary, &counter->event_numbers, &counter->events,
				   context_of(dictionary, sample->context)->event);
	ARRAY_EXTEND(counter->event_weights, (size_t)event + 1);
	uint64_t *total = &counter->event_weights.items[event];
	*total = checked_add(*total, sample->weight);
	counter->samples++;

	if (dictionary_was_reset(dictionary, &counter->watch))
		counter->codes.count = 0;
	ARRAY_EXTEND(counter->codes, dictionary->frames.count);
	if (!charge_by_codes(counter, sample, event))
		charge_frame_by_frame(counter, sample, event);
}

static int by_falling_share(const void *left, const void *right)
{
	const struct gap *a = left;
	const struct gap *b = right;
	if (a->stack_share != b->stack_share)
		return COMPARE(b->stack_share, a->stack_share);
	return text_compare(a->path, b->path);
}

/* A file that only passes calls on hides next to nothing. Few can have the C library's symbols. */
static bool is_worth_a_warning(const struct gap *gap)
{
	struct text name = text_base_name(gap->path);
	bool is_libc = text_starts_with(name, "libc.so") || text_starts_with(name, "libc-2.");
	return gap->leaf_share >= (is_libc ? 0.05 : 0.01);
}

size_t gap_counter_list(struct gap_counter *counter, const struct gap **gaps)
{
	counter->gaps.count = 0;
	ARRAY_EXTEND(counter->gaps, counter->files.strings.count);
	for (size_t i = 0; i < counter->keys.count; i++) {
		struct gap_key key = ((const struct gap_key *)counter->keys.keys)[i];
		double total = (double)MAX(counter->event_weights.items[key.event], 1);
		struct text path = string_table_text(&counter->files, key.file);
		struct gap gap = {
			.path = path,
			.binary = noted_binary(counter, path),
			.leaf_share = (double)counter->weights.items[i].leaf / total,
			.stack_share = (double)counter->weights.items[i].stack / total,
		};
		struct gap *worst = &counter->gaps.items[key.file];
		if (is_worth_a_warning(&gap) != is_worth_a_warning(worst)
			    ? is_worth_a_warning(&gap)
			    : gap.stack_share >= worst->stack_share)
			*worst = gap;
	}
	ARRAY_SORT(counter->gaps, by_falling_share);
	*gaps = counter->gaps.items;
	return counter->gaps.count;
}

/* These compile shaders to machine code, and write no map of it. */
static bool has_software_driver(const struct gap_counter *counter)
{
	for (uint32_t i = 0; i < counter->files.strings.count; i++) {
		struct text name = text_base_name(string_table_text(&counter->files, i));
		if (text_is_among(name, "swrast_dri.so kms_swrast_dri.so libvulkan_lvp.so "
					"libvk_swiftshader.so"))
			return true;
	}
	return false;
}

static bool is_driver_code(const struct gap_counter *counter, const struct gap *gap)
{
	return text_starts_with(gap->path, "/tmp/perf-") && path_holds_no_file(gap->path) &&
	       !(gap->binary && binary_is_found(gap->binary)) && has_software_driver(counter);
}

void gap_counter_warn(struct gap_counter *counter)
{
	const struct gap *gaps;
	size_t count = gap_counter_list(counter, &gaps);
	size_t worthy = 0;
	for (size_t i = 0; i < count; i++) {
		if (!is_worth_a_warning(&gaps[i]) || is_driver_code(counter, &gaps[i]) ||
		    ++worthy > MAX_WARNINGS)
			continue;
		struct buffer advice = { 0 };
		add_gap_advice(&advice, gaps[i].path, gaps[i].binary);
		warning("%s: unnamed frames in %.1f%% of the weight (%.1f%% as the leaf); %s",
			gaps[i].path.at, 100 * gaps[i].stack_share, 100 * gaps[i].leaf_share,
			buffer_string(&advice));
		buffer_release(&advice);
	}
	if (worthy > MAX_WARNINGS)
		warning("symbols are missing for %zu more of the files; sp-decode --info lists "
			"them",
			worthy - MAX_WARNINGS);
}
