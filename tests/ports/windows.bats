# What is particular to Windows.
# shellcheck disable=SC2154
load ../helpers/common

# windows_path PATH
windows_path() {
	echo "Z:${1//\//\\}"
}

# in_cmd: runs the batch file on standard input, with the package's own programs on PATH.
in_cmd() {
	{ echo '@echo off' && cat; } | sed 's/$/\r/' >commands.bat
	WINEPATH=$(windows_path "$SAMPLEPIPE_INSTALLED/bin") "$ROOT/tests/ports/under-wine" cmd /c commands.bat </dev/null
}

@test "the package has every program, page and licence, and needs no DLL but Windows' own" {
	cd "$SAMPLEPIPE_INSTALLED"
	same "$(cd bin && basename -s .exe -- * | sort)" "$(basename -s .c sp "$ROOT"/filters/*.c | sort)"
	for page in "$ROOT"/man/*; do
		grep -q '</html>' "manual/${page##*/}.html"
	done
	grep -q 'LESSER GENERAL PUBLIC' licences/elfutils-COPYING-LGPLV3.txt
	same "$(llvm-objdump -p bin/sp.exe bin/sp-decode.exe | sed -n 's/.*DLL Name: //p' |
		grep -viE '^(kernel32|msvcrt|advapi32)\.dll$')" ''
}

@test "the package's source has all that linking it again takes" {
	tar -xf "$SAMPLEPIPE_INSTALLED/licences/source.tar.gz" --strip-components 1
	make -n libraries-windows >commands
	run -1 grep build-aux/ports/fetch commands
	same "$(grep -c ' -c -o ' commands)" "$(x86_64-w64-mingw32-ar t "$SAMPLEPIPE_NATIVE/windows/libraries/libraries.a" | wc -l)"
}

@test "in cmd, the sp-NAME commands pipe binary streams, and pass on patterns and the status" {
	cp "$FRAMELOOP/oncpu.data" .
	in_cmd <<-'END'
		sp-decode -c oncpu.data -o whole.sp 2>nul
		sp-select "thread~^(none|.*apply)" <whole.sp >part.sp
		sp-prune part.sp | sp-aggregate -f tsv >table
		sp-prune absent 2>nul
		if errorlevel 2 echo refused>status
		exit /b 0
	END
	PATH=$SAMPLEPIPE_NATIVE/bin:$PATH
	sp-decode -c oncpu.data | sp-select 'thread~^(none|.*apply)' | tee expected.sp | sp-aggregate -f tsv | cmp - table
	cmp expected.sp part.sp
	(($(wc -l <table) > 1))
	contains "$(cat status)" refused
}

@test "in cmd, appending to an input is refused" {
	stream '1 1 t a' | tee before >in.sp
	run -2 in_cmd <<<'sp-prune in.sp >>in.sp'
	contains "$output" "the input file is the output file"
	cmp before in.sp
}

@test "a command away from sp.exe says what it misses" {
	cp "$SAMPLEPIPE_INSTALLED/bin/sp-prune.exe" .
	refuses "keep it in the same folder" "$ROOT/tests/ports/under-wine" ./sp-prune.exe
}

@test "paths may have drive letters, backslashes, spaces and any character" {
	folder="$PWD/профиль 測定 😀"
	mkdir "$folder"
	cp -r "$FRAMELOOP"/{symbols,oncpu.data} "$folder"
	echo old >"$folder/é.sp"
	path=$(windows_path "$folder")
	TMPDIR=$path sp decode -c --symdir "$path\\symbols\\" "$path\\oncpu.data" 'then' window \
		'then' symbolize --symdir "$path/symbols" --lines -o "$path\\é.sp"
	same "$(cd "$folder" && LC_ALL=C ls -A)" $'oncpu.data\nsymbols\né.sp'
	"$SAMPLEPIPE_NATIVE/bin/sp" decode --symdir "$folder/symbols" "$folder/oncpu.data" 'then' window \
		'then' symbolize --symdir "$folder/symbols" --lines 'then' aggregate --by source -o expected
	sp-aggregate --by source "$path\\é.sp" | cmp - expected
}

@test "arguments are UTF-8, and a * in one stays" {
	stream '1 1 t 描画' '2 2 t ab' '3 4 t a😀' >in.sp
	touch ax
	same "$(sp-aggregate --where '^描|😀' -f tsv in.sp | columns symbol)" $'a😀\n描画'
	same "$(sp-aggregate --where 'a*' -f tsv in.sp | columns symbol | wc -l)" 3
}

@test "a child gets its arguments exactly" {
	mkdir 'a folder'
	cp "$SAMPLEPIPE_NATIVE/windows/test-bin/run-child.exe" 'a folder'
	# shellcheck disable=SC1003
	set -- '' 'two words' '"' 'a"b c' '\' 'C:\a b\' '\\"' '\\server\\' '%PATH%' '^&|<>' '*' $'a\tb' '描画'
	same "$("$ROOT/tests/ports/under-wine" 'a folder/run-child.exe' 'a folder\run-child' --print "$@")" \
		"$(printf '[%s]\n' "$@")"
}

@test "-o NUL discards" {
	stream '1 1 t a' >in.sp
	same "$(sp-prune in.sp -o NUL)$(ls)" in.sp
}

@test "a closed pipe ends a program quietly, with status 141" {
	sp-decode --symdir "$FRAMELOOP/symbols" "$FRAMELOOP/oncpu.data" -o in.sp
	run -141 bash -o pipefail -c 'sp-prune in.sp | head -n 1'
	same "$output" meta_info:
}

@test "a console gets bars and names, whatever its code page" {
	stream '1 1 t 描画' >in.sp
	TERM=xterm python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' sp-aggregate in.sp </dev/null >screen
	grep -q '█' screen
	grep -q '描画' screen
}

@test "what needs Linux says so in one line" {
	refuses "needs Linux" sp-waves --sample 1
	same "${#stderr_lines[@]}" 1
}
