#!/usr/bin/env bats
# Names that no symbol table holds: stubs, R8's methods and inherited JIT code.
# shellcheck disable=SC2154,SC2016
load ../../helpers/common
load ../../helpers/decode
load ../../helpers/perf-data
load ../../helpers/symbols

stubs() {
	clang -O2 -fPIC -shared -nostdlib -Wl,--build-id "$@" -o libstubs.so "$FIXTURES/symbols/stubs.c"
}

# The targets of caller's calls, in its order.
called_addresses() {
	llvm-objdump --disassemble-symbols=caller "$@" libstubs.so |
		sed -En 's/.*\s(call[lq]?|bl)\s+0x([0-9a-f]+).*/\2/p' | tail -n 4
}

@test "each stub is named after its target, on every machine and in every layout" {
	local flags address
	for flags in '--target=x86_64-linux-gnu -fuse-ld=lld' \
		'--target=x86_64-linux-gnu -fuse-ld=lld -fcf-protection' \
		'--target=i686-linux-gnu -fuse-ld=lld' \
		'--target=aarch64-linux-gnu -fuse-ld=lld' \
		'--target=aarch64-linux-gnu -fuse-ld=lld -mbranch-protection=standard -Wl,-z,pac-plt' \
		'--target=armv7a-linux-gnueabi -fuse-ld=lld' \
		-fuse-ld=bfd '-fuse-ld=bfd -Wl,-z,now,-z,ibtplt'; do
		# shellcheck disable=SC2086
		stubs $flags
		addresses=()
		for address in $(called_addresses --triple="$([[ $flags != *armv7* ]] || echo armv7a)"); do
			addresses+=("$address" "$(printf %x $((0x$address + 7)))")
		done
		llvm-strip libstubs.so
		same "$flags: $(frames libstubs.so "${addresses[@]}" | sp-symbolize --symdir . | sed -n 's/^ *symbol: //p' | uniq -c | xargs)" \
			"$flags: 2 first@plt 2 second@plt 2 taken@plt 2 game::draw(int)@plt"
	done
}

@test "a stub of an indirect function is named after it" {
	echo 'static int one(void) { return 1; } static void *choose(void) { return one; }
		__attribute__((visibility("hidden"), ifunc("choose"))) int chosen(void);
		int caller(void) { return chosen() + 1; }' >chosen.c
	clang --target=x86_64-linux-gnu -O2 -fPIC -shared -nostdlib -fuse-ld=lld -o libstubs.so chosen.c
	frames libstubs.so "$(called_addresses)" >in
	[[ $(sp-symbolize --symdir . in | values symbol) == cho*@plt ]]
	llvm-strip libstubs.so
	[[ $(sp-symbolize --symdir . in | values symbol) == '*ABS*+0x'*@plt ]]
}

@test "--report-sample keeps simpleperf's one @plt, which the file refines otherwise" {
	stubs --target=x86_64-linux-gnu -fuse-ld=lld
	local address start
	address=$(called_addresses | head -n 1)
	start=$(llvm-readelf -S libstubs.so | sed -n 's/.* \.plt  *PROGBITS  *\([0-9a-f]*\).*/\1/p')
	recording "$address" "$start" <<-'EOF'
		address, start = (int(word, 16) for word in sys.argv[1:])
		files = [file("/libstubs.so", [(start, 80, "@plt")])]
		samples = [clock.sample(1, [0x10000 + address]), clock.sample(2, [0x10000 + start])]
		write(simpleperf([clock], [clock.mmap("/libstubs.so", 0x10000, 0x4000), *samples], files))
	EOF
	gives symbol $'@plt\n@plt' --symdir . --report-sample
	gives symbol $'first@plt\n@plt' --symdir .
}

@test "a method that R8 synthesized gives way to the one that was written" {
	recording <<-'EOF'
		files = [file("/base.dex", [(0x10 * i, 8, f"a.{name}") for i, name in enumerate("bcd", 1)], DEX)]
		write(simpleperf([clock], [clock.mmap("/base.dex", 0x1000), clock.sample(1, [0x1010, 0x1020, 0x1030])], files))
	EOF
	local mark='      # {"id":"com.android.tools.r8.synthesized"}'
	printf '%s\r\n' 'com.Game -> a:' "$mark" \
		'    1:4:void draw():10:13 -> b' '    1:4:void access$000(com.Game):5 -> b' '  # {"id":"other"}' "$mark" \
		'    void access$100() -> c' "$mark" '    void load() -> c' \
		'    void lambda$run$0() -> d' "$mark" >mapping.txt
	gives symbol 'com.Game.draw;com.Game.load;com.Game.lambda$run$0' --proguard-mapping-file mapping.txt
}

@test "a fork's JIT code is named from its own map, or else from that of the process that mapped it" {
	recording <<-'EOF'
		c = clock
		write(linux([c], [c.mmap("//anon", 0x5000), c.fork(1, 11, 11), c.fork(2, 12, 12, parent=11),
		                  c.sample(3, [0x5010, 0x5021], pid=11), c.sample(4, [0x5010], pid=12)]))
	EOF
	mkdir maps
	printf '5010 8 inherited\n5020 8 replaced\n' >maps/perf-10.map
	echo '5020 8 own' >maps/perf-11.map
	gives "symbol file" $'inherited;own|/tmp/perf-10.map;/tmp/perf-11.map\ninherited|/tmp/perf-10.map' --symdir maps
}

