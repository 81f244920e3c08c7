/* rocprofv3's PID_results.json. */
#include <inttypes.h>

#include "input/gpu/pc_samples.h"
#include "input/json_members.h"
#include "input/url.h"

/* The tables of one process in rocprofv3's JSON, and how they place its samples. */

struct code_object {
	uint64_t id, base, delta;
	uint32_t file;
};

struct kernel_symbol {
	uint64_t id, object, address;
	uint32_t name;
};

/* Compared as bytes. */
struct sampled_pc {
	uint64_t object, offset;
	int64_t instruction; /* in `instructions` and `comments`, or -1 */
};

struct listed_dispatch {
	uint64_t id, kernel;
};

/* Empty when zeroed. Texts are ids in pc_samples.texts. */
struct rocprof_process {
	ARRAY(uint32_t) instructions;
	ARRAY(uint32_t) comments;
	ARRAY(struct code_object) objects;
	ARRAY(struct kernel_symbol) kernels;
	ARRAY(struct listed_dispatch) dispatches;
	struct tuple_table pcs; /* until the process ends, a sample's `site` is an id in this */
};

/* Objects and kernels both start with their id. */
static int compare_ids(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

#define FIND_ID(array, id)                                                                        \
	((array).count                                                                            \
		 ? bsearch(id, (array).items, (array).count, ARRAY_ITEM_SIZE(array), compare_ids) \
		 : NULL)

static int compare_places(const void *left, const void *right)
{
	const struct kernel_symbol *a = left, *b = right;
	return a->object != b->object ? COMPARE(a->object, b->object)
				      : COMPARE(a->address, b->address);
}

/* Kernels have no size, so a function that one calls passes for the kernel before it. */
static uint32_t kernel_before(const struct rocprof_process *process, struct kernel_symbol place)
{
	const struct kernel_symbol *kernels = process->kernels.items;
	size_t low = 0, high = process->kernels.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (compare_places(&kernels[middle], &place) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low && kernels[low - 1].object == place.object ? kernels[low - 1].name : 0;
}

/* In object 0, which stands for unknown code, the offset is an address. */
static struct pc_site site_of(const struct rocprof_process *process, const char *name,
			      const struct sampled_pc *pc)
{
	struct pc_site site = { .address = pc->offset };
	const struct code_object *object =
		pc->object ? FIND_ID(process->objects, &pc->object) : NULL;
	if (object) {
		uint64_t loaded = object->base + pc->offset;
		site.address = loaded - object->delta;
		site.file = object->file;
		site.kernel = kernel_before(
			process, (struct kernel_symbol){ .object = pc->object, .address = loaded });
	}
	if (pc->instruction < 0)
		return site;
	size_t index = (size_t)pc->instruction;
	if (index >= process->instructions.count)
		fail("%s: a sample has the \"inst_index\" %zu, but \"pc_sample_instructions\" "
		     "lists %zu; the file is damaged",
		     name, index, process->instructions.count);
	site.instruction = process->instructions.items[index];
	site.comment = index < process->comments.count ? process->comments.items[index] : 0;
	return site;
}

static void name_dispatches(struct rocprof_process *process, struct pc_source *source)
{
	ARRAY_SORT(process->kernels, compare_ids);
	for (size_t i = 0; i < process->dispatches.count; i++) {
		const struct listed_dispatch *listed = &process->dispatches.items[i];
		const struct kernel_symbol *kernel = FIND_ID(process->kernels, &listed->kernel);
		if (kernel &&
		    !pc_source_add_dispatch(source, listed->id,
					    (struct kernel_dispatch){ .kernel = kernel->name }))
			fail("%s: dispatch %" PRIu64 " is of two kernels; the file is damaged",
			     source->name, listed->id);
	}
}

/* Gives the source's samples their sites and its dispatches their kernels. Empties the process. */
static void rocprof_process_end(struct rocprof_process *process, struct pc_samples *all,
				struct pc_source *source)
{
	name_dispatches(process, source);
	ARRAY_SORT(process->objects, compare_ids);
	ARRAY_SORT(process->kernels, compare_places);
	uint32_t *sites = allocate(process->pcs.count + 1, sizeof(*sites));
	for (size_t i = 0; i < process->pcs.count; i++) {
		struct pc_site site =
			site_of(process, source->name, (struct sampled_pc *)process->pcs.keys + i);
		sites[i] = tuple_table_intern(&all->sites, &site, sizeof(site));
	}
	for (size_t i = 0; i < source->samples.count; i++)
		source->samples.items[i].site = sites[source->samples.items[i].site];
	free(sites);

	free(process->instructions.items);
	free(process->comments.items);
	free(process->objects.items);
	free(process->kernels.items);
	free(process->dispatches.items);
	tuple_table_release(&process->pcs);
	*process = (struct rocprof_process){ 0 };
}

#define ROOT_KEY "rocprofiler-sdk-tool"

/* The members of a sample come first, since they are looked for most. */
enum {
	RECORD = MEMBER_ROOT + 1,
	INSTRUCTION_INDEX,
	TIMESTAMP,
	SAMPLE_DISPATCH,
	WAVE_ISSUED,
	INSTRUCTION_TYPE,
	PC,
	PC_OBJECT,
	PC_OFFSET,
	SNAPSHOT,
	STALL_REASON,
	SAMPLE,
	PROCESSES,
	PROCESS,
	METADATA,
	PID,
	STRINGS,
	INSTRUCTIONS,
	INSTRUCTION,
	COMMENTS,
	COMMENT,
	OBJECTS,
	OBJECT,
	OBJECT_ID,
	OBJECT_URI,
	OBJECT_BASE,
	OBJECT_DELTA,
	KERNELS,
	KERNEL,
	KERNEL_ID,
	KERNEL_OBJECT,
	KERNEL_NAME,
	KERNEL_ADDRESS,
	KERNEL_HANDLE,
	BUFFERS,
	DISPATCHES,
	DISPATCH,
	DISPATCH_INFO,
	DISPATCH_ID,
	DISPATCH_KERNEL,
	SAMPLES,
	MEMBER_COUNT,
};

static const struct known_member members[MEMBER_COUNT] = {
	[MEMBER_ROOT] = { .kind = JSON_OBJECT },
	[PROCESSES] = { MEMBER_ROOT, JSON_ARRAY, .key = ROOT_KEY },
	[PROCESS] = { PROCESSES, JSON_OBJECT, .key = NULL },
	[METADATA] = { PROCESS, JSON_OBJECT, .key = "metadata" },
	[PID] = { METADATA, JSON_NUMBER, .key = "pid" },

	[STRINGS] = { PROCESS, JSON_OBJECT, .key = "strings" },
	[INSTRUCTIONS] = { STRINGS, JSON_ARRAY, .key = "pc_sample_instructions" },
	[INSTRUCTION] = { INSTRUCTIONS, JSON_STRING, .key = NULL },
	[COMMENTS] = { STRINGS, JSON_ARRAY, .key = "pc_sample_comments" },
	[COMMENT] = { COMMENTS, JSON_STRING, .key = NULL },

	[OBJECTS] = { PROCESS, JSON_ARRAY, .key = "code_objects" },
	[OBJECT] = { OBJECTS, JSON_OBJECT, .key = NULL },
	[OBJECT_ID] = { OBJECT, JSON_NUMBER, .key = "code_object_id" },
	[OBJECT_URI] = { OBJECT, JSON_STRING, .key = "uri" },
	[OBJECT_BASE] = { OBJECT, JSON_NUMBER, .key = "load_base" },
	[OBJECT_DELTA] = { OBJECT, JSON_NUMBER, .key = "load_delta" },

	[KERNELS] = { PROCESS, JSON_ARRAY, .key = "kernel_symbols" },
	[KERNEL] = { KERNELS, JSON_OBJECT, .key = NULL },
	[KERNEL_ID] = { KERNEL, JSON_NUMBER, .key = "kernel_id" },
	[KERNEL_OBJECT] = { KERNEL, JSON_NUMBER, .key = "code_object_id" },
	[KERNEL_NAME] = { KERNEL, JSON_STRING, .key = "formatted_kernel_name" },
	[KERNEL_ADDRESS] = { KERNEL, JSON_OBJECT, .key = "kernel_address" },
	[KERNEL_HANDLE] = { KERNEL_ADDRESS, JSON_NUMBER, .key = "handle" },

	[BUFFERS] = { PROCESS, JSON_OBJECT, .key = "buffer_records" },
	[DISPATCHES] = { BUFFERS, JSON_ARRAY, .key = "kernel_dispatch" },
	[DISPATCH] = { DISPATCHES, JSON_OBJECT, .key = NULL },
	[DISPATCH_INFO] = { DISPATCH, JSON_OBJECT, .key = "dispatch_info" },
	[DISPATCH_ID] = { DISPATCH_INFO, JSON_NUMBER, .key = "dispatch_id" },
	[DISPATCH_KERNEL] = { DISPATCH_INFO, JSON_NUMBER, .key = "kernel_id" },

	[SAMPLES] = { BUFFERS, JSON_ARRAY, .key = "pc_sample_host_trap",
		      .other_key = "pc_sample_stochastic" },
	[SAMPLE] = { SAMPLES, JSON_OBJECT, .key = NULL },
	[INSTRUCTION_INDEX] = { SAMPLE, JSON_NUMBER, .key = "inst_index" },
	[RECORD] = { SAMPLE, JSON_OBJECT, .key = "record" },
	[TIMESTAMP] = { RECORD, JSON_NUMBER, .key = "timestamp" },
	[SAMPLE_DISPATCH] = { RECORD, JSON_NUMBER, .key = "dispatch_id" },
	[WAVE_ISSUED] = { RECORD, JSON_NUMBER, .key = "wave_issued" },
	[INSTRUCTION_TYPE] = { RECORD, JSON_STRING, .key = "inst_type" },
	[PC] = { RECORD, JSON_OBJECT, .key = "pc" },
	[PC_OBJECT] = { PC, JSON_NUMBER, .key = "code_object_id" },
	[PC_OFFSET] = { PC, JSON_NUMBER, .key = "code_object_offset" },
	[SNAPSHOT] = { RECORD, JSON_OBJECT, .key = "snapshot" },
	[STALL_REASON] = { SNAPSHOT, JSON_STRING, .key = "stall_reason" },
};

struct results_reader {
	struct pc_samples *all;
	struct pc_source *source; /* NULL between processes */
	struct rocprof_process process;
	struct json_reader json;
	struct json_members members;

	/* Each is of the object that is open, or else zero. */
	uint64_t numbers[MEMBER_COUNT];
	bool has[MEMBER_COUNT];
	uint32_t name;
	struct buffer type, reason;
};

static uint64_t take_number(struct results_reader *reader, unsigned member)
{
	uint64_t number = reader->numbers[member];
	reader->numbers[member] = 0;
	reader->has[member] = false;
	return number;
}

static void end_sample(struct results_reader *reader)
{
	if (!reader->has[TIMESTAMP] || !reader->has[PC_OFFSET])
		json_fail(&reader->json, "a sample has no \"%s\"; the file is damaged",
			  members[reader->has[TIMESTAMP] ? PC_OFFSET : TIMESTAMP].key);
	struct sampled_pc pc = { take_number(reader, PC_OBJECT), take_number(reader, PC_OFFSET),
				 -1 };
	if (reader->has[INSTRUCTION_INDEX])
		pc.instruction = (int64_t)take_number(reader, INSTRUCTION_INDEX);
	struct pc_sample sample = {
		.time = take_number(reader, TIMESTAMP),
		.dispatch = take_number(reader, SAMPLE_DISPATCH),
		.site = tuple_table_intern(&reader->process.pcs, &pc, sizeof(pc)),
	};
	if (reader->has[WAVE_ISSUED])
		pc_sample_set_state(reader->all, &sample, take_number(reader, WAVE_ISSUED),
				    buffer_text(&reader->type), buffer_text(&reader->reason));
	reader->type.size = reader->reason.size = 0;
	pc_source_add(reader->source, sample);
}

static void end_process(struct results_reader *reader)
{
	if (reader->has[PID])
		reader->source->pid = (int64_t)(take_number(reader, PID) & INT64_MAX);
	rocprof_process_end(&reader->process, reader->all, reader->source);
	reader->source = NULL;
}

static void end_object(struct results_reader *reader, unsigned member)
{
	struct rocprof_process *process = &reader->process;
	if (member == SAMPLE) {
		end_sample(reader);
	} else if (member == OBJECT) {
		ARRAY_PUSH(process->objects,
			   (struct code_object){ take_number(reader, OBJECT_ID),
						 take_number(reader, OBJECT_BASE),
						 take_number(reader, OBJECT_DELTA), reader->name });
		reader->name = 0;
	} else if (member == KERNEL) {
		struct kernel_symbol kernel = { take_number(reader, KERNEL_ID),
						take_number(reader, KERNEL_OBJECT),
						take_number(reader, KERNEL_HANDLE), reader->name };
		if (kernel.id) /* the first is a dummy */
			ARRAY_PUSH(process->kernels, kernel);
		reader->name = 0;
	} else if (member == DISPATCH) {
		ARRAY_PUSH(process->dispatches,
			   (struct listed_dispatch){ take_number(reader, DISPATCH_ID),
						     take_number(reader, DISPATCH_KERNEL) });
	} else if (member == PROCESS) {
		end_process(reader);
	}
}

/* The range stays in the path, so that no program takes the host's file for the GPU's code. */
static uint32_t intern_file(struct pc_samples *all, struct text uri)
{
	struct buffer path = { 0 };
	if (text_starts_with(uri, "file://"))
		add_url_as_path(&path, uri);
	uint32_t id = string_table_intern(&all->texts, buffer_text(&path));
	buffer_release(&path);
	return id;
}

static void take_string(struct results_reader *reader, unsigned member, struct text text)
{
	struct string_table *texts = &reader->all->texts;
	if (member == INSTRUCTION_TYPE || member == STALL_REASON)
		buffer_add(member == STALL_REASON ? &reader->reason : &reader->type, text);
	else if (member == INSTRUCTION)
		ARRAY_PUSH(reader->process.instructions, string_table_intern(texts, text));
	else if (member == COMMENT)
		ARRAY_PUSH(reader->process.comments, string_table_intern(texts, text));
	else if (member == OBJECT_URI)
		reader->name = intern_file(reader->all, text);
	else
		reader->name = string_table_intern(texts, text);
}

static void take_token(void *receiver, const struct json_token *token)
{
	struct results_reader *reader = receiver;
	unsigned member = json_member_of(&reader->members, token);
	if (!member)
		return;
	if (token->kind == JSON_NUMBER) {
		bool is_negative = token->text.at[0] == '-' &&
				   (member == INSTRUCTION_INDEX || member == OBJECT_DELTA);
		reader->numbers[member] =
			is_negative ? (uint64_t)json_member_signed(&reader->members, token)
				    : json_member_unsigned(&reader->members, token);
		reader->has[member] = true;
	} else if (token->kind == JSON_STRING) {
		take_string(reader, member, token->text);
	} else if (token->kind == JSON_END) {
		end_object(reader, member);
	} else if (member == PROCESS) {
		reader->source = pc_source_start(reader->all, reader->json.input);
	}
}

static void note_root_key(void *is_own, const struct json_token *token)
{
	*(bool *)is_own |=
		token->kind == JSON_KEY && token->depth == 1 && text_is(token->text, ROOT_KEY);
}

static void report_cut(const struct input *input)
{
	if (!input->allow_truncated)
		fail("%s is cut short at byte %" PRIu64 "; pass --allow-truncated to use its whole "
		     "samples",
		     input->name, input_offset(input));
	warning("%s is cut short at byte %" PRIu64, input->name, input_offset(input));
}

bool rocprof_json_read(struct pc_samples *all, struct input *input)
{
	enum { ENOUGH = 4096 };
	struct text start = input_peek(input, ENOUGH);
	bool is_own = false;
	json_peek((struct text){ start.at, MIN(start.size, ENOUGH) }, note_root_key, &is_own);
	if (!is_own)
		return false;
	struct results_reader reader = {
		.all = all,
		.json = { .input = input, .take = take_token, .receiver = &reader },
		.members = { .reader = &reader.json, .table = members, .count = MEMBER_COUNT },
	};
	size_t earlier = all->sources.count;
	if (!json_read(&reader.json))
		report_cut(input);
	if (reader.source)
		end_process(&reader);
	if (all->sources.count == earlier)
		pc_source_start(all, input);
	buffer_release(&reader.type);
	buffer_release(&reader.reason);
	return true;
}
