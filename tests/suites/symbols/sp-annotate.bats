#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
load ../../helpers/common

SOURCES=$FIXTURES/annotate
UMR=$FIXTURES/umr

# link TARGET SOURCE [FLAG]...: builds lib/app.so, with its code at 0x2000.
link() {
	mkdir -p lib
	clang -target "$1" -shared -nostdlib -fuse-ld=lld -Wl,-Ttext=0x2000 "$SOURCES/$2" "${@:3}" \
		-o lib/app.so
}

# at SAMPLE...: a stream. A sample is "ADDRESS WEIGHT [EVENT [FILE [SYMBOL]]]".
at() {
	printf '%s\n' "$@" | awk '
		BEGIN { print "meta_info:\n  stream_version: 1" }
		{
			printf "sample:\n  event_type: %s\n  event_count: %s\n", $3 ? $3 : "cycles", $2
			printf "  vaddr_in_file: %s\n  file: %s\n", $1, $4 ? $4 : "/app/app.so"
			printf "  symbol: %s\n", $5 ? $5 : "*app.so[+" $1 "]"
		}
		END { printf "lost_situation:\n  sample_count: %d\n  lost_count: 0\n", NR }'
}

tsv() {
	sp-annotate --format tsv "$@"
}

# on_terminal COMMAND...: what it prints on a pseudo-terminal.
on_terminal() {
	TERM=xterm python3 -c 'import pty, sys; sys.exit(pty.spawn(sys.argv[1:]))' "$@" </dev/null |
		tr -d '\r'
}

# Each function's rows add up to what sp-aggregate has for it.
adds_up() {
	same "$(tsv "$@" | columns event symbol samples weight |
		awk -F '|' '{ n[$1 "|" $2] += $3; w[$1 "|" $2] += $4 }
			END { for (key in n) printf "%s|%d|%.0f\n", key, n[key], w[key] }' | sort)" \
		"$(sp-aggregate --format tsv "$1" | columns event symbol samples weight | sort)"
}

@test "lists x86-64 functions, busiest first; an address inside an instruction is charged to it" {
	link x86_64-linux-gnu x86_64.s
	run -0 --separate-stderr sp-annotate --symdir lib < <(at "2009 100" "2005 100" "200b 600" \
		"2014 200" "2017 250")
	same "$stderr" ""
	same "$output" "cycles: 5 hits (weight 1,250)

spin
  /app/app.so, address 0x2000, 21 bytes
  4 hits (weight 1,000), 80.00 % of cycles

  hits  percent       address   encoding    instruction
                         2000   b878563412  movl    \$0x12345678, %eax
     2    20.00 █        2005 > e80d000000  callq   0x2017 <helper>
     1    60.00 ███      200a   f0ff07      lock incl (%rdi)
                         200d   ffc8        decl    %eax
                         200f   75f4        jne     0x2005
                         2011   90          nop
                         2012   90          nop
                         2013   90          nop
     1    20.00 █        2014   c3          retq

helper
  /app/app.so, address 0x2017, 3 bytes
  1 hit (weight 250), 20.00 % of cycles

  hits  percent       address   encoding  instruction
     1   100.00 █████    2017   31d2      xorl    %edx, %edx
                         2019   c3        retq"
}

@test "TSV has every instruction" {
	link x86_64-linux-gnu x86_64.s
	at "2009 100" "2005 100" "200b 600" "2014 200" "2017 250" >samples
	same "$(tsv --symdir lib samples | head -n 1 | tr '\t' ' ')" \
		"symbol address samples weight percent text event file encoding source"
	same "$(tsv --symdir lib samples | columns symbol address samples weight percent encoding text)" \
		"spin|2000|0|0|0.00|b878563412|movl \$0x12345678, %eax
spin|2005|2|200|20.00|e80d000000|callq 0x2017 <helper>
spin|200a|1|600|60.00|f0ff07|lock incl (%rdi)
spin|200d|0|0|0.00|ffc8|decl %eax
spin|200f|0|0|0.00|75f4|jne 0x2005
spin|2011|0|0|0.00|90|nop
spin|2012|0|0|0.00|90|nop
spin|2013|0|0|0.00|90|nop
spin|2014|1|200|20.00|c3|retq
helper|2017|1|250|100.00|31d2|xorl %edx, %edx
helper|2019|0|0|0.00|c3|retq"
}

