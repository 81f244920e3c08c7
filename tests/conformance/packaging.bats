# Packages, other compilers and the commands that need perf.
load ../helpers
load ../manual

@test "make deb gives a package with its dependencies" {
	needs dpkg-deb dpkg-shlibdeps
	make -s -C "$ROOT" BUILD="$BUILD" deb >log
	package=$(echo "$BUILD"/samplepipe_*.deb)
	for library in libc6 libzstd1 libdw1 libelf1 libzip zlib1g; do
		contains "$(dpkg-deb --field "$package" Depends)" $library
	done
	dpkg-deb --extract "$package" root
	root/usr/bin/sp-decode "$FRAMELOOP/oncpu.data" | root/usr/bin/sp-aggregate --by event -f tsv | columns samples >out
	same "$(cat out)" 7509
	[[ -s root/usr/share/man/man1/sp-decode.1.gz && -s root/usr/share/zsh/vendor-completions/_sp-decode ]]
}

@test "the filters that need no libdw cross-build for aarch64, and give the same table" {
	needs aarch64-linux-gnu-gcc
	[[ -e /usr/lib/aarch64-linux-gnu/libzstd.so ]] || skip "libzstd-dev:arm64 is not installed"
	make -s -j2 -C "$ROOT" BUILD="$PWD/arm" CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar CFLAGS='-O2 -Werror' \
		"$PWD"/arm/bin/sp-{select,prune,classify,window,aggregate,diff,merge,plot,waves} >log
	contains "$(readelf -h arm/bin/sp-aggregate)" AArch64
	needs qemu-aarch64
	text=$FIXTURES/frameloop/oncpu.txt.zst
	same "$(qemu-aarch64 arm/bin/sp-classify -c "$FRAMELOOP/layers.rules" "$text" | qemu-aarch64 arm/bin/sp-aggregate --by layer --inclusive)" \
		"$(sp-classify "$FRAMELOOP/layers.rules" "$text" | sp-aggregate --by layer --inclusive)"
}

@test "zsh accepts every completion script" {
	needs zsh
	for program in "$BUILD"/bin/sp-*; do
		"$program" --completion zsh >completion
		contains "$(zsh -fc '_arguments() { print -l -- "$@" }; source ./completion')" '--output'
	done
}

@test "the perf commands of the cookbook and the README record what they should" {
	needs perf
	perf record -q -e cpu-clock -o probe.data true || skip "perf may not record here"
	make -s -C "$FRAMELOOP/src" OUT="$PWD/built"
	mkdir example && cd example
	{ shown_commands samplepipe.7 COOKBOOK && readme_commands; } | grep '^perf record' |
		sed -E 's, (symbols/frameloop|\./game), ../built/frameloop,' | run_in_example
	contains "$(sp-decode perf.data | sp-aggregate --short --top 5)" BrotliFile::inflate
}
