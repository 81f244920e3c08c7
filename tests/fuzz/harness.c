/*
 * Runs whole programs inside libFuzzer. A failure becomes a jump back here, after which the harness
 * frees the program's memory, closes its files and restores its variables. FUZZ_TARGET chooses
 * from targets.c; without it, the names are listed.
 */
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <getopt.h>
#include <pthread.h>
#include <search.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include "os/directory.h"
#include "targets.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker gives these names. */
/* Weak, since there is no such section while every variable starts as zero. */
__attribute__((weak)) extern char __start_program_data[], __stop_program_data[];
extern char __start_program_bss[], __stop_program_bss[];
_Noreturn void __real_quick_exit(int status);
_Noreturn void __wrap_quick_exit(int status);
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct fuzz_target *target;
static char *first_data;
static _Thread_local bool is_running;
static jmp_buf way_out;
static void *blocks, *unpackers, *elfs, *dwarfs; /* tsearch() trees of what the program holds */

static int compare_pointers(const void *a, const void *b)
{
	return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static void *remember(void *pointer, void **tree)
{
	if (is_running && pointer)
		tsearch(pointer, tree, compare_pointers);
	return pointer;
}

static void *forget(void *pointer, void **tree)
{
	if (is_running && pointer)
		tdelete(pointer, tree, compare_pointers);
	return pointer;
}

void __wrap_quick_exit(int status)
{
	if (is_running)
		longjmp(way_out, 1);
	__real_quick_exit(status);
}

/* Declares both sides of a wrapped function, and starts our definition. */
#define WRAP(type, name, ...)            \
	type __real_##name(__VA_ARGS__); \
	type __wrap_##name(__VA_ARGS__); \
	type __wrap_##name(__VA_ARGS__)

WRAP(void *, calloc, size_t count, size_t size)
{
	return remember(__real_calloc(count, size), &blocks);
}

WRAP(void *, reallocarray, void *memory, size_t count, size_t size)
{
	return remember(__real_reallocarray(forget(memory, &blocks), count, size), &blocks);
}

WRAP(void, free, void *memory)
{
	__real_free(forget(memory, &blocks));
}

WRAP(ZSTD_DCtx *, ZSTD_createDCtx, void)
{
	return remember(__real_ZSTD_createDCtx(), &unpackers);
}

WRAP(size_t, ZSTD_freeDCtx, ZSTD_DCtx *context)
{
	return __real_ZSTD_freeDCtx(forget(context, &unpackers));
}

WRAP(Elf *, elf_begin, int fd, Elf_Cmd command, Elf *parent)
{
	return remember(__real_elf_begin(fd, command, parent), &elfs);
}

WRAP(int, elf_end, Elf *elf)
{
	return __real_elf_end(forget(elf, &elfs));
}

WRAP(Dwarf *, dwarf_begin_elf, Elf *elf, Dwarf_Cmd command, Elf_Scn *group)
{
	return remember(__real_dwarf_begin_elf(elf, command, group), &dwarfs);
}

WRAP(int, dwarf_end, Dwarf *dwarf)
{
	return __real_dwarf_end(forget(dwarf, &dwarfs));
}

/* A thread would outlive a failed run, and with none the programs do the work themselves. */
WRAP(bool, thread_start, pthread_t *thread, void *(*start)(void *), void *argument)
{
	return !is_running && __real_thread_start(thread, start, argument);
}

/* An input may name any directory of the machine, whose size is no fault of the program. */
WRAP(void, directory_walk, const char *root, file_visitor *visit, void *context)
{
	if (root[0] != '/' && !strstr(root, ".."))
		__real_directory_walk(root, visit, context);
}

static void free_unpacker(void *context)
{
	__real_ZSTD_freeDCtx(context);
}

static void free_elf(void *elf)
{
	__real_elf_end(elf);
}

static void free_dwarf(void *dwarf)
{
	__real_dwarf_end(dwarf);
}

/* The sections hold AddressSanitizer's red zones too. `from` is NULL for zeros. */
__attribute__((no_sanitize("address"))) static void copy_unchecked(volatile char *to,
								   const char *from, ptrdiff_t size)
{
	for (ptrdiff_t i = 0; i < size; i++)
		to[i] = (char)(from ? from[i] : 0);
}

static void run(const struct fuzz_command *command, char *input_text)
{
	char *argv[MOST_ARGUMENTS + 2] = { "fuzzed" };
	int argc = 1;
	for (const char *const *at = command->arguments; *at; at++)
		argv[argc++] = strcmp(*at, INPUT_TEXT) == 0 ? input_text : (char *)*at;
	optind = 0;
	command->main(argc, argv);
}

static void run_and_clean_up(const struct fuzz_command *command, char *input_text)
{
	int saved_output =
		dup(STDOUT_FILENO); /* and the first that the program may have left open */
	is_running = true;
	if (!setjmp(way_out))
		run(command, input_text);
	is_running = false;
	tdestroy(dwarfs, free_dwarf);
	tdestroy(elfs, free_elf);
	tdestroy(blocks, __real_free);
	tdestroy(unpackers, free_unpacker);
	blocks = unpackers = elfs = dwarfs = NULL;
	dup2(saved_output, STDOUT_FILENO);
	closefrom(saved_output);
	copy_unchecked(__start_program_data, first_data,
		       __stop_program_data - __start_program_data);
	copy_unchecked(__start_program_bss, NULL, __stop_program_bss - __start_program_bss);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc;
	(void)argv;
	const char *name = getenv("FUZZ_TARGET");
	for (target = fuzz_targets; target->name && !(name && strcmp(name, target->name) == 0);
	     target++)
		continue;
	if (!target->name) {
		for (target = fuzz_targets; target->name; target++)
			puts(target->name);
		exit(name ? EXIT_FAILURE : EXIT_SUCCESS);
	}
	ptrdiff_t size = __stop_program_data - __start_program_data;
	first_data = malloc((size_t)size);
	copy_unchecked(first_data, __start_program_data, size);
	return 0;
}
/* NOLINTEND(bugprone-reserved-identifier) */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = open(INPUT_PATH, O_WRONLY | O_CREAT, 0600);
	if (fd < 0 || write(fd, data, size) != (ssize_t)size || ftruncate(fd, (off_t)size) ||
	    close(fd))
		abort();
	char *text = strndup((const char *)data, size);
	for (const struct fuzz_command *command = target->commands; command->main; command++)
		run_and_clean_up(command, text);
	free(text);
	return 0;
}
