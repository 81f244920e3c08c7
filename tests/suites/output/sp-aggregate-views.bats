# sp-aggregate by input, by time, as a tree, and on traces.
# shellcheck disable=SC2154
load ../../helpers/common
load ../../helpers/traces

profile() {
	stream '0 4000000 main/1 copy@libc;draw@gl;draw@gl;main' '10000000 2000000 main/1 draw@gl;main' \
		'20000000 1000000 io/10 copy@libc;load;run' '40000000 1000000 io/9 run'
}

# rows 'COLUMN...' OPTION...: of standard input, separated by ;
rows() {
	# shellcheck disable=SC2086
	sp-aggregate -f tsv "${@:2}" | columns $1 | paste -sd ';'
}

two_inputs() {
	stream '0 1000000 t a' '10000000 3000000 t a' '20000000 3000000 t b' '39000000 1000000 t a' >short.txt
	stream '0 9000000 t a' '15000000 9000000 t a' '78000000 2000000 t b' >long.txt
	for input in short.txt long.txt; do
		sed "s/^meta_info:/&\n  input: $input/" $input
	done
}

@test "when input is a key or a column, each input has its own frames, span and slices" {
	two_inputs >both.sp
	for scale in '--frame-time 13ms' '--frames 4' '--scale-to 10ms'; do
		for input in short.txt long.txt; do
			# shellcheck disable=SC2086
			{
				alone=$(sp-decode $input | rows 'symbol ms_per_frame' $scale --sort key)
				same "$(rows 'symbol ms_per_frame' --by input,symbol --where input=$input $scale --sort key <both.sp)" "$alone"
				same "$(rows "symbol ms_per_frame:$input" --columns input $scale --sort key <both.sp)" "$alone"
			}
		done
	done
	same "$(rows 'input ms_per_frame' --by input --frame-time 13ms <both.sp)" 'long.txt|3.333;short.txt|2.667'
	same "$(sp-window --every 10ms both.sp | rows 'input mean p50' --by input --per slice)" \
		'long.txt|1500000.000|0;short.txt|3000000.000|3000000'
}

@test "a wait from before the recording is reported as unaccounted for, and given no row" {
	stream '0 100000000 busy/1 a' '0 0 busy/1 w state=off-cpu' '60000000 10000000 late/2 a' \
		'70000000 30000000 late/2 w state=off-cpu' >in.sp
	run -0 sp-aggregate --by thread,state in.sp
	contains "$output" "30.0% of the threads' span is unaccounted for"
	same "$(tail -1 <<<"$output" | xargs)" '60.0 ms 60.0% 2 late'
	run -0 --separate-stderr sp-aggregate --by state -f tsv in.sp
	contains "$stderr" '60.0% for late'
	same "$(columns state weight <<<"$output" | xargs)" 'on-cpu|110000000 off-cpu|30000000'
	[[ $(profile | sp-aggregate --by thread) != *unaccounted* ]]
}

@test "a thread with unaccounted time has its last name, though it had that one before" {
	stream '0 100000000 busy/1 a' '0 0 busy/1 w state=off-cpu' '60000000 1 last/2 a' \
		'70000000 1 other/2 a' '80000000 1 last/2 a' | sp-aggregate --by tid >table
	contains "$(tail -1 table)" '2  last'
}

@test "--tree has a row for each path, below its caller" {
	same "$(profile | rows 'depth symbol weight inclusive_weight' --tree --weight samples)" \
		'0|main|0|2;1|draw|1|2;2|draw|0|1;3|copy|1|1;0|run|1|2;1|load|0|1;2|copy|1|1'
	same "$(profile | rows 'depth symbol inclusive_percent' --tree=callers --min 20%)" \
		'0|copy|62.50;1|draw|50.00;2|draw|50.00;3|main|50.00;0|draw|25.00;1|main|25.00'
	same "$(profile | rows 'thread depth file' --tree --by thread,file)" \
		'main|0|app;main|1|gl;main|2|libc;io|0|app;io|1|libc'
	same "$(profile | sp-aggregate --tree --min 30 | tail -n +2)" "\
 incl.    self  incl. time  symbol
75.00%   0.00%   6.0000 ms  main
75.00%  25.00%   6.0000 ms   draw
50.00%   0.00%   4.0000 ms    draw
50.00%  50.00%   4.0000 ms     copy"
	same "$(stream '0 995 t a' '1 5 t b' | rows symbol --tree)" a
	contains "$(stream '0 995 t a' '1 5 t b' | sp-aggregate --tree --where b 2>&1)" 'no row reaches 1% of the input'
	refuses "write --tree=callers" sp-aggregate --tree callers
	refuses "does not combine" sp-aggregate --tree --columns thread <(profile)
}

