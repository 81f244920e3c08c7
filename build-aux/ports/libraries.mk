# Builds, from the sources in PORT_SOURCES, the parts of other people's libraries that samplepipe
# calls, as LIBRARY_BUILD/libraries.a and LIBRARY_BUILD/include. The headers in build-aux/ports/config answer
# what their configure scripts would ask; for three known targets, that is many times faster.
include build-aux/ports/toolchain.mk
FROM = $(PORT_SOURCES)/unpacked
TO = $(LIBRARY_BUILD)
CONFIG = build-aux/ports/config
LIBRARY_CFLAGS = -O2
# Their warnings are not ours to mend, but a missing declaration would truncate a pointer.
QUIET = -Werror=implicit-function-declaration -Wno-attributes -Wno-incompatible-pointer-types \
	-Wno-deprecated-non-prototype -Wno-macro-redefined
LIBRARIES = elfutils gnulib libiberty xz zlib zstd

# $(call files,DIRECTORY,NAMES,UNWANTED NAMES): C files; a name may have a wildcard.
files = $(filter-out $(wildcard $(3:%=$(FROM)/$(1)/%.c)),$(wildcard $(2:%=$(FROM)/$(1)/%.c)))

elfutils_FILES = $(call files,elfutils/libelf,*,*update* nlist elf_getar*) \
	$(call files,elfutils/libdw,*,dwarf_getsrc_file) \
	$(call files,elfutils,lib/next_prime libdwelf/dwelf_dwarf_gnu_debugaltlink \
		libdwelf/dwelf_scn_gnu_compressed_size backends/x86_64_cfi backends/aarch64_cfi) \
	$(CONFIG)/elfutils/backend.c $(CONFIG)/elfutils/system.c
elfutils_FLAGS = $(addprefix -I$(FROM)/elfutils/,lib libelf libdw libdwelf libebl libasm)
elfutils_EMPTY = byteswap.h error.h libintl.h $(if $(filter-out arm64,$(PORT)),endian.h) \
	$(if $(filter windows,$(PORT)),ar.h sys/mman.h)

gnulib_FILES = $(call files,gnulib/lib,regex malloc/dynarray_* getopt getopt1 memmem memrchr tsearch \
	unistr/u8-mbtoucr unictype/ctype_print uniwidth/width)
gnulib_FLAGS = -idirafter $(FROM)/gnulib/lib -iquote $(FROM)/gnulib/lib
gnulib_EMPTY = langinfo.h unictype.h unistr.h uniwidth.h

libiberty_FILES = $(call files,libiberty/libiberty,cp-demangle rust-demangle safe-ctype)
libiberty_FLAGS = -UHAVE_CONFIG_H -DHAVE_STDLIB_H -DHAVE_STRING_H -DHAVE_LIMITS_H \
	-DHAVE_DECL_BASENAME=1 -I$(FROM)/libiberty/include

