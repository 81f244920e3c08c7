# Installation and packages.
include build-aux/preload.mk

PREFIX = /usr/local
BINDIR = $(PREFIX)/bin
# sp-record looks for its library there, from its own place.
PRELOADDIR = $(BINDIR)/../lib/samplepipe
DATADIR = $(PREFIX)/share
MANDIR = $(DATADIR)/man
BASHDIR = $(DATADIR)/bash-completion/completions
ZSHDIR = $(DATADIR)/zsh/site-functions
DOCDIR = $(DATADIR)/doc/samplepipe
EXAMPLEDIR = $(DATADIR)/samplepipe
# Runs the programs just built, to get their completions: qemu-aarch64 after a cross build.
EMULATOR =

MAN_PAGES = $(notdir $(wildcard man/*))
EXAMPLES = $(wildcard examples/frameloop/*.rules examples/gate/*.mk)
man_directory = $(MANDIR)/man$(subst .,,$(suffix $(1)))

$(BUILD)/completions/%.bash: $(BUILD)/bin/%
	@mkdir -p $(@D)
	$(call SAY,GEN) $(EMULATOR) $< --completion bash >$@

$(BUILD)/completions/%.zsh: $(BUILD)/bin/%
	@mkdir -p $(@D)
	$(call SAY,GEN) $(EMULATOR) $< --completion zsh >$@

install: all $(PROGRAMS:%=$(BUILD)/completions/%.bash) $(PROGRAMS:%=$(BUILD)/completions/%.zsh)
	install -D -t "$(DESTDIR)$(BINDIR)" $(PROGRAMS:%=$(BUILD)/bin/%)
	for file in $(PRELOAD_FILES); do \
		install -D -m 644 $(PRELOAD_BUILD)/$$file "$(DESTDIR)$(PRELOADDIR)/$$file" || exit; \
	done
	install -D -m 644 -t "$(DESTDIR)$(DOCDIR)" README.md LICENSE
	install -D -m 644 -t "$(DESTDIR)$(EXAMPLEDIR)" $(EXAMPLES)
	for section in 1 5 7; do \
		install -D -m 644 -t "$(DESTDIR)$(MANDIR)/man$$section" man/*.$$section || exit; \
	done
	for program in $(PROGRAMS); do \
		install -D -m 644 $(BUILD)/completions/$$program.bash "$(DESTDIR)$(BASHDIR)/$$program" && \
		install -D -m 644 $(BUILD)/completions/$$program.zsh "$(DESTDIR)$(ZSHDIR)/_$$program" || exit; \
	done

uninstall:
	@rm -f $(foreach program,$(PROGRAMS),"$(DESTDIR)$(BINDIR)/$(program)" \
		"$(DESTDIR)$(BASHDIR)/$(program)" "$(DESTDIR)$(ZSHDIR)/_$(program)")
	@rm -f $(foreach page,$(MAN_PAGES),"$(DESTDIR)$(call man_directory,$(page))/$(page)")
	@rm -f $(foreach file,$(notdir $(EXAMPLES)),"$(DESTDIR)$(EXAMPLEDIR)/$(file)") \
		"$(DESTDIR)$(DOCDIR)/README.md" "$(DESTDIR)$(DOCDIR)/LICENSE"
	@rm -f $(PRELOAD_FILES:%="$(DESTDIR)$(PRELOADDIR)/%")
	@for directory in $(addprefix "$(DESTDIR)$(PRELOADDIR)"/,vulkan/implicit_layer.d vulkan) \
		"$(DESTDIR)$(PRELOADDIR)" "$(DESTDIR)$(EXAMPLEDIR)" "$(DESTDIR)$(DOCDIR)"; do \
		[ ! -d "$$directory" ] || rmdir --ignore-fail-on-non-empty "$$directory"; \
	done

DISTRIBUTED = .ci .clang-format .clang-tidy .gitignore LICENSE CHANGELOG.md Makefile README.md \
	biome.json build-aux common examples filters man tests

dist:
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/samplepipe-$(VERSION).tar.gz --sort=name --owner=0 --group=0 --numeric-owner \
		--exclude=build --exclude=__pycache__ --transform='s,^,samplepipe-$(VERSION)/,S' $(DISTRIBUTED)

deb: all
	rm -rf $(BUILD)/deb
	umask 022 && $(MAKE) install DESTDIR=$(abspath $(BUILD))/deb PREFIX=/usr \
		ZSHDIR=/usr/share/zsh/vendor-completions
	umask 022 && build-aux/build-deb $(BUILD)/deb $(VERSION) $(BUILD)

.PHONY: install uninstall dist deb
