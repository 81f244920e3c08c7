#include <elf.h>

#include "output/listing/hits.h"
#include "stream/fields.h"
#include "stream/memo.h"
#include "stream/record.h"
#include "stream/shader_record.h"
#include "symbols/demangle.h"

enum { PAGE_BYTES = 4096 };

/* These three are compared as bytes. Their texts are ids in hit_table.texts. */
struct function_key {
	uint64_t kind, owner, start;
	uint32_t name, file;
};

struct hit_site {
	uint64_t address;
	uint32_t function, source, instruction, zero;
};

struct hit_key {
	uint32_t event, site;
};

struct collector {
	struct hit_table *table;
	struct stream_view *view;
	struct dictionary *dictionary;
	struct locator *locator;
	struct pattern *pattern;
	key_id shader_key, sampled_key, instruction_key;
	struct string_table events;
	struct tuple_table functions, sites, hits;
	struct memo event_of_context;
	struct brief_memo site_of_frame, named_frame;
	frame_list stack;
	struct buffer scratch;
};

static uint32_t text_id(struct collector *collector, struct text text)
{
	return string_table_intern(&collector->table->texts, text);
}

static uint32_t intern_function(struct collector *collector, struct hot_function function)
{
	struct hit_table *table = collector->table;
	struct function_key key = {
		.kind = function.kind,
		.owner = function.binary ? (uintptr_t)function.binary : function.shader,
		.start = function.start,
		.name = text_id(collector, function.name),
		.file = text_id(collector, function.file),
	};
	uint32_t id = tuple_table_intern(&collector->functions, &key, sizeof(key));
	if (id == table->functions.count) {
		function.name = string_table_text(&table->texts, key.name);
		function.file = string_table_text(&table->texts, key.file);
		ARRAY_PUSH(table->functions, function);
	}
	return id;
}

/* Without the file, nameless frames cannot be told into functions; together they are "*libfoo.so".
 */
static struct text name_of_nameless(struct collector *collector, struct text file)
{
	collector->scratch.size = 0;
	buffer_printf(&collector->scratch, "*%.*s", TEXT_ARG(text_base_name(file)));
	return buffer_text(&collector->scratch);
}

/* A name from the stream stays: the recording may know symbols that the file has lost. */
static void bound_without_symbol(struct collector *collector, uint64_t address, bool is_named,
				 struct hot_function *function)
{
	struct binary *binary = function->binary;
	struct code_range entry = { .begin = is_named ? 0 : address - address % PAGE_BYTES };
	bool is_bounded =
		binary_machine(binary) != EM_ARM && binary_unwind_entry(binary, address, &entry);
	function->kind = is_bounded ? FUNCTION_BOUNDED : FUNCTION_PAGE;
	function->start = entry.begin;
	function->size = is_bounded ? entry.end - entry.begin : 0;
	if (is_named)
		return;
	collector->scratch.size = 0;
	add_placeholder_name(&collector->scratch, function->file, function->start);
	function->name = buffer_text(&collector->scratch);
}

/* Completes the function from the frame's binary, and returns the address in that file. */
static uint64_t locate(struct collector *collector, frame_id frame, struct hot_function *function)
{
	struct location location = locator_locate(collector->locator, frame);
	function->binary = location.file->binary;
	if (location.symbol) {
		function->kind = FUNCTION_BOUNDED;
		function->name = symbol_name(binary_symbols(function->binary), location.symbol);
		function->start = location.symbol->address;
		function->size = location.symbol->size;
		function->thumb = location.symbol->thumb;
	} else if (binary_is_found(function->binary)) {
		name_id symbol = frame_of(collector->dictionary, frame)->symbol;
		bool is_named = !is_placeholder_name(name_text(collector->dictionary, symbol));
		bound_without_symbol(collector, location.address, is_named, function);
	}
	return location.address;
}

static uint32_t find_site(struct collector *collector, frame_id leaf, frame_id real)
{
	const struct dictionary *dictionary = collector->dictionary;
	struct frame frame = *frame_of(dictionary, real);
	struct hot_function function = {
		.kind = FUNCTION_MISSING,
		.name = name_text(dictionary, frame.symbol),
		.file = name_text(dictionary, frame.file),
	};
	if (frame.address && is_placeholder_name(function.name))
		function.name = name_of_nameless(collector, function.file);
	struct hit_site site = { .address = frame.address };
	name_id instruction = 0;
	name_id shader = fields_find(dictionary, frame.fields, collector->shader_key);
	if (shader) {
		function.kind = FUNCTION_SHADER;
		function.shader = carried_code_index(&collector->table->carried,
						     name_text(dictionary, shader));
	} else if (fields_find(dictionary, frame.fields, collector->sampled_key)) {
		function.kind = FUNCTION_SAMPLED;
		function.name = name_text(dictionary, frame.symbol);
		instruction = fields_find(dictionary, frame.fields, collector->instruction_key);
	} else if (frame.address) {
		site.address = locate(collector, real, &function);
	}
	site.function = intern_function(collector, function);
	name_id source = fields_find(dictionary, frame_of(dictionary, leaf)->fields, KEY_SOURCE);
	site.source = text_id(collector, source ? name_text(dictionary, source) : TEXT(""));
	site.instruction =
		text_id(collector, instruction ? name_text(dictionary, instruction) : TEXT(""));
	return tuple_table_intern(&collector->sites, &site, sizeof(site));
}

/* The index of the frame that the leaf is inlined into, or 0. */
static uint32_t real_frame_index(const struct dictionary *dictionary, const struct sample *sample)
{
	uint32_t index = 0;
	while (index + 1 < sample->depth &&
	       frame_is_inlined(dictionary, frame_of(dictionary, sample->frames[index])))
		index++;
	return index;
}

