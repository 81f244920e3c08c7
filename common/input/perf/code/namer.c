#include "input/perf/code/namer.h"

#include "stream/fields.h"
#include "symbols/demangle.h"

struct site {
	struct file *file;
	uint64_t address;
	struct text symbol; /* empty when there is none */
};

void namer_start(struct namer *namer)
{
	const char *mapping = namer->binaries.options->proguard_mapping;
	namer->dictionary = sink_dictionary(namer->binaries.sink);
	if (!mapping)
		return;
	struct input *input = input_open(mapping);
	proguard_map_read(&namer->proguard, input);
	input_close(input);
}

void namer_release(struct namer *namer)
{
	binaries_release(&namer->binaries);
	free(namer->specials.items);
	free(namer->traits.items);
	dex_methods_release(&namer->dex_methods);
	proguard_map_release(&namer->proguard);
	buffer_release(&namer->symbol);
}

void namer_forget(struct namer *namer)
{
	namer->specials.count = namer->traits.count = 0;
	memset(namer->recent_symbols, 0, sizeof(namer->recent_symbols));
}

static void look_up_in_module(struct binaries *binaries, const struct map *map, struct site *site)
{
	struct file *module = site->file;
	uint64_t ip = site->address;
	if (module->addresses == ADDRESSES_ELF) {
		site->address = ip - map->start;
		if (module->base_offset != UNKNOWN_BASE_OFFSET)
			site->address += module->min_address - module->base_offset;
		if (binaries_name(binaries, module, site->address, &site->symbol))
			return;
	}
	if (binaries->options->quirks.skips_unnamed_code)
		*site = (struct site){ binaries->description->files.kernel, ip, TEXT("") };
	binaries_kernel_name(binaries, ip, true, &site->symbol);
}

/* A fork keeps its parent's JIT code, which only the parent's map may list. */
static void look_up_inherited(struct binaries *binaries, const struct map *map, struct site *site)
{
	if (!map->inherited_from || site->file->kind != FILE_SYMBOL_MAP ||
	    binaries->description->is_simpleperf)
		return;
	site->file = binaries_symbol_map(binaries, map->inherited_from);
	binaries_name(binaries, site->file, site->address, &site->symbol);
}

static struct site look_up(struct binaries *binaries, const struct map *map, uint64_t ip)
{
	struct files *files = &binaries->description->files;
	if (!map)
		return (struct site){ files->unknown, ip, TEXT("") };
	struct site site = { files->list.items[map->frame_file], ip - map->bias, TEXT("") };
	if (site.file->kind == FILE_MODULE)
		look_up_in_module(binaries, map, &site);
	else if (site.file->kind == FILE_KERNEL)
		binaries_kernel_name(binaries, ip, false, &site.symbol);
	else if (!binaries_name(binaries, site.file, site.address, &site.symbol))
		look_up_inherited(binaries, map, &site);
	return site;
}

/* Finds the method of a Java frame. A JIT frame moves there, to add up with its interpreted self.
 */
static struct dex_method join_dex_method(struct namer *namer, struct site *site,
					 enum frame_role role)
{
	if (role == ROLE_INTERPRETED) {
		const struct symbol *symbol =
			symbol_table_find(file_recorded_symbols(site->file), site->address);
		if (!symbol)
			return (struct dex_method){ 0 };
		return (struct dex_method){ site->file, symbol->address, site->symbol };
	}
	const struct dex_method *method = dex_methods_find(
		&namer->dex_methods, &namer->binaries.description->files, site->symbol);
	if (!method)
		return (struct dex_method){ 0 };
	*site = (struct site){ method->file, method->address, method->name };
	return *method;
}

/* Few users have a distribution's symbols, so its code adds up by function without them. */
static void add_stand_in_name(struct namer *namer, const struct site *site)
{
	const struct file *file = site->file;
	struct code_range function;
	if (!namer->binaries.options->quirks.skips_unnamed_code && file->binary &&
	    file->addresses == ADDRESSES_ELF && is_of_distribution(file->path) &&
	    binary_unwind_entry(file->binary, site->address, &function))
		add_entry_name(&namer->symbol, file->path, function.begin);
	else
		add_placeholder_name(&namer->symbol, file->path, site->address);
}

