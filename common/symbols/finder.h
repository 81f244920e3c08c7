/*
 * Finds the files of a recording on this host.
 *
 * A file with a recorded build id is used only if it has that id. It is looked for under --symfs
 * and --symdir, then at its own path, in /usr/lib/debug and in perf's cache (~/.debug). A file
 * without one is looked for only by path under --symfs and by base name under --symdir; so
 * `--symfs /` vouches for this host, its vdso and its running kernel included.
 */
#pragma once

#include "cli/options.h"
#include "os/input.h"
#include "symbols/binary.h"
#include "symbols/elf/zip_layout.h"

struct finder_settings {
	struct arguments symfs, symdirs;
	const char *kallsyms;
	bool strict;		/* an offered file with the wrong build id fails the program */
	bool debuginfod;	/* ask the servers in DEBUGINFOD_URLS */
	bool skips_debug_files; /* those in /usr/lib/debug, perf's cache and debug links */
	bool merges_plt_stubs;	/* one symbol names them all */
};

/* --symfs and --symdir. */
extern const struct option_spec finder_options[];

#define KERNEL_PATH "[kernel.kallsyms]"

struct finder;

/* `settings` is borrowed. Fails when one of its directories or files is missing or unusable. */
struct finder *finder_create(const struct finder_settings *settings);
void finder_destroy(struct finder *finder);

/*
 * Never NULL, and the same for the same arguments. `path` may be "base.apk!/lib/x.so", "[vdso]",
 * or "[kernel.kallsyms]" for a vmlinux. Warns once when only a wrong build was offered.
 */
struct binary *finder_find(struct finder *finder, struct text path, struct build_id id);
/* The same for a file without an id, which is taken from its own path when the clues agree. */
struct binary *finder_find_with_clues(struct finder *finder, struct text path, struct build_id id,
				      struct host_clues clues);
/* The ELF file or APK member at a path of this host, whatever its id. Fails if it is not one. */
struct binary *finder_open(struct finder *finder, const char *path);

/* At the end: fails when a file that was found has been overwritten since. */
void finder_check_unchanged(const struct finder *finder);

/*
 * When what was not found as an ELF file is a zip archive, its uncompressed member at this offset;
 * else NULL. The archive is read from its own path if `is_on_host`, or else where it is offered.
 */
const struct stored_member *finder_archive_member(struct finder *finder, struct binary *archive,
						  bool is_on_host, uint64_t offset);

/* The build id that a path, "[vdso]" or the kernel has on this host now, or an unknown one. */
struct build_id finder_host_id(struct finder *finder, struct text path);
/* The code checksum of the ELF file at a path of this host, or 0. */
uint64_t finder_host_checksum(struct finder *finder, struct text path);
/*
 * Any kind of file, such as /tmp/perf-PID.map, by its path under a --symfs or its base name under
 * a --symdir; NULL when none is offered. The path lasts as long as the finder.
 */
const char *finder_offered_path(struct finder *finder, struct text path);
struct input *finder_open_offered(struct finder *finder, struct text path);

/* Where a symbol of the kernel lay during the recording: what follows "[kernel.kallsyms]" in the
 * name of perf's kernel map, and that map's pgoff. */
struct kernel_anchor {
	char symbol[16];  /* "_text", "_stext"; empty when unknown */
	uint64_t address; /* 0 when unknown */
};

/* What to add to the addresses of a vmlinux to get run-time ones; false when unknown. */
bool kernel_shift(struct binary *vmlinux, struct kernel_anchor anchor, uint64_t *shift);

/*
 * Kernel and module symbols at the recording's run-time addresses: from --kallsyms, or else from
 * the running kernel, perf's cache or a vmlinux, whichever has this build id. Loaded once, at the
 * first call, which can take 100 ms. Never NULL.
 */
struct symbol_table *finder_kernel_symbols(struct finder *finder, struct build_id id,
					   struct kernel_anchor anchor);
