#!/usr/bin/env bats
# shellcheck disable=SC2154
load ../../helpers/common
load ../../helpers/symbols

LIBRARY=$FRAMELOOP/symbols/libMobileGL.so
LIBRARY_ID=54f0db78414d8be5

# matches NAME: the TSV on standard input has the columns of that expected table.
matches() {
	local expected=$FIXTURES/frameloop/$1.tsv header
	read -ra header <"$expected"
	same "$(columns "${header[@]}")" "$(columns "${header[@]}" <"$expected")"
}

container_table() {
	sp-select 'leaf file~libMobileGL' | sp-aggregate --format tsv --short --by symbol
}

@test "acceptance: waits" {
	for encoding in --text -c; do
		sp-decode "$encoding" "$FRAMELOOP/offcpu.samples.zst" |
			sp-symbolize --object libMobileGL="$LIBRARY" | sp-select tid=13791 |
			sp-aggregate --format tsv --short --where state=off-cpu \
				--by 'site=innermost 3 file~libMobileGL' | matches waits
	done
}

@test "acceptance: container, from simpleperf's text with a bias" {
	for encoding in --text -c; do
		sp-symbolize "$encoding" --object libMobileGL="$LIBRARY" --bias segment \
			"$FRAMELOOP/container.samples.zst" | container_table | matches container
	done
}

@test "acceptance: container, from the recording without a bias" {
	sp-decode "$FRAMELOOP/container.data" >decoded
	sp-symbolize --object libMobileGL="$LIBRARY" decoded | container_table | matches container
	sp-symbolize -c --symdir "$FRAMELOOP/symbols" decoded | container_table | matches container
}

@test "--inline splits PrepareForDraw between the functions inlined into it" {
	sp-decode -c --symdir "$FRAMELOOP/symbols" "$FRAMELOOP/oncpu.data" | sp-select 'leaf PrepareForDraw' |
		sp-symbolize --symdir "$FRAMELOOP/symbols" --inline >inlined
	same "$(sp-aggregate --format tsv --short --by 'f=callees PrepareForDraw' inlined |
		columns f samples | sed 's/.*:://')" $'BindTextures|351\nBindUniforms|251'
}

@test "a second run changes nothing, and weight is conserved" {
	local options=(--object libMobileGL="$LIBRARY" --bias segment --inline --lines)
	sp-symbolize "${options[@]}" "$FRAMELOOP/container.samples.zst" >once
	sp-symbolize "${options[@]}" once | cmp - once
	same "$(grep -A4 '^binary:' once)" "binary:
  path: /mnt/libMobileGL.so
  addresses: elf
  corrected: true
  bias: 1000"
	same "$(values event_count <once)" "$(zstd -dc "$FRAMELOOP/container.samples.zst" | values event_count)"
}

@test "--inline and --lines may come in separate runs, in either order" {
	local options=(--object libMobileGL="$LIBRARY" --bias segment)
	zstd -dc "$FRAMELOOP/container.samples.zst" >in
	sp-symbolize "${options[@]}" --inline --lines in | sort >together
	sp-symbolize "${options[@]}" --inline in | sp-symbolize "${options[@]}" --lines | sort | cmp - together
	sp-symbolize "${options[@]}" --lines in | sp-symbolize "${options[@]}" --inline --lines | sort | cmp - together
}

@test "another --bias replaces the one that was applied" {
	sp-symbolize --object libMobileGL="$LIBRARY" --bias 0x800 "$FRAMELOOP/container.samples.zst" |
		sp-symbolize --object libMobileGL="$LIBRARY" --bias 1000 | container_table | matches container
}

@test "frames without an address keep their names under any bias" {
	sp-merge "$FRAMELOOP/container.samples.zst" >merged
	sp-symbolize --object libMobileGL="$LIBRARY" --bias 1d1b --inline merged >out
	same "$(values symbol <out) $(values vaddr_in_file <out)" "$(values symbol <merged) $(values vaddr_in_file <merged)"
}

@test "--bias segment leaves exact addresses alone, and says so" {
	RECORD='addresses: file-offset' frames libMobileGL.so d1b >in
	run -0 --separate-stderr sp-symbolize --object libMobileGL="$LIBRARY" --bias segment in
	same "$(values vaddr_in_file <<<"$output")" 1d1b
	contains "$stderr" "--bias segment is not applied to libMobileGL.so"
}

