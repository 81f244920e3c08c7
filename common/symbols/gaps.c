#include "symbols/gaps.h"

#include "stream/memo.h"
#include "symbols/demangle.h"
#include "symbols/finder.h"

enum { MAX_WARNINGS = 5 };
/* What the memo of frames holds. */
enum { FRAME_IS_NAMED = 1, FIRST_FILE = 2 };

struct gap_key {
	uint32_t file, event;
};

struct gap_weights {
	uint64_t leaf, stack;
	uint64_t last_sample; /* so that each sample counts once */
};

struct gap_counter {
	const struct dictionary *dictionary;
	struct memo frame_files, event_numbers;
	struct string_table files, events;
	ARRAY(struct binary *) binaries; /* by file */
	ARRAY(uint64_t) event_weights;
	struct tuple_table keys;
	ARRAY(struct gap_weights) weights; /* by key */
	uint64_t samples;
	ARRAY(struct gap) gaps;
};

static bool is_anonymous(struct text path)
{
	static const char *const starts[] = { "[unknown]", "//anon",	"[anon",   "[heap]",
					      "[stack",	   "/dev/zero", "/memfd:", "[JIT " };
	for (size_t i = 0; i < COUNT_OF(starts); i++)
		if (text_starts_with(path, starts[i]))
			return true;
	return text_is(path, "unknown") ||
	       (text_starts_with(text_base_name(path), "perf-") && text_ends_with(path, ".map"));
}

static const char *advice_without_file(struct text path, const struct binary *binary)
{
	if (text_starts_with(path, KERNEL_PATH) || text_find(text_base_name(path), ".ko"))
		return "give sp-decode --kallsyms with a copy of that boot's /proc/kallsyms, or "
		       "--symdir with its vmlinux and modules";
	if (is_anonymous(path))
		return "the code is in no file; if it is JIT code, give sp-symbolize --perf-map";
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
	memo_release(&counter->frame_files);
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

static uint32_t intern_file(struct gap_counter *counter, struct text path)
{
	uint32_t file = string_table_intern(&counter->files, path);
	ARRAY_EXTEND(counter->binaries, (size_t)file + 1);
	return file;
}

void gap_counter_note_binary(struct gap_counter *counter, struct text path, struct binary *binary)
{
	uint32_t file = intern_file(counter, path);
	counter->binaries.items[file] = binary;
}

static uint32_t classify_frame(struct gap_counter *counter, frame_id id)
{
	const struct frame *frame = frame_of(counter->dictionary, id);
	struct text path = name_text(counter->dictionary, frame->file);
	if (text_is(path, "-") ||
	    !is_placeholder_name(name_text(counter->dictionary, frame->symbol)))
		return FRAME_IS_NAMED;
	return FIRST_FILE + intern_file(counter, path);
}

static uint32_t event_number(struct gap_counter *counter, context_id context)
{
	name_id event = context_of(counter->dictionary, context)->event;
	uint32_t *number = memo_at(&counter->event_numbers, counter->dictionary, event);
	if (!*number) {
		*number = 1 + string_table_intern(&counter->events,
						  name_text(counter->dictionary, event));
		ARRAY_EXTEND(counter->event_weights, *number);
	}
	return *number - 1;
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

void gap_counter_add(struct gap_counter *counter, const struct sample *sample)
{
	uint32_t event = event_number(counter, sample->context);
	uint64_t *total = &counter->event_weights.items[event];
	*total = checked_add(*total, sample->weight);
	counter->samples++;

	uint32_t *files = memo_values(&counter->frame_files, counter->dictionary,
				      counter->dictionary->frames.count);
	uint32_t charged = FRAME_IS_NAMED;
	for (uint32_t i = 0; i < sample->depth; i++) {
		uint32_t *file = &files[sample->frames[i]];
		if (*file == FRAME_IS_NAMED)
			continue;
		if (!*file)
			*file = classify_frame(counter, sample->frames[i]);
		if (*file == FRAME_IS_NAMED || *file == charged)
			continue;
		charged = *file;
		charge(counter, (struct gap_key){ charged - FIRST_FILE, event }, sample->weight,
		       i == 0);
	}
}

static int by_falling_share(const void *left, const void *right)
{
	const struct gap *a = left;
	const struct gap *b = right;
	if (a->stack_share != b->stack_share)
		return COMPARE(b->stack_share, a->stack_share);
	return text_compare(a->path, b->path);
}

size_t gap_counter_list(struct gap_counter *counter, const struct gap **gaps)
{
	counter->gaps.count = 0;
	ARRAY_EXTEND(counter->gaps, counter->files.strings.count);
	for (size_t i = 0; i < counter->keys.count; i++) {
		struct gap_key key = ((const struct gap_key *)counter->keys.keys)[i];
		double total = (double)MAX(counter->event_weights.items[key.event], 1);
		struct gap gap = {
			.path = string_table_text(&counter->files, key.file),
			.binary = counter->binaries.items[key.file],
			.leaf_share = (double)counter->weights.items[i].leaf / total,
			.stack_share = (double)counter->weights.items[i].stack / total,
		};
		if (gap.stack_share >= counter->gaps.items[key.file].stack_share)
			counter->gaps.items[key.file] = gap;
	}
	size_t count = 0;
	for (size_t i = 0; i < counter->gaps.count; i++)
		if (counter->gaps.items[i].path.at)
			counter->gaps.items[count++] = counter->gaps.items[i];
	counter->gaps.count = count;
	ARRAY_SORT(counter->gaps, by_falling_share);
	*gaps = counter->gaps.items;
	return count;
}

void gap_counter_warn(struct gap_counter *counter)
{
	const struct gap *gaps;
	size_t count = gap_counter_list(counter, &gaps);
	while (count && gaps[count - 1].stack_share < GAP_WARNING_SHARE)
		count--;
	for (size_t i = 0; i < MIN(count, MAX_WARNINGS); i++) {
		struct buffer advice = { 0 };
		add_gap_advice(&advice, gaps[i].path, gaps[i].binary);
		warning("%s: unnamed frames in %.1f%% of the weight (%.1f%% as the leaf); %s",
			gaps[i].path.at, 100 * gaps[i].stack_share, 100 * gaps[i].leaf_share,
			buffer_string(&advice));
		buffer_release(&advice);
	}
	if (count > MAX_WARNINGS)
		warning("%zu more files lack symbols; sp-decode --info lists them",
			count - MAX_WARNINGS);
}
