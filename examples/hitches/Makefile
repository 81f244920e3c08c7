# `make` explains the slow frames of a recording, and fails when there are too many.
# This recording has 15 in 240, so it passes only with ALLOWED=15 or more.
export PATH := $(PATH):$(abspath ../../build/bin)

RECORDING = --symdir . perf.data --trace trace.txt.zst
ALLOWED = 1%

frames:
	sp-why $(RECORDING) --fail-above $(ALLOWED)

.PHONY: frames