@test "addresses that miss every function get the bias that fits" {
	run -0 --separate-stderr sp-symbolize --object libMobileGL="$LIBRARY" "$FRAMELOOP/container.samples.zst"
	contains "$stderr" "they fit --object libMobileGL=$LIBRARY --bias 0x1000 (that is, --bias segment)"
	run -0 --separate-stderr sp-symbolize --object libMobileGL="$LIBRARY" --bias segment "$FRAMELOOP/container.samples.zst"
	[[ $stderr != *libMobileGL* ]]
}

@test "doubts: an --object that takes two files, or that renames most frames" {
	{ frames /opt/app/a.so 1d1b && frames /opt/app/b.so 1d1b; } >in
	run -0 --separate-stderr sp-symbolize --object app="$LIBRARY" in
	contains "$stderr" "stands for both /opt/app/a.so and /opt/app/b.so"
	frames libMobileGL.so 1c50 1d70 1e60 1fa0 | sed 's/symbol: .*/symbol: other/' >in
	run -0 --separate-stderr sp-symbolize --symdir "$FRAMELOOP/symbols" in
	contains "$stderr" "names 4 of 4 addresses differently from the stream"
}

@test "run-time addresses get a negative bias" {
	local addresses
	mapfile -t addresses < <(llvm-nm "$LIBRARY" | awk '/ [tT] _Z/ { print "7f1234" substr($1, 11) }')
	frames libMobileGL.so "${addresses[@]}" >in
	run -0 --separate-stderr sp-symbolize --object libMobileGL="$LIBRARY" in
	contains "$stderr" "--bias -0x7f1234000000"
	run -0 sp-symbolize --object libMobileGL="$LIBRARY" --bias -0x7f1234000000 in
	[[ $output != *'symbol: *'* ]]
}

@test "missing symbols are reported with their file, share and remedy" {
	{ frames /lib/a.so 10 && frames /lib/b.so 10 20 30; } >in
	run -0 --separate-stderr sp-symbolize in
	same "$output" "$(<in)"
	contains "${stderr_lines[0]}" "/lib/b.so: unnamed frames in 75.0% of the weight (75.0% as the leaf); pass --symdir"
	contains "${stderr_lines[1]}" "/lib/a.so: unnamed frames in 25.0%"
}

@test "--inline says when it found no DWARF, and the C library's start-up frames get no warning" {
	stream '1 1 t f@a.so;-@libc.so.6' '2 1 t schedule@[kernel.kallsyms];-@libc.so.6' >in
	run -0 --separate-stderr sp-symbolize in
	same "$stderr" ""
	run -0 --separate-stderr sp-symbolize --inline in
	same "$stderr" "sp-symbolize: warning: a.so: no DWARF was found, so no inlined frames or lines for the leaf of 50.0% of the samples; pass --symdir with a build made with -g"
}

@test "shares are the same for frames seen before, and for files beyond the first 61" {
	local number
	stream '1 6 t -@a;-@b;-@a' '2 6 t -@a;-@b;-@a' '3 4 t -@b;f@a' '4 4 t -@b;f@a' >few
	for number in {1..70}; do
		stream "1 0 t -@other$number"
	done >many
	cat few >>many
	for input in few many; do
		run -0 --separate-stderr sp-symbolize "$input"
		same "$(cut -d ';' -f 1 <<<"$stderr")" "sp-symbolize: warning: b: unnamed frames in 100.0% of the weight (40.0% as the leaf)
sp-symbolize: warning: a: unnamed frames in 60.0% of the weight (60.0% as the leaf)"
	done
}

@test "a file with the wrong build id is left unused, or is an error under --strict" {
	RECORD='build_id: 0123456789abcdef' frames /lib/libMobileGL.so 1d1b >in
	run -0 --separate-stderr sp-symbolize --symdir "$FRAMELOOP/symbols" in
	same "$output" "$(<in)"
	contains "$stderr" "$LIBRARY has build id $LIBRARY_ID, but /lib/libMobileGL.so was recorded with build id 0123456789abcdef"
	refuses "was recorded with build id" sp-symbolize --strict --symdir "$FRAMELOOP/symbols" -o out in
	[[ ! -e out ]]
	run -0 --separate-stderr sp-symbolize --strict --object libMobileGL="$LIBRARY" in
	[[ $output != *'symbol: *'* ]]
}

