# shellcheck disable=SC2154
load ../../helpers/common

profile() {
	stream '0 4000000 main/1 copy@libc;draw@gl;draw@gl;main' '10000000 2000000 main/1 draw@gl;main' \
		'20000000 1000000 io/10 copy@libc;load;run' '40000000 1000000 io/9 run'
}

# gives 'COLUMN...' 'ROW...' OPTION...: rows are separated by ;
gives() {
	# shellcheck disable=SC2086
	same "$(profile | sp-aggregate -f tsv "${@:3}" | columns $1 | paste -sd ';')" "$2"
}

@test "TSV has the keys, event, samples, weight and percent; rows go by weight, then key" {
	same "$(profile | sp-aggregate --format tsv --by tid,file | tr '\t' '|')" "\
tid|file|event|samples|weight|percent
1|libc|cpu-clock|1|4000000|50.00
1|gl|cpu-clock|1|2000000|25.00
9|app|cpu-clock|1|1000000|12.50
10|libc|cpu-clock|1|1000000|12.50"
}

@test "--inclusive counts a recursive frame once, and adds rows that are never a leaf" {
	gives 'symbol weight inclusive_samples inclusive_percent' \
		'copy|5000000|2|62.50;draw|2000000|2|75.00;run|1000000|2|25.00;load|0|1|12.50;main|0|2|75.00' --inclusive
	gives 'thread file inclusive_weight' 'main|app|6000000;main|gl|6000000;main|libc|4000000;io|app|2000000;io|libc|1000000' \
		--by thread,file --inclusive --sort inclusive
}

@test "rows that share only some numbers with earlier ones each get their own" {
	local samples=('0 2 t a' '0 1 t b' '0 1 t b' '0 2 t c' '0 2 t d' '0 2 t e' '0 2 t f' '0 1 t g;d;f')
	local expected='a|1|2|2;b|2|2|2;c|1|2|2;d|1|2|3;e|1|2|2;f|1|2|3;g|1|1|1'
	same "$(stream "${samples[@]}" | sp-aggregate --inclusive -f tsv |
		columns symbol samples weight inclusive_weight | paste -sd ';')" "$expected"
	same "$(stream "${samples[@]/%/ event_type=cycles}" | sp-aggregate --inclusive |
		awk -v OFS='|' 'NR > 2 { print $NF, $(NF - 1), $(NF - 3), $(NF - 2) }' | paste -sd ';')" "$expected"
}

@test "picks" {
	gives 'p weight' 'copy <- draw|4000000;draw <- main|2000000;copy <- load|1000000;run|1000000' --by 'p=innermost 2 .'
	gives 'p' 'draw <- main;load <- run;run' --by 'p=outermost 2 .'
	gives 'p weight' 'draw|4000000;-|3000000;load|1000000' --by 'p=callers copy'
	gives 'p weight' 'draw|4000000;-|2000000;<self>|2000000' --by 'p=callees draw'
	gives 'p weight' 'copy|4000000;-|2000000;<self>|2000000' --by 'p=outermost . below innermost draw'
	gives 'p weight' 'main|6000000;-|2000000' --by 'p=innermost . above draw'
	gives 'p' 'copy libc;-' --by 'p=innermost file=libc as symbol,file'
	same "$(profile | sp-aggregate -f tsv --by 'callers copy' | head -1 | cut -f1)" 'callers copy'
}

@test "wait is the innermost kernel frame outside the scheduler" {
	k='@[kernel.kallsyms]'
	stream "1 5 t perf_trace_x$k;finish_task_switch$k;__schedule$k;futex_wait$k;do_futex$k;f state=off-cpu" '9 1 t f' |
		sp-aggregate --by wait -f tsv | columns wait weight >out
	same "$(cat out)" $'futex_wait|5\n-|1'
}

@test "--where keeps shares of the whole; --within takes them per value" {
	gives 'symbol percent' 'copy|12.50;run|12.50' --where thread=io
	gives 'symbol percent' 'copy|12.50' --where thread=io --where 'leaf copy'
	gives 'thread symbol percent' 'main|copy|66.67;io|copy|50.00' --within thread --where copy
}

@test "--columns puts values side by side" {
	gives 'symbol weight percent weight:io percent:io weight:main percent:main' \
		'copy|5000000|62.50|1000000|50.00|4000000|66.67;draw|2000000|25.00|0|0.00|2000000|33.33;run|1000000|12.50|1000000|50.00|0|0.00' \
		--columns thread --within thread
	same "$(profile | sp-aggregate --columns thread --top 1 | tail -n +2)" "\
    io    main     all  symbol
12.50%  50.00%  62.50%  copy
and 2 more rows, with 37.50% of the weight"
}

@test "the three scales" {
	gives 'ms_per_frame' '1.250;0.500;0.250' --frames 4
	gives 'ms_per_frame' '0.625;0.250;0.125' --frame-time 5ms
	gives 'ms_per_frame inclusive_ms_per_frame' '10.000|10.000;4.000|12.000' --scale-to 16ms --inclusive --top 2
	same "$({ profile && profile; } | sp-aggregate -f tsv --frame-time 5ms -n 1 | columns ms_per_frame)" 0.625
}

@test "events are kept apart, and only clocks give milliseconds" {
	stream '1 3000000 t a' '2 10 t a event_type=cycles' '3 30 t b event_type=cycles' >in.sp
	same "$(sp-aggregate -f tsv --frames 2 in.sp | columns symbol event percent ms_per_frame weight_per_frame)" \
		$'a|cpu-clock|100.00|1.500|\nb|cycles|75.00||15.000\na|cycles|25.00||5.000'
	same "$(sp-aggregate -f tsv --scale-to 4ms in.sp | columns ms_per_frame | xargs)" '4.000 3.000 1.000'
}

