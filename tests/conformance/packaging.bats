# Packages, completions and the commands that need perf.
load ../helpers/common
load ../helpers/manual
load ../helpers/record

@test "make deb gives a package with its dependencies" {
	needs dpkg-deb dpkg-shlibdeps
	make -s -C "$ROOT" BUILD="$BUILD" deb >log
	package=$(echo "$BUILD"/samplepipe_*.deb)
	for library in libc6 libzstd1 libdw1 libelf1 libminizip1 zlib1g; do
		contains "$(dpkg-deb --field "$package" Depends)" $library
	done
	dpkg-deb --extract "$package" root
	root/usr/bin/sp-decode "$FRAMELOOP/oncpu.data" | root/usr/bin/sp-aggregate --by event -f tsv | columns samples >out
	same "$(cat out)" 7509
	same "$(root/usr/bin/sp decode "$FRAMELOOP/oncpu.data" 'then' aggregate --by event -f tsv | columns samples)" 7509
	build_presenter
	root/usr/bin/sp-record -- ./presenter ten
	same "$(presents)" 'glXSwapBuffers surface 1|10'
	[[ -s root/usr/lib/samplepipe/vulkan/implicit_layer.d/samplepipe.json && ! -e root/usr/share/vulkan ]]
	cd root/usr/share
	for name in sp $(basename -s .c "$ROOT"/filters/*.c); do
		[[ -s man/man1/$name.1.gz && -s zsh/vendor-completions/_$name && -s bash-completion/completions/$name ]]
	done
}

@test "zsh accepts every completion script" {
	needs zsh
	for program in "$BUILD"/bin/sp-*; do
		"$program" --completion zsh >completion
		contains "$(zsh -fc '_arguments() { print -l -- "$@" }; source ./completion')" '--output'
	done
}

@test "the perf commands of the cookbook record what they should" {
	needs perf
	perf record -q -e cpu-clock -o probe.data true || skip "perf may not record here"
	make -s -C "$FRAMELOOP/src" OUT="$PWD/built"
	mkdir example && cd example
	shown_commands samplepipe.7 PROFILES | grep '^perf record' |
		sed 's, symbols/frameloop, ../built/frameloop,' | run_in_example
	contains "$(sp-decode perf.data | sp-aggregate --short -f tsv)" BrotliFile::inflate
}
