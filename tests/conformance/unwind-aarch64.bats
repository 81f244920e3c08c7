# sp-decode on real aarch64 registers and stacks, which step_aarch64.py takes from qemu.
load ../helpers/common

SOURCE=$FIXTURES/symbols/stepped.c
PATH=$PATH:$BUILD/zig/bin

# unwinds_every_instruction COMPILER...
unwinds_every_instruction() {
	needs aarch64-linux-gnu-gcc qemu-aarch64
	"$@" -no-pie -o stepped
	address=$(llvm-nm stepped | awk '$3 == "traced" { print $1 }')
	PYTHONPATH=$ROOT/tests/helpers python3 -B "$ROOT/tests/conformance/step_aarch64.py" \
		./stepped "$address" perf.data >truth
	(($(wc -l <truth) > 1000))
	sp-decode --symfs / perf.data | awk '
		$1 == "vaddr_in_file:" { stack = stack (stack ? " " : "") $2 }
		$1 == "symbol:" && $2 == "main" { to_main = stack }
		/^[a-z]/ && stack { print to_main ? to_main : stack; stack = to_main = "" }' | diff truth -
}

@test "every aarch64 instruction unwinds: gcc, static, with signed return addresses" {
	unwinds_every_instruction aarch64-linux-gnu-gcc -O2 -static -mbranch-protection=pac-ret+leaf "$SOURCE"
}

@test "every aarch64 instruction unwinds: gcc, without frame pointers, through the PLT and the lazy binder" {
	unwinds_every_instruction aarch64-linux-gnu-gcc -O2 -fomit-frame-pointer "$SOURCE"
}

# Debian's clang 14 does not describe prologues and epilogues.
@test "every aarch64 instruction unwinds: clang 14, with frame pointers" {
	unwinds_every_instruction clang --target=aarch64-linux-gnu -fuse-ld=lld -O2 "$SOURCE"
}

@test "every aarch64 instruction unwinds: clang 14, without frame pointers, with signed return addresses" {
	unwinds_every_instruction clang --target=aarch64-linux-gnu -fuse-ld=lld -Wl,-z,now -O2 \
		-fomit-frame-pointer -mbranch-protection=standard "$SOURCE"
}

@test "every aarch64 instruction unwinds: clang 14, not optimised" {
	unwinds_every_instruction clang --target=aarch64-linux-gnu -fuse-ld=lld -Wl,-z,now -O0 "$SOURCE"
}

# The clang in zig is newer.
@test "every aarch64 instruction unwinds: clang and lld, as the NDK builds" {
	needs zig
	zig cc -target aarch64-linux-gnu -O2 -fasynchronous-unwind-tables -mbranch-protection=standard -c "$SOURCE" -o stepped.o
	unwinds_every_instruction clang --target=aarch64-linux-gnu -fuse-ld=lld stepped.o
}
