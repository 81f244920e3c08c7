/* What tools append to a trace about its frames: their functions, and the real names of Java's. */
#include "base/limits.h"
#include "input/perfetto/perfetto.h"

enum { MODULE_PATH = 1, MODULE_BUILD_ID, MODULE_ADDRESS };
enum { ADDRESS_VALUE = 1, ADDRESS_LINE };
enum { MAPPING_PACKAGE = 1, MAPPING_CLASS = 3 };
enum { SHORT_NAME = 1, REAL_NAME, CLASS_METHOD = 4 };
enum { METHOD_FIRST_LINE = 3, METHOD_LAST_LINE, METHOD_SOURCE_LINE };
enum { MOST_LINES = 256, MOST_METHODS = 4096 }; /* for one frame */

/* One of the real methods that a short name stands for. Those of one name are a list. */
struct java_method {
	struct text package, name;
	uint64_t first_line, last_line, source_line;
	size_t next; /* an index plus one */
};

struct method_list {
	size_t first, last, count;
};

struct perfetto_symbols {
	struct arena arena;
	struct tuple_table address_keys;
	ARRAY(struct text) addresses; /* by key: their messages */
	struct string_table short_names;
	ARRAY(struct method_list) lists; /* by short name */
	ARRAY(struct java_method) methods;
	struct buffer scratch;
};

struct perfetto_symbols *perfetto_symbols_create(void)
{
	return NEW(struct perfetto_symbols);
}

void perfetto_symbols_add_module(struct perfetto *perfetto, const struct payload *payload)
{
	struct perfetto_symbols *symbols = perfetto->symbols;
	struct small_message message;
	read_small_message(&perfetto->source, payload->bytes, &message);
	uint64_t key[2] = { perfetto_stacks_module(perfetto, field_bytes(&message, MODULE_PATH),
						   field_bytes(&message, MODULE_BUILD_ID)) };
	struct cursor rest = cursor_over(payload->bytes);
	for (struct protobuf_field field; next_field(&perfetto->source, &rest, &field);) {
		if (field.number != MODULE_ADDRESS)
			continue;
		read_small_message(&perfetto->source, field.bytes, &message);
		key[1] = field_value(&message, ADDRESS_VALUE);
		size_t index = tuple_table_intern(&symbols->address_keys, key, sizeof(key));
		ARRAY_EXTEND(symbols->addresses, index + 1);
		symbols->addresses.items[index] = arena_copy(&symbols->arena, field.bytes);
	}
}

static struct text qualified(struct buffer *out, struct text class, struct text method)
{
	out->size = 0;
	buffer_printf(out, "%.*s.%.*s", TEXT_ARG(class), TEXT_ARG(method));
	return buffer_text(out);
}

static void add_method(struct perfetto_symbols *symbols, struct text package,
		       const struct small_message *class, const struct small_message *method)
{
	struct text real = field_bytes(method, REAL_NAME);
	if (!memchr(real.at, '.', real.size))
		real = qualified(&symbols->scratch, field_bytes(class, REAL_NAME), real);
	ARRAY_PUSH(symbols->methods,
		   (struct java_method){ package, arena_copy(&symbols->arena, real),
					 field_value(method, METHOD_FIRST_LINE),
					 field_value(method, METHOD_LAST_LINE),
					 field_value(method, METHOD_SOURCE_LINE) });
	size_t index = string_table_intern(
		&symbols->short_names, qualified(&symbols->scratch, field_bytes(class, SHORT_NAME),
						 field_bytes(method, SHORT_NAME)));
	ARRAY_EXTEND(symbols->lists, index + 1);
	struct method_list *list = &symbols->lists.items[index];
	if (list->count++ >= MOST_METHODS)
		return;
	*(list->last ? &symbols->methods.items[list->last - 1].next : &list->first) =
		symbols->methods.count;
	list->last = symbols->methods.count;
}

