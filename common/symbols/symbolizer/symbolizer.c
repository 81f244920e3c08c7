#include "symbols/symbolizer/symbolizer.h"

#include "base/limits.h"
#include "cli/options.h"
#include "stream/dictionary.h"
#include "stream/fields.h"
#include "stream/memo.h"
#include "symbols/demangle.h"
#include "symbols/gaps.h"
#include "symbols/made_up_frames.h"
#include "symbols/proguard.h"
#include "symbols/symbolizer/chains.h"
#include "symbols/symbolizer/jit_maps.h"

/* Restores the names of a stream's Java frames from ProGuard or R8 mapping files. */

/* Empty when zeroed. */
struct java_names {
	struct proguard_map map;
	bool is_given, has_restored;
	struct buffer scratch;
};

static void java_names_read(struct java_names *names, struct arguments paths)
{
	names->is_given = paths.count != 0;
	for (size_t i = 0; i < paths.count; i++) {
		struct input *input = input_open(paths.items[i]);
		proguard_map_read(&names->map, input);
		input_close(input);
	}
}

static void java_names_release(struct java_names *names)
{
	proguard_map_release(&names->map);
	buffer_release(&names->scratch);
}

/* Java runs from many kinds of file, and text may name none, so this lists where it does not. */
static bool may_be_java(const struct dictionary *dictionary, const struct frame *frame)
{
	struct text file = text_base_name(name_text(dictionary, frame->file));
	return !text_ends_with(file, ".so") && !text_find(file, ".so.") &&
	       !frame_is_kernel(dictionary, frame) && !frame_is_made_up(dictionary, frame);
}

/* The frame with its original name; or itself, when it is native or of no mapped class. */
static frame_id java_names_restore(struct java_names *names, struct dictionary *dictionary,
				   frame_id id)
{
	struct frame frame = *frame_of(dictionary, id);
	names->scratch.size = 0;
	if (!names->is_given || !may_be_java(dictionary, &frame) ||
	    !proguard_map_restore(&names->map,
				  java_method_name(name_text(dictionary, frame.symbol)),
				  &names->scratch))
		return id;
	names->has_restored = true;
	frame.symbol = intern_foreign_name(dictionary, buffer_text(&names->scratch));
	return intern_frame(dictionary, frame);
}

/* At the end: warns when the files restored nothing. */
static void java_names_warn(const struct java_names *names)
{
	if (names->is_given && !names->has_restored)
		warning("--proguard-mapping-file: no frame is of a class that it lists; it may be "
			"another build's, or the names may have been restored already");
}

/* Files whose frames have names but no DWARF, and so no inlined frames or lines. */

/* Empty when zeroed. */
struct dwarf_gaps {
	struct string_table paths;
	ARRAY(struct binary *) binaries; /* by path */
	ARRAY(uint64_t) samples;	 /* by gap */
	uint64_t total;
};

#define WARNING_PERCENT 5.0

/* A number for the frame's file, or 0 when there is nothing to say of it. */
static uint32_t dwarf_gap_of(struct dwarf_gaps *gaps, const struct dictionary *dictionary,
			     const struct frame *frame, struct location location)
{
	struct text path = location.file->record.path;
	bool is_named =
		location.symbol || !is_placeholder_name(name_text(dictionary, frame->symbol));
	if (!is_named || binary_has_dwarf(location.file->binary) || text_starts_with(path, "[") ||
	    path_holds_no_file(path) || frame_is_made_up(dictionary, frame) ||
	    frame_is_kernel(dictionary, frame) || frame_is_inlined(dictionary, frame) ||
	    fields_find(dictionary, frame->fields, KEY_SOURCE))
		return 0;
	uint32_t id = string_table_intern(&gaps->paths, path);
	ARRAY_EXTEND(gaps->binaries, (size_t)id + 1);
	gaps->binaries.items[id] = location.file->binary;
	return 1 + id;
}

/* Counts samples whose leaf has that number. */
static void dwarf_gaps_add(struct dwarf_gaps *gaps, uint32_t gap, uint64_t samples)
{
	gaps->total = checked_add(gaps->total, samples);
	ARRAY_EXTEND(gaps->samples, (size_t)gap + 1);
	gaps->samples.items[gap] += samples;
}

