# What can be known of the macOS package without running it.
load ../helpers/common

@test "the macOS program is for arm64, signed, and needs only the system's library" {
	tar -xf "$SAMPLEPIPE_PACKAGE.tar.gz" --strip-components 1
	llvm-objdump --macho --private-headers bin/sp >headers
	grep -q 'MH_MAGIC_64 *ARM64 .* EXECUTE' headers
	grep -q LC_CODE_SIGNATURE headers # without one, macOS kills it
	same "$(llvm-objdump --macho --dylibs-used bin/sp | awk 'NR > 1 { print $1 }')" /usr/lib/libSystem.B.dylib
	for name in $(basename -s .c "$ROOT"/filters/*.c); do
		same "$(readlink "bin/$name")" sp
		[[ -s man/man1/$name.1 ]]
	done
}