void perfetto_symbols_add_java(struct perfetto *perfetto, const struct payload *payload)
{
	const struct packet_source *source = &perfetto->source;
	struct small_message class, method;
	read_small_message(source, payload->bytes, &class);
	struct text package =
		arena_copy(&perfetto->symbols->arena, field_bytes(&class, MAPPING_PACKAGE));
	struct cursor classes = cursor_over(payload->bytes);
	for (struct protobuf_field field; next_field(source, &classes, &field);) {
		if (field.number != MAPPING_CLASS)
			continue;
		read_small_message(source, field.bytes, &class);
		if (MAX(field_bytes(&class, SHORT_NAME).size, field_bytes(&class, REAL_NAME).size) >
		    LIMIT_CLASS_NAME_BYTES) {
			packets_flaw(source, "has a class name past the limit of 4096 bytes");
			continue;
		}
		struct cursor methods = cursor_over(field.bytes);
		for (struct protobuf_field member; next_field(source, &methods, &member);) {
			if (member.number != CLASS_METHOD)
				continue;
			read_small_message(source, member.bytes, &method);
			add_method(perfetto->symbols, package, &class, &method);
		}
	}
}

void perfetto_symbols_look_up(struct perfetto *perfetto, uint32_t module, uint64_t address,
			      source_line_list *lines)
{
	struct perfetto_symbols *symbols = perfetto->symbols;
	uint64_t key[2] = { module, address };
	uint32_t index;
	lines->count = 0;
	if (!tuple_table_find(&symbols->address_keys, key, sizeof(key), &index))
		return;
	struct cursor rest = cursor_over(symbols->addresses.items[index]);
	for (struct protobuf_field field; next_field(&perfetto->source, &rest, &field);)
		if (field.number == ADDRESS_LINE && lines->count < MOST_LINES)
			ARRAY_PUSH(*lines, perfetto_source_line(perfetto, field.bytes));
}

/* Code that was compiled at run time lies in no app's folder, and may be any app's. */
static bool may_be_in(const struct java_method *method, struct text path)
{
	return !text_starts_with(path, "/data/app/") ||
	       memmem(path.at, path.size, method->package.at, method->package.size);
}

static void add_alternative(struct buffer *names, struct text name)
{
	for (struct text rest = buffer_text(names); rest.size;)
		if (text_equal(text_trim(text_take_until(&rest, '|')), name))
			return;
	buffer_add(names, names->size ? TEXT(" | ") : TEXT(""));
	buffer_add(names, name);
}

/* Its line tells which methods R8 inlined there. Without one, it may be any of that name. */
void perfetto_symbols_restore_java(struct perfetto *perfetto, struct text path,
				   source_line_list *lines)
{
	struct perfetto_symbols *symbols = perfetto->symbols;
	struct source_line given = lines->items[0];
	uint32_t index;
	if (lines->count > 1 || !string_table_find(&symbols->short_names, given.function, &index))
		return;
	symbols->scratch.size = lines->count = 0;
	for (size_t next = symbols->lists.items[index].first; next;) {
		const struct java_method *method = &symbols->methods.items[next - 1];
		next = method->next;
		if (!may_be_in(method, path))
			continue;
		if (symbols->scratch.size < LIMIT_CLASS_NAME_BYTES)
			add_alternative(&symbols->scratch, method->name);
		if (given.line && method->first_line <= given.line &&
		    given.line <= method->last_line && lines->count < MOST_LINES)
			ARRAY_PUSH(*lines, (struct source_line){ method->name, TEXT(""),
								 method->source_line });
	}
	if (symbols->scratch.size)
		given = (struct source_line){ buffer_text(&symbols->scratch), TEXT(""), 0 };
	if (!lines->count)
		ARRAY_PUSH(*lines, given);
}

void perfetto_symbols_finish(struct perfetto *perfetto)
{
	struct perfetto_symbols *symbols = perfetto->symbols;
	arena_release(&symbols->arena);
	tuple_table_release(&symbols->address_keys);
	free(symbols->addresses.items);
	string_table_release(&symbols->short_names);
	free(symbols->lists.items);
	free(symbols->methods.items);
	buffer_release(&symbols->scratch);
	free(symbols);
}
