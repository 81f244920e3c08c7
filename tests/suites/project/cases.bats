# Small inputs that were once read or judged wrongly. Each has a command and its right output.
load ../../helpers/common

@test "each case's command prints what it should" {
	failed=()
	for case in "$FIXTURES"/cases/*/; do
		name=$(basename "$case")
		(cd "$case" && bash cmd) >"$name.out" 2>"$name.err" || true
		cmp -s "$name.out" "$case/expected" || failed+=("$name: $(cat "$name.out" "$name.err")")
	done
	same "${failed[*]}" ''
}
