# What tests/helpers/common.bash adds when the programs are a port's, under an emulator.

# Skips the current test if tests/ports/skips says so.
skip_if_listed() {
	local ports file name reason
	while IFS=$'\t' read -r ports file name; do
		if [[ -z $file ]]; then
			reason=$ports
		elif [[ $ports =~ ^(both|$SAMPLEPIPE_PORT)$ ]] && is_current_test "$file" "$name"; then
			skip "$reason"
		fi
	done <"$ROOT/tests/ports/skips"
}

# is_current_test FILE NAME, or: is_current_test uses EXPRESSION
is_current_test() {
	if [[ $1 == uses ]]; then
		[[ $BATS_TEST_FILENAME != */ports/* && $(declare -f "$BATS_TEST_NAME") =~ $2 ]]
	else
		[[ $1 == "${BATS_TEST_FILENAME##*/}" && ($2 == '*' || $2 == "$BATS_TEST_DESCRIPTION") ]]
	fi
}

# An emulator needs more address space than any limit in the tests.
ulimit() {
	[[ $1 == -v ]] || builtin ulimit "$@"
}

# The scripts in $BUILD/bin stand for a finished build.
make() {
	[[ $* != *BUILD=* ]] || set -- --assume-old=all "$@"
	command make "$@"
}