static void dwarf_gaps_warn(const struct dwarf_gaps *gaps)
{
	for (uint32_t gap = 1; gap < gaps->samples.count; gap++) {
		double percent =
			100 * (double)gaps->samples.items[gap] / (double)MAX(gaps->total, 1);
		if (percent < WARNING_PERCENT)
			continue;
		const char *path = string_table_text(&gaps->paths, gap - 1).at;
		struct binary *binary = gaps->binaries.items[gap - 1];
		struct buffer advice = { 0 };
		if (!binary_is_found(binary) &&
		    (binary_has_changed(binary) || binary_rejected_name(binary)))
			add_gap_advice(&advice, text_of(path), binary);
		else
			buffer_add(&advice, TEXT("pass --symdir with a build made with -g"));
		warning("%s: no DWARF was found, so no inlined frames or lines for the leaf of "
			"%.1f%% of the samples; %s",
			path, percent, buffer_string(&advice));
		buffer_release(&advice);
	}
}

static void dwarf_gaps_release(struct dwarf_gaps *gaps)
{
	string_table_release(&gaps->paths);
	free(gaps->samples.items);
	free(gaps->binaries.items);
}

/* What one input frame becomes. */
struct translation {
	uint32_t first, count; /* in `frames`: its inlined functions if asked for, then itself */
	frame_id renamed;      /* with its new address, and the real function's name */
	struct chain chain;
	uint32_t dwarf_gap;
	bool is_inlined, may_be_jit;
};

struct symbolizer {
	const struct symbolizer_settings *settings;
	struct locator *locator;
	struct stage *stage;
	struct dictionary *dictionary;
	struct gap_counter *gaps;
	struct dwarf_gaps dwarf_gaps;
	struct jit_maps jit_maps;
	struct java_names java_names;
	frame_list stack;
	struct buffer scratch;

	struct reset_watch watch;
	struct chain_cache chains;
	/* These are forgotten at a reset, and when a record changes what a path means. */
	struct brief_memo translation_of;
	ARRAY(struct translation) translations;
	frame_list frames;
};

struct symbolizer *symbolizer_create(const struct symbolizer_settings *settings,
				     struct locator *locator, struct stage *stage)
{
	struct symbolizer *symbolizer = NEW(struct symbolizer);
	symbolizer->settings = settings;
	symbolizer->locator = locator;
	symbolizer->stage = stage;
	symbolizer->dictionary = stage->dictionary;
	symbolizer->chains = (struct chain_cache){ .dictionary = stage->dictionary,
						   .wants_inlines = settings->inlines,
						   .wants_lines = settings->lines };
	symbolizer->gaps = gap_counter_create(stage->dictionary);
	for (size_t i = 0; i < settings->perf_maps.count; i++)
		jit_maps_add(&symbolizer->jit_maps, settings->perf_maps.items[i]);
	java_names_read(&symbolizer->java_names, settings->proguard_mappings);
	return symbolizer;
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
	gap_counter_destroy(symbolizer->gaps);
	jit_maps_release(&symbolizer->jit_maps);
	java_names_release(&symbolizer->java_names);
	buffer_release(&symbolizer->scratch);
	chain_cache_release(&symbolizer->chains);
	dwarf_gaps_release(&symbolizer->dwarf_gaps);
	brief_memo_release(&symbolizer->translation_of);
	free(symbolizer->stack.items);
	free(symbolizer->translations.items);
	free(symbolizer->frames.items);
	free(symbolizer);
}

static void forget_translations(struct symbolizer *symbolizer)
{
	brief_memo_forget(&symbolizer->translation_of);
	symbolizer->translations.count = symbolizer->frames.count = 0;
}

static void follow_dictionary(struct symbolizer *symbolizer)
{
	if (!dictionary_was_reset(symbolizer->dictionary, &symbolizer->watch))
		return;
	chain_cache_forget(&symbolizer->chains);
	forget_translations(symbolizer);
}

static frame_id with_source(struct symbolizer *symbolizer, struct frame frame, name_id source)
{
	if (source)
		frame.fields = fields_set(symbolizer->dictionary, frame.fields, KEY_SOURCE, source);
	return intern_frame(symbolizer->dictionary, frame);
}

/* A name that the stream has gives way only to a full symbol table, or to a bias. */
static struct frame rename_frame(struct symbolizer *symbolizer, struct frame frame,
				 struct location location, name_id found)
{
	const struct located_file *file = location.file;
	struct text name = name_text(symbolizer->dictionary, frame.symbol);
	bool is_unnamed = is_stand_in_name(name);
	bool is_stale = file->bias != file->record.bias;
	if (file->changes_addresses)
		frame.address = location.address;
	if (frame_is_inlined(symbolizer->dictionary, &frame))
		return frame;
	if (found && (is_unnamed || is_stale || binary_has_full_symbols(file->binary))) {
		frame.symbol = found;
		return frame;
	}
	struct code_range entry;
	symbolizer->scratch.size = 0;
	if (symbolizer->settings->functions && (is_unnamed || is_stale) &&
	    binary_unwind_entry(file->binary, location.address, &entry))
		add_entry_name(&symbolizer->scratch, file->record.path, entry.begin);
	else if (file->changes_addresses && (is_placeholder_name(name) || is_stale))
		add_placeholder_name(&symbolizer->scratch, file->record.path, frame.address);
	if (symbolizer->scratch.size)
		frame.symbol = intern_foreign_name(symbolizer->dictionary,
						   buffer_text(&symbolizer->scratch));
	return frame;
}