XZ_FOLDERS = liblzma/api common $(addprefix liblzma/,common check lz lzma rangecoder simple delta)
xz_FILES = $(call files,xz/src/liblzma,check/check check/sha256 check/*_fast check/*_table \
	common/common common/block_util common/index_hash common/vli_size common/*_common \
	common/*_decoder lz/lz_decoder lzma/*_decoder delta/delta_common delta/delta_decoder simple/*, \
	simple/simple_encoder common/alone_* common/auto_* common/lzip_* common/microlzma_* \
	common/*_buffer_* common/index_decoder)
xz_FLAGS = $(XZ_FOLDERS:%=-I$(FROM)/xz/src/%)

zlib_FILES = $(call files,zlib,*,gz* infback) $(call files,zlib/contrib/minizip,unzip ioapi)
# Or it takes macOS for the old Mac OS, and defines fdopen away.
zlib_FLAGS = -Dfdopen=fdopen -DIOAPI_NO_64 -DUSE_FILE32API

zstd_FILES = $(call files,zstd/lib,common/* compress/* decompress/*)
zstd_FLAGS = -DZSTD_DISABLE_ASM -DZSTD_NO_TRACE
# The higher levels of compression are never chosen, and take longest to compile.
$(TO)/zstd/zstd_lazy.o $(TO)/zstd/zstd_opt.o: zstd_FLAGS += -O0 -DZSTD_NO_INLINE

object = $(TO)/$(1)/$(notdir $(2:.c=.o))
OBJECTS = $(foreach name,$(LIBRARIES),$(foreach file,$($(name)_FILES),$(call object,$(name),$(file))))

# sources.txt lists the files that went into it, for the package to carry.
$(TO)/libraries.a: $(OBJECTS)
	@echo '  AR   $@'; rm -f $@ && $(AR) rcs $@ $^
	@{ cat $(^:.o=.d) && echo $(PUBLISHED:%=$(FROM)/%); } | tr ' ' '\n' | \
		sed -n 's,^$(FROM)/,,p' | sed -e :up -e 's,[^/.]*/\.\./,,' -e 't up' \
		 | sort -u >$(TO)/sources.txt

define compile
$(call object,$(1),$(2)): $(2) $(TO)/headers
	@$$(CC) $$(TARGET_FLAGS) -std=gnu11 $(LIBRARY_CFLAGS) $(QUIET) -DNDEBUG -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
		-DHAVE_CONFIG_H -I$(CONFIG)/$(1) -I$(TO)/$(1) -I$(TO)/include $$($(1)_FLAGS) \
		-MD -c -o $$@ $$<
endef
$(foreach name,$(LIBRARIES),$(foreach file,$($(name)_FILES),$(eval $(call compile,$(name),$(file)))))

# The headers that samplepipe includes, by the folder in which it looks for them.
FOLDERS = . elfutils libiberty lzma minizip
._HEADERS = elfutils/libelf/*elf.h elfutils/libdw/dwarf.h gnulib/lib/regex.h \
	gnulib/lib/getopt-core.h gnulib/lib/getopt-ext.h xz/src/liblzma/api/lzma.h \
	zlib/zlib.h zlib/zconf.h zstd/lib/zstd.h zstd/lib/zstd_errors.h
elfutils_HEADERS = elfutils/libdw/libdw.h
libiberty_HEADERS = $(addprefix libiberty/include/,demangle.h libiberty.h ansidecl.h)
lzma_HEADERS = xz/src/liblzma/api/lzma/*.h
minizip_HEADERS = $(addprefix zlib/contrib/minizip/,unzip.h ioapi.h)
PUBLISHED = $(foreach folder,$(FOLDERS),$($(folder)_HEADERS)) gnulib/lib/malloc/dynarray.h \
	gnulib/lib/malloc/dynarray-skeleton.c

$(TO)/headers: $(FROM)/complete build-aux/ports/libraries.mk build-aux/ports/toolchain.mk $(wildcard $(CONFIG)/*/*.h)
	@mkdir -p $(LIBRARIES:%=$(TO)/%) $(TO)/elfutils/sys $(TO)/gnulib/malloc
	@touch $(foreach name,$(LIBRARIES),$($(name)_EMPTY:%=$(TO)/$(name)/%))
	@mkdir -p $(FOLDERS:%=$(TO)/include/%)
	@$(foreach folder,$(FOLDERS),cp $($(folder)_HEADERS:%=$(FROM)/%) $(TO)/include/$(folder) &&) true
	@cp $(CONFIG)/gnulib/getopt.h $(TO)/include
	@cp $(FROM)/gnulib/lib/malloc/dynarray.h $(TO)/gnulib/malloc/dynarray.gl.h
	@cp $(FROM)/gnulib/lib/malloc/dynarray-skeleton.c $(TO)/gnulib/malloc/dynarray-skeleton.gl.h
	@touch $@

.DELETE_ON_ERROR:
