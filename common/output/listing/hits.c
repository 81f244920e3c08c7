#include "output/listing/hits.h"

struct text hit_table_keep(struct hit_table *table, struct text text)
{
	return string_table_text(&table->texts, string_table_intern(&table->texts, text));
}

void set_problem(struct hit_table *table, struct hot_function *function, const char *format, ...)
{
	struct buffer problem = { 0 };
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(&problem, format, arguments);
	va_end(arguments);
	function->problem = hit_table_keep(table, buffer_text(&problem));
	buffer_release(&problem);
}

const struct carried_shader *function_shader(const struct hit_table *table,
					     const struct hot_function *function)
{
	if (function->kind != FUNCTION_SHADER)
		return NULL;
	return &table->carried.shaders.items[function->shader];
}

const instruction_list *function_code(const struct hit_table *table,
				      const struct hot_function *function)
{
	const struct carried_shader *shader = function_shader(table, function);
	return shader ? &shader->code : &function->code;
}

static void describe_shader(struct hot_function *function, const struct carried_shader *shader)
{
	function->start = shader->start;
	function->size = shader->size;
	if (shader->is_described)
		function->name = shader->name;
	else
		function->problem = TEXT("the stream has lost this shader's record");
}

/* Moves the hits of shaders that turn out to be one to a single function. */
static void join_shaders(struct hit_table *table)
{
	carried_code_join(&table->carried);
	const struct carried_shader *shaders = table->carried.shaders.items;
	uint32_t *owner_plus_one = allocate(table->carried.shaders.count + 1, sizeof(uint32_t));
	for (size_t i = 0; i < table->hits.count; i++) {
		struct hit *hit = &table->hits.items[i];
		struct hot_function *function = &table->functions.items[hit->function];
		if (function->kind != FUNCTION_SHADER)
			continue;
		function->shader = shaders[function->shader].same_as;
		describe_shader(function, &shaders[function->shader]);
		if (!owner_plus_one[function->shader])
			owner_plus_one[function->shader] = hit->function + 1;
		hit->function = owner_plus_one[function->shader] - 1;
	}
	free(owner_plus_one);
}

static int compare_hits(const void *left, const void *right)
{
	const struct hit *a = left, *b = right;
	if (a->event != b->event)
		return COMPARE(a->event, b->event);
	if (a->function != b->function)
		return COMPARE(a->function, b->function);
	if (a->address != b->address)
		return COMPARE(a->address, b->address);
	int order = text_compare(a->source, b->source);
	return order ? order : text_compare(a->instruction, b->instruction);
}

static int compare_busiest_first(const void *left, const void *right)
{
	const struct function_hits *a = left, *b = right;
	if (a->total.weight != b->total.weight)
		return COMPARE(b->total.weight, a->total.weight);
	int order = text_compare(a->function->name, b->function->name);
	return order ? order : COMPARE(a->function, b->function);
}

void hit_table_rank(struct hit_table *table)
{
	join_shaders(table);
	ARRAY_SORT(table->hits, compare_hits);
	for (size_t i = 0; i < table->hits.count;) {
		const struct hit *first = &table->hits.items[i];
		struct function_hits group = { .function = &table->functions.items[first->function],
					       .hits = first };
		for (; i < table->hits.count && first[group.count].event == first->event &&
		       first[group.count].function == first->function;
		     i++)
			tally_add(&group.total, first[group.count++].tally);
		ARRAY_PUSH(table->events.items[first->event].functions, group);
	}
	for (size_t i = 0; i < table->events.count; i++)
		ARRAY_SORT(table->events.items[i].functions, compare_busiest_first);
}

void hit_table_release(struct hit_table *table)
{
	for (size_t i = 0; i < table->events.count; i++)
		free(table->events.items[i].functions.items);
	for (size_t i = 0; i < table->functions.count; i++)
		free(table->functions.items[i].code.items);
	free(table->events.items);
	free(table->functions.items);
	free(table->hits.items);
	carried_code_release(&table->carried);
	string_table_release(&table->texts);
}
