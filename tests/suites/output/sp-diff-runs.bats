# The gate over several runs.
# shellcheck disable=SC2154
load ../../helpers/common
load ../../helpers/traces

# runs 'SYMBOL=N...'...: a segment for each argument, with N samples of 1 ms in each symbol.
runs() {
	local pairs pair samples
	for pairs; do
		samples=()
		for pair in $pairs; do
			samples+=("$((${#samples[@]} * 1000000)) ${pair#*=}000000 t ${pair%=*} sample_count=${pair#*=}")
		done
		stream "${samples[@]}"
	done
}

# rows 'COLUMN...' OPTION...: separated by ;
rows() {
	# shellcheck disable=SC2086
	sp-diff -f tsv "${@:2}" base.sp new.sp | columns $1 | paste -sd ';'
}

simulate() {
	"$ROOT/tests/tools/simulate-runs" "$@"
}

@test "the interval is Welch's, and --frames counts one run" {
	runs a=1000 a=1200 a=1400 >base.sp
	runs a=1500 a=1900 a=2300 a=1900 >new.sp
	# The standard error is 20, with 4.909 degrees of freedom, for which t is 2.58495.
	same "$(sp-diff --runs --frames 10 -f tsv base.sp new.sp | tr '\t' '|')" "\
symbol|event|base|new|change|low|high|base_runs|new_runs
a|cpu-clock|120.000|190.000|70.000|18.301|121.699|3|4"
	contains "$(sp-diff --runs --frames 10 base.sp new.sp)" 'ms per frame, means of 3 and 4 runs;'
}

@test "runs that agree exactly still leave the sampling noise" {
	runs a=100 a=100 a=100 a=100 >base.sp
	cp base.sp new.sp
	same "$(rows 'low high' --runs --frames 1)" '-13.859|13.859'
}

@test "a side of one run is taken to vary as the other does" {
	runs a=1000 a=1200 a=1400 >base.sp
	runs a=1200 >new.sp
	# 4.30265 * 200 * sqrt(1 + 1/3)
	same "$(rows high --runs --frames 1)" 993.655
}

@test "a row that a run lacks is zero in it, but an event that it did not record is not" {
	{ runs a=10 'a=10 b=30' a=10 && stream '1 8 t c event_type=cycles' | sed '/event_type: cpu-clock/d'; } >base.sp
	runs a=10 a=10 >new.sp
	same "$(rows 'symbol base new base_runs new_runs' --runs --frames 1)" \
		'b|10.000|0.000|3|2;a|10.000|10.000|3|2;c|8.000|0.000|1|0'
	runs a=30 '' a=30 >base.sp
	run -0 --separate-stderr rows 'base base_runs' --runs --frames 1
	same "$output" '20.000|3'
	contains "$stderr" '1 of the 3 runs of BASE had no samples'
	same "$(rows 'base base_runs' --runs)" '100.00|2'
}

@test "noisy runs of an unchanged program fail the gate in at most 5 % of trials" {
	for sides in '3 3' '5 5' '10 10' '10 3'; do
		# shellcheck disable=SC2086
		percent=$(simulate $sides 0 --runs)
		echo "$sides: $percent %"
		((percent <= 5))
	done
	percent=$(simulate 5 5 0)
	((percent > 25))
}

@test "ten noisy runs a side catch a growth of 30 % in at least 90 % of trials" {
	percent=$(simulate 10 10 30 --runs)
	echo "$percent %"
	((percent >= 90))
}

@test "a gate that passes for want of runs says what it could have seen" {
	runs a=1000 a=1200 a=1400 >base.sp
	runs a=1300 a=1500 a=1700 >new.sp
	run -0 --separate-stderr sp-diff --runs --frames 100 --fail-above 5% base.sp new.sp
	contains "$stderr" 'could only have seen a growth above 4.534 ms per frame (37.8% of base) in a, cpu-clock, which grew by 3.000'
	run -0 --separate-stderr sp-diff --runs --frames 100 --fail-above 5% base.sp base.sp
	contains "$stderr" 'above 4.534 ms per frame (37.8% of base) in a, cpu-clock; more'
	run -0 --separate-stderr sp-diff --runs --frames 100 --fail-above 40% base.sp new.sp
	same "$stderr" ''
}

@test "a failure that all rows share is put down to the machine, and another is not" {
	runs 'a=5000 b=4000' 'a=5010 b=4010' 'a=4990 b=3990' >base.sp
	runs 'a=6000 b=4800' 'a=6010 b=4810' 'a=5990 b=4790' >new.sp
	run -1 --separate-stderr sp-diff --runs --frames 100 --fail-above 5% base.sp new.sp
	contains "$stderr" 'all of cpu-clock grew about as much, by 20.0%'
	runs 'a=6000 b=4000' 'a=6010 b=4010' 'a=5990 b=3990' >new.sp
	run -1 --separate-stderr sp-diff --runs --frames 100 --fail-above 5% base.sp new.sp
	same "$stderr" 'sp-diff: gate failed: a, cpu-clock grew from 50.000 to 60.000 ms per frame'
}