@test "--symdir finds a file by build id, at any depth and under any name" {
	mkdir -p symbols/a/b
	small symbols/a/b/renamed
	echo text >symbols/libsmall.so
	names_hidden symbols/a/b/renamed --symdir symbols
}

@test "--symdir without a build id takes the likest path, and never guesses between equals" {
	mkdir -p symbols/{lib,lib64}
	small symbols/lib/libsmall.so --target=armv7a-linux-gnueabi
	small symbols/lib64/libsmall.so --target=aarch64-linux-gnu
	local address
	address=$(address_of symbols/lib64/libsmall.so hidden)
	same "$(frames /system/lib64/libsmall.so "$address" | sp-symbolize --symdir symbols | values symbol)" hidden
	frames /data/libsmall.so "$address" >in
	run -0 --separate-stderr sp-symbolize --symdir symbols in
	same "$output" "$(<in)"
	contains "$stderr" "could be symbols/lib/libsmall.so or symbols/lib64/libsmall.so; using neither"
}

@test "--symdir follows links, and ends when directories all link to each other" {
	local from address
	mkdir -p symbols/{1..16} elsewhere
	for from in {1..16}; do
		ln -s ../{1..16} "symbols/$from"
	done
	ln -s ../../elsewhere symbols/9/out
	small elsewhere/renamed
	names_hidden elsewhere/renamed --symdir symbols

	mkdir -p root/{usr,opt}/lib
	ln -s usr/lib root/lib
	small root/usr/lib/libsmall.so
	small root/opt/lib/libsmall.so -O0
	address=$(address_of root/usr/lib/libsmall.so hidden)
	same "$(frames /usr/lib/libsmall.so "$address" | sp-symbolize --symdir root 2>&1 | values symbol)" hidden
}

@test "--symfs finds a file by its path, or through a build_id_list saved on Windows" {
	mkdir -p root/lib cache/x
	small root/lib/libsmall.so
	names_hidden root/lib/libsmall.so --symfs root
	cp root/lib/libsmall.so cache/x/other.so
	printf '\xef\xbb\xbf0x%s=x\\other.so\r\n\r\n' "$(build_id cache/x/other.so)" >cache/build_id_list
	names_hidden cache/x/other.so --symfs cache
}

@test "this host's file is used only with the recorded build id, or under --symfs /" {
	small libsmall.so
	local address
	address=$(address_of libsmall.so hidden)
	same "$(RECORD="build_id: $(build_id libsmall.so)" frames "$PWD/libsmall.so" "$address" | sp-symbolize | values symbol)" hidden
	same "$(RECORD="build_id: 1234" frames "$PWD/libsmall.so" "$address" | sp-symbolize | values symbol)" "*libsmall.so[+$address]"
	same "$(frames "$PWD/libsmall.so" "$address" | sp-symbolize | values symbol)" "*libsmall.so[+$address]"
	same "$(frames "$PWD/libsmall.so" "$address" | sp-symbolize --symfs / | values symbol)" hidden
}

@test "perf's build-id cache is searched" {
	small libsmall.so
	local id
	id=$(build_id libsmall.so)
	install -D libsmall.so "home/.debug/.build-id/${id:0:2}/${id:2}/elf"
	HOME=$PWD/home names_hidden libsmall.so
}

@test "file offsets are converted with a debug-only file, for each linker's layout" {
	local linker stripper address offset
	for linker in lld bfd; do
		small full -fuse-ld="$linker"
		address=$(address_of full hidden)
		offset=$(objdump -dF full | sed -n 's/^[0-9a-f]* <hidden> (File Offset: 0x\(.*\)):/\1/p')
		for stripper in objcopy llvm-objcopy; do
			"$stripper" --only-keep-debug full debug
			RECORD='addresses: file-offset\n  colour: red' frames libsmall.so "$offset" |
				sp-symbolize --object libsmall=debug >out
			same "$(values 'vaddr_in_file' <out) $(values symbol <out) $(values colour <out)" "$address hidden red"
			sp-symbolize --object libsmall=debug out | cmp - out
		done
	done
}

