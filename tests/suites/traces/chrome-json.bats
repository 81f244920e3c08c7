# sp-decode on Chrome trace JSON.
load ../../helpers/common
load ../../helpers/traces

# event PHASE NAME MICROSECONDS [MEMBERS]: of thread 8 in process 7, unless MEMBERS say otherwise.
event() {
	printf '{"pid":7,"tid":8,"ph":"%s","name":"%s","ts":%s%s},\n' "$1" "$2" "$3" "${4:+,$4}"
}

# The events on standard input, as an array.
array() {
	sed '1s/^/[/; $s/,$/]/'
}

markers() { sp-decode | sp-markers -f tsv "$@" | columns marker count total self; }

nested() {
	event X inner 10 '"dur":2.5'
	event E '' 40
	event X outer 10 '"dur":20,"args":{"data":{"name":"x","ts":[1]}}'
	event B frame 5
	event i tick 11
}
NESTED=$'frame|1|35000|15000\nouter|1|20000|17500\ninner|1|2500|2500\ntick|1|0|0'

@test "events are sorted and nested, the longer outside" {
	same "$(nested | array | markers)" "$NESTED"
}

@test "an object, an unclosed array, a BOM, CR LF and gzip give the same" {
	same "$(printf '{"metadata":{"a":[{}]},"traceEvents":%s,"displayTimeUnit":"ns"}' "$(nested | array)" | markers)" "$NESTED"
	same "$({ echo [ && nested; } | markers 2>&1)" "$NESTED"
	same "$({ printf '\xef\xbb\xbf' && nested | array | sed 's/$/\r/'; } | markers)" "$NESTED"
	same "$(nested | array | gzip | markers)" "$NESTED"
}

@test "an array may have a comma after its last event" {
	same "$({ echo [ && nested && echo ']'; } | markers 2>&1)" "$NESTED"
	same "$({ echo '{"traceEvents":[' && nested && echo '] }'; } | markers 2>&1)" "$NESTED"
	refuses 'malformed' sp-decode <(echo [ && nested && echo ']' && nested)
}

@test "times keep their nanoseconds, however large or however written" {
	same "$({ event B a 1700000000000000.001 && event E a '"1.700000000000000004e15"'; } | array | markers)" 'a|1|3|3'
}

@test "asynchronous events pair by category and id, on any thread" {
	same "$({
		event b load 10 '"cat":"net","id":"0x1"'
		event b load 20 '"cat":"net","id":2'
		event b read 12 '"cat":"disk","id":"0x1"'
		event e load 15 '"cat":"net","id":"0x1","tid":9'
		event e load 27 '"cat":"net","id":2'
		event e read 42 '"cat":"disk","id":"0x1"'
		event S old 1 '"id":"x"'
		event F old 2 '"id":"x"'
	} | array | markers --async)" $'read|1|30000|30000\nload|2|12000|12000\nold|1|1000|1000'
}

@test "each series of a counter is a counter" {
	same "$({ event C heap 1 '"args":{"used":1,"free":9}' && event C heap 2 '"args":{"used":4.5}' &&
		event C fps 3 '"args":{"value":60}'; } | array | sp-decode | sp-markers --counters -f tsv |
		columns marker min max | sort)" $'fps|60|60\nheap free|9|9\nheap used|1|4.5'
}

@test "threads take their names, and stay apart when ids repeat or are words" {
	{
		event X a 1 '"dur":1'
		event X b 1 '"dur":2,"pid":9'
		event X c 1 '"dur":3,"tid":"stream 7"'
		event M thread_name 0 '"args":{"name":"main"}'
		event M thread_name 0 '"pid":9,"args":{"name":"other"}'
	} | array >trace.json
	same "$(sp-decode trace.json | sp-markers -f tsv --by pid,tid,thread | columns pid tid thread total)" \
		$'7|4500001|stream 7|3000\n9|4500000|other|2000\n7|8|main|1000'
	contains "$(sp-decode --info trace.json)" 'renumbered threads'
}

