# Tests and linters.
TESTS = tests/suites
CONFORMANCE_TESTS = tests/conformance
CORPUS = ../shared
RECORDING = $(wildcard $(CORPUS)/bench/clang.data.zst)
export PERFETTO_TRACE = $(wildcard $(CORPUS)/corpus/traces/perfetto-startup.pftrace.zst \
	$(CORPUS)/corpus/android/android15-cold-start.pftrace.zst)
export JSON_TRACE = $(wildcard $(CORPUS)/corpus/traces/chrome-devtools.json.zst)
RUN_TESTS = SAMPLEPIPE_BUILD=$(abspath $(BUILD)) build-aux/run-tests

C_SOURCES = $(COMMON_SOURCES) $(wildcard filters/*.c filters/*/*.c tests/*/*.c)
FIXTURE_SOURCES = $(wildcard tests/fixtures/*/*.c)
C_FILES = $(sort $(C_SOURCES) $(FIXTURE_SOURCES) $(wildcard tests/*/*.h tests/ports/*/*.c) \
	$(call sources,common build-aux,*.c *.h))
TIDY_SOURCES = $(C_SOURCES)
SHELL_FILES = $(call sources,tests,*.bats *.bash) \
	$(shell grep -rlE '^\#!.*(/| )(ba)?sh$$' .ci build-aux examples tests)

SIMULATOR = $(BUILD)/test-bin/simulate-trace
TEST_TOOLS += $(SIMULATOR)
$(SIMULATOR): $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/simulator/*.c)) $(ARCHIVES)
	@mkdir -p $(@D)
	$(call SAY,LINK) $(LINK)

check: all $(TEST_TOOLS)
	@$(RUN_TESTS) $(TESTS)

check-sanitized:
	@$(MAKE) --no-print-directory check BUILD=$(BUILD)/sanitized CPPFLAGS=-DCHECKS_IDS \
		CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all'

# The dictionary resets every few samples, and an id from before a reset is fatal.
check-tiny-dictionary:
	@TINY_DICTIONARY=1 $(MAKE) --no-print-directory check BUILD=$(BUILD)/tiny CFLAGS='-O1 -g' \
		CPPFLAGS='-DCHECKS_IDS -DDICTIONARY_SHRINK=14'

# The tests in which a second thread has work: it unpacks, unwinds, relays or disassembles.
THREADED_TESTS = fast-paths gzip live-text perfetto unwind sp-annotate sp-hitches acceptance android-frames
check-threads:
	@TSAN_OPTIONS=halt_on_error=1 $(MAKE) --no-print-directory check BUILD=$(BUILD)/threads \
		CFLAGS='-O1 -g -fsanitize=thread' TESTS='$(wildcard $(THREADED_TESTS:%=tests/suites/*/%.bats))'

# Fails if any test passes when every program crashes.
check-crashing: all $(TEST_TOOLS)
	@build-aux/check-crashing $(abspath $(BUILD)) $(TESTS)

conformance: all $(TEST_TOOLS)
	@CORPUS=$(abspath $(CORPUS)) $(RUN_TESTS) $(CONFORMANCE_TESTS)

lint: lint-includes lint-format lint-types lint-tidy lint-shell lint-man lint-browser

lint-includes:
	@build-aux/check-includes

lint-format:
	@clang-format --dry-run -Werror $(C_FILES)

format:
	@clang-format -i $(C_FILES)

lint-types: $(EMBEDDED)
	@$(CC) $(SOURCE_FLAGS) $(WARNINGS) -Werror -fsyntax-only $(C_SOURCES)

# One file a run: given several, clang-tidy 14 loses track of va_start.
lint-tidy: $(EMBEDDED)
	@printf '%s\n' $(TIDY_SOURCES) | xargs -P $$(nproc) -I {} \
		clang-tidy --quiet {} -- $(SOURCE_FLAGS) $(WARNINGS) -fno-caret-diagnostics
	@clang-tidy --quiet $(FIXTURE_SOURCES) -- -fno-caret-diagnostics

lint-shell:
	@shellcheck -x $(sort $(SHELL_FILES))

lint-man:
	@mandoc -T lint -W warning man/*

LINTERS = $(BUILD)/linters/node_modules/.bin
$(LINTERS):
	@npm install --prefix $(BUILD)/linters --silent --no-audit --no-fund --ignore-scripts \
		@biomejs/biome@2.6.12 typescript@7.1.2

# The pictures' scripts and style sheets: layout, faults, and the types in their comments.
lint-browser: | $(LINTERS)
	@$(LINTERS)/biome check --error-on-warnings
	@$(LINTERS)/tsc -p common/output/jsconfig.json

bench: all $(SIMULATOR)
	@PATH=$(abspath $(BUILD))/bin:$(abspath $(BUILD))/test-bin:$$PATH tests/bench/run $(RECORDING)

.PHONY: bench check check-crashing check-sanitized check-threads check-tiny-dictionary conformance format
.PHONY: lint lint-browser lint-includes lint-format lint-types lint-tidy lint-shell lint-man
