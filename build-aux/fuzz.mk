# The fuzzer links every program into one, with their main() renamed. See tests/fuzz/harness.c.
FUZZ_SECONDS = 300
FUZZ_TARGETS =
FUZZ_BUILD = $(BUILD)/fuzz

fuzzer: all $(TEST_TOOLS)
	@$(MAKE) --no-print-directory BUILD=$(FUZZ_BUILD) CC=clang FUZZING=1 $(FUZZ_BUILD)/fuzzer \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'

fuzz: fuzzer
	@PATH=$(abspath $(BUILD))/bin:$(abspath $(BUILD))/test-bin:$$PATH \
		tests/fuzz/run $(abspath $(FUZZ_BUILD)) $(FUZZ_SECONDS) $(FUZZ_TARGETS)

ifdef FUZZING
$(BUILD)/obj/common/%.o $(BUILD)/obj/filters/%.o: CPPFLAGS = -include tests/fuzz/state.h
$(BUILD)/obj/main/%.o: CPPFLAGS = -Wno-missing-prototypes \
	-Dmain=$(subst -,_,$(basename $(@F)))_main
WRAPPED = quick_exit calloc reallocarray free ZSTD_createDCtx ZSTD_freeDCtx elf_begin elf_end \
	dwarf_begin_elf dwarf_end thread_start directory_walk

$(BUILD)/fuzzer: LIBRARIES += -fsanitize=fuzzer $(WRAPPED:%=-Wl,--wrap=%)
$(BUILD)/fuzzer: $(FILTERS:%=$(BUILD)/obj/main/%.o)
$(BUILD)/fuzzer: $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/fuzz/*.c filters/*.c) $(COMMON_SOURCES))
	$(call SAY,LINK) $(LINK)
endif

.PHONY: fuzz fuzzer
