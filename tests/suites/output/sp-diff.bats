# shellcheck disable=SC2154
load ../../helpers/common

# counts SYMBOL=N...: a stream with N samples of 1 ms in each symbol.
counts() {
	local pair
	for pair; do
		yes "1 1000000 t ${pair%=*}" | head -n "${pair#*=}" || true
	done | awk -f "$ROOT/tests/helpers/stream.awk"
}

@test "per frame, with an interval from the squared weights; an absent row is zero" {
	counts a=100 b=9 >base.sp
	counts a=300 c=16 >new.sp
	same "$(sp-diff --frames 10,20 -f tsv base.sp new.sp | tr '\t' '|')" "\
symbol|event|base|new|change|low|high
a|cpu-clock|10.000|15.000|5.000|2.407|7.593
b|cpu-clock|0.900|0.000|-0.900|-1.488|-0.312
c|cpu-clock|0.000|0.800|0.800|0.408|1.192"
}

@test "without a scale it compares shares, and one side may be a pipe" {
	counts a=50 b=50 >base.sp
	same "$(counts a=150 b=50 | sp-diff base.sp -)" "\
cpu-clock: shares in percent; low and high bound the change with 95% confidence
 base    new  change     low    high  of base        symbol
50.00  75.00  +25.00   +6.67  +43.33   +50.0%  up    a
50.00  25.00  -25.00  -40.49   -9.51   -50.0%  down  b"
}

@test "merging a side changes nothing" {
	stream '1 5 t a' '2 70 t a' '3 9 t b' >base.sp
	stream '1 50 t a' '2 7 t a' >new.sp
	same "$(sp-merge base.sp | sp-diff -f tsv - new.sp)" "$(sp-diff -f tsv base.sp new.sp)"
}

@test "the gate needs every limit exceeded, and more than noise" {
	counts a=1000 b=4 >base.sp
	counts a=1200 b=8 >new.sp
	gate() {
		run "-$1" --separate-stderr sp-diff --frames 100 "${@:2}" base.sp new.sp
	}
	gate 0
	gate 1 --fail-above 19%
	same "${stderr_lines[*]:1}" "sp-diff: gate failed: a, cpu-clock grew from 10.000 to 12.000 ms per frame"
	gate 0 --fail-above 20%
	gate 1 --fail-above 1.9ms --fail-above 19%
	gate 0 --fail-above 2.1ms --fail-above 19%
	sp-diff --frames 100 --fail-above 0% new.sp base.sp
	gate 1 --fail-above 5% -o table.txt
	grep -q FAILS table.txt
}

@test "two draws from one distribution fail the gate in at most 5 % of trials" {
	python3 - <<'END'
import random
random.seed(7)
rows = [f"f{i}" for i in range(20)]
odds = [1 / (i + 1) for i in range(20)]
for name in range(400):
    with open(f"{name}.sp", "w") as out:
        out.write("meta_info:\n")
        for row in random.choices(rows, odds, k=1000):
            out.write(f"sample:\n  event_count: {random.randint(1, 9)}\n  vaddr_in_file: 0\n  symbol: {row}\n")
        out.write("lost_situation:\n  lost_count: 0\n")
END
	failures=0
	for trial in $(seq 0 199); do
		code=0
		sp-diff --frames 1 --fail-above 0% "$trial.sp" "$((trial + 200)).sp" >/dev/null 2>&1 || code=$?
		((code <= 1))
		failures=$((failures + code))
	done
	echo "$failures of 200"
	((failures > 0 && failures <= 10))
}

@test "sides that cannot be compared are refused" {
	counts a=1 >base.sp
	stream '1 1 t a event_type=cycles' >cycles.sp
	stream >empty.sp
	refuses "no event in common" sp-diff base.sp cycles.sp
	refuses "NEW has no samples" sp-diff base.sp empty.sp
	refuses "give two streams" sp-diff base.sp
	refuses "add --frames" sp-diff --fail-above 1ms base.sp base.sp
	refuses "are not times" sp-diff --frames 1 --fail-above 1ms cycles.sp cycles.sp
	refuses "unit" sp-diff --frames 1 --fail-above 5 base.sp base.sp
}

