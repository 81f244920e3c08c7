#!/usr/bin/env bats
# shellcheck disable=SC2154
load ../../helpers/common

SMALL=$FIXTURES/profiles/small.cpuprofile

samples() {
	sp-decode "$@" | sp-export --format jsonl | jq -c 'del(.input)'
}

@test "a sample lasts until the next in time, and the last until the end" {
	same "$(sp-decode "$SMALL" | sed -n 's/^  \(time\|event_count\|symbol\|state\): //p' | xargs)" \
		"1500000 800000 draw 2300000 200000 (anonymous main.js:1) 2500000 1500000 draw 4000000 1500000 off-cpu (idle) 5500000 500000 draw"
	contains "$(sp-decode "$SMALL" | sp-aggregate)" "wall: 5 samples, 4.50 ms"
}

@test "frames have their script and first line, and the root is left out" {
	same "$(sp-decode "$SMALL" | sp-aggregate -f tsv --by symbol,file,source | columns symbol file source)" \
		"draw|/my game/main.js|/my game/main.js:12
(idle)|-|-
(anonymous main.js:1)|/my game/main.js|/my game/main.js:1"
	same "$(sp-decode "$SMALL" | sp-export --format folded | grep draw)" '(anonymous main.js:1);draw 2800000'
}

@test "layout, key order, a BOM, compression and parents instead of children change nothing" {
	jq -S . "$SMALL" | sed 's/$/\r/' >sorted
	{
		printf '\xef\xbb\xbf'
		jq -cj . "$SMALL"
	} >marked
	gzip <"$SMALL" >packed
	jq '.nodes |= (map(del(.children)) | .[1].parent = 1 | .[2].parent = 1 | .[3].parent = 3 | reverse)' \
		"$SMALL" >parents
	for file in sorted marked packed parents; do
		same "$(samples $file)" "$(samples "$SMALL")"
	done
}

@test "damage is refused with its place" {
	while IFS='|' read -r edit message; do
		sed "$edit" "$SMALL" >damaged
		refuses "$message" sp-decode damaged
	done <<-'EOF'
		s/\[7,7,/[7,"7",/|damaged:7: at byte 648, each element of "samples" should be a number
		s/\[7,7,/[7,7.5,/|damaged:7: at byte 648, 7.5 is not a whole number
		s/\[7,7,/[7,8,/|node 8 is used, but is not among "nodes"
		s/\[7,7,/[7,/|4 "samples" but 5 "timeDeltas"
		s/\[7\]/[7,2]/|node 2 has two parents
		s/\[7\]/[7,1]/|is among its own callers
		s/"id":7/"id":2/|damaged:5: at byte
		s/"id":7,//|a node has no id
		s/-200/-9999/|the time of sample 3 is out of range
		s/,1700,/,x,/|damaged:8: at byte
		$d|is cut short at byte
	EOF
}

@test "a stack may be as deep as the limit, and no deeper" {
	chain() {
		jq -nc --argjson n "$1" '{nodes: [range($n + 1) | {id: (. + 1), callFrame: {functionName:
			(if . == 0 then "(root)" else "f" end)}, children: (if . < $n then [. + 2] else [] end)}],
			samples: [$n + 1], timeDeltas: [1]}'
	}
	same "$(chain 65536 | sp-decode | grep -c 'symbol: f')" 65536
	chain 65537 >deep
	refuses "deeper than the limit of 65536" sp-decode deep
}

@test "a profile without samples gets a warning, and other JSON is refused" {
	jq 'del(.samples, .timeDeltas)' "$SMALL" >counts
	run -0 --separate-stderr sp-decode counts
	contains "$stderr" "lists no samples"
	echo '{"nodes":[{"id":1,"label":"a graph"}],"links":[]}' >graph
	refuses 'is JSON, but has no array "traceEvents"' sp-decode graph
}
