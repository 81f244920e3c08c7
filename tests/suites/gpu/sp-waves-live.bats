#!/usr/bin/env bats
# shellcheck disable=SC2154
# Live sampling, against tools/stand-in-umr. It sends the signals itself, so no test waits.
load ../../helpers/common

FULL='-O halt_waves,skip_gprs,full_shader -go 0 -wa gfx_0.0.0 -go 1'

# sample PLAN OPTION...: in a session of its own, as the leader of its process group.
sample() {
	echo "$1" >plan
	setsid --wait env --default-signal sp-waves --umr "$ROOT/tests/tools/stand-in-umr" "${@:2}"
}

gpu_log() {
	paste -s -d ' ' umr.log
}

stages() {
	sp-aggregate --format tsv --by stage "$@" | columns stage samples | grep -v '|0$' | paste -s -d ' '
}

@test "samples N snapshots, with times, and asks the ring for stages once" {
	run -0 --separate-stderr sample waves --sample 3 -o out
	same "$stderr" ""
	same "$(gpu_log)" "halt resume halt resume halt resume"
	same "$(cat commands.log)" "$FULL
-RS gfx_0.0.0[.]
$FULL
$FULL"
	same "$(stages out)" "vertex|12 pixel|3"
	same "$(grep '^  time: ' out | uniq -c | awk '{ print $1 }' | paste -s -d ' ')" "5 5 5"
	same "$(sp-window --head 1ns out | stages)" "vertex|4 pixel|1"
}

@test "umr is found on PATH, and --ring is one word" {
	ln -s "$ROOT/tests/tools/stand-in-umr" umr
	echo waves >plan
	PATH=$PWD:$PATH sp-waves --sample 1 --ring 'gfx; touch x' >out
	contains "$(head -n 1 commands.log)" "-wa gfx; touch x -go 1"
	[[ ! -e x ]]
}

@test "only snapshots that catch a wave of --stage count" {
	sample "idle table waves idle waves" --sample 2 --stage vertex -o out
	same "$(grep -c halt umr.log)" 5
	same "$(stages out)" "vertex|8"
}

@test "a signal to the process group finishes the snapshot and writes a whole stream" {
	for signal in INT TERM HUP QUIT; do
		rm -f umr.log out
		run -0 --separate-stderr sample "waves $signal waves" --sample 100 -o out
		same "$stderr" "sp-waves: stopped after 2 of 100 snapshots"
		same "$(gpu_log)" "halt resume halt resume"
		same "$(stages out)" "vertex|8 pixel|2"
	done
}

@test "a signal during the last snapshot costs nothing" {
	sample "waves INT" --sample 2 -o out
	same "$(stages out)" "vertex|8 pixel|2"
}

@test "umr resumes even when the sampler is killed outright" {
	mkfifo finished
	run sample KILL --sample 5 -o out
	read -r <finished
	same "$(gpu_log)" "halt resume"
	[[ ! -e out ]]
}

@test "a closed pipe ends sampling quietly, with the waves resumed" {
	mkfifo leave left pipe
	{
		read -r -t 20 <>leave || exit
		exec <&-
		echo >left
	} <pipe 3>&- &
	echo "waves close waves" >plan
	status=0
	env --default-signal sp-waves --umr "$ROOT/tests/tools/stand-in-umr" --sample 100 \
		>pipe 2>errors || status=$?
	same "$status" 141
	same "$(cat errors)" ""
	same "$(gpu_log)" "halt resume halt resume"
}

@test "after a crash the waves are resumed, and its output is not counted" {
	run -0 --separate-stderr sample "waves crash waves" --sample 2 -o out
	contains "$stderr" "was killed by signal 9; the waves were resumed"
	same "$(gpu_log)" "halt resume halt halt resume halt resume"
	same "$(sed -n 4,5p commands.log)" "-O halt_waves -wa gfx_0.0.0
-go 1"
	same "$(stages out)" "vertex|8 pixel|2"
}

@test "resuming is tried again without reading the ring" {
	sample "crash crash waves" --sample 1 -o out
	same "$(gpu_log)" "halt halt halt resume halt resume"
	same "$(sed -n 3p commands.log)" "-O halt_waves,no_disasm -wa gfx_0.0.0"
}

@test "and then with no ring at all, which a umr of 2025 needs" {
	sample "crash crash crash waves" --sample 1 -o out
	same "$(gpu_log)" "halt halt halt halt resume halt resume"
	same "$(sed -n 4p commands.log)" "-O halt_waves -wa none"
}

@test "three failures in a row end sampling, and keep the earlier snapshots" {
	refuses "failed 3 times in a row" sample "waves fail idle fail idle fail idle" --sample 9 -o out
	contains "$stderr" "[ERROR]: lost the device"
	same "$(tail -n 1 umr.log)" resume
	same "$(stages out)" "vertex|4 pixel|1"
}

@test "when nothing resumes the GPU, it says so and gives the command" {
	refuses "the GPU may be halted until this succeeds" sample crash --sample 1 --ring gfx -o out
	contains "$stderr" "umr -O halt_waves -wa none"
	contains "$stderr" "umr -O halt_waves -wa gfx"
	[[ ! -e out ]]
}

@test "an old umr is run with halt_waves alone" {
	sample "refuse waves" --sample 2 -o out
	same "$(grep -e -wa commands.log)" "$FULL
-O halt_waves -wa gfx_0.0.0
-O halt_waves -wa gfx_0.0.0"
	same "$(stages out)" "vertex|8 pixel|2"
}

@test "an idle GPU ends with a message" {
	refuses "the GPU is idle" sample idle --sample 5 -o out
	same "$(sort umr.log | uniq -c | xargs)" "50 halt 50 resume"
	[[ ! -e out ]]
}

@test "a GPU that falls idle keeps what was caught" {
	run -0 --separate-stderr sample "waves idle" --sample 5 -o out
	contains "$stderr" "the GPU is idle: no wave in 50 snapshots in a row; stopped after 1 of 5"
	same "$(stages out)" "vertex|4 pixel|1"
}

@test "umr's complaints are passed on once" {
	UMR_SAYS="[ERROR]: no such ring" run -0 --separate-stderr sample waves --sample 3 -o out
	same "$(grep -c 'says: \[ERROR\]: no such ring' <<<"$stderr")" 1
}

@test "a missing or refusing umr, and bad options, are explained" {
	refuses "./absent cannot be run: No such file" sp-waves --sample 1 --umr ./absent
	refuses "[ERROR]: not allowed; --sample needs AMD's umr" sample refuse --sample 1
	refuses "is not a ring" sample waves --sample 1 --ring -go
	refuses "takes no file" sample waves --sample 1 file
	refuses "need --sample" sp-waves --ring gfx
	refuses "cannot create" sample waves --sample 1 -o absent/out
	[[ ! -e umr.log ]]
}
