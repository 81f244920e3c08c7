# The checks on the source tree itself.
load ../helpers/common

@test "the check on includes catches one that points the wrong way, or knows the platform" {
	mkdir -p tree/common/{stream,os} tree/filters
	printf '#include %s\n' '"base/text.h"' '<stdio.h>' >tree/common/stream/good.c
	echo '#include <unistd.h>' >tree/common/os/good.c
	"$ROOT/build-aux/check-includes" tree
	echo '#include "match/pattern.h"' >tree/common/stream/bad.c
	printf '#include %s\n' '<unistd.h>' '"os/posix/retry.h"' >tree/filters/bad.c
	run -1 "$ROOT/build-aux/check-includes" tree
	same "$(cut -d: -f1,2 <<<"$output")" $'common/stream/bad.c:1\nfilters/bad.c:1\nfilters/bad.c:2'
}

@test "git ignores nothing that the tarball holds" {
	[[ -e $ROOT/.git ]] || skip "this tree is not a git checkout"
	git config --global safe.directory '*'
	make -s -C "$ROOT" dist BUILD="$PWD/dist" >log
	tar -tf dist/samplepipe-*.tar.gz | cut -d/ -f2- | grep '[^/]$' >files
	grep -qx Makefile files
	run -1 git -C "$ROOT" check-ignore --stdin <files
}
