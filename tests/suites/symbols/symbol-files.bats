#!/usr/bin/env bats
# Binaries that were deleted, changed or archived, or that have no build id.
# shellcheck disable=SC2154
load ../../helpers/common
load ../../helpers/decode
load ../../helpers/perf-data
load ../../helpers/symbols

# recorded_here FILE OFFSET [NAME]: a recording from this host, without build ids, of one sample at
# that hexadecimal offset of FILE, which was mapped under NAME.
recorded_here() {
	recording "$PWD/$1" "$2" "${3:-$PWD/$1}" <<-'EOF'
		import os
		offset, host = int(sys.argv[2], 16), os.uname()
		mapped = bytearray(clock.mmap(sys.argv[3], 0x10000, offset=offset & ~0xFFF))
		mapped[48:56] = words(os.stat(sys.argv[1]).st_ino)
		write(linux([clock], [mapped, clock.sample(1, [0x10000 + offset % 0x1000])],
		            {3: counted(host.nodename), 4: counted(host.release)}))
	EOF
}

@test "a file that was mapped as deleted is found by its former name" {
	mkdir symbols
	small symbols/libsmall.so
	recorded_here symbols/libsmall.so "$(offset_of symbols/libsmall.so hidden)" '/lib/libsmall.so (deleted)'
	gives symbol hidden --symdir symbols
	gives symbol hidden --symfs symbols
	sp-decode perf.data >in 2>stderr
	contains "$(<stderr)" "it has changed since the recording"
	same "$(sp-symbolize --symdir symbols in | values symbol)" hidden
	same "$(RECORD="build_id: $(build_id symbols/libsmall.so)" frames "$PWD/symbols/libsmall.so (deleted)" \
		"$(address_of symbols/libsmall.so hidden)" | sp-symbolize | values symbol)" hidden
}

@test "a file without a build id is found again by the checksum of its code" {
	small app -Wl,--build-id=none
	recorded_here app "$(offset_of app hidden)"
	sp-decode perf.data >in
	same "$(sp-symbolize --inline in 2>&1 | values symbol)" "innermost middle hidden"
	[[ $(sp-annotate in) == *hidden* && $(sp-annotate in) != *"no code"* ]]
	small app -Wl,--build-id=none -O0
	run -0 --separate-stderr sp-symbolize --inline in
	same "$(values symbol <<<"$output")" hidden
	contains "$stderr" "has changed since the recording"
	contains "$(sp-annotate in)" "no code: app has changed since the recording"
}

@test "a file that has changed is said to have, and --symfs / is not advised" {
	small app
	recorded_here app "$(offset_of app hidden)"
	small other -O0
	mv other app
	run -0 --separate-stderr bash -o pipefail -c 'sp-decode perf.data | sp-symbolize'
	same "$(grep -c 'app: unnamed .* it has changed since the recording; pass --symdir' <<<"$stderr")" 2
	[[ $stderr != *--symfs* ]]
	run -0 --separate-stderr sp-decode --symfs / perf.data
	contains "$stderr" "app has changed since the recording, so its names may be wrong"
	run -0 --separate-stderr sp-symbolize < <(RECORD='build_id: 1234' frames "$PWD/app" 10)
	contains "$stderr" "has changed since the recording, or is another machine's"
}

@test "a library that perf saw mapped from a zip is named as a member" {
	small libsmall.so
	mkdir elsewhere
	python3 - <<-'EOF'
		import struct, zipfile
		with zipfile.ZipFile("app.zip", "w") as archive:
		    archive.writestr("readme", "text")
		    member = zipfile.ZipInfo("lib/libsmall.so")
		    padding = 0x1000 - archive.fp.tell() - 30 - len(member.filename) - 4
		    member.extra = struct.pack("<HH", 0xD935, padding) + bytes(padding)
		    archive.writestr(member, open("libsmall.so", "rb").read())
		    member.extra = b""
		    archive.comment = b"signed"
	EOF
	recorded_here app.zip "$(printf %x $((0x1000 + 0x$(offset_of libsmall.so hidden))))"
	local expected
	expected="hidden|$PWD/app.zip!/lib/libsmall.so|$(address_of libsmall.so hidden)"
	gives "symbol file vaddr_in_file" "$expected"
	same "$(sp-decode perf.data | sp-symbolize --inline | values symbol)" "innermost middle hidden"
	mv app.zip elsewhere
	gives "symbol file vaddr_in_file" "$expected" --symdir elsewhere
	gives "symbol file vaddr_in_file" "$expected" --symdir elsewhere/app.zip
	sp-decode perf.data 2>&1 >/dev/null | grep 'a --symdir that holds the archive'
}