@test "GNU objdump gives the same rows" {
	[[ $(uname -m) == x86_64 ]] || skip "this objdump may not read x86-64"
	link x86_64-linux-gnu x86_64.s
	at "2009 100" "200b 600" "2017 250" >samples
	same "$(tsv --symdir lib --objdump objdump samples | columns address samples encoding)" \
		"$(tsv --symdir lib samples | columns address samples encoding)"
	contains "$(tsv --symdir lib --objdump objdump samples | columns text)" "call 2017 <helper>"
}

@test "functions that share a run of the disassembler equal those listed alone" {
	link x86_64-linux-gnu x86_64.s
	at "2000 2" "2017 1" >samples
	same "$(tsv --symdir lib samples | tail -n +2)" \
		"$(for name in spin helper; do tsv --symdir lib -e $name samples | tail -n +2; done)"
}

@test "functions that lie far apart take few runs, and equal those listed alone" {
	local target objdump name
	printf '#!/bin/sh\necho "$@" >>runs\nexec $REAL "$@"\n' >counting
	chmod +x counting
	for target in x86_64:llvm-objdump aarch64:llvm-objdump "$(uname -m):objdump"; do
		objdump=${target#*:}
		for name in 1 2 3 4 5 6 7 8; do
			printf '.globl f%d\n.type f%d, %%function\nf%d: nop\n' $name $name $name
			((name != 5)) || echo '.zero 16'
			printf 'nop\nret\n.size f%d, . - f%d\n' $name $name
			printf '.rept %d\nnop\n.endr\n' $((40000 + name))
		done >far.s
		SOURCES=. link "${target%:*}-linux-gnu" far.s
		mapfile -t hits < <(llvm-nm lib/app.so | awk '/ f[0-9]$/ { print $1, 1 }')
		at "${hits[@]}" >samples
		rm -f runs
		same "$(REAL=$objdump tsv --symdir lib --objdump ./counting samples | tail -n +2)" \
			"$(for name in f{1..8}; do tsv --symdir lib --objdump "$objdump" -e "$name" samples | tail -n +2; done)"
		(($(grep -c start-address runs) <= 2)) # f5's zeros may need a run of their own
	done
}

@test "only an LLVM before 15 is told which aarch64 features to decode" {
	link aarch64-linux-gnu aarch64.s -march=armv8.1-a
	printf '#!/bin/sh\necho "$@" >arguments\nprintf "LLVM (http://llvm.org/):\\n  LLVM version $VERSION\\n"\n' >stand-in
	chmod +x stand-in
	at "2000 1" | VERSION=14.0.6 tsv --symdir lib --objdump ./stand-in
	contains "$(<arguments)" --mattr=+v8.7a
	at "2000 1" | VERSION=15.0.0 tsv --symdir lib --objdump ./stand-in
	[[ $(<arguments) == -d* && $(<arguments) != *--mattr* ]]
}

@test "a disassembler that is killed is an error" {
	link x86_64-linux-gnu x86_64.s
	printf '#!/bin/sh\nkill -KILL $$\n' >dying
	chmod +x dying
	at "2000 1" >samples
	refuses "./dying was killed by signal 9" sp-annotate --symdir lib --objdump ./dying -o out samples
	[[ ! -e out ]]
}

@test "aarch64" {
	link aarch64-linux-gnu aarch64.s -march=armv8.1-a
	same "$(at "2000 3" "200b 1" | tsv --symdir lib | columns address percent encoding text)" \
		"2000|75.00|b8200041|ldadd w0, w1, [x2]
2004|0.00|71000400|subs w0, w0, #0x1
2008|25.00|54ffffc1|b.ne 0x2000
200c|0.00|d65f03c0|ret"
}

@test "Thumb and ARM in one file, stripped or not" {
	link armv7a-linux-gnueabi arm.s
	for _ in whole stripped; do
		same "$(at "2004 3" "2008 1" | tsv --symdir lib | columns symbol address samples encoding text)" \
			"narrow|2000|0|3001|adds r0, #0x1
narrow|2002|1|f241 2134|movw r1, #0x1234
narrow|2006|0|4770|bx lr
wide|2008|1|e0800001|add r0, r0, r1
wide|200c|0|e12fff1e|bx lr"
		llvm-strip lib/app.so
	done
}

@test "an AMDGPU code object" {
	mkdir lib
	clang -x cl -cl-std=CL2.0 -target amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -O2 -g \
		-c "$SOURCES/scale.cl" -o scale.o
	ld.lld -shared scale.o -o lib/app.so
	multiply=$(llvm-objdump -d lib/app.so | sed -n 's|.*v_mul_f32.*// 0*\([0-9A-F]*\):.*|\1|p')
	at "$(printf '%x 1' $((0x$multiply + 4)))" >samples # its literal
	run -0 tsv --symdir lib -C 0 samples
	[[ $(columns symbol address percent encoding text source <<<"$output") == \
	"scale|${multiply,,}|100.00|0a"??????" 40200000|v_mul_f32_e32 v"*", 0x40200000, v"*"|scale.cl:3" ]]
	contains "$(tsv --symdir lib samples | tail -n 1)" s_endpgm
}

@test "shaders are listed from the stream" {
	run -0 sp-annotate < <(sp-waves "$UMR/profiler.txt")
	same "$output" "gpu-waves: 1,250 hits

shader 3@0x100004000
  VMID 3, address 0x100004000, 32 bytes, stage vertex
  1,000 hits, 80.00 % of gpu-waves

   hits  percent       address   encoding           instruction
     99     9.90 ▌        +0x0   c00a0100 00000000  s_load_dwordx4 s[4:7], s[0:1], 0x0
    300    30.00 █▌       +0x8   bf8cc07f           s_waitcnt lgkmcnt(0)
    100    10.00 ▌        +0xc > 0a000004           v_mul_f32_e32 v0, s4, v0
    200    20.00 █       +0x10   bf89fffe           s_cbranch_execnz 65534 <+0xc>
    299    29.90 █▌      +0x14   c40008cf 03020100  exp pos0 v0, v1, v2, v3 done
      2     0.20         +0x1c   bf810000           s_endpgm

shader 3@0x100005000
  VMID 3, address 0x100005000, 16 bytes, stage pixel
  250 hits, 20.00 % of gpu-waves

  hits  percent       address   encoding           instruction
                         +0x0   d4080000           v_interp_p1_f32_e32 v2, v0, attr0.x
   250   100.00 █████    +0x4   c400180f 03020100  exp mrt0 v0, v1, v2, v3 done vm
                         +0xc   bf810000           s_endpgm"
}

@test "rows are green from 10 %, yellow from 20 % and red from 30 %, on a terminal only" {
	sp-waves "$UMR/profiler.txt" >samples
	same "$(on_terminal sp-annotate --top 1 samples |
		sed -En 's/^ *(\x1b\[([0-9;]*)m)?([0-9]+)(\x1b\[0m)? .*\+0x.*/\3=\2/p' | xargs)" \
		"99= 300=1;31 100=32 200=33 299=33 2="
	same "$(NO_COLOR=1 on_terminal sp-annotate samples)" "$(sp-annotate samples)"
}

