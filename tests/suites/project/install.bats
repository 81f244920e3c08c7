load ../../helpers/common
load ../../helpers/record

# installs_from DIRECTORY: builds there, installs, runs the main pipeline and uninstalls.
installs_from() {
	local stage="$PWD/staged files"
	printf '#!/bin/sh\necho "$*" >>"%s/compiled"\nexec cc "$@"\n' "$PWD" >my-cc
	chmod +x my-cc
	make -s -j2 -C "$1" install CC="$PWD/my-cc" CFLAGS=-O0 LDFLAGS=-Wl,-z,now PREFIX=/opt/sp DESTDIR="$stage" >log
	grep -q -- '-O0 .*-Wl,-z,now' compiled
	same "$(cd "$stage/opt/sp/bin" && echo *)" "sp $(cd "$1/filters" && echo *.c | sed 's/\.c//g')"
	for file in man/man1/sp-decode.1 man/man7/samplepipe.7 bash-completion/completions/sp{,-plot} zsh/site-functions/_sp{,-plot}; do
		[[ -s $stage/opt/sp/share/$file ]]
	done
	(
		PATH=$stage/opt/sp/bin:/usr/bin:/bin
		sp-decode --symdir "$1/examples/frameloop/symbols" "$1/examples/frameloop/oncpu.data" |
			sp-window --to-last retraceCall --tail 1s | sp-select thread~apply |
			sp-classify "$stage/opt/sp/share/samplepipe/layers.rules" | sp-aggregate --by layer --scale-to 3ms -f tsv
	) | columns layer ms_per_frame >table
	same "$(head -n 1 table)" 'driver|1.861'
	build_presenter
	"$stage/opt/sp/bin/sp-record" -- ./presenter ten
	same "$(presents)" 'glXSwapBuffers surface 1|10'
	make -s -C "$1" uninstall PREFIX=/opt/sp DESTDIR="$stage"
	same "$(find "$stage" -type f)" ''
}

@test "installs from the tarball" {
	[[ $BUILD -ef $ROOT/build ]] || skip "it makes its own build, so the plain suite's run is enough"
	make -s -C "$ROOT" dist BUILD="$PWD/dist" >log
	tar -xf dist/samplepipe-*.tar.gz
	installs_from "$PWD"/samplepipe-*
}

@test "the text filters need only libc, zlib and libzstd" {
	! is_sanitized || skip "sanitizers add libraries"
	for name in select prune classify window aggregate diff merge plot blame hitches markers; do
		same "$name: $(readelf -d "$BUILD/bin/sp-$name" | sed -n 's/.*NEEDED.*\[\(lib[a-z]*\).*/\1/p' | grep -vx libm | sort | xargs)" \
			"$name: libc libz libzstd"
	done
}
