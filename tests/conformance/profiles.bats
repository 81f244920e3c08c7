#!/usr/bin/env bats
# Real profiles of Go, node and rocprofv3, against each tool's own totals.
load ../helpers/common

# go_top FILE TYPE: "FUNCTION|SELF|TOTAL" as go tool pprof has them.
go_top() {
	go tool pprof -top -nodefraction 0 -symbolize none -sample_index "$2" -unit "$3" "$1" |
		awk 'is_row { sub(/ \((partial-)?inline\)$/, ""); printf "%s|%.0f|%.0f\n", $6, $1, $4 }
			/flat%/ { is_row = 1 }' | sort
}

# pprof leaves out samples that have no stack.
our_top() {
	sp-decode "$1" | sp-aggregate -f tsv --inclusive --where "event=$2" |
		columns symbol weight inclusive_weight | grep -v '^-|' | sort
}

@test "every function of Go's profiles has the self and total of go tool pprof" {
	needs go
	export LC_ALL=C GOPROXY=off
	go build -o work "$FIXTURES/profiles/work.go"
	./work
	while read -r profile type unit; do
		go_top "$profile.pb.gz" "$type" "$unit" >expected
		[[ -s expected ]]
		our_top "$profile.pb.gz" "$type" | diff -u expected -
	done <<-'EOF'
		cpu cpu ns
		cpu samples count
		heap alloc_objects count
		heap alloc_space B
		heap inuse_objects count
		heap inuse_space B
		block contentions count
		block delay ns
		goroutine goroutine count
	EOF
	sp-decode cpu.pb.gz | sp-select event=cpu >cpu.sp
	same "$(sp-aggregate -f tsv --where game_phase=draw --by event cpu.sp | columns weight)" \
		"$(go tool pprof -top -nodefraction 0 -unit ns -tagfocus 'game phase=draw' cpu.pb.gz |
			sed -n 's/^Showing nodes accounting for \([0-9]*\)ns.*/\1/p')"
	sp-annotate --symdir . -e main.fib -f tsv cpu.sp | columns samples text >listing
	grep -q '|callq' listing
	run -1 grep 'no code' listing
}

@test "an export that go tool pprof has rewritten still reads back to the same table" {
	needs go
	sp-decode -c --symdir "$FRAMELOOP/symbols" "$FRAMELOOP/offcpu.data" >recorded.sp
	sp-export --format pprof -o ours.pb.gz recorded.sp
	go tool pprof -proto -symbolize none -output theirs.pb.gz ours.pb.gz
	same "$(sp-decode theirs.pb.gz | sp-aggregate -f tsv --by thread,state,symbol)" \
		"$(sp-aggregate -f tsv --by thread,state,symbol recorded.sp)"
}

@test "a profile of node has its samples by function, and its time" {
	needs node
	node --cpu-prof --cpu-prof-interval 200 --cpu-prof-name node.cpuprofile "$FIXTURES/profiles/work.js"
	sp-decode node.cpuprofile >node.sp
	jq -r '(.nodes | INDEX(.id)) as $nodes | .samples | map($nodes["\(.)"].callFrame.functionName) |
		group_by(.)[] | select(.[0] != "") | "\(.[0])|\(length)"' node.cpuprofile | sort >expected
	grep -q '^fib|' expected
	sp-aggregate -f tsv node.sp | columns symbol samples | grep -v '^(anonymous' | sort | diff -u expected -
	same "$(sp-aggregate -f tsv --by event node.sp | columns samples weight)" \
		"$(jq -r '[foreach .timeDeltas[] as $delta (.startTime; . + $delta)] as $times |
			"\(.samples | length)|\((([.endTime, $times[]] | max) - ($times | min)) * 1000)"' node.cpuprofile)"
}

@test "rocprofv3's files have their known counts" {
	needs_corpus
	cd "$CORPUS/corpus/amd-gpu/rocprofv3"
	by() {
		sp-waves "${@:2}" | sp-aggregate -f tsv --by "$1" | columns "$1" samples
	}
	same "$(by event host_trap.csv)" 'gpu-waves|79'
	same "$(by event host_trap_debug.csv)" 'gpu-waves|21'
	same "$(sp-waves host_trap.csv | sp-annotate -f tsv | columns samples text | head -n 2)" \
		$'36|s_endpgm\n30|s_waitcnt vmcnt(0)'
	same "$(by stall stochastic_debug.csv)" $'WAITCNT|71\nissued|20\nALU_DEPENDENCY|5\nNO_INSTRUCTION_AVAILABLE|1'
	local kernel='vecCopy(double*, double*, double*, int, int)'
	same "$(by symbol mi300a-stochastic.csv mi300a-kernel_trace.csv)" "$kernel|1"
	same "$(sp-waves mi300a-results-reduced.json | sp-annotate -f tsv | columns symbol address samples text)" \
		"$kernel|1f68|1|s_waitcnt vmcnt(0)"
	same "$(sed 's/"kernel_dispatch"/"other"/' mi300a-results-reduced.json | by symbol)" "$kernel|1"
	same "$(printf '{"rocprofiler-sdk-tool":[{"strings":{"pc_sample_instructions":["a","b"]},"buffer_records":%s}]}' \
		"$(<host_trap-doc-fragment.json)" | by address)" $'4f04|1\n4f0c|1'
}