@test "code in a memfd is JIT code, unless it is a library" {
	small libsmall.so
	local address
	address=$(address_of libsmall.so hidden)
	recording "$(offset_of libsmall.so hidden)" <<-'EOF'
		c = clock
		write(linux([c], [c.mmap("/memfd:doublemapper (deleted)", 0x5000), c.mmap("/memfd:libsmall.so (deleted)", 0x10000),
		                  c.sample(1, [0x5010]), c.sample(2, [0x10000 + int(sys.argv[1], 16)])]))
	EOF
	echo '5010 8 jitted' >map
	same "$(sp-decode perf.data | sp-symbolize --perf-map map --symdir . | fields symbol vaddr_in_file)" \
		"jitted|5010
hidden|$address"
}

@test "a garbage --kallsyms is refused, even when the recording needs none" {
	echo 'not symbols' >garbage
	refuses "garbage has no code symbols" sp-decode --kallsyms garbage "$FRAMELOOP/oncpu.data"
	same "$output" ""
}

@test "a stripped file that only passes calls on gets no warning" {
	stream '1 995 t work@app;-@loader.so' '2 5 t -@loader.so' >in
	run -0 --separate-stderr sp-symbolize in
	same "$stderr" ""
	contains "$(sp-decode --info in)" loader.so
	stream '1 99 t work@app;-@loader.so' '2 1 t -@loader.so' >in
	run -0 --separate-stderr sp-symbolize in
	contains "$stderr" "loader.so: unnamed frames in 100.0% of the weight (1.0% as the leaf)"
}

@test "the code that a software driver generates gets no advice about a map" {
	stream '1 5 t -@/tmp/perf-7.map' '2 5 t -@/lib/libmono.so' >in
	run -0 --separate-stderr sp-symbolize in
	contains "$stderr" 'give sp-symbolize --perf-map'
	stream '1 5 t -@/tmp/perf-7.map' '2 5 t -@/lib/libvulkan_lvp.so' >in
	run -0 --separate-stderr sp-symbolize in
	contains "$stderr" 'libvulkan_lvp.so: unnamed frames'
	[[ $stderr != *perf-* ]]
}

@test "--functions groups a stripped file's addresses by their unwind entry, on every machine" {
	local flags hidden start
	for flags in x86_64-linux-gnu aarch64-linux-android i686-linux-android 'armv7a-linux-androideabi -mthumb' \
		'x86_64-linux-gnu -Wl,--no-eh-frame-hdr'; do
		# shellcheck disable=SC2086
		small full -funwind-tables --target=$flags
		mkdir -p stripped && llvm-strip -o stripped/libsmall.so full
		start=$(printf %x $((0x$(address_of full hidden) & ~1)))
		hidden="libsmall.so[fn+$start]"
		RECORD="build_id: $(build_id full)" frames /lib/libsmall.so "$start" "$(address_of full hidden 4)" \
			"$(address_of full exported 4)" 10 >in
		sp-symbolize --symdir stripped --functions in >out 2>/dev/null
		same "$(values symbol <out)" "$hidden $hidden exported *libsmall.so[+10]"
		sp-symbolize --symdir stripped --functions out | cmp - out
		sp-symbolize --symdir stripped out | cmp - out
		same "$(sp-aggregate --short --top 1 -f tsv out | columns symbol samples | head -n 1)" "$hidden|2"
		same "$(sp-symbolize --object small=full out | values symbol)" "hidden hidden exported *libsmall.so[+10]"
	done
}

@test "sp-annotate lists a function by the name that --functions gave it" {
	small full -funwind-tables
	llvm-strip -o libsmall.so full
	local start
	start=$(address_of full hidden)
	frames libsmall.so "$(address_of full hidden 4)" | sp-symbolize --object small=libsmall.so --functions >out
	same "$(sp-annotate --object small=libsmall.so -F -e "libsmall.so[fn+$start]" -f tsv out | columns address encoding weight)" \
		"$(sp-annotate --object small=full -f tsv out | columns address encoding weight)"
}

@test "sp-symbolize restores Java names in any stream, and leaves native ones alone" {
	printf '%s\n' 'com.Game -> a:' '    void draw() -> b' >game.txt
	printf '%s\r\n' 'com.Map -> c.d:' '    int load(int) -> e' >map.txt
	stream '1 1 t a.b@base.vdex;c.d.e@base.odex;c.d.kept;a.cold@/lib/libx.so;a.b@[marker];java.lang.Thread.run' >in
	same "$(sp-symbolize --proguard-mapping-file game.txt --proguard-mapping-file map.txt in | values symbol)" \
		'com.Game.draw com.Map.load com.Map.kept a.cold a.b java.lang.Thread.run'
	same "$(echo 'void a.b(int) 1' | sp-decode | sp-symbolize --proguard-mapping-file game.txt | values symbol)" com.Game.draw
	echo '10 8 a.b' >perf.map
	same "$(frames //anon 12 | sp-symbolize --perf-map perf.map --proguard-mapping-file game.txt | values symbol)" com.Game.draw
	run -0 --separate-stderr sp-symbolize --proguard-mapping-file game.txt <(stream '1 1 t z.z')
	contains "$stderr" 'no frame is of a class that it lists'
	refuses 'in is not a ProGuard mapping file' sp-symbolize --proguard-mapping-file in in
}
