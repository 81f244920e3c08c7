#!/usr/bin/env bats
# shellcheck disable=SC2154
load ../../helpers/common

# profile TYPE... <PYTHON: runs it with `p` as a Profile, which is then saved as p.pb.
profile() {
	PYTHONPATH=$ROOT/tests/helpers python3 -B -c '
import sys
from profiles import *
p = Profile(*sys.argv[1:])
exec(sys.stdin.read())
p.save("p.pb")' "$@"
}

cpu_profile() {
	profile samples/count cpu/nanoseconds <<-EOF
		p.period("cpu/nanoseconds", 10**7)
		p.parts.append(field(10, 2 * 10**9))
		p.mapping(7, 0x400000, 0x500000, 0x1000, "/bin/game", "abcdef0123456789")
		p.location(90, "mix game.go 5", "_Z4drawv game.go 12", mapping=7, address=0x400120)
		p.location(2, "main game.go 30", mapping=7, address=0x400300)
		p.location(1, mapping=7, address=0x400777)
		p.sample([90, 2], [3, 3 * 10**7], {"game phase": "draw", "bytes": 64, "thread": "ui"})
		p.sample([1, 2], [1, 10**7])
		${1:-}
	EOF
}

table() {
	sp-decode p.pb | sp-aggregate -f tsv "$@"
}

@test "each sample type is an event, and cpu is a time" {
	cpu_profile
	same "$(table --by event | columns event samples weight | sort)" $'cpu|4|40000000\nsamples|4|4'
	contains "$(sp-decode p.pb | sp-aggregate --where event=cpu)" "40.0 ms in a span of 2.000 s"
	same "$(gzip <p.pb | sp-decode | sp-aggregate -f tsv)" "$(table)"
}

@test "locations give inlined frames, lines, file offsets and build ids" {
	cpu_profile
	same "$(sp-decode p.pb | sp-select event=cpu | sed -nE 's/^ +(vaddr_in_file|symbol|source): //p' | xargs)" \
		'1120 mix game.go:5 1120 draw() game.go:12 1300 main game.go:30 1777 *game[+1777] 1300 main game.go:30'
	contains "$(sp-decode p.pb)" $'symbol: mix\n  source: game.go:5\n  inlined: true'
	contains "$(sp-decode p.pb)" $'path: /bin/game\n  build_id: abcdef0123456789'
	contains "$(sp-decode p.pb)" "addresses: file-offset"
}

@test "two builds at one path stay apart" {
	cpu_profile 'p.mapping(8, 0x600000, 0x700000, 0, "/bin/game", "1111222233334444"); p.location(5, "new", mapping=8, address=0x600010); p.sample([5], [1, 1])'
	same "$(sp-decode p.pb | sp-select event=cpu | grep -c 'variant: 1')" 2
}

@test "labels become labels, and the thread" {
	cpu_profile
	same "$(table --where event=cpu --by game_phase,bytes,thread | columns game_phase bytes thread samples)" \
		$'draw|64|ui|3\n-|-|-|1'
}

@test "times are scaled to nanoseconds, and nothing else passes for one" {
	profile wall/milliseconds cpu/cycles space/bytes space/objects delay/nanoseconds <<-'EOF'
		p.location(1, "f")
		p.sample([1], [2, 3, 4, 5, 6])
		p.sample([], [0, 0, 7, 0, 0])
	EOF
	same "$(table --by event,state | columns event state samples weight | sort)" "$(printf '%s\n' \
		'cycles of cpu|on-cpu|1|3' 'delay|off-cpu|1|6' 'space#4|on-cpu|1|5' 'space|on-cpu|2|11' \
		'wall|on-cpu|1|2000000' | sort)"
}

@test "numbers may be unpacked, the strings may come first, and a period gives the count" {
	profile cpu/nanoseconds <<-'EOF'
		p.period("cpu/nanoseconds", 100)
		p.location(1, "inner")
		p.location(2, "root")
		p.parts.append(field(2, field(1, 1) + field(1, 2) + field(2, 500)))
		p.parts[:0] = [field(6, text.encode()) for text in p.strings]
		p.strings = {}
	EOF
	same "$(table --by 'up=callers inner' | columns up samples weight)" 'root|5|500'
}

