#include "record/linux/command.h"

#include <elf.h>
#include <inttypes.h>

#include "os/file.h"
#include "os/inspect.h"
#include "os/path.h"
#include "record/preload/channel.h"

#define NO_FRAMES "so frames and markers are left out"

static void read_header(struct program *program)
{
	Elf64_Ehdr header;
	int fd = file_open_regular(program->path);
	if (fd < 0)
		return;
	bool is_elf = file_read_at(fd, &header, sizeof(header), 0) == sizeof(header) &&
		      memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
	program->is_32_bit = is_elf && header.e_ident[EI_CLASS] == ELFCLASS32;
	program->is_static = is_elf && !program->is_32_bit;
	Elf64_Phdr segment;
	for (size_t i = 0; program->is_static && i < header.e_phnum; i++)
		if (file_read_at(fd, &segment, sizeof(segment),
				 header.e_phoff + i * sizeof(segment)) == sizeof(segment))
			program->is_static = segment.p_type != PT_INTERP;
	file_close(fd);
}

struct program program_find(const char *name)
{
	const char *places = getenv("PATH");
	struct text rest =
		strchr(name, '/') ? TEXT(".") : text_of(places ? places : "/bin:/usr/bin");
	struct program program = { 0 };
	while (rest.size && !program.path) {
		char *place = text_copy(text_take_until(&rest, ':'));
		char *path = path_join(strchr(name, '/') ? "" : place, name);
		if (file_is_regular(path))
			program.path = path;
		else
			free(path);
		free(place);
	}
	if (!program.path)
		fail("cannot find the program %s%s", name,
		     file_is_regular(name) ? " on PATH; put ./ before its name"
					   : "; check its name and PATH");
	read_header(&program);
	program.is_privileged = inspect_is_privileged(program.path);
	return program;
}

/* The same in the build tree as where it is installed. */
static void add_library_folder(struct buffer *out)
{
	inspect_link("/proc/self/exe", out);
	for (int level = 0; level < 2 && out->size; level++)
		out->size -= MIN(out->size, text_base_name(buffer_text(out)).size + 1);
	buffer_add(out, TEXT("/lib/samplepipe"));
}

/* The variables are lists that blanks and colons divide. A descriptor's path has neither. */
static void make_listable(struct buffer *folder)
{
	if (!strpbrk(buffer_string(folder), " :$"))
		return;
	int fd = file_open(folder->bytes); /* it stays open for the command's children */
	folder->size = 0;
	buffer_printf(folder, "/proc/%" PRId32 "/fd/%d", inspect_system().own_pid, fd);
}

static void prepend(struct command_line *variables, const char *name, const char *item,
		    const char *usual)
{
	const char *former = getenv(name);
	former = former && *former ? former : usual;
	command_add(variables, "%s=%s%s%s", name, item, *former ? ":" : "", former);
}

struct command_line preload_variables(const struct program *program, int channel_fd)
{
	struct command_line variables = { 0 };
	struct buffer folder = { 0 };
	add_library_folder(&folder);
	make_listable(&folder);
	char *library = path_join(buffer_string(&folder), PRELOAD_LIBRARY);
	if (program->is_32_bit) {
		warning("%s is a 32-bit program, " NO_FRAMES
			", and so are callers and the stacks of waits; "
			"record a 64-bit build",
			program->path);
	} else if (!file_is_regular(library)) {
		warning("%s is missing, " NO_FRAMES
			"; install samplepipe with `make install` or from its package",
			library);
	} else {
		command_add(&variables, CHANNEL_VARIABLE "=/proc/%" PRId32 "/fd/%d",
			    inspect_system().own_pid, channel_fd);
		prepend(&variables, "LD_PRELOAD", library, "");
		prepend(&variables, "XDG_DATA_DIRS", folder.bytes, "/usr/local/share:/usr/share");
		command_add(&variables, "SAMPLEPIPE_VULKAN_LAYER=1");
		/* AddressSanitizer would refuse to run after another library. */
		prepend(&variables, "ASAN_OPTIONS", "verify_asan_link_order=0", "");
	}
	free(library);
	buffer_release(&folder);
	return variables;
}

void explain_missing_library(const struct program *program)
{
	if (program->is_privileged)
		warning("%s is setuid or setgid, which keeps recorders out, so little or nothing "
			"of it is "
			"recorded; record a copy of it, which has neither bit",
			program->path);
	else if (program->is_static)
		warning("%s is linked statically and loads no preload library, " NO_FRAMES
			"; link it dynamically",
			program->path);
	else
		warning("%s did not load sp-record's library, " NO_FRAMES
			"; if it runs in a sandbox or as "
			"another user, run sp-record there too",
			program->path);
}
