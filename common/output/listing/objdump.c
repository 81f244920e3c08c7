#include "output/listing/objdump.h"

#include <elf.h>
#include <stdio.h>

#include "base/number.h"
#include "os/path.h"

/* Older versions decode only base AArch64 unless told. Newer ones decode all of it unless told. */
enum { FIRST_LLVM_WITH_ALL_FEATURES = 15 };
#define AARCH64_FEATURES "--mattr=+v8.7a,+sve2,+crypto,+sha3,+sm4,+fp16fml,+mte,+bf16,+i8mm"

enum { BANNER_BYTES = 1024 };

/* "Debian LLVM version 14.0.6" */
static uint64_t llvm_version_in(struct text banner)
{
	const char *at = text_find(banner, "LLVM version ");
	struct text rest = at ? text_between(at, text_end(banner)) : TEXT("");
	uint64_t major;
	text_take_prefix(&rest, "LLVM version ");
	return parse_decimal(text_take_until(&rest, '.'), &major) ? major : 0;
}

static bool probe(struct objdump *objdump, const char *program)
{
	struct child child = child_run((const char *[]){ program, "--version", NULL });
	bool exists = !child.start_error;
	if (exists) {
		struct input *version = child_output(&child, program);
		struct text banner = input_peek(version, BANNER_BYTES);
		objdump->is_gnu = text_starts_with(banner, "GNU ");
		objdump->llvm_version = llvm_version_in(banner);
		objdump->program = program;
		input_close(version);
	}
	child_release(&child);
	return exists;
}

static void choose_program(struct objdump *objdump)
{
	objdump->is_probed = true;
	if (objdump->program && !probe(objdump, objdump->program))
		fail("--objdump: cannot run %s", objdump->program);
	if (!objdump->program && !probe(objdump, "llvm-objdump") && !probe(objdump, "objdump"))
		fail("cannot run llvm-objdump or objdump; install llvm, or name one with "
		     "--objdump");
}

/* Without these, a stripped file does not say which of ARM's instruction sets it uses. */
static const char *machine_option(const struct objdump *objdump, struct objdump_request request)
{
	if (request.machine == EM_ARM && objdump->is_gnu)
		return request.thumb ? "-Mforce-thumb" : NULL;
	if (request.machine == EM_ARM)
		return request.thumb ? "--triple=thumbv8a" : "--triple=armv8a";
	bool is_old = objdump->llvm_version && objdump->llvm_version < FIRST_LLVM_WITH_ALL_FEATURES;
	return request.machine == EM_AARCH64 && is_old ? AARCH64_FEATURES : NULL;
}

struct child objdump_start(struct objdump *objdump, struct objdump_request request)
{
	if (!objdump->is_probed)
		choose_program(objdump);
	char begin[40], end[40];
	snprintf(begin, sizeof(begin), "--start-address=0x%" PRIx64, request.begin);
	snprintf(end, sizeof(end), "--stop-address=0x%" PRIx64, request.end);
	struct buffer path = { 0 }; /* a name must not pass for an option or a response file */
	buffer_printf(&path, "%s%s", path_is_absolute(request.path) ? "" : "./", request.path);
	const char *argv[9] = {
		objdump->program,
		"-d",
		objdump->is_gnu ? "--wide" : "--print-imm-hex",
		begin,
		end,
		buffer_string(&path),
	};
	size_t count = 6;
	if (!request.skips_zeros)
		argv[count++] = "-z";
	argv[count] = machine_option(objdump, request);
	struct child child = child_start(argv);
	buffer_release(&path);
	return child;
}

void objdump_finish(const struct objdump *objdump, struct child *child,
		    struct objdump_request request, instruction_list *code, struct arena *arena,
		    struct buffer *problem)
{
	child_wait(child);
	if (child_succeeded(child)) {
		struct input *output = child_output(child, objdump->program);
		objdump_parse(output, request, code, arena);
		input_close(output);
	} else {
		buffer_printf(problem, "%s ", objdump->program);
		child_describe(child, problem);
	}
	if (child_was_killed(child))
		fail("%s; run this again, or choose another disassembler with --objdump",
		     buffer_string(problem));
	child_release(child);
}
