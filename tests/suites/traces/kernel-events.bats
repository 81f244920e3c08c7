# The kernel's events in Perfetto traces, beyond switches and wakeups.
load ../../helpers/common
load ../../helpers/traces

perfetto() {
	PYTHONPATH=$ROOT/tests/helpers python3 -B -c "from perfetto import *
def event(time, tid, number, body): return {1: time, 2: tid, number: body}
write($1)"
}

RUNS='switch(100, 0, 0, 7)'
STOPS='switch(200, 7, 1, 0)'

time_by() { sp-decode | sp-aggregate --by "$1" --sort key -f tsv | columns "${1//,/ }" weight; }

@test "the process tree names a client and its binder server" {
	same "$(perfetto "packet({2: {1: [{1: 7, 3: 'com.example.game'}, {1: 9, 3: ['/bin/server', '-x']}]}}),
		bundle(0, $RUNS, event(110, 7, 50, {1: 5, 3: 9, 7: 16}), event(120, 7, 333, {3: 69}),
		event(140, 7, 51, {1: 6}), $STOPS)" |
		time_by process,server,server_pid)" $'com.example.game|-|-|70\ncom.example.game|/bin/server|9|30'
}

@test "the CPU information gives the cores' sizes, by capacity or by top frequency" {
	for cpus in '{3: 1024}, {3: 300}' '{2: [5, 9]}, {2: [6, 7]}'; do
		same "$(perfetto "packet({67: {1: [$cpus]}}), bundle(0, event(90, 0, 11, {1: 5, 2: 0}), $RUNS, $STOPS)" |
			time_by core,khz)" 'big|5|100'
	done
}

@test "each vendor's marker event is read" {
	pair() { echo "event($1, 7, $2, {$3: '$2', $4: $5}), event($1 + 5, 7, $2, {$4: $6})"; }
	perfetto "bundle(0, $(pair 10 80 2 3 1 0), $(pair 20 331 2 1 1 2), $(pair 30 333 2 3 66 69), $(pair 40 348 4 5 66 69),
		$(pair 50 349 4 5 66 69), $(pair 60 350 1 3 66 69), $(pair 70 467 4 2 66 69), $(pair 80 484 2 4 66 69),
		event(90, 7, 348, {1: 4, 4: 'load', 5: 67, 6: -3}))" | sp-decode >stream
	same "$(sp-markers --sort key -f tsv stream | columns marker total | xargs)" \
		'331|5 333|5 348|5 349|5 350|5 467|5 484|5 80|5'
	same "$(sp-markers --counters --by pid,marker -f tsv stream | columns pid marker max)" '4|load|-3'
}

@test "GPU jobs of each family, and amdgpu's as generic events" {
	job() {
		perfetto "bundle(0, event(10, 7, $1), event(20, 9, $2), event(50, 0, $3))" | sp-decode |
			sp-markers --gpu --by track,tid -f tsv | columns track tid total queued
	}
	same "$(job "411, {2: 99, 6: 'gfx'}" "412, {2: 99, 6: 'gfx'}" '413, {1: 99}')" 'gfx|7|30|10'
	same "$(job "593, {1: 'gfx', 4: 'd', 5: 3, 6: 4}" "594, {1: 'gfx', 4: 'd', 5: 3, 6: 4}" '592, {1: 3, 2: 4}')" 'gfx|7|30|10'
	same "$(job '534, {1: 3, 2: 4}' '535, {1: 3, 2: 4, 9: 1}' '537, {1: 3, 2: 4}')" 'kgsl-rb1|7|30|10'
	local fields="2: [{1: 'timeline', 3: 'gfx'}, {1: 'context', 5: 13}, {1: 'seqno', 5: 14}]"
	same "$(job "327, {1: 'amdgpu_cs_ioctl', $fields}" "327, {1: 'amdgpu_sched_run_job', $fields}" \
		"416, {1: 13, 2: 'amd_sched', 3: 14, 4: 'gfx'}")" 'gfx|7|30|10'
}