@test "an exported stream reads back to the same tables" {
	sp-decode --symdir "$FRAMELOOP/symbols" "$FRAMELOOP/offcpu.data" |
		sp-symbolize --symdir "$FRAMELOOP/symbols" --inline --lines |
		sp-classify -c "$FRAMELOOP/layers.rules" >recorded.sp
	"$ROOT/tests/tools/random-stream" 3 300 >random.sp
	sp-decode "$ROOT"/tests/fixtures/profiles/scheduler.txt >traced.sp
	stream '1 5 a/1 f' '2 7 a/1 g event_type=task-clock' '3 9 a/1 h event_type=task-clock state=off-cpu' \
		'30 2 a/1 f event_type=cycles' >events.sp
	while read -r name keys; do
		sp-export --format pprof "$name.sp" | sp-decode >back.sp
		for by in symbol thread,tid,pid,state,preempted,symbol $keys; do
			for how in --top=99999 --inclusive; do
				sp-aggregate -f tsv --by "$by" $how "$name.sp" | sort >expected
				sp-aggregate -f tsv --by "$by" $how back.sp | sort | diff -u expected -
			done
		done
	done <<-'EOF'
		recorded file,address,symbol source layer,symbol
		random file
		traced sched,waker,marker,symbol
		events event,symbol
	EOF
	same "$(sp-export --format pprof recorded.sp | sp-decode | sp-aggregate -f tsv --frame-time 8ms)" \
		"$(sp-aggregate -f tsv --frame-time 8ms recorded.sp)"
}

@test "damage is refused with its place" {
	while IFS='|' read -r damage message; do
		cpu_profile "$damage"
		refuses "$message" sp-decode p.pb
		[[ $stderr == *"p.pb: at byte "[1-9]* ]]
	done <<-'EOF'
		p.sample([3], [1, 1])|there is no location 3
		p.sample([1], [1])|1 values for 2 sample types
		p.sample([1], [1, -5])|compare them with sp-diff
		p.sample([1] * 65537, [1, 1])|deeper than the limit of 65536
		p.sample(b"\x80", [1, 1])|a list of numbers is malformed
		p.location(2, "again")|function 20 comes twice
		p.location(4, "f", mapping=9); p.sample([4], [1, 1])|there is no mapping 9
		p.add(5, 4, 999); p.add(4, 4, None, None, field(1, 4)); p.sample([4], [1, 1])|there is no string 999
		p.parts.append(field(2, 5))|field 2 is of the wrong kind
	EOF
	cpu_profile 'p.sample([1] * 65536, [1, 1])'
	sp-decode -c p.pb >/dev/null
}

@test "a profile that is cut anywhere is refused" {
	cpu_profile
	for ((size = 16; size < $(wc -c <p.pb); size += 3)); do
		head -c $size p.pb >cut.pb
		refuses "cut.pb: at byte" sp-decode cut.pb
	done
}

@test "text that starts like a field is not taken for a profile" {
	for line in 'Handler;run 5' '2nd;run 5' $'\nmain;run_for_a_long_time 5' '"main";run 5' '*a[+1];run 5'; do
		printf '%s\n' "$line" "$line" "$line" "$line" >folded
		contains "$(sp-decode --info folded)" "folded stacks"
	done
}

@test "labels and frames stay right when there are more than the dictionary holds" {
	profile space/bytes <<-'EOF'
		p.location(1, "even", "outer")
		p.location(2, "odd")
		for n in range(70000):
		    p.sample([n % 2 + 1], [n + 1], {"n": n})
	EOF
	same "$(sp-decode -c p.pb | sp-select 'n=69998 or n=69999' | sp-export --format folded | sort)" \
		$'n=69998;outer;even 69999\nn=69999;odd 70000'
}

@test "a tag stays a label when a field of traces has its name" {
	profile samples/count cpu/nanoseconds <<-'EOF'
		p.location(1, "f")
		p.sample([1], [1, 5], {"kind": "a", "process": "b", "owner": "c", "phase": "d"})
	EOF
	same "$(sp-decode p.pb | grep -o 'label\..*' | xargs)" 'label.kind: a label.process: b label.owner: c label.phase: d'
}
