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

@test "bad JSON and bad times are named with their line" {
	refuses ':6: at byte' sp-decode <(echo [ && nested | sed -n 1,4p && echo '{"ph" "X"}]')
	refuses ':2: at byte' sp-decode <(echo [ && event X a -5)
	# shellcheck disable=SC2154
	contains "$stderr" '"ts" is "-5"; it must be a number of microseconds'
	contains "$(echo '[{"ph":"B","name":"a"},{"ph":"i","ts":1}]' | sp-decode 2>&1 >/dev/null)" 'events without "ts" are left out, 1 in all'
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
