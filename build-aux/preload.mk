# The library that sp-record loads into its command, which is also its Vulkan layer. sp-record looks
# for it in ../lib/samplepipe from its own place, so the build tree is laid out as an installed one.
PRELOAD_SOURCES = $(wildcard common/record/preload/*.c)
PRELOAD_VERSIONS = common/record/preload/versions.map
PRELOAD_BUILD = $(BUILD)/lib/samplepipe
PRELOAD_LIBRARY = libsamplepipe-preload.so
PRELOAD_MANIFEST = vulkan/implicit_layer.d/samplepipe.json
PRELOAD_FILES = $(PRELOAD_LIBRARY) $(PRELOAD_MANIFEST)
# It runs inside other people's programs, so it takes no sanitizer from CFLAGS. Its hooks need tail
# calls, and the C library's own names of the functions that they hide.
PRELOAD_FLAGS = -std=c11 -D_GNU_SOURCE -U_FORTIFY_SOURCE -Icommon $(WARNINGS)
PRELOAD_CFLAGS = $(filter -g% -W% -f%-prefix-map=%,$(CFLAGS)) -O2 -foptimize-sibling-calls \
	-fno-stack-protector -fasynchronous-unwind-tables -fPIC -fvisibility=hidden

$(PRELOAD_BUILD)/$(PRELOAD_LIBRARY): $(PRELOAD_SOURCES) $(wildcard common/record/preload/*.h) $(PRELOAD_VERSIONS)
	@mkdir -p $(@D)
	$(call SAY,LINK) $(CC) $(PRELOAD_FLAGS) $(PRELOAD_CFLAGS) -shared -pthread -o $@ \
		$(PRELOAD_SOURCES) -Wl,--version-script=$(PRELOAD_VERSIONS) \
		-Wl,-z,defs,-z,now,-z,nodelete,--as-needed -ldl -lrt

$(PRELOAD_BUILD)/$(PRELOAD_MANIFEST): common/record/preload/layer.json
	@mkdir -p $(@D)
	$(call SAY,GEN) cp $< $@

all: $(PRELOAD_FILES:%=$(PRELOAD_BUILD)/%)

lint: lint-preload
lint-preload:
	@printf '%s\n' $(PRELOAD_SOURCES) | xargs -I {} \
		clang-tidy --quiet {} -- $(PRELOAD_FLAGS) -fno-caret-diagnostics

.PHONY: lint-preload