@test "systemTraceEvents gives the scheduler's states" {
	needs jq
	trace '0 0 idle/0 switch R game/8' '30 0 game/8 switch S idle/0' '50 0 idle/0 switch R game/8' >system.txt
	event X frame 1000010 '"dur":30' | array |
		jq --rawfile text system.txt '{traceEvents: ., systemTraceEvents: $text}' >trace.json
	same "$(sp-decode trace.json | pieces 8)" $'0-10 running\n10-30 running frame\n30-40 sleeping frame\n40-50 sleeping'
}

@test "a trace that is cut short is refused, or read up to there" {
	{ echo '{"traceEvents":[' && nested && printf '{"ph":"X","na'; } >short.json
	refuses "cut short at byte $(wc -c <short.json), in line 7" sp-decode short.json
	same "$(sp-decode --allow-truncated short.json 2>/dev/null | markers)" "$NESTED"
}

@test "a malformed event costs only itself, and the warning names its line" {
	while read -r flawed; do
		for last in '' "$(event i last 12)"; do
			{ echo '{"traceEvents":[' && nested && echo "$flawed," && echo "$last" '],"otherData":{}}'; } >trace.json
			same "$(markers --where 'not marker=last' <trace.json 2>said)" "$NESTED"
			same "$(markers <trace.json 2>/dev/null | grep -c last)" "$((${#last} > 0))"
			contains "$(<said)" 'malformed JSON are left out, 1 in all, the first in line 7'
		done
	done <<-'EOF'
		{"ph" "X"}
		{"ph":"X","name":"say "hi"","ts":1,"dur":1}
		{"ph":"X","name":"a","ts":1,"dur":1,"args":{"disk":"5" wide","sizes":[[1],{"a":2}]}}
		{"ph":"X","name":"a","ts":1,"dur":
		garbage
	EOF
}

@test "a bad time costs only its event" {
	{ nested && event X a '"soon"' '"dur":1' && event X a 1e99 '"dur":1' && event X a 1 '"dur":"long"' &&
		event X a 9223372036854774 '"dur":9223372036854774' && echo '{"ph":"B","name":"a"},'; } | array >trace.json
	same "$(markers <trace.json 2>said)" "$NESTED"
	contains "$(<said)" 'a bad "ts" or "dur", are left out, 5 in all, the first in line 6'
}

@test "raw bytes, unknown escapes and words such as inf are read" {
	{
		event X 'C:\Users \u00e9\ud83d\ude00 \"q\"' 1 '"dur":3,"args":{"rate":-nan(ind),"a":"]}"}'
		event X raw 5 $'"dur":2,"tdur":inf,"args":{"note":"a\nb\t\xff"}'
	} | array >trace.json
	same "$(markers <trace.json 2>&1)" 'C:\Users é😀 "q"|1|3000|3000
raw|1|2000|2000'
}

@test "an event of any length may come first, and any member before the events" {
	long=$(printf '%0200000d' 0)
	same "$({ echo [ && event i a 1 "\"args\":{\"a\":\"$long\"}" && echo ']'; } | markers)" 'a|1|0|0'
	same "$(printf '{"devices":["%s"],"traceEvents":%s}' "$long" "$(nested | array)" | markers)" "$NESTED"
	same "$(event X "${long::30000}" 1 '"dur":2' | array | markers)" "${long::30000}|1|2000|2000"
}

@test "times below zero move the whole trace later" {
	{ event X boot -40 '"dur":30' && event X menu 5 '"dur":12'; } | array >trace.json
	same "$(markers <trace.json 2>said)" $'boot|1|30000|30000\nmenu|1|12000|12000'
	contains "$(<said)" 'moved later by 40000 ns'
}

@test "an end closes the marker of its name, unless the writer's ends never repeat a name" {
	same "$({ event B cull 100 && event E cull 130 && event B frame 100 && event E stray 500 &&
		event E frame 900; } | array | markers | cut -d'|' -f1-3)" $'frame|1|800000\ncull|1|30000'
	same "$({ event B frame 1 && event E end 3; } | array | markers)" 'frame|1|2000|2000'
}

@test "a complete event without a duration takes no end, and lasts as long as the marker around it" {
	same "$({ event B frame 0 && event B draw 10 && event X stuck 20 && event E '' 60 && event E '' 200; } |
		array | markers --where 'not marker=stuck')" $'frame|1|200000|150000\ndraw|1|50000|10000'
}

