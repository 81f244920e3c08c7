# sp: every program in one file, and chains of them in one process.
# shellcheck disable=SC2154
load ../../helpers/common
load ../../helpers/manual

# Stages, as a shell would read them. Some warn, and some fail on some inputs.
EDITS=(
	'select thread~e' 'select -v state=off-cpu' 'select --busiest .' "select 'nothing_has_this or main or frame'"
	'prune --short' 'prune --hide mode=kernel' "prune --root-at 'main|frame'" 'prune -c --collapse file~lib'
	'window --skip 300ns' 'window --head 900ms' 'window --tail 1s' 'window --every 100ms --text'
	"window --split-at 'state=off-cpu'" "window --during 'doFrame|^frame'" 'window --from-first main'
	"classify -r 'waits: state=off-cpu' -r 'own: main|draw|Draw'" "classify --label kind -r 'k: mode=kernel'"
	'merge' 'merge --addresses' 'symbolize --symdir symbols --inline' "blame 'thread~game|1'" 'hitches --label'
)
REPORTS=(
	'aggregate' 'aggregate --inclusive -f tsv' 'aggregate --by thread,state -f json' 'aggregate --by class'
	'aggregate --by thread --per slice' 'diff --by thread --fail-above 1% base.sp -' 'export --format folded'
	'export --format trace' 'export --format pprof' 'plot flame' 'plot timeline' 'markers --short'
	'hitches --fail-above 0' "classify --explain -r 'a: main'"
)
SOURCES=(
	'decode --symdir symbols offcpu.data' 'decode -c oncpu.data offcpu.data' 'decode -c simulated.txt'
	'decode -c --symdir hitches hitches/perf.data --trace hitches/trace.txt.zst' 'select . random.sp'
	'prune --short base.sp'
)

# The script on standard input leaves NAME.out, NAME.err and NAME.status.
outcome() {
	local status=0
	bash -o pipefail >"$1.out" 2>"$1.err" || status=$?
	echo $status >"$1.status"
}

# In a pipeline the stages' messages come in any order, and an error draws more from later stages.
# A chain's errors name no line, since no text passes.
compare_outcomes() {
	same "$(cat chain.status)" "$(cat pipeline.status)"
	if [[ $(cat chain.status) == 2 ]]; then
		contains "$(sed -E 's/input:[0-9]+:/input:/' pipeline.err)" "$(tail -n 1 chain.err)"
	else
		cmp chain.out pipeline.out
		same "$(sort chain.err)" "$(sort pipeline.err)"
	fi
}

@test "random chains give the bytes, warnings and status of their pipelines" {
	needs python3
	cp -r "$FRAMELOOP"/{symbols,oncpu.data,offcpu.data} "$ROOT/examples/hitches" .
	simulate-trace --events 2000 >simulated.txt
	"$ROOT/tests/tools/random-stream" 1 300 >random.sp
	sp decode oncpu.data 'then' merge -o base.sp
	seed=${CHAIN_SEED:-1} statuses=
	pick() { # the same sequence in every version of bash
		seed=$(((seed * 1103515245 + 12345) % 2147483648))
		shift $((seed / 65536 % $#))
		picked=$1
	}
	for ((turn = 0; turn < ${CHAINS:-60}; turn++)); do
		pick "${SOURCES[@]}"
		chain="sp $picked" pipeline="sp-$picked"
		# A late start lets the pipes turn compact at once; cat keeps one of them text.
		((turn % 3)) || pipeline="{ sleep 0.1; $pipeline; }"
		((turn % 5)) || pipeline+=" | cat"
		pick E ER EE EER EEER EEEE R
		shape=$picked
		for ((i = 0; i < ${#shape}; i++)); do
			if [[ ${shape:i:1} == E ]]; then pick "${EDITS[@]}"; else pick "${REPORTS[@]}"; fi
			chain+=" then $picked" pipeline+=" | sp-$picked"
		done
		echo "$chain"
		outcome chain <<<"$chain"
		outcome pipeline <<<"$pipeline"
		compare_outcomes
		statuses+=$(cat chain.status)
	done
	successes=${statuses//[12]/}
	((${#successes} * 3 > turn))
	contains "$statuses" 2
}

@test "a stage may appear twice, each with its own options" {
	stream '1 5 a f' '2 7 b f' '3 9 b g' >input
	same "$(sp select -v thread=a input 'then' select f 'then' aggregate -f tsv | columns symbol weight)" 'f|7'
}

@test "a gate's status is the chain's, and a failed chain leaves no -o file" {
	stream '1 5 a f' >base
	stream '1 50000 a f sample_count=1000' >new
	run -1 sp select . new 'then' diff --frames 1 --fail-above 1ns base
	run -2 sp select . new 'then' window --from-first absent 'then' prune --short -o out
	[[ ! -e out ]]
}

@test "a chain that cannot work says what to change" {
	stream '1 5 a f' >input
	refuses "unknown stage 'agregate'; sp help lists" sp select f input 'then' agregate
	refuses 'a stage must follow then' sp select f input 'then'
	refuses 'only the first stage takes input files' sp select f input 'then' aggregate input
	refuses 'only the last stage takes -o' sp select f input -o out 'then' aggregate
	refuses 'aggregate writes no stream here' sp aggregate input 'then' select f
	refuses 'it must be the first stage' sp select f input 'then' decode
}

@test "sp and sp help list every program, and sp help NAME is its --help" {
	same "$(sp)" "$(sp help)"
	for program in $(basename -s .c "$ROOT"/filters/*.c); do
		contains "$(sp)" "  ${program#sp-}  "
		same "$(sp help "${program#sp-}")" "$("$program" --help)"
	done
}

@test "the manual's examples run" {
	shown_commands sp.1 EXAMPLES | run_in_example
}