@test "--symdir takes a symbols.zip, by build id or by name and ABI" {
	mkdir -p arm64-v8a armeabi-v7a build
	small full --target=aarch64-linux-android
	small other --target=armv7a-linux-gnueabi -Dhidden=other
	local address suffix
	address=$(address_of full hidden)
	for suffix in sym.so dbg.so so.sym; do
		rm -f arm*/* build/*
		llvm-objcopy --only-keep-debug full "arm64-v8a/libsmall.$suffix"
		llvm-objcopy --only-keep-debug other "armeabi-v7a/libsmall.$suffix"
		zip -qr build/game-1.0-v1.symbols.zip arm*
		names_hidden full --symdir build/game-1.0-v1.symbols.zip
		names_hidden full --symdir build
		same "$(frames /data/app/x/lib/arm64/libsmall.so "$address" | sp-symbolize --symdir build/*.zip | values symbol)" hidden
	done
	zip -q renamed.zip full
	names_hidden full --symdir renamed.zip
	RECORD='build_id: 1234' frames /lib/libsmall.so "$address" >in
	refuses "libsmall.so.sym has build id" sp-symbolize --strict --symdir build in
	head -c 500 renamed.zip >cut.zip
	refuses "cut.zip is not a directory or a whole zip archive" sp-symbolize --symdir cut.zip in
}

# midway PROGRAM COMMAND: runs the command once the program has libsmall.so open, and feeds it more.
midway() {
	frames libsmall.so "$(address_of libsmall.so hidden)" >first
	frames libsmall.so "$(address_of libsmall.so exported)" >second
	# Each part is larger than a pipe, so the program has begun it by the time it is written.
	python3 -c 'print(open("first").read() * 12000, end="")' >many
	{ cat many && eval "$2" && cat second; } | "$1" --symdir . -o out
}

@test "an ELF file that is overwritten while it is read is an error that names it" {
	local program
	small other -O0 -Wl,-z,separate-code
	for program in sp-symbolize sp-annotate; do
		small libsmall.so
		refuses "cannot read ./libsmall.so: it shrank" midway $program ': >libsmall.so'
		small libsmall.so
		# Without truncation, which the program might see first.
		refuses "./libsmall.so was overwritten while it was being read" midway $program 'cat other other 1<>libsmall.so'
		[[ ! -e out ]]
	done
}

@test "so is one that is overwritten while a recording is decoded" {
	small other -O0 -Wl,-z,separate-code
	small libsmall.so
	recording "$(offset_of libsmall.so hidden)" <<-'EOF'
		rounds = [clock.sample(time, [0x10000 + int(sys.argv[1], 16)]) + record(68) for time in range(1, 50000)]
		write(pipe([clock], [clock.mmap("/lib/libsmall.so", 0x10000, 0x4000), *rounds]))
	EOF
	# decode_then COMMAND: runs it when all but a pipeful has been read.
	decode_then() {
		{ cat perf.data && eval "$1"; } | sp-decode --symdir . -o out
	}
	refuses "./libsmall.so was overwritten while it was being read" decode_then 'cat other other 1<>libsmall.so'
	small libsmall.so
	refuses "cannot read ./libsmall.so: it shrank" decode_then ': >libsmall.so'
	[[ ! -e out ]]
}

@test "one that is replaced, as a linker does it, is still listed as it was" {
	small libsmall.so
	midway sp-annotate :
	mv out expected
	midway sp-annotate 'small other -O0 && mv other libsmall.so'
	cmp out expected
}
