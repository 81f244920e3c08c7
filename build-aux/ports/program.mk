# What the Makefile does differently for PORT: it builds sp alone, with the libraries linked in.
include build-aux/ports/toolchain.mk
LIBRARY_FLAGS = $(TARGET_FLAGS) -isystem $(LIBRARY_BUILD)/include -DLZMA_API_STATIC -D_REGEX_LARGE_OFFSETS
SP = $(BUILD)/program/sp
RUN_CHILD = $(BUILD)/test-bin/run-child.exe

ifeq ($(PORT),windows)
PLATFORM = windows nonlinux bundled
SP = $(BUILD)/program/sp.exe
LINK_FLAGS = -static -Wl,--gc-sections,--stack,8388608,--no-insert-timestamp
SYSTEM_LIBRARIES = -ladvapi32
$(SP) $(RUN_CHILD): $(BUILD)/obj/manifest.o
package: $(BUILD)/program/launcher.exe
else ifeq ($(PORT),arm64)
PLATFORM = posix linux bundled
LINK_FLAGS = -static -Wl,--gc-sections,-z,max-page-size=65536
else
PLATFORM = posix nonlinux macos bundled
LINK_FLAGS = -Wl,-dead_strip
# Its long double is a double, as samplepipe-platforms(7) says.
WARNINGS += -Wno-implicit-int-float-conversion
endif

$(SP): $(SP_OBJECTS)
$(RUN_CHILD): $(BUILD)/obj/tests/ports/run-child.o
$(SP) $(RUN_CHILD): $(COMMON_SOURCES:%.c=$(BUILD)/obj/%.o) $(LIBRARY_BUILD)/libraries.a
	@mkdir -p $(@D)
	$(call SAY,LINK) $(CC) $(TARGET_FLAGS) -s $(LINK_FLAGS) -o $@ $^ -pthread $(SYSTEM_LIBRARIES)

$(BUILD)/program/launcher.exe: build-aux/ports/windows/launcher.c
	@mkdir -p $(@D)
	$(call SAY,LINK) $(CC) $(WARNINGS) $(CFLAGS) -s $(LINK_FLAGS) -o $@ $<

$(BUILD)/obj/manifest.o: build-aux/ports/windows/sp.manifest
	@mkdir -p $(@D)
	$(call SAY,GEN) echo '1 24 "$<"' | $(WINDRES) --preprocessor=cat -o $@

package: $(SP)
	@ZIG=$(ZIG) build-aux/ports/package $(PORT) $(BUILD) $(PORT_SOURCES) $(PACKAGES_IN)/samplepipe-$(VERSION)-$(PORT)

.PHONY: package