@test "full wakings are inferred unless interrupts were recorded" {
	local run="switch(100, 7, 1, 8), waking(150, 8, 7)"
	contains "$(perfetto "bundle(0, $run)" | sp-decode 2>notes)" 'inferred: waker'
	contains "$(cat notes)" 'record the irq events too'
	perfetto "bundle(0, event(80, 7, 36, {}), event(90, 7, 37, {}), $run)" | sp-decode >stream 2>&1
	grep -q 'waker: t8' stream
	run -1 grep inferred stream
}

@test "--info names the events that are not read" {
	perfetto "bundle(0, event(90, 0, 13, {}), $RUNS, event(110, 7, 13, {}), event(120, 7, 327, {1: 'odd_event'}),
		event(130, 7, 1000, {}), $STOPS)" | sp-decode --info | tr -s ' ' >summary
	grep -Eq '2 cpu_idle|cpu_idle.? 2' summary
	grep -q odd_event summary
	grep -q 'kernel event 1000' summary
}

@test "a page that the recorder could not parse is a loss, and field 9 of a first bundle is none" {
	contains "$(perfetto "bundle(0, $RUNS, $STOPS, more={8: {1: 150, 2: 17}})" | sp-decode 2>&1)" 'could not parse 1 page'
	for start in '' 'packet({69: {2: 1}}, 40),'; do
		perfetto "$start bundle(0, $RUNS, $STOPS, more={9: 50})" | sp-decode 2>notes >/dev/null
		same "$(cat notes)" ''
	done
	contains "$(perfetto "bundle(0, $RUNS, $STOPS, more={10: 50})" | sp-decode 2>&1)" 'events were lost'
}

@test "a flaw in a bundle costs only what it is in" {
	flawed() {
		perfetto "$1" | sp-decode 2>notes >stream
		same "$(sp-aggregate --where tid=7 --by sched -f tsv stream | columns sched weight)" 'running|100'
		contains "$(cat notes)" "$2"
	}
	flawed "bundle(0, $RUNS, $STOPS), bundle(8192)" 'past the limit of 8192 CPUs'
	for bad in 'mark(-5, 7, "B|7|x")' 'mark(1 << 50, 7, "B|7|x")' '{2: 7}'; do
		flawed "bundle(0, $RUNS, $bad, $STOPS)" 'whose time is missing or damaged'
		flawed "bundle(0, $bad, $RUNS, $STOPS)" 'whose time is missing or damaged'
		flawed "bundle(0, $RUNS, $STOPS, $bad)" 'whose time is missing or damaged'
	done
	flawed "bundle(0, $RUNS, $STOPS), bundle(1, switch(-5, 0, 0, 8))" 'whose time is missing or damaged'
	flawed "bundle(0, $RUNS, $STOPS, more={4: {**compact([(150, 0, 8)]), 3: b''}})" 'differ in length'
	flawed "bundle(0, $RUNS, $STOPS), bundle(1, more={4: {**compact([(150, 0, 8)]), 6: 9}})" 'a thread name that it lacks'
}

@test "a file, which is read twice, gives what a pipe does" {
	simulate-trace --events 3000 --format perfetto-full >trace
	sp-decode <trace >whole
	sp-decode < <(cat trace) | cmp - whole
	{ echo skipped && cat trace; } >longer
	{ read -r _ && sp-decode; } <longer | cmp - whole
}

@test "a report that needs only states or markers prints the same in a chain" {
	simulate-trace --events 3000 --exits --format perfetto >trace
	sp-decode trace >stream
	sp decode trace 'then' aggregate --by thread,sched | cmp - <(sp-aggregate --by thread,sched stream)
	sp decode trace 'then' markers --by thread,marker | cmp - <(sp-markers --by thread,marker stream)
}
