# Targets: all, deps, demo, check, conformance, lint, fuzz, bench, install, uninstall, dist, deb.
# build-aux/ports.mk has those for Windows, the phone and macOS.
VERSION = 1.0.0
BUILD = build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

WARNINGS = -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Wno-missing-field-initializers
SOURCE_FLAGS = -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DSAMPLEPIPE_VERSION='"$(VERSION)"' \
	-Icommon -include os/libc.h -I$(BUILD)/embedded $(LIBRARY_FLAGS)
PACKAGES = libzstd libdw libelf minizip liblzma zlib
# Asked once, on first use, so that `make deps all` sees what deps has just installed.
LIBRARY_FLAGS = $(eval LIBRARY_FLAGS := $(shell $(PKG_CONFIG) --cflags $(PACKAGES) 2>/dev/null))$(LIBRARY_FLAGS)

# $(call sources,DIRECTORIES,PATTERN): the files that match, at any depth.
sources = $(sort $(foreach entry,$(wildcard $(1:=/*)),$(call sources,$(entry),$(2)) \
	$(filter $(subst *,%,$(2)),$(entry))))

FILTERS = $(sort $(patsubst filters/%.c,%,$(wildcard filters/*.c)))
PROGRAMS = sp $(FILTERS)
TEST_TOOLS = $(patsubst tests/tools/%.c,$(BUILD)/test-bin/%,$(wildcard tests/tools/*.c))
# The folders of common/os/ that this platform uses.
PLATFORM = posix linux glibc
PORTABLE_SOURCES := $(filter-out common/os/% common/record/preload/%,$(call sources,common,*.c))
COMMON_SOURCES = $(PORTABLE_SOURCES) $(wildcard common/os/*.c $(PLATFORM:%=common/os/%/*.c))
# The modules with which the pictures' scripts start.
SCRIPTS = svg/script/flame_picture svg/script/timeline_picture web/script/report
EMBEDDED = $(patsubst common/%,$(BUILD)/embedded/%.inc,$(wildcard common/*/*/*/*.css common/*/*/*.rules)) \
	$(SCRIPTS:%=$(BUILD)/embedded/output/%.bundle.inc) \
	$(BUILD)/embedded/programs.inc

all: $(PROGRAMS:%=$(BUILD)/bin/%)

# Each directory of common/ is one archive. A program takes only the objects and libraries it uses.
MODULES = $(patsubst common/%/,%,$(sort $(dir $(COMMON_SOURCES))))
ARCHIVES = $(MODULES:%=$(BUILD)/lib/%.a)
LIBRARIES = -ldw -lelf -liberty -llzma -lminizip -lzstd -lz -lm

LINK = $(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $(filter %.o,$^) \
	-Wl,--start-group $(filter %.a,$^) -Wl,--end-group -Wl,--as-needed $(LIBRARIES) $(LDLIBS)
SAY = $(if $(V),,@printf '  %-4s %s\n' $(1) $@;)

SP_OBJECTS = $(BUILD)/obj/filters/main/sp.o $(FILTERS:%=$(BUILD)/obj/filters/%.o)
$(BUILD)/bin/sp: $(SP_OBJECTS) $(ARCHIVES)
	@mkdir -p $(@D)
	$(call SAY,LINK) $(LINK)

$(BUILD)/bin/sp-why: $(patsubst %,$(BUILD)/obj/filters/sp-%.o,record decode frames blame hitches plot)
$(BUILD)/bin/%: $(BUILD)/obj/main/%.o $(BUILD)/obj/filters/%.o $(ARCHIVES)
	@mkdir -p $(@D)
	$(call SAY,LINK) $(LINK)

$(BUILD)/test-bin/%: $(BUILD)/obj/tests/tools/%.o $(ARCHIVES)
	@mkdir -p $(@D)
	$(call SAY,LINK) $(LINK)

$(foreach module,$(MODULES),$(eval $(BUILD)/lib/$(module).a: common/$(module) \
	$(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard common/$(module)/*.c))))
$(BUILD)/lib/%.a:
	@mkdir -p $(@D)
	$(call SAY,AR) rm -f $@ && $(AR) rcs $@ $(filter %.o,$^)

# The lists of headers name $(BUILD) itself, which may be spelt another way the next time.
COMPILE = $(CC) $(SOURCE_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP \
	-MT '$$(BUILD)$(@:$(BUILD)%=%)' -c -o $@ $<

$(BUILD)/obj/%.o: %.c | $(EMBEDDED)
	@mkdir -p $(@D)
	$(call SAY,CC) $(COMPILE)

$(FILTERS:%=$(BUILD)/obj/main/%.o): $(BUILD)/obj/main/%.o: filters/main/single.c
	@mkdir -p $(@D)
	$(call SAY,CC) $(COMPILE) -DPROGRAM=$(subst -,_,$*)

$(BUILD)/embedded/programs.inc: filters
	@mkdir -p $(@D)
	$(call SAY,GEN) printf 'PROGRAM(%s)\n' $(subst -,_,$(FILTERS)) >$@

# A script, style sheet or rule file as the bytes of an array initialiser.
EMBED = od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

$(BUILD)/embedded/%.inc: common/%
	@mkdir -p $(@D)
	$(call SAY,GEN) $(EMBED)

$(BUILD)/embedded/%.bundle.inc: $(BUILD)/embedded/%.bundle.js
	$(call SAY,GEN) $(EMBED)

$(BUILD)/embedded/%.bundle.js: common/%.js $(wildcard common/*/*/*/*.js)
	@mkdir -p $(@D)
	$(call SAY,GEN) esbuild --bundle --format=iife --minify-whitespace --target=es2021 \
		--log-level=warning --banner:js='"use strict";' $< >$@

deps:
	@BUILD=$(BUILD) build-aux/install-deps $(filter-out deps,$(MAKECMDGOALS))

# The other goals need what deps installs.
ifneq ($(filter deps,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

# Prints the README's two tables, at its width.
demo: all
	@export PATH="$(abspath $(BUILD))/bin:$$PATH" && \
	COLUMNS=100 sp-why examples/stutter/recording && echo && cd examples/frameloop && \
	sp-decode --symdir symbols oncpu.data | sp-window --to-last retraceCall --tail 1s | \
		sp-select thread~apply | sp-classify layers.rules | sp-aggregate --by layer --scale-to 3ms

clean:
	rm -rf $(BUILD)

include build-aux/test.mk build-aux/fuzz.mk build-aux/install.mk build-aux/ports.mk
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

.PHONY: all clean demo deps
.SECONDARY:
.DELETE_ON_ERROR:
