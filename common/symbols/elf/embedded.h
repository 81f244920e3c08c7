/* ELF files that lie inside something else. Each function returns NULL when there is none. */
#pragma once

#include "symbols/elf/elf_file.h"

#define APK_SEPARATOR "!/"

/* "base.apk!/lib/arm64-v8a/libx.so", unpacked into TMPDIR. */
struct elf_file *elf_file_open_apk_member(const char *path);
/* The symbols that .gnu_debugdata holds. */
struct elf_file *elf_file_open_debugdata(const struct elf_file *file);
/* That of this process. */
struct elf_file *elf_file_open_vdso(void);
