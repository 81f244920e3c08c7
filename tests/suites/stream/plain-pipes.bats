# A pipe between two of our programs turns compact by itself, and nothing else does.
# shellcheck disable=SC2154
load ../../helpers/common

between_filters() { "$ROOT/tests/tools/announce-reader" "$@"; }

# Gives the reader of standard output time to announce itself.
late() {
	sleep 0.3
	"$@"
}

@test "each segment switches at its first sample when the reader is there already" {
	needs python3
	between_filters 0 sp-decode "$FRAMELOOP"/{oncpu,offcpu}.data >passed
	same "$(grep -c '^!compact$' passed)" 2
	run -1 grep -E '^(sample:|samplepipe compact)' passed
}

@test "a switch in the middle of a segment loses nothing" {
	needs python3
	sp-decode "$FRAMELOOP/oncpu.data" >text
	between_filters 1 sp-decode "$FRAMELOOP/oncpu.data" >passed
	same "$(grep -c '^!compact$' passed)" 1
	grep -q '^sample:' passed
	sp-select . text >expected
	sp-select . < <(cat passed) >found
	cmp expected found
}

@test "--text, -c, and any other reader or file get what they asked for" {
	needs python3
	sp-decode "$FRAMELOOP/oncpu.data" >text
	between_filters 0 sp-decode --text "$FRAMELOOP/oncpu.data" | cmp text -
	between_filters 0 sp-decode -c "$FRAMELOOP/oncpu.data" | cmp <(sp-decode -c "$FRAMELOOP/oncpu.data") -
	late sp-decode "$FRAMELOOP/oncpu.data" | tee copy | sp-aggregate >table
	cmp text copy
}

@test "the last stage writes the same bytes whether or not its input switched" {
	sp-decode "$FRAMELOOP/offcpu.data" >text
	for stage in 'prune --short' 'prune -c --short' 'aggregate --inclusive' 'export -f pprof' decode; do
		# shellcheck disable=SC2086
		sp $stage <text >expected && late sp-decode "$FRAMELOOP/offcpu.data" | sp $stage | cmp expected -
	done
}

@test "a stored switch is refused, and a cut after one is noticed" {
	needs python3
	between_filters 0 sp-decode "$FRAMELOOP/oncpu.data" >passed
	refuses "found '!compact'" sp-aggregate passed
	refuses 'cut short' sp-aggregate <(head -n 500 passed)
}
