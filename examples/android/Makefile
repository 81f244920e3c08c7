# Explains the late frames of a simulated phone. `make trace` writes the trace and its truth anew.
BUILD = ../../build

why:
	@$(BUILD)/bin/sp-why phone.pftrace.zst

trace:
	$(MAKE) -C ../.. build/test-bin/simulate-trace
	$(BUILD)/test-bin/simulate-trace --android --format perfetto --truth truth.tsv >phone.pftrace
	zstd -19 --force --rm phone.pftrace

.PHONY: why trace