@test "--context folds cold stretches" {
	link x86_64-linux-gnu x86_64.s
	same "$(at "200d 1" | sp-annotate --symdir lib -C 1 | tail -n 5)" \
		"                            ⋮             2 instructions without hits
                         200a   f0ff07    lock incl (%rdi)
     1   100.00 █████    200d   ffc8      decl    %eax
                         200f   75f4      jne     0x2005
                            ⋮             4 instructions without hits"
	same "$(at "200d 1" "2000 1" | tsv --symdir lib -C 0 | columns address | xargs)" "2000 200d"
	refuses "not a whole number" sp-annotate -C x
}

@test "--top and -e account for the rest" {
	link x86_64-linux-gnu x86_64.s
	at "2000 6" "2017 3" "10 1 cycles /other f" >samples
	same "$(sp-annotate --symdir lib --top 1 samples | tail -n 1)" \
		"2 more functions (see --top): 2 hits (weight 4), 40.00 % of cycles"
	run -0 sp-annotate --symdir lib -e helper samples
	contains "$output" "1 hit (weight 3), 30.00 % of cycles"
	same "${lines[-1]}" "not matching the pattern: 2 hits (weight 7), 70.00 % of cycles"
	run -0 --separate-stderr sp-annotate --symdir lib -e absent samples
	contains "$stderr" "no sample's leaf matches"
	refuses "colour" sp-annotate -e colour=red samples
}

@test "events are never summed" {
	link x86_64-linux-gnu x86_64.s
	same "$(at "2000 6 cycles" "2000 1 faults" "2005 3 faults" | tsv --symdir lib -C 0 |
		columns event address weight percent)" "cycles|2000|6|100.00