@test ".gnu_debuglink is followed, and checked by its checksum" {
	small full -Wl,--build-id=none
	mkdir .debug
	objcopy --only-keep-debug --compress-debug-sections full .debug/small.debug
	objcopy --strip-all --add-gnu-debuglink=.debug/small.debug full stripped
	frames libsmall.so "$(address_of full hidden)" >in
	same "$(sp-symbolize --object libsmall=stripped --inline in | values symbol)" "innermost middle hidden"
	echo >>.debug/small.debug
	run -0 --separate-stderr sp-symbolize --object libsmall=stripped in
	same "$output" "$(<in)"
	contains "$stderr" "stripped is stripped"
}

@test ".gnu_debugdata and .dynsym name a stripped file together" {
	small full
	objcopy --only-keep-debug full debug
	objcopy --strip-all --keep-symbol=hidden debug mini
	python3 -c 'import lzma, sys; sys.stdout.buffer.write(lzma.compress(sys.stdin.buffer.read()))' <mini >mini.xz
	objcopy --strip-all --add-section .gnu_debugdata=mini.xz full stripped
	same "$(frames x "$(address_of full hidden)" "$(address_of full exported)" |
		sp-symbolize --object x=stripped | values symbol)" "hidden exported"
}

@test "a library inside an APK, stored or deflated" {
	mkdir -p lib/arm64-v8a root/data/app apks
	small lib/arm64-v8a/libsmall.so --target=aarch64-linux-android
	zip -q -0 root/data/app/base.apk lib/arm64-v8a/libsmall.so
	zip -q -9 apks/app-debug.apk lib/arm64-v8a/libsmall.so
	frames '/data/app/base.apk!/lib/arm64-v8a/libsmall.so' "$(address_of lib/arm64-v8a/libsmall.so hidden)" >in
	for option in --symfs=root --symdir=apks --symdir=lib '--object=small=apks/app-debug.apk!/lib/arm64-v8a/libsmall.so'; do
		same "$(sp-symbolize "$option" in | values symbol)" hidden
	done
}

@test "inlined frames and lines on other machines, in DWARF 4 and 5, and split" {
	local flags
	for flags in '--target=x86_64-linux-gnu -gdwarf-4' '--target=aarch64-linux-gnu -gdwarf-5' \
		'--target=thumbv7a-linux-gnueabi' '--target=i686-linux-gnu -fno-pic -Wl,-z,notext' \
		'--target=x86_64-linux-gnu -gsplit-dwarf'; do
		# shellcheck disable=SC2086
		small libsmall.so $flags
		frames libsmall.so "$(address_of libsmall.so hidden)" |
			sp-symbolize --symdir . --inline --lines >out
		same "$flags: $(values symbol <out)" "$flags: innermost middle hidden"
		same "$(values source <out)" "small.c:6 small.c:11 small.c:16"
		same "$(values inlined <out)" "true true"
	done
}

@test "--lines alone gives the real function the innermost line" {
	small libsmall.so
	frames libsmall.so "$(address_of libsmall.so hidden)" | sp-symbolize --symdir . --lines >out
	same "$(values symbol <out) $(values source <out)" "hidden small.c:6"
}