/* They keep the real frame's fields, such as its labels, but not its source. */
static void add_inlined_frames(struct symbolizer *symbolizer, struct frame frame,
			       struct chain chain)
{
	struct dictionary *dictionary = symbolizer->dictionary;
	fields_id inherited = fields_without(dictionary, frame.fields, KEY_SOURCE);
	name_id yes = intern_name(dictionary, TEXT("true"));
	for (uint32_t i = 0; i + 1 < chain.count; i++) {
		struct function function = function_at(&symbolizer->chains, chain, i);
		frame.symbol = function.symbol ? function.symbol
					       : intern_name(dictionary, TEXT("[unknown]"));
		frame.fields = function.source ? fields_append(dictionary, inherited, KEY_SOURCE,
							       function.source)
					       : inherited;
		frame.fields = fields_set(dictionary, frame.fields, KEY_INLINED, yes);
		ARRAY_PUSH(symbolizer->frames, intern_frame(dictionary, frame));
	}
}

/* For a stream that has no `binary:` record to carry the mark. */
static void mark_file(struct symbolizer *symbolizer, struct located_file *file)
{
	file->is_marked = true;
	gap_counter_note_binary(symbolizer->gaps, file->record.path, file->binary);
	if (!file->changes_addresses)
		return;
	struct binary_record record = file->record;
	record.addresses = ADDRESSES_ELF;
	record.corrected = true;
	record.bias = file->bias;
	binary_record_build(&symbolizer->scratch, &record);
	stage_emit_record(symbolizer->stage, buffer_text(&symbolizer->scratch));
}

static struct translation translate(struct symbolizer *symbolizer, frame_id id)
{
	struct location location = locator_locate(symbolizer->locator, id);
	struct frame frame = *frame_of(symbolizer->dictionary, id);
	if (!location.file->is_marked)
		mark_file(symbolizer, location.file);
	struct translation result = {
		.first = (uint32_t)symbolizer->frames.count,
		.count = 1,
		.renamed = id,
		.dwarf_gap = dwarf_gap_of(&symbolizer->dwarf_gaps, symbolizer->dictionary, &frame,
					  location),
		.is_inlined = frame_is_inlined(symbolizer->dictionary, &frame),
	};
	if (!location.is_in_binary) {
		enum address_kind kind = location.file->record.addresses;
		result.may_be_jit =
			symbolizer->jit_maps.maps.count &&
			(kind == ADDRESSES_UNSTATED || kind == ADDRESSES_RUN_TIME) &&
			is_placeholder_name(name_text(symbolizer->dictionary, frame.symbol));
		result.renamed =
			java_names_restore(&symbolizer->java_names, symbolizer->dictionary, id);
		ARRAY_PUSH(symbolizer->frames, result.renamed);
		return result;
	}

	result.chain = chain_at(&symbolizer->chains, location);
	struct function real =
		function_at(&symbolizer->chains, result.chain, result.chain.count - 1);
	frame = rename_frame(symbolizer, frame, location, real.symbol);
	if (symbolizer->settings->inlines && result.chain.count > 1) {
		add_inlined_frames(symbolizer, frame, result.chain);
		result.count = result.chain.count;
	}
	result.renamed = with_source(
		symbolizer, frame,
		result.is_inlined
			? 0
			: function_at(&symbolizer->chains, result.chain, result.count - 1).source);
	result.renamed =
		java_names_restore(&symbolizer->java_names, symbolizer->dictionary, result.renamed);
	ARRAY_PUSH(symbolizer->frames, result.renamed);
	return result;
}

static const struct translation *translation_of(struct symbolizer *symbolizer, frame_id id)
{
	uint32_t *known = brief_memo_at(&symbolizer->translation_of, symbolizer->dictionary, id);
	if (!*known) {
		ARRAY_PUSH(symbolizer->translations, translate(symbolizer, id));
		*known = (uint32_t)symbolizer->translations.count;
	}
	return &symbolizer->translations.items[*known - 1];
}

