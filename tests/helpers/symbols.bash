# Helpers for the tests of finding binaries and naming frames.

# frames FILE ADDRESS...: a stream of one unnamed frame a sample. RECORD adds a binary: record.
frames() {
	local address
	printf 'meta_info:\n  event_type: cpu-clock\n'
	[[ -z ${RECORD:-} ]] || printf 'binary:\n  path: %s\n  %b\n' "$1" "$RECORD"
	for address in "${@:2}"; do
		printf 'sample:\n  event_type: cpu-clock\n  time: 1\n  event_count: 1\n'
		printf '  thread_id: 7\n  thread_name: t\n  vaddr_in_file: %s\n' "$address"
		printf '  file: %s\n  symbol: *%s[+%s]\n' "$1" "${1##*/}" "$address"
	done
	printf 'lost_situation:\n  sample_count: %d\n  lost_count: 0\n' $(($# - 1))
}

# values KEY: the values of that field in the stream on standard input, joined by spaces.
values() {
	sed -n "s/^ *$1: //p" | paste -sd ' '
}

# small OUTPUT FLAG...: small.c as a shared library, linked by lld.
small() {
	clang -O2 -g -fPIC -shared -nostdlib -fuse-ld=lld -Wl,--build-id=sha1 "${@:2}" \
		-fdebug-compilation-dir=. -fdebug-prefix-map="$FIXTURES/symbols"=. -o "$1" "$FIXTURES/symbols/small.c"
}

address_of() {
	printf '%x' $((0x$(llvm-nm "$1" | awk -v name="$2" '$3 == name { print $1 }') + ${3:-0}))
}

build_id() {
	llvm-readelf -n "$1" | sed -n 's/.*Build ID: //p'
}

# names_hidden ELF OPTION...: whether the options name `hidden` of ELF, recorded as /lib/libsmall.so.
names_hidden() {
	RECORD="build_id: $(build_id "$1")" frames /lib/libsmall.so "$(address_of "$1" hidden)" |
		sp-symbolize "${@:2}" >out 2>err
	same "$(values symbol <out)$(<err)" hidden
}

# offset_of ELF NAME: where the function lies in the file.
offset_of() {
	local address offset
	read -r address offset _ < <(llvm-readelf -S "$1" | sed -n 's/.* \.text  *PROGBITS  *//p')
	printf '%x' $((0x$(address_of "$1" "$2") - 0x$address + 0x$offset))
}
