# For the tests of sp-record.

# The stream, without the name of its input.
decoded() {
	sp-decode "$@" | grep -v '^  input: ' || echo "nothing from $*"
}

# interrupt_when FILE COMMAND...: runs it, and sends it Ctrl-C once the file exists.
interrupt_when() {
	"${@:2}" 3>&- &
	await_file "$1"
	kill -INT $!
	wait $!
}

# build NAME [FLAG...]: a program of tests/fixtures/record, in this directory.
build() {
	cc -O1 -g -pthread -w -o "$1" "$FIXTURES/record/$1.c" "${@:2}"
}

build_presenter() {
	cc -O1 -shared -fPIC -o libfake-gl.so "$FIXTURES/record/fake-gl.c"
	build presenter "$@" -ldl
}

# in_both_modes FUNCTION: calls it with perf events as the system allows them, and then refused.
# It runs sp-record as "${record[@]}".
# shellcheck disable=SC2034
in_both_modes() {
	build refuse-perf
	local record=(sp-record)
	"$1"
	echo 'without perf events:'
	rm -rf recording
	record=(./refuse-perf sp-record)
	"$1"
}

# The presents in ./recording, as "MARKER|COUNT".
presents() {
	sp-decode "$@" recording | sp-markers -f tsv | columns marker count | grep ' surface ' | sort
}

# ms PATTERN...: the time of the intervals in ./recording that match each.
ms() {
	local pattern chain=(decode recording)
	for pattern; do
		chain+=('then' select "$pattern")
	done
	sp "${chain[@]}" 'then' aggregate --by event -f tsv | columns weight |
		awk '{ sum += $1 } END { printf "%d\n", sum / 1e6 }'
}

# at_least MS PATTERN...
at_least() {
	local found
	found=$(ms "${@:2}")
	((found >= $1)) || {
		echo "${*:2}: $found ms, and not $1"
		return 1
	}
}

# await_file FILE
await_file() {
	# shellcheck disable=SC2016
	timeout 60 sh -c 'until [ -e "$1" ]; do sleep 0.05; done' sh "$1"
}
