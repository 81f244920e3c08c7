#!/usr/bin/env bats
# sp-annotate against other tools.
load ../helpers/common

@test "hits per instruction equal those of perf annotate" {
	needs perf objdump llvm-objdump
	make -s -C "$FRAMELOOP/src" OUT="$PWD/build"
	perf record -N -q -e cpu-clock:u -F 4000 -g -o perf.data build/frameloop 300 ||
		skip "no permission to profile"
	perf annotate -i perf.data --stdio --show-nr-samples --no-source | awk '
		/Disassembly of .* for / { file = $0; sub(/.* of /, "", file); sub(/ for .*/, "", file) }
		$1 ~ /^[1-9][0-9]*$/ && $2 == ":" && $3 ~ /^[0-9a-f]+:$/ {
			print file "|" substr($3, 1, length($3) - 1) "|" $1
		}' | grep -E '^(frameloop|libMobileGL|libGLES)' | sort >expected
	(($(wc -l <expected) > 30))
	for objdump in llvm-objdump objdump; do
		# perf lists no PLT entries.
		sp-decode --symdir build perf.data |
			sp-annotate --symdir build --format tsv -C 0 --objdump $objdump \
				-e 'file~/build/(frameloop|libMobileGL|libGLES)[^/]*$ and not @plt and not ^\*' |
			columns file address samples | sed 's|.*/||' | sort >actual
		diff -u expected actual
	done
}

@test "GNU objdump for aarch64 gives the same rows as llvm-objdump" {
	needs aarch64-linux-gnu-gcc aarch64-linux-gnu-objdump llvm-objdump
	aarch64-linux-gnu-gcc -O2 -g -shared -nostdlib -Wl,-Ttext=0x2000 "$FIXTURES/annotate/sum.c" -o app
	stream "1 1 main f" | sed 's/vaddr_in_file: .*/vaddr_in_file: 2012/' >samples
	rows() {
		sp-annotate --symdir . --format tsv "$@" samples | columns address samples encoding source
	}
	contains "$(rows)" "2010|1|"
	same "$(rows --objdump aarch64-linux-gnu-objdump)" "$(rows)"
}
