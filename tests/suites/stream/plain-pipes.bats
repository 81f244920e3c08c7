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
	for stage in 'prune --short' 'prune -c --short' 'merge -c' 'aggregate --inclusive' 'export -f pprof' decode; do
		# shellcheck disable=SC2086
		sp $stage <text >expected && late sp-decode "$FRAMELOOP/offcpu.data" | sp $stage | cmp expected -
	done
}

@test "a report's pipe carries only what it reads, and its table is the same whenever that begins" {
	needs python3
	simulate-trace --events 6000 --exits >trace
	sp-decode -c trace >whole
	for report in '30 aggregate --by thread,sched' '13 aggregate --by tid,symbol' '1 aggregate --tree' '3 markers'; do
		read -ra stage <<<"${report#* }"
		sp "${stage[@]}" <whole >expected
		for bytes in 0 1 200000; do
			UNREAD=${report%% *} between_filters $bytes sp-decode trace | tee passed-$bytes | sp "${stage[@]}" | cmp expected -
		done
		(($(wc -c <passed-0) < $(wc -c <whole)))
	done
	UNREAD=255 between_filters 0 sp-decode -c trace | cmp whole -
	UNREAD=6 between_filters 0 sp-decode --text trace | cmp <(sp-decode trace) -
}

@test "a report says on its pipe what it does not read" {
	needs python3
	number() {
		python3 -c 'import fcntl, struct, sys, time
time.sleep(0.5)
lock = struct.unpack("hhqqi4x", fcntl.fcntl(1, fcntl.F_GETLK, struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, 0x73700100, 256, 0)))
print(lock[2] & 255, file=sys.stderr)' 2>number | "$@" &>/dev/null || true
		cat number
	}
	same "$(number sp-aggregate --by thread,sched) $(number sp-aggregate --by cpu) $(number sp-markers) $(number sp-select .)" '30 4 3 0'
}

@test "slices for a table leave out what it does not read, and it is the same" {
	simulate-trace --events 6000 --exits >trace
	sp-decode trace | sp-window --every 1ms --text -o sliced
	for table in '--per slice' '--by thread,sched --per slice' '--by tid' '--by waker --per slice'; do
		read -ra options <<<"$table"
		sp-aggregate "${options[@]}" sliced >expected
		sp decode trace 'then' window --every 1ms 'then' aggregate "${options[@]}" | cmp expected -
		late sp-decode trace | sp-window --every 1ms | sp-aggregate "${options[@]}" | cmp expected -
		sp-decode trace | sp-window --every 1ms | {
			sleep 0.2
			sp-aggregate "${options[@]}"
		} | cmp expected -
	done
}

@test "a stored switch is refused, and a cut after one is noticed" {
	needs python3
	between_filters 0 sp-decode "$FRAMELOOP/oncpu.data" >passed
	refuses "found '!compact'" sp-aggregate passed
	refuses 'cut short' sp-aggregate <(head -n 500 passed)
}
