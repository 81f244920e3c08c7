# The ports: dist-PORT makes a package and check-PORT runs the tests on it, under an emulator.
# build-aux/ports/README.md tells how.
PORTS = windows arm64 macos
PORT_SOURCES = $(BUILD)/sources
PORT_TESTS = tests/ports/same-as-linux.bats tests/ports/$*.bats tests/suites
ZIG = $(or $(shell command -v zig),$(abspath $(BUILD))/zig/bin/zig)
PORT_FLAGS = --no-print-directory PORT=$* PORT_SOURCES=$(PORT_SOURCES) ZIG=$(ZIG) \
	LIBRARY_BUILD=$(BUILD)/$*/libraries
EMULATE = SAMPLEPIPE_NATIVE=$(abspath $(BUILD)) CORPUS=$(abspath $(CORPUS)) \
	tests/ports/run $* $(BUILD)/samplepipe-$(VERSION)-$*

$(PORT_SOURCES)/unpacked/complete: build-aux/ports/sources build-aux/ports/fetch
	build-aux/ports/fetch $(PORT_SOURCES)

$(PORTS:%=libraries-%): libraries-%: $(PORT_SOURCES)/unpacked/complete
	@$(MAKE) -f build-aux/ports/libraries.mk $(PORT_FLAGS)

dist-windows dist-arm64 dist-macos: dist-%: libraries-%
	@$(MAKE) $(PORT_FLAGS) BUILD=$(BUILD)/$* PACKAGES_IN=$(BUILD) package

$(BUILD)/windows/test-bin/%.exe: tests/ports/windows/%.c
	@mkdir -p $(@D)
	$(call SAY,LINK) x86_64-w64-mingw32-gcc-posix $(WARNINGS) $(CFLAGS) -s -o $@ $<

run-child-windows: run-child-%: dist-%
	@$(MAKE) $(PORT_FLAGS) BUILD=$(BUILD)/$* $(BUILD)/$*/test-bin/run-child.exe

check-windows: run-child-windows
check-windows bench-windows: $(patsubst tests/ports/windows/%.c,$(BUILD)/windows/test-bin/%.exe, \
	$(wildcard tests/ports/windows/*.c))
check-windows check-arm64: check-%: dist-% all $(TEST_TOOLS)
	@$(EMULATE) build-aux/run-tests $(PORT_TESTS)

# Nothing here runs it, so only its package is looked at.
check-macos: dist-macos
	@SAMPLEPIPE_PACKAGE=$(abspath $(BUILD))/samplepipe-$(VERSION)-macos $(RUN_TESTS) tests/ports/macos.bats

bench-windows: bench-%: dist-% all
	@$(EMULATE) tests/bench/wine $(or $(RECORDING),$(error name a large recording with RECORDING=FILE))

.PHONY: $(foreach goal,libraries dist check,$(PORTS:%=$(goal)-%)) bench-windows run-child-windows

ifdef PORT
include build-aux/ports/program.mk
endif