@test "--weight samples, --sort and --top" {
	gives 'symbol weight percent' 'copy|2|50.00;draw|1|25.00;run|1|25.00' --weight samples
	gives tid '1;9;10' --by tid --sort key
	gives 'thread' 'io;main' --by thread --sort samples
	gives symbol 'copy;draw' --top 2
}

@test "--per slice goes by nearest rank, without the first and last, and with zeros" {
	stream '0 999 t a' '10 1 t a' '20 2 t a' '21 3 t a' '30 7 t b' '40 4 t a' '59 999 t a' |
		sp-window --every 10ns | sp-aggregate --per slice -f tsv | columns symbol weight mean p50 p95 p99 max >out
	same "$(cat out)" $'a|2008|2.500|1|5|5|5\nb|7|1.750|0|7|7|7'
}

@test "the table has a summary, units and bars" {
	same "$(profile | sp-aggregate --frames 4)" "\
cpu-clock: 4 samples, 8.00 ms in a span of 40.0 ms; 4 frames
 share                ms/frame       time  samples  symbol
62.50%  ████████████     1.250  5.0000 ms        2  copy
25.00%  ████▊            0.500  2.0000 ms        1  draw
12.50%  ██▍              0.250  1.0000 ms        1  run"
	contains "$(stream '0 3000000 t a' '1 5000000 t w state=off-cpu' | sp-aggregate)" '(3.00 ms on CPU, 5.00 ms off CPU)'
}

@test "the table fits the terminal, and names lose their least telling parts" {
	stream '1 1 t outer::inner::Widget<std::vector<int>>::paint(Canvas&,int)' >in.sp
	name_at() {
		COLUMNS=$1 sp-aggregate in.sp >out
		(($(LC_ALL=C.UTF-8 wc -L <out) <= $1))
		tail -1 out | awk '{ print $NF }'
	}
	same "$(name_at 100)" 'outer::inner::Widget<std::vector<int>>::paint(Canvas&,int)'
	same "$(name_at 82)" 'outer::inner::Widget<std::vector<int>>::paint(…)'
	same "$(name_at 68)" 'outer::inner::Widget<…>::paint(…)'
	same "$(name_at 42)" '…::Widget<…>::paint(…)'
	same "$(name_at 30)" '…::paint(…)'
}

@test "colour only on a terminal, and not under NO_COLOR" {
	needs script
	profile >in.sp
	[[ $(TERM=xterm script -qec 'sp-aggregate in.sp' /dev/null) == *$'\e[36m'* ]]
	[[ $(TERM=xterm NO_COLOR=1 script -qec 'sp-aggregate in.sp' /dev/null) != *$'\e'* ]]
}

@test "names stay text in every format" {
	stream '1 2 t X' '2 1 t Y' | sed 's/: X/: =cmd("a,b")|<b>*/; s/: Y/: é\x1b[2J\xff\tz/' >in.sp
	same "$(sp-aggregate -f csv in.sp | tail -2)" $'"\'=cmd(""a,b"")|<b>*",cpu-clock,1,2,66.67\né\\x1b[2J\\xff\\x09z,cpu-clock,1,1,33.33'
	same "$(sp-aggregate -f json in.sp | jq -r '.[] | "\(.symbol) \(.weight)"')" $'=cmd("a,b")|<b>* 2\né\\x1b[2J\\xff\\x09z 1'
	same "$(sp-aggregate -f tsv in.sp | columns symbol | tail -1)" 'é\x1b[2J\xff\x09z'
	contains "$(sp-aggregate in.sp)" 'é\x1b[2J\xff\x09z'
	sp-aggregate -f markdown in.sp >out
	same "$(head -2 out)" $'| symbol | event | samples | weight | percent |\n|---|---|--:|--:|--:|'
	[[ $(sed -n 3p out | sed 's/\\.//g' | tr -cd '|<*') == '||||||' ]]
}

@test "an empty table comes with a warning" {
	stream >in.sp
	run -0 --separate-stderr sp-aggregate in.sp
	contains "$stderr" "the input has no samples"
}

@test "what would give a wrong number is refused" {
	profile >in.sp
	stream '0 3 t a' '1 5 t w state=off-cpu' >mixed.sp
	refuses "both on-CPU and off-CPU" sp-aggregate --scale-to 1ms mixed.sp
	refuses "pipe it through sp-decode" sp-aggregate "$FRAMELOOP/offcpu.samples.zst"
	echo 'a;b 1' | sp-decode >untimed.sp
	refuses "use --frames" sp-aggregate --frame-time 1ms untimed.sp
	refuses "only one of --frames" sp-aggregate --frames 1 --scale-to 1ms in.sp
	refuses "more than zero" sp-aggregate --frames 0 in.sp
	refuses "--per slice needs slices" sp-aggregate --per slice in.sp
	refuses "--inclusive needs symbol" sp-aggregate --by thread --inclusive in.sp
	refuses "--by: unknown field 'layer'" sp-aggregate --by layer in.sp
	refuses "two keys are called 'file'" sp-aggregate --by file,file in.sp
	refuses "is not a key" sp-aggregate --by 'file~libc' in.sp
	refuses "'as' takes symbol" sp-aggregate --by 'callers a as thread' in.sp
	refuses "--sort rules needs a label" sp-aggregate --sort rules in.sp
}