@test "the phase T gives thread states" {
	{
		event T Running 0 '"dur":5,"args":{"cpu":1}'
		event T D 5 '"dur":8,"args":{"io_wait":1,"blocked_function":"wait_on_page"}'
		event T R 13 '"dur":2'
	} | array | sp-decode >stream
	same "$(sp-aggregate --by sched -f tsv stream | columns sched weight)" $'uninterruptible|8000\nrunning|5000\nrunnable|2000'
	same "$(sp-select iowait=true stream | sp-aggregate -f tsv | columns symbol weight)" 'wait_on_page|8000'
	same "$(grep -c '^marker:' stream)" 0
}

@test "the arrays samples and stackFrames give call stacks" {
	echo '{"samples":[{"ts":"2","pid":7,"tid":"8","weight":"3","sf":2},{"ts":1,"pid":7,"tid":8,"sf":"1"}],
		"stackFrames":{"1":{"name":"main"},"2":{"name":"diff","parent":1}},"traceEvents":[]}' >trace.json
	same "$(sp-decode trace.json | sp-export --format folded)" $'main 1\nmain;diff 3'
	same "$(sed -E 's/("(sf|parent)":[0-9])/\1.0/g' trace.json | sp-decode | sp-export --format folded)" $'main 1\nmain;diff 3'
}

@test "DevTools' profile chunks give the sampled thread's JavaScript stacks" {
	{
		event P ProfileChunk 50 '"id":"0x1","tid":9,"args":{"data":{"timeDeltas":[1,5,-2,4],"cpuProfile":{"samples":[2,2,3,2],
			"nodes":[{"id":1,"callFrame":{"functionName":"(root)"}},{"id":2,"parent":1,"callFrame":{"functionName":"a"}},
			{"id":3,"parent":2,"callFrame":{"functionName":"b"}}]}}}'
		event P Profile 10 '"id":"0x1","args":{"data":{"startTime":10}}'
	} | array >trace.json
	same "$(sp-decode trace.json | sp-aggregate --by tid,symbol -f tsv | columns tid symbol samples weight)" $'8|a|3|5000\n8|b|1|2000'
}

@test "processes take their names" {
	same "$({ event X a 1 '"dur":1' && event M process_name 0 '"args":{"name":"Renderer"}' &&
		event XXX b 1 '"dur":2,"pid":"GPU 0"'; } | array |
		sp-decode | sp-aggregate --by process -f tsv | columns process weight)" $'GPU 0|2000\nRenderer|1000'
}

@test "--info counts the events that were not read" {
	{ nested && event s flow 1 && event s flow 2 && event Q what 3 && echo '{},'; } | array >trace.json
	sp-decode --info trace.json >info
	grep -E '\b2\b.*flow starts \(ph s\)|flow starts \(ph s\).*\b2\b' info
	contains "$(<info)" 'unknown events (ph Q)'
}

@test "ids that are written in floating point are the same numbers" {
	echo '[{"pid":7.0,"tid":8.0,"ph":"B","name":"a","ts":1},{"pid":7,"tid":8,"ph":"E","ts":3}]' >plain.json
	same "$(sp-decode plain.json | sp-markers --by pid,tid -f tsv | columns pid tid total)" '7|8|2000'
	trace '0 0 idle/0 switch R game/7' '10 0 game/7 mark B|7|frame' '30 0 game/7 mark E|7' | sp-decode |
		sp-export --format trace | sed -E 's/("[pt]id":[0-9]+)/\1.0/g' >exported.json
	same "$(markers <exported.json)" 'frame|1|20000|20000'
}

@test "an object without traceEvents is refused" {
	refuses 'has no array "traceEvents"' sp-decode <(echo '{"metadata":{"name":"something else"}}')
}

@test "a profile's own export comes back as markers" {
	same "$(stream '2000 1000 t f;main' '3000 1000 t g;main' | sp-export --format trace | markers)" \
		$'main|1|2000|0\nf|1|1000|1000\ng|1|1000|1000'
}