faults|2000|1|25.00
faults|2005|3|75.00"
}

@test "weight without code is listed with the reason" {
	link x86_64-linux-gnu x86_64.s
	at "10 5 cycles /lib/libgone.so f" "ffffffff81000010 4 cycles [kernel.kallsyms] schedule" \
		"7000 3 cycles //anon jit" "0 2 cycles /app/app.so spin" >samples
	same "$(tsv --symdir lib samples | columns symbol weight text)" \
		"f|5|no code: libgone.so was not found; pass --symdir, --symfs or --object
schedule|4|no code: the kernel's file was not found; pass --symdir with its vmlinux
jit|3|no code: the code of //anon was in memory, and was not recorded
spin|2|no code: the samples have no addresses; sp-merge keeps them with --addresses"
	same "$(sp-annotate --top 1 samples | sed -n 6p)" \
		"  no code: libgone.so was not found; pass --symdir, --symfs or --object"
	llvm-objcopy --only-keep-debug lib/app.so
	contains "$(at "2000 1" | tsv --symdir lib)" "has symbols but no code"
}

@test "a disassembler that is missing is an error, and one that fails is a reason" {
	link x86_64-linux-gnu x86_64.s
	at "2000 1" >samples
	refuses "--objdump: cannot run ./absent" sp-annotate --symdir lib --objdump ./absent samples
	same "$(tsv --symdir lib --objdump false samples | columns weight text)" \
		"1|no code: false exited with status 1; --objdump chooses another disassembler"
}

@test "a stripped file's functions are bounded by its unwinding tables" {
	printf '{ local: *; };' >hide
	link aarch64-linux-gnu sum.c -O1 -funwind-tables -Wl,--version-script=hide
	at "200a 1" >samples
	named=$(tsv --symdir lib samples | columns symbol address samples text)
	contains "$named" "sum_squares|2008|1|"
	llvm-strip lib/app.so
	same "$(tsv --symdir lib samples | columns symbol address samples text)" \
		"${named//sum_squares/*app.so[+2000]}"
}

@test "code without symbols or such tables is decoded from its hits" {
	link x86_64-linux-gnu x86_64.s -Wl,--version-script=<(echo '{ local: *; };') -s
	same "$(at "200d 1" "2011 3" | tsv --symdir lib | columns symbol address weight text)" \
		"*app.so[+2000]|200d|1|decl %eax
*app.so[+2000]|200f|0|jne 0x2005
*app.so[+2000]|2011|3|nop"
}

@test "--source uses the stream's own lines when there is no binary" {
	printf 'one\r\n\ttwo\r\n' >app.c
	same "$(at "10 1" | sed '/symbol:/a\  source: app.c:2' | tsv --source | columns address samples text)" \
		"app.c:1|0|one
app.c:2|1|    two"
}

@test "--source charges inlined code to its own line, within the real function" {
	link aarch64-linux-gnu sum.c -O1 -g -fdebug-prefix-map="$SOURCES=/elsewhere/src"
	address_of() { llvm-objdump -d lib/app.so | awk -F '[ :]+' "/$1/ { print \$2; exit }"; }
	at "$(address_of '\tldr\t') 3" "$(address_of '\tmul\t') 6" "ff 1 cycles /lib/gone.so f" >samples
	same "$(sp-annotate --symdir lib --source --source-dir "$SOURCES" --top 1 samples | sed -n 7,20p)" \
		"  hits  percent       line  source
                      /elsewhere/src/sum.c
                         1  static inline int square(int value)
                         2  {
     1    66.67 ███▍     3      return value * value;
                         4  }
                         5
                         6  int sum_squares(const int *values, int count)
                         7  {
                         8      int sum = 0;
                         9      for (int i = 0; i < count; i++)
     1    33.33 █▋      10          sum ^= square(values[i]);
                        11      return sum;
                        12  }"
	same "$(tsv --symdir lib --source samples | columns symbol address weight text)" \
		"sum_squares|sum.c:3|6|
sum_squares|sum.c:10|3|
f|-|1|no code: gone.so was not found; pass --symdir, --symfs or --object"
	contains "$(sp-annotate --symdir lib samples)" "sum.c:3 in square"
	contains "$(sp-annotate --symdir lib --source samples)" "(not found; pass --source-dir)"
	refuses "not a directory" sp-annotate --source-dir absent samples
}

