# Loaded by every test file. Each test runs in its own empty directory, with the programs on PATH.
# shellcheck disable=SC2034,SC2154
bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${SAMPLEPIPE_BUILD:-$ROOT/build}
FIXTURES=$ROOT/tests/fixtures
FRAMELOOP=$ROOT/examples/frameloop
PATH=$BUILD/bin:$BUILD/test-bin:$PATH
unset COLUMNS NO_COLOR MAKEFLAGS MAKELEVEL
# shellcheck source=tests/ports/emulated.bash
[[ -z ${SAMPLEPIPE_PORT:-} ]] || source "$ROOT/tests/ports/emulated.bash"

setup() {
	[[ -z ${SAMPLEPIPE_PORT:-} ]] || skip_if_listed
	set -o pipefail
	trap 'note_failure $? || bats_error_trap' ERR
	exec </dev/null # perf reads a pipe there, which a parallel run leaves, in place of perf.data
	export HOME=$BATS_TEST_TMPDIR # no build-id cache of perf
	cd "$BATS_TEST_TMPDIR" || return
}

# Nothing looks at the status of a $(...) that is an argument, so `same` is told of it here.
note_failure() {
	((!BASH_SUBSHELL)) || echo "$1" >>"$BATS_TEST_TMPDIR.failures"
	return "$1"
}

# same ACTUAL EXPECTED. It also fails after a crash, and when both are empty after an error.
same() {
	local failures='' wrong='13[2469]|135'
	[[ $1$2 ]] || wrong+='|2|127'
	if [[ -s $BATS_TEST_TMPDIR.failures ]]; then
		failures=$(<"$BATS_TEST_TMPDIR.failures")
		: >"$BATS_TEST_TMPDIR.failures"
		! grep -Ex "$wrong" <<<"$failures" | sed 's/^/a command exited with /' || return
	fi
	diff -u --label expected --label actual <(printf '%s\n' "$2") <(printf '%s\n' "$1")
}

# contains TEXT PART
contains() {
	[[ $1 == *"$2"* ]] || {
		printf 'expected to find: %s\nin: %s\n' "$2" "$1"
		return 1
	}
}

# refuses MESSAGE COMMAND...: exits 2, with MESSAGE in what it says on standard error.
refuses() {
	run -2 --separate-stderr "${@:2}"
	contains "$stderr" "$1"
}

# needs PROGRAM...: skips the test when one is missing.
needs() {
	local program
	for program; do
		command -v "$program" >/dev/null || skip "$program is not installed"
	done
}

needs_corpus() {
	[[ -d ${CORPUS:-}/corpus ]] || skip "the outside corpus is absent; pass CORPUS=DIR"
}

# For a test whose input is large in order to fill the dictionary or memory.
needs_full_dictionary() {
	[[ -z ${TINY_DICTIONARY:-} ]] || skip "a tiny dictionary spills on small inputs, and takes minutes on this one"
}

# Whether the programs were built with ASan or TSan, which cannot run under ulimit -v.
is_sanitized() {
	grep -q '__[at]san_init' "$BUILD/bin/sp-select"
}

# stream SAMPLE...: a text stream. A sample is "TIME WEIGHT THREAD[/TID] STACK [FIELD=VALUE]...",
# and its stack is "leaf;caller;root", each frame as SYMBOL[@FILE].
stream() {
	printf '%s\n' "$@" | awk -f "$ROOT/tests/helpers/stream.awk"
}

# columns NAME...: the named columns of the TSV on standard input, without its header, joined by |.
columns() {
	awk -F '\t' -v wanted="$*" '
		NR == 1 {
			count = split(wanted, names, " ")
			for (i = 1; i <= NF; i++) at[$i] = i
			for (i = 1; i <= count; i++) if (!(names[i] in at)) exit 1
			next
		}
		{ for (i = 1; i <= count; i++) printf "%s%s", $at[names[i]], i < count ? "|" : "\n" }'
}

# Under build-aux/check-crashing, make must not build the real programs again.
[[ -z ${SAMPLEPIPE_CRASHING:-} ]] || make() { return 139; }