static name_id intern_symbol(struct namer *namer, const struct site *site)
{
	struct buffer *own = &namer->symbol;
	own->size = 0;
	if (!site->symbol.size) {
		add_stand_in_name(namer, site);
		return append_foreign_name(namer->dictionary, buffer_text(own));
	}
	if (namer->binaries.options->proguard_mapping && file_holds_java(site->file))
		proguard_map_restore(&namer->proguard, java_method_name(site->symbol), own);
	if (own->size)
		return intern_foreign_name(namer->dictionary, buffer_text(own));
	struct recent_symbol *recent =
		&namer->recent_symbols[hash_pair((uintptr_t)site->symbol.at, 0) %
				       RECENT_SYMBOL_COUNT];
	/* The names of a map that is read again move, so their addresses say nothing. */
	if (recent->text != site->symbol.at || site->file->may_grow)
		*recent = (struct recent_symbol){ site->file->may_grow ? NULL : site->symbol.at,
						  intern_foreign_name(namer->dictionary,
								      site->symbol) };
	return recent->name;
}

static fields_id with_field(struct dictionary *dictionary, fields_id fields, struct text key,
			    struct text value)
{
	return fields_append(dictionary, fields, intern_key(dictionary, key),
			     intern_name(dictionary, value));
}

static struct file_traits *traits_of(struct namer *namer, const struct file *file)
{
	ARRAY_EXTEND(namer->traits, (size_t)file->index + 1);
	return &namer->traits.items[file->index];
}

static enum frame_role role_at(struct namer *namer, const struct site *site)
{
	if (!namer->binaries.description->is_simpleperf)
		return ROLE_NATIVE;
	struct file_traits *traits = traits_of(namer, site->file);
	if (!traits->has_role)
		traits->role = role_of_file(site->file);
	traits->has_role = true;
	return role_of_frame(traits->role, site->symbol);
}

static struct frame frame_in(struct namer *namer, struct file *file)
{
	struct file_traits *traits = traits_of(namer, file);
	if (traits->has_frame)
		return traits->frame;
	struct text path = shown_path_of(file);
	binaries_announce(&namer->binaries, file, path);
	traits->has_frame = true;
	traits->frame.file = intern_foreign_name(namer->dictionary, path);
	if (file->variant) {
		char digits[NUMBER_MAX_SIZE];
		traits->frame.fields =
			with_field(namer->dictionary, 0, TEXT(VARIANT_KEY),
				   text_between(digits, put_decimal(digits, file->variant)));
	}
	return traits->frame;
}

static frame_id append_as(struct namer *namer, struct frame frame, const char *execution_type)
{
	if (namer->binaries.options->show_execution_type)
		frame.fields = with_field(namer->dictionary, frame.fields, TEXT("execution_type"),
					  text_of(execution_type));
	return append_frame(namer->dictionary, frame);
}

static const char *execution_type_of(enum frame_role role)
{
	if (role == ROLE_INTERPRETED)
		return "interpreted_jvm_method";
	return role == ROLE_JIT ? "jit_jvm_method" : "native_method";
}

static bool starts_bionic_thread(const struct site *site)
{
	return (text_is(site->symbol, "__libc_init") || text_is(site->symbol, "__start_thread")) &&
	       text_is(text_base_name(site->file->path), "libc.so");
}

static place add_special(struct namer *namer, struct special_place special)
{
	ARRAY_PUSH(namer->specials, special);
	return SPECIAL_PLACE | (place)(namer->specials.count - 1);
}

place namer_name(struct namer *namer, const struct map *map, uint64_t ip)
{
	struct site site = look_up(&namer->binaries, map, ip);
	struct special_place special = { .is_marker = !map && ip >= PERF_CONTEXT_MAX };
	special.role = role_at(namer, &site);
	if (role_is_java(special.role))
		special.method = join_dex_method(namer, &site, special.role);
	if (namer->binaries.options->quirks.cuts_stacks) {
		special.is_unmapped = !map;
		special.is_root = starts_bionic_thread(&site);
	}

	struct frame frame = frame_in(namer, site.file);
	frame.address = site.address;
	frame.symbol = intern_symbol(namer, &site);
	special.frame = append_as(namer, frame, execution_type_of(special.role));
	if (special.role == ROLE_ART || special.role == ROLE_JNI_TRAMPOLINE)
		special.art_frame = append_as(namer, frame, "art_method");
	bool is_plain = special.role == ROLE_NATIVE && !special.is_marker && !special.is_unmapped &&
			!special.is_root;
	return is_plain ? special.frame : add_special(namer, special);
}

place namer_name_jit(struct namer *namer, struct file *dump, uint64_t ip, const char *name)
{
	struct frame frame = frame_in(namer, dump);
	frame.address = ip;
	namer->symbol.size = 0;
	if (*name)
		add_demangled(&namer->symbol, name);
	else
		add_placeholder_name(&namer->symbol, dump->path, ip);
	frame.symbol = intern_foreign_name(namer->dictionary, buffer_text(&namer->symbol));
	return append_as(namer, frame, execution_type_of(ROLE_NATIVE));
}