@test "a gate with one run a side warns, and --runs then changes no number" {
	runs 'a=100 b=9' >base.sp
	runs 'a=110 c=16' >new.sp
	for option in --runs --short; do
		run --separate-stderr sp-diff $option --fail-above 5% base.sp new.sp
		contains "$stderr" 'cannot see the spread between runs'
	done
	same "$(rows 'symbol base new low high' --runs)" "$(rows 'symbol base new low high')"
}

@test "one --frames for sides that sum different numbers of runs gets a warning" {
	warns() {
		run -0 --separate-stderr sp-diff --fail-above 5% "${@:2}" base.sp new.sp
		[[ $1 ]] && contains "$stderr" "$1, but --frames gives both 10 frames" && return
		[[ ! $1 && $stderr != *'--frames gives'* ]]
	}
	runs 'a=9 b=9' >new.sp
	cat new.sp new.sp new.sp new.sp >base.sp
	warns 'BASE and NEW hold 4 and 1 runs' --frames 10
	warns '' --frames 10 --runs
	warns '' --frames 40,10
	sp-merge base.sp -o base.sp
	warns 'BASE spans 4.00 ms and NEW 1.00 ms' --frames 10
	warns 'a run of BASE spans 4.00 ms and one of NEW 1.00 ms' --frames 10 --runs
	runs 'a=9 b=9' 'a=9 b=9' 'a=9 b=9' 'a=9 b=9' >new.sp
	warns '' --frames 10
	echo 'a 400' | sp-decode >base.sp
	echo 'a 100' | sp-decode >new.sp
	warns 'BASE weighs 4.0 times as much as NEW' --frames 10
}

@test "sp-merge --runs keeps what sp-diff --runs needs" {
	sp-decode -c --symdir "$FRAMELOOP/symbols" "$FRAMELOOP"/{oncpu,offcpu,oncpu}.data |
		sp-select state=on-cpu | sp-classify "$FRAMELOOP/layers.rules" >whole.sp
	sp-merge --runs whole.sp >merged.sp
	sp-merge --runs merged.sp | cmp - merged.sp
	sp-merge merged.sp | cmp - <(sp-merge whole.sp)
	table=(sp-diff --runs --by layer --inclusive --frame-time 8ms -f tsv)
	same "$("${table[@]}" merged.sp whole.sp)" "$("${table[@]}" whole.sp whole.sp)"
	same "$("${table[@]}" merged.sp whole.sp | columns base_runs | sort -u)" 3
	sp merge --runs whole.sp 'then' select --busiest main | cmp - <(sp-select --busiest main merged.sp)
	refuses "input cannot be a key" sp-diff --runs --by input whole.sp whole.sp
}

@test "traces have no sampling noise, so their runs alone decide" {
	loads() {
		for length; do
			trace '0 0 ui/1 mark B|1|load' "$length 0 ui/1 mark E|1" | sp-decode
		done | sp-merge --runs
	}
	loads 1000 1010 990 >base.sp
	loads 1200 1210 1190 >new.sp
	same "$(rows 'symbol event change low high' --runs --frames 1)" 'load|trace-clock|0.200|0.177|0.223'
	run -1 sp-diff --runs --frames 1 --fail-above 5% base.sp new.sp
}

@test "--per slice --stat compares a figure of the frames, in each run" {
	# frames N: 100 whole frames with 1 ms of work, of which every Nth has 3 ms more.
	frames() {
		seq 0 101 | awk -v every="$1" '{ for (i = 0; i < ($1 % every ? 10 : 40); i++) print $1 * 1e7 + i, 100000, "t", "a;main" }' |
			awk -f "$ROOT/tests/helpers/stream.awk" | sp-window --every 10ms
	}
	frames 1000 >base.sp
	frames 10 >new.sp
	for expected in mean=1.300 p50=1.000 p95=4.000 p99=4.000 max=4.000; do
		same "$(rows 'base new' --per slice --stat "${expected%=*}")" "1.000|${expected#*=}"
	done
	same "$(rows 'symbol new' --per slice --stat p95 --inclusive)" 'a|4.000;main|4.000'
	sp-diff --per slice --stat p50 --fail-above 0.5ms base.sp new.sp
	run -1 sp-diff --per slice --stat p99 --fail-above 0.5ms base.sp new.sp
	contains "$output" 'grew from 1.000 to 4.000 ms per slice'
	cat base.sp base.sp base.sp >three.sp
	frames 100 >new.sp
	cat new.sp new.sp new.sp | run -1 sp-diff --runs --per slice --stat max --fail-above 0.5ms three.sp -
	refuses "--stat needs --per slice" sp-diff --stat p50 base.sp new.sp
	refuses "takes no --frames" sp-diff --per slice --frames 3 base.sp new.sp
	refuses "do not merge" sp-diff --per slice <(sp-merge --runs base.sp) new.sp
}