@test "on a real recording, rows add up to functions, and inlined frames change nothing" {
	# The host may have the recording's libc, under other aliases; sp-symbolize then finds them too.
	sp-decode "$FRAMELOOP/oncpu.data" | sp-symbolize --symdir "$FRAMELOOP/symbols" |
		sp-select -v 'leaf ^\*' >samples
	adds_up samples --symdir "$FRAMELOOP/symbols"
	adds_up samples --symdir "$FRAMELOOP/symbols" --source --source-dir "$FRAMELOOP/src"
	sp-symbolize -c --inline --symdir "$FRAMELOOP/symbols" samples >inlined
	same "$(tsv --symdir "$FRAMELOOP/symbols" inlined)" "$(tsv --symdir "$FRAMELOOP/symbols" samples)"
	same "$(tsv --symdir "$FRAMELOOP/symbols" -e BindTextures inlined | columns symbol samples |
		awk -F '|' '{ sum[$1] += $2 } END { for (name in sum) print name, sum[name] }')" \
		"MobileGL::MG_Backend::DirectGLES::PrepareForDraw() 351"
}

@test "a caller's address is charged to its call" {
	sp-decode --symdir "$FRAMELOOP/symbols" "$FRAMELOOP/oncpu.data" |
		sp-select 'has ApplyOne and not leaf ApplyOne and not has mode=kernel' |
		sp-prune --leaf-at ApplyOne >samples
	same "$(tsv --symdir "$FRAMELOOP/symbols" -C 0 samples | columns text | cut -c 1-4 | sort -u)" call
}

@test "shader code survives every filter, in both encodings" {
	sp-waves "$UMR/profiler.txt" "$UMR/table.txt" >samples
	expected=$(tsv samples)
	adds_up samples
	for encoding in -c --text; do
		same "$(sp-select $encoding . samples | sp-prune --short | sp-classify -r 'any: .' |
			sp-symbolize | sp-merge --addresses | tsv)" "$expected"
	done
	contains "$(sp-merge samples | tsv)" "no code: these hits have no address"
}

@test "concatenated streams join one shader, and keep different code at one address apart" {
	sp-waves "$UMR/profiler.txt" >counted
	sp-waves "$UMR/blocks.txt" >snapshot
	sed 's/0x0a000004/0x0a000005/; s/v0, s4, v0/v0, s5, v0/' "$UMR/profiler.txt" | sp-waves >other
	for reduce in cat "sp-merge --addresses"; do
		same "$(cat counted snapshot other | $reduce | tsv | columns samples text | grep -e v_mul -e s_wait)" \
			"303|s_waitcnt lgkmcnt(0)
100|v_mul_f32_e32 v0, s4, v0
300|s_waitcnt lgkmcnt(0)
100|v_mul_f32_e32 v0, s5, v0"
	done
}

@test "unknown waves show the code around them, or that there is none" {
	same "$(sp-waves "$UMR/table.txt" | tsv -C 0 | columns symbol address samples text)" \
		"unknown|100005000|1|v_interp_p1_f32_e32 v2, v0, attr0.x
unknown|100005004|1|exp mrt0 v0, v1, v2, v3 done vm
unknown|100004008|1|no code: umr did not list this address"
}

@test "a damaged or missing shader record is named" {
	sp-waves "$UMR/profiler.txt" >samples
	refuses "malformed" sp-annotate < <(sed 's/bf8cc07f/bf8c/' samples)
	contains "$(sed 's/^shader:/other:/' samples | tsv)" "has lost this shader's record"
}

@test "names and code stay text" {
	sp-waves "$UMR/profiler.txt" | sed 's/s_endpgm/s_\x1b[2J\xff\tend/; s/name: shader/name: \x1b]0;/' >samples
	for format in table tsv; do
		run -0 sp-annotate --format $format samples
		[[ $output != *$'\x1b'* && $output != *$'\xff'* ]]
		contains "$output" 's_\x1b[2J\xff'
	done
}

@test "a stream that is cut short is refused, and an empty one is named" {
	refuses "--allow-truncated" sp-annotate < <(at "2000 1" | head -n -3)
	run -0 --separate-stderr sp-annotate < <(sp-waves "$UMR/ring.txt" 2>/dev/null)
	same "$stderr" "sp-annotate: warning: the stream has no samples"
}