@test "--inclusive compares what is anywhere on the stack, with its own interval" {
	counts 'a;f;f;main=100' 'b;main=44' >base.sp
	counts 'b;f;main=300' >new.sp
	same "$(sp-diff --inclusive --frames 1 -f tsv base.sp new.sp | columns symbol base new high | xargs)" \
		'b|44.000|300.000|292.352 f|100.000|300.000|239.199 main|144.000|300.000|197.299 a|100.000|0.000|-80.400'
}

@test "--sort" {
	counts a=10 b=100 c=50 >base.sp
	counts a=30 b=10 c=80 d=1 >new.sp
	for expected in change=bcad growth=cadb ratio=dacb base=bcad new=cabd key=abcd; do
		same "$(sp-diff --frames 1 --sort "${expected%=*}" -f tsv base.sp new.sp | columns symbol | tr -d '\n')" "${expected#*=}"
	done
}

@test "events that differ only in how they were sampled are compared" {
	of() {
		stream "1 $2 t a event_type=EVENT" ${3:+"2 5 t k@[kernel.kallsyms] event_type=EVENT"} | sed "s|EVENT|$1|"
	}
	for pair in 'cpu-clock cpu-clock/freq=2000/' 'cpu-clock:u cpu-clock/period=9,call-graph=fp/u' 'cpu-clock cpu-clock:u' \
		'cycles:pppH cycles' 'cpu/event=0x3c/ cpu/event=0x3c,period=9/p' 'sched:sched_switch sched:sched_switch/period=1/'; do
		of "${pair% *}" 1000000 >base.sp
		of "${pair#* }" 3000000 >new.sp
		run -0 --separate-stderr sp-diff --frames 1,2 -f tsv base.sp new.sp
		same "$(columns symbol event <<<"$output")" "a|${pair% *}"
		same "$stderr" "sp-diff: comparing ${pair% *} in BASE with ${pair#* } in NEW"
	done
	of cpu-clock 1 kernel >base.sp
	of cpu-clock:u 1 >new.sp
	refuses "cpu-clock:u in NEW leaves out kernel code, which cpu-clock in BASE has" sp-diff base.sp new.sp
	sp-select mode=user base.sp | sp-diff - new.sp
	refuses "are not sampled alike" sp-diff --weight samples --frames 1 base.sp <(of cpu-clock/freq=99/ 1)
	refuses "no event in common, but cpu/event=1/ and cpu/event=2/" sp-diff <(of cpu/event=1/ 1) <(of cpu/event=2/ 1)
}

@test "an app's files line up across installs, between sides and between runs" {
	installed() {
		stream "1 $2 t draw@/data/app/$1/base.apk!/lib/libgame.so;main@/data/app/$1/base.odex" \
			'2 1 t a@/data/app/com.other-1/x.so' '3 1 t b@/opt/app/tool-1/x.so' "4 2 t c@/opt/app/tool-$2/y.so"
	}
	installed '~~a-b==/com.game-c_-d==' 4 >base.sp
	for directory in '~~e==/com.game-f==' com.game-g== com.game-2 com.game; do
		installed "$directory" 6 >new.sp
		same "$(sp-diff --by file --frames 1 --sort key -f tsv base.sp new.sp | columns file)" "\
/data/app/com.other-1/x.so
/data/app/~~a-b==/com.game-c_-d==/base.apk!/lib/libgame.so
/opt/app/tool-1/x.so
/opt/app/tool-4/y.so
/opt/app/tool-6/y.so"
	done
	cat base.sp new.sp >both.sp
	same "$(sp-diff --runs --by 'p=innermost 2 . as file' --where draw -f tsv both.sp new.sp | columns base new)" '55.00|60.00'
}

@test "two builds in different places line up by library" {
	stream '1 4 t draw@/ci/101/libgame.so' '2 4 t blit@/data/app/~~a==/p-b==/base.apk!/lib/arm64-v8a/libgl.so' >base.sp
	stream '1 6 t draw@/ci/102/libgame.so' '2 2 t blit@/data/app/~~c==/p-d==/lib/arm64/libgl.so' >new.sp
	same "$(sp-diff --by library,symbol -f tsv base.sp new.sp | columns library symbol base new | xargs)" \
		'libgame.so|draw|50.00|75.00 libgl.so|blit|50.00|25.00'
}