@test "agrees with llvm-symbolizer on every byte of frameloop" {
	local elf
	for elf in "$FRAMELOOP"/symbols/*; do
		printf '%x\n' {4096..10000} | "$FIXTURES/symbols/agree-with-llvm" "$elf"
	done
}

@test "names are demangled: C++, Rust, suffixes and Android's linker" {
	local name names=(_ZN1a1bEi _ZN1a1bEi.cold _ZN1a1cEv@@V1 __dl__Z4loadv _RNvCs1234_5crate4main
		_ZN4core3fmt5write17h0123456789abcdefE "_ZL1fv\$0123456789abcdef0123456789abcdef" _Znot)
	for name in "${names[@]}"; do
		printf '%x 1 %s\n' $((++count)) "$name"
	done >map
	same "$(frames unknown {1..8} | sp-symbolize --perf-map map | sed -n 's/^ *symbol: //p')" "a::b(int)
a::b(int) [clone .cold]
a::c()@@V1
[linker]load()
crate::main
core::fmt::write
f()
_Znot"
}

@test "--perf-map names JIT code; later lines win, and PID limits a map to its process" {
	printf '1000 100 old\r\n\n0x1040 0x10 JS:*new file.js:1  \n2000 10 \033[31mred' >map
	frames unknown 1000 1045 1080 1100 2000 >in
	same "$(sp-symbolize --perf-map 7=map in | values symbol)" 'old JS:*new file.js:1 old *unknown[+1100] \x1b[31mred'
	run -0 --separate-stderr sp-symbolize --perf-map 8=map in
	same "$output" "$(<in)"
	contains "$stderr" "--perf-map 8=map covers no unnamed address of that process"
}

@test "two builds of one path are told apart by their variant, and segments by their records" {
	mkdir symbols
	small symbols/one
	small symbols/two -Dhidden=other
	local address
	address=$(address_of symbols/one hidden)
	RECORD="build_id: $(build_id symbols/one)" frames x "$address" >one
	RECORD="build_id: $(build_id symbols/two)" frames x "$address" >two
	same "$(sp-symbolize --symdir symbols one two one | values symbol)" "hidden other hidden"
	{ head -n -3 one && tail -n +3 two | sed -E '/^  (path|symbol):/a\  variant: 1' && cat one; } >both
	same "$(sp-symbolize --symdir symbols both | values symbol)" "hidden other hidden"
}

@test "a vmlinux is relocated by the recorded anchor, and not used without one" {
	mkdir symbols
	small symbols/vmlinux
	local anchor=ffffffff81000000 address
	address=$(printf %x $((0x$anchor + 0x$(address_of symbols/vmlinux hidden) - 0x$(address_of symbols/vmlinux exported))))
	RECORD="anchor_symbol: exported\n  anchor_address: $anchor\n  addresses: run-time" \
		frames '[kernel.kallsyms]' "$address" | sp-symbolize --symdir symbols >out
	same "$(values vaddr_in_file <out) $(values symbol <out)" "$address hidden"
	frames '[kernel.kallsyms]' "$(address_of symbols/vmlinux hidden)" >in
	sp-symbolize --symdir symbols in | cmp - in
}

@test "damaged ELF files never crash it" {
	small whole
	frames x "$(address_of whole hidden)" "$(address_of whole exported)" >in
	python3 - <<-'EOF'
		import random
		random.seed(1)
		whole = open("whole", "rb").read()
		for number in range(40):
		    damaged = bytearray(whole)
		    for _ in range(30):
		        damaged[random.randrange(24, len(damaged))] = random.choice([0, 1, 128, 255])
		    open(f"damaged{number}", "wb").write(damaged[:None if number % 8 else 100 * number + 64])
	EOF
	for file in damaged*; do
		run sp-symbolize --object x="$file" --inline --lines in
		[[ $status == 0 || $output == *"not a little-endian ELF file" ]]
	done
}

@test "bad options and records are refused with the remedy" {
	frames x 1 >in
	refuses "is not TEXT=ELF" sp-symbolize --object "$LIBRARY" in
	refuses "--bias must follow the --object" sp-symbolize --bias 10 in
	refuses "neither a hexadecimal number nor 'segment'" sp-symbolize --object x="$LIBRARY" --bias zz in
	refuses "cannot open absent: No such file" sp-symbolize --object x=absent in
	refuses "in is not a little-endian ELF file" sp-symbolize --object x=in in
	refuses "--symdir: cannot open absent" sp-symbolize --symdir absent in
	refuses "--symfs: in is not a directory" sp-symbolize --symfs in in
	refuses "has no lines of the form START SIZE NAME" sp-symbolize --perf-map in in
	refuses "name them in DEBUGINFOD_URLS" env -u DEBUGINFOD_URLS sp-symbolize --debuginfod in
	RECORD='addresses: furlongs' frames x 1 >bad
	refuses "addresses is not elf, file-offset or run-time" sp-symbolize bad
	run -0 --separate-stderr sp-symbolize --object nowhere="$LIBRARY" in
	contains "$stderr" "was never used: no file's path contains 'nowhere'"
}