static const struct hit_site *site_with_id(const struct collector *collector, uint32_t id)
{
	return (const struct hit_site *)collector->sites.keys + id;
}

/* Frames inlined at one address share it, so the real frame decides the site. */
static uint32_t site_of(struct collector *collector, const struct sample *sample, uint32_t real)
{
	frame_id frame = sample->frames[real];
	uint32_t *memo = brief_memo_at(&collector->site_of_frame, collector->dictionary, frame);
	if (!*memo)
		*memo = find_site(collector, sample->frames[0], frame) + 1;
	return *memo - 1;
}

/* The frame under the name that its listing will have, which the stream may lack. */
static frame_id named_frame(struct collector *collector, frame_id id, uint32_t site)
{
	struct dictionary *dictionary = collector->dictionary;
	uint32_t *memo = brief_memo_at(&collector->named_frame, dictionary, id);
	if (!*memo) {
		struct frame frame = *frame_of(dictionary, id);
		const struct hot_function *function =
			&collector->table->functions.items[site_with_id(collector, site)->function];
		if (function->kind != FUNCTION_MISSING &&
		    is_placeholder_name(name_text(dictionary, frame.symbol)))
			frame.symbol = intern_foreign_name(dictionary, function->name);
		*memo = intern_frame(dictionary, frame) + 1;
	}
	return *memo - 1;
}

static bool is_wanted(struct collector *collector, struct sample sample, uint32_t real,
		      uint32_t site)
{
	frame_id named = named_frame(collector, sample.frames[real], site);
	if (named != sample.frames[real]) {
		ARRAY_RESERVE(collector->stack, sample.depth);
		memcpy(collector->stack.items, sample.frames, sample.depth * sizeof(frame_id));
		collector->stack.items[real] = named;
		sample.frames = collector->stack.items;
	}
	return memchr(pattern_test_frames(collector->pattern, &sample), true, real + 1);
}

static uint32_t event_of(struct collector *collector, context_id context)
{
	const struct dictionary *dictionary = collector->dictionary;
	uint32_t *memo = memo_at(&collector->event_of_context, dictionary, context);
	if (!*memo) {
		struct hit_table *table = collector->table;
		struct text name = name_text(dictionary, context_of(dictionary, context)->event);
		*memo = string_table_intern(&collector->events, name) + 1;
		if (*memo > table->events.count)
			ARRAY_PUSH(table->events,
				   (struct event_hits){ .name = hit_table_keep(table, name) });
	}
	return *memo - 1;
}

static struct hit *hit_with_key(struct collector *collector, struct hit_key key)
{
	struct hit_table *table = collector->table;
	uint32_t id = tuple_table_intern(&collector->hits, &key, sizeof(key));
	if (id == table->hits.count) {
		const struct hit_site *site = site_with_id(collector, key.site);
		struct hit hit = {
			.event = key.event,
			.function = site->function,
			.address = site->address,
			.source = string_table_text(&table->texts, site->source),
			.instruction = string_table_text(&table->texts, site->instruction),
		};
		ARRAY_PUSH(table->hits, hit);
	}
	return &table->hits.items[id];
}

static void add_sample(struct collector *collector, const struct sample *sample)
{
	struct tally tally = { sample->count, sample->weight };
	uint32_t real = real_frame_index(collector->dictionary, sample);
	struct hit_key key = { event_of(collector, sample->context),
			       site_of(collector, sample, real) };
	tally_add(&collector->table->events.items[key.event].total, tally);
	if (!collector->pattern || is_wanted(collector, *sample, real, key.site))
		tally_add(&hit_with_key(collector, key)->tally, tally);
}

static void note_record(struct collector *collector, const struct stream_view *view,
			const struct stream_item *item)
{
	if (locator_note_item(collector->locator, view, item) || item->kind == ITEM_BEGIN) {
		brief_memo_forget(&collector->site_of_frame);
		brief_memo_forget(&collector->named_frame);
	}
	if (!record_is(item->record, SHADER_RECORD))
		return;
	const char *problem = carried_code_note_record(&collector->table->carried, item->record);
	if (problem)
		stream_fail(view, "%s; make the stream again with sp-waves", problem);
}

void collector_destroy(struct collector *collector)
{
	string_table_release(&collector->events);
	tuple_table_release(&collector->functions);
	tuple_table_release(&collector->sites);
	tuple_table_release(&collector->hits);
	memo_release(&collector->event_of_context);
	brief_memo_release(&collector->site_of_frame);
	brief_memo_release(&collector->named_frame);
	free(collector->stack.items);
	buffer_release(&collector->scratch);
	free(collector);
}

struct collector *collector_create(struct hit_table *table, struct stream_view *view,
				   struct locator *locator, struct pattern *pattern)
{
	struct collector *collector = NEW(struct collector);
	*collector = (struct collector){
		.table = table,
		.view = view,
		.dictionary = view->dictionary,
		.locator = locator,
		.pattern = pattern,
		.shader_key = intern_key(view->dictionary, TEXT(SHADER_FRAME_KEY)),
		.sampled_key = intern_key(view->dictionary, TEXT(SAMPLED_CODE_KEY)),
		.instruction_key = intern_key(view->dictionary, TEXT(INSTRUCTION_KEY)),
	};
	return collector;
}

void collector_add(struct collector *collector, const struct stream_item *item)
{
	if (item->kind == ITEM_SAMPLE)
		add_sample(collector, &item->sample);
	else if (item->kind != ITEM_TIMED)
		note_record(collector, collector->view, item);
}