@test "a whole tree's own weights add up to the flat table's" {
	sp-decode -c --symdir "$FRAMELOOP/symbols" "$FRAMELOOP/oncpu.data" >in.sp
	for kind in callees callers; do
		same "$(sp-aggregate --tree=$kind --min 0 -f tsv in.sp | columns symbol weight |
			awk -F '|' '$2 { sums[$1] += $2 } END { for (name in sums) print name "|" sums[name] }' | sort)" \
			"$(sp-aggregate -f tsv in.sp | columns symbol weight | sort)"
	done
}

@test "--min and --cumulative" {
	same "$(profile | rows 'symbol cumulative_percent' --cumulative)" 'copy|62.50;draw|87.50;run|100.00'
	same "$(profile | rows 'thread cumulative_percent' --cumulative --within thread)" \
		'main|66.67;main|100.00;io|50.00;io|100.00'
	same "$(profile | rows symbol --min 25%)" 'copy;draw'
	contains "$(profile | sp-aggregate --min 25%)" 'and 1 more row, with 12.50% of the weight'
	refuses "from 0% to 100%" sp-aggregate --min 101 <(profile)
}

@test "--columns event puts counters side by side, each with its own whole" {
	same "$(stream '1 30 t a event_type=cycles' '2 10 t b event_type=cycles' '3 7 t b event_type=misses' '4 1 t c event_type=misses' |
		rows 'symbol weight:cycles percent:cycles weight:misses percent:misses' --columns event)" \
		'a|30|75.00|0|0.00;b|10|25.00|7|87.50;c|0|0.00|1|12.50'
}

@test "the key time goes in order, divides waits, and yields to a label" {
	same "$(profile | rows 'time weight' --by time=20ms)" '0.000|6000000;0.020|1000000;0.040|1000000'
	same "$(stream '90000000 120000000 t w state=off-cpu' | rows 'time samples weight' --by time)" \
		'0.000|1|10000000;0.100|0|100000000;0.200|0|10000000'
	same "$(stream '1 1 t a label.time=day' | rows time --by time)" day
	refuses "needs times" sp-aggregate --by time <(profile | sp-merge)
	refuses "takes no scale" sp-aggregate --by time --frames 3 <(profile)
}

@test "Markdown gives times with units, and counts as they are" {
	same "$(stream '1 2500000 t a' '2 2500000 t a event_type=cycles' | sp-aggregate -f markdown | tail -2)" "\
| a | cpu-clock | 1 | 2.50 ms | 100.00 |
| a | cycles | 1 | 2500000 | 100.00 |"
}

@test "two different rows never print alike, at any width" {
	stream '1 5 t ns::Widget<int>::paint(Canvas&,int)' '1 4 t ns::Widget<int>::paint(Canvas&,long)' \
		'1 3 t ns::Widget<long>::paint(Canvas&,int)' '1 2 t other::Widget<int>::paint(Canvas&,int)' \
		'1 1 t a_long_plain_name_that_differs_at_its_end_1' '1 1 t a_long_plain_name_that_differs_at_its_end_2' >in.sp
	for width in $(seq 30 3 75); do
		COLUMNS=$width sp-aggregate in.sp | tail -6 | sed -E 's/^.*%[^a-z…]* 1  //' >names
		same "$width: $(sort -u names | wc -l)" "$width: 6"
	done
}

@test "--by source without lines says what to add" {
	run -0 --separate-stderr sp-aggregate --by source <(profile)
	contains "$stderr" 'add sp-symbolize --lines'
}

@test "a trace's intervals are summed, and its markers and counters are not" {
	trace '0 0 idle/0 switch R ui/1' '10 0 ui/1 mark B|1|draw' '20 0 ui/1 mark C|1|queue|7' '50 0 ui/1 mark E|1' \
		'100 0 ui/1 switch S idle/0' '300 0 idle/0 wake ui/1' '400 0 idle/0 switch R ui/1' | sp-decode >in.sp
	same "$(rows 'sched event weight' --by sched --where tid=1 --sort key <in.sp)" \
		'runnable|trace-clock|100000;running|trace-clock|100000;sleeping|trace-clock|200000'
	same "$(rows 'marker ms_per_frame' --by marker --where marker=draw --frames 2 <in.sp)" 'draw|0.020'
	contains "$(sp-aggregate in.sp)" ' intervals, 400'
}