/* For a frame of a run that already has its inlined frames, `position` from the run's start. */
static frame_id keep_expanded(struct symbolizer *symbolizer, const struct translation *translation,
			      uint32_t position)
{
	struct frame frame = *frame_of(symbolizer->dictionary, translation->renamed);
	struct chain chain = translation->chain;
	if (!symbolizer->settings->lines || !chain.count)
		return translation->renamed;
	if (!translation->is_inlined)
		return with_source(symbolizer, frame,
				   function_at(&symbolizer->chains, chain, chain.count - 1).source);
	/* Frames may have been pruned, so it lies at or after its position. */
	for (uint32_t i = position; i + 1 < chain.count; i++)
		if (function_at(&symbolizer->chains, chain, i).symbol == frame.symbol)
			return with_source(symbolizer, frame,
					   function_at(&symbolizer->chains, chain, i).source);
	return translation->renamed;
}

static frame_id name_jit_frame(struct symbolizer *symbolizer, context_id context, frame_id id)
{
	struct dictionary *dictionary = symbolizer->dictionary;
	struct frame frame = *frame_of(dictionary, id);
	struct text name;
	if (!jit_maps_name(&symbolizer->jit_maps, context_of(dictionary, context), frame.address,
			   &name))
		return id;
	frame.symbol = intern_foreign_name(dictionary, name);
	return java_names_restore(&symbolizer->java_names, dictionary,
				  intern_frame(dictionary, frame));
}

static void write_sample(struct symbolizer *symbolizer, struct sample sample)
{
	follow_dictionary(symbolizer);
	dwarf_gaps_add(&symbolizer->dwarf_gaps,
		       translation_of(symbolizer, sample.frames[0])->dwarf_gap, sample.count);
	symbolizer->stack.count = 0;
	uint32_t inlined_before = 0;
	for (uint32_t i = 0; i < sample.depth; i++) {
		const struct translation *translation =
			translation_of(symbolizer, sample.frames[i]);
		if (translation->may_be_jit)
			ARRAY_PUSH(symbolizer->stack, name_jit_frame(symbolizer, sample.context,
								     translation->renamed));
		else if (translation->is_inlined || inlined_before)
			ARRAY_PUSH(symbolizer->stack,
				   keep_expanded(symbolizer, translation, inlined_before));
		else
			for (uint32_t k = 0; k < translation->count; k++)
				ARRAY_PUSH(symbolizer->stack,
					   symbolizer->frames.items[translation->first + k]);
		inlined_before = translation->is_inlined ? inlined_before + 1 : 0;
		if (symbolizer->stack.count > LIMIT_STACK_DEPTH)
			stream_fail(symbolizer->stage->view,
				    "--inline makes this stack deeper than %d frames; shorten it "
				    "with sp-prune first",
				    LIMIT_STACK_DEPTH);
	}
	sample.frames = symbolizer->stack.items;
	sample.depth = (uint32_t)symbolizer->stack.count;
	gap_counter_add(symbolizer->gaps, &sample);
	stage_emit_sample(symbolizer->stage, &sample);
}

void symbolizer_write_item(struct symbolizer *symbolizer, const struct stream_item *item)
{
	if (item->kind == ITEM_SAMPLE) {
		write_sample(symbolizer, item->sample);
		return;
	}
	if (item->kind == ITEM_TIMED) {
		stage_emit(symbolizer->stage, item);
		return;
	}
	struct located_file *file =
		locator_note_item(symbolizer->locator, symbolizer->stage->view, item);
	if (item->kind == ITEM_BEGIN || (file && file->replaces_another))
		forget_translations(symbolizer);
	if (file) {
		file->is_marked = true;
		gap_counter_note_binary(symbolizer->gaps, file->record.path, file->binary);
	}
	if (file && file->changes_addresses) {
		binary_record_mark_corrected(&symbolizer->scratch, item->record, file->bias,
					     code_start_of(file->binary));
		stage_emit_record(symbolizer->stage, buffer_text(&symbolizer->scratch));
	} else {
		stage_emit(symbolizer->stage, item);
	}
}

void symbolizer_warn(struct symbolizer *symbolizer)
{
	locator_warn(symbolizer->locator);
	jit_maps_warn(&symbolizer->jit_maps);
	java_names_warn(&symbolizer->java_names);
	gap_counter_warn(symbolizer->gaps);
	if (symbolizer->settings->inlines || symbolizer->settings->lines)
		dwarf_gaps_warn(&symbolizer->dwarf_gaps);
}
