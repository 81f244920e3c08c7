#!/usr/bin/env bats
# The DWARF unwinder, through tests/tools/unwind-dumps.c.
load ../../helpers/common
load ../../helpers/decode
load ../../helpers/perf-data

# agrees_with_libgcc COMPILER...: at every instruction of interrupted.c, from a signal handler.
agrees_with_libgcc() {
	[[ $(uname -m) == x86_64 ]] || skip "single-stepping needs x86-64"
	"$@" -Wl,-z,lazy -o interrupted "$FIXTURES/symbols/interrupted.c"
	./interrupted >dumps 2>expected
	(($(wc -l <expected) > 100))
	unwind-dumps <dumps | diff expected -
}

@test "x86-64: signal frames, the PLT, epilogues and realigned stacks, built by gcc" {
	agrees_with_libgcc gcc -O2
}

@test "x86-64: the same with frame pointers, built by clang" {
	agrees_with_libgcc clang -O1 -fno-omit-frame-pointer
}

# aarch64 ELF PC X29 X30 WORD...: unwinds a stack at 8000 in ELF, which is mapped at 7000000000.
aarch64() {
	unwind-dumps <<-EOF
		machine aarch64
		map 7000000000 7000020000 0 $PWD/$1
		registers 1e0000000 $3 $4 8000 $2
		stack ${*:5}
	EOF
}

link_aarch64() {
	clang --target=aarch64-linux-gnu -nostdlib -static -fuse-ld=lld -Wl,-Ttext=0x10000 \
		-Wl,--image-base=0 -Wl,--build-id "$@" "$FIXTURES/symbols/aarch64.s"
}

@test "aarch64: a leaf returns through the link register" {
	link_aarch64 -o code
	same "$(aarch64 code 7000010000 8000 700001010c 0 7000010304)" "7000010108 7000010300 complete"
}

@test "aarch64: signed return addresses are stripped, for 48 and 39 address bits" {
	link_aarch64 -o code
	same "$(aarch64 code 700001010c 8000 0 0 002a007000010304)" "7000010300 complete"
	same "$(aarch64 code 700001010c 8000 0 0 002a5bf000010304)" "7000010300 complete"
}

@test "aarch64: rules take over again after a frame that has only a frame record" {
	link_aarch64 -o code
	same "$(aarch64 code 7000010208 8000 0 8020 700001010c 0 0 0 7000010304)" \
		"7000010108 7000010300 complete"
}

@test "aarch64: the interrupted instruction under a signal frame is not stepped back" {
	link_aarch64 -o code
	local frame
	frame="$(printf '0 %.0s' {1..69}) 7000010304 9000 7000010000"
	same "$(aarch64 code 7000010000 0 7000010404 "$frame")" \
		"7000010400 7000010000 7000010300 complete"
}

@test "aarch64: a frame-pointer stack gets its leaf's caller from the link register" {
	mkdir symbols
	link_aarch64 -o symbols/code
	recording <<-'END'
		event = Event(fields=USUAL | REGS, registers=1 << 30)
		def sample(time, link, *chain):
		    chain = [at if at >= IN_USER or at >> 63 else 0x7000010000 + at for at in chain]
		    return event.sample(time, chain, registers=words(2, link))
		write(linux([event], [event.mmap("/code", 0x7000000000, 0x20000),
		    sample(1, 0x700001010C, 0x000, 0x304),         # in a leaf
		    sample(2, 0x002A00700001010C, 0x004, 0x304),   # signed
		    sample(3, 0x700001010C, 0x10C, 0x304),         # saved, so the register is stale
		    sample(4, 0x7000010304, 0x100),                # before the prologue
		    sample(5, 0x700001010C, 0x000, 0x10C, 0x304),  # there already
		    sample(6, 0x700001010C, 0x208, 0x304),         # no rule says
		    sample(7, 0x1234, 0x000, 0x304),               # not an address
		    sample(8, 0x700001010C, IN_KERNEL, 1 << 63, IN_USER, 0x000, 0x304)], {6: counted("aarch64")}))
	END
	gives symbol 'leaf;signed;_start
leaf;signed;_start
signed;_start
signed;_start
leaf;signed;_start
undescribed;_start
leaf;_start
*unknown[+8000000000000000];leaf;signed;_start' --symdir symbols
	same "$(decoded vaddr_in_file | head -1 | tr -cd ';')" ';'
	contains "$(cat stderr)" 'may lack the caller of their innermost user function'
}

@test "rules may come from .debug_frame in a separate file" {
	echo '.cfi_sections .debug_frame' | cat - "$FIXTURES/symbols/aarch64.s" >only-debug.s
	clang --target=aarch64-linux-gnu -g -nostdlib -static -fuse-ld=lld -Wl,-Ttext=0x10000 \
		-Wl,--image-base=0 -o full only-debug.s
	llvm-objcopy --only-keep-debug full code.debug
	llvm-objcopy --strip-all --add-gnu-debuglink=code.debug full code
	same "$(aarch64 code 7000010000 0 700001010c 0 7000010304)" "7000010108 7000010300 complete"
	rm code.debug
	same "$(aarch64 code 7000010000 0 700001010c 0 7000010304)" "no-rule"
}

@test "a stack that ends early says why" {
	link_aarch64 -o code
	same "$(aarch64 code 7000010000 8000 700001010c 0)" "7000010108 stack-ended"
	same "$(aarch64 code 7000010000 8000 1234 0)" "bad-address"
	same "$(aarch64 code 7000010000 8000 7000010004 0)" "bad-address"
	same "$(aarch64 absent 7000010000 0 700001010c 0)" "no-binary"
	same "$(printf 'registers 1 5\nstack 0\n' | unwind-dumps)" "no-registers"
}

@test "frame pointers lead through a file that is missing" {
	same "$(unwind-dumps <<-EOF
		map 1000 2000 0 $PWD/absent
		registers 1c0 8008 8000 1100
		stack 0 8018 1201 8028 1301
	EOF
	)" "1200 1300 stack-ended"
}
