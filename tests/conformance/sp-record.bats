#!/usr/bin/env bats
# sp-record and sp-why on real GL and Vulkan programs, as an ordinary user, with Mesa's software drivers.
# shellcheck disable=SC2154,SC2016
load ../helpers/common
load ../helpers/record
load ../helpers/graphics

setup_file() {
	export BATS_NO_PARALLELIZE_WITHIN_FILE=true
	! command -v Xvfb >/dev/null || ! pkg-config --exists sdl2 gl || start_display
}

teardown_file() {
	stop_display
}

playground() {
	[[ -n ${PLAYGROUND:-} ]] || skip "Xvfb or SDL2 is not installed"
	needs "$@"
	enter_playground
	rm -rf recording
}

# The frames in ./recording, on all its surfaces.
frame_count() {
	sp-decode recording | sp-frames --list -f tsv | columns frames | awk '{ sum += $1 } END { print sum }'
}

# score FRAMES [PREFIX]...: runs stutter, and sets the percentages `found`, `named` and `flagged`.
score() {
	machine_is_quiet || skip "the machine is busy, and would add hitches of its own"
	as_user "${@:2}" sp-why -f tsv -- ./stutter "$1" 1 truth.tsv | columns number kind cause >late
	machine_is_quiet || skip "the machine became busy, and added hitches of its own"
	read -r found named flagged < <(awk -F '[\t|]' -v frames="$1" '
		NR == FNR { planted++; answer[$1] = ($2 ~ /worker|futex/ ? "code" : $2) "|" $3; next }
		$3 == "limit_frame_rate" { print "the limiter is a cause in frame " $1 >"/dev/stderr"; others = frames }
		!($1 in answer) { others++; next }
		{ found++ }
		answer[$1] == $2 "|" $3 { named++; next }
		{ print "frame " $1 ": " $2 "|" $3 ", and not " answer[$1] >"/dev/stderr" }
		END { printf "%d %d %d\n", 100 * found / planted, 100 * named / planted, 100 * others / (frames - planted) + 0.999 }
	' truth.tsv late)
	echo "found $found%, named $named%, flagged $flagged% of the other frames"
}

@test "sp-why names stutter's hitches" {
	playground
	score 830
	[[ $(sp-decode --info recording) != *'without perf events'* ]] || skip "perf events are refused here"
	((found >= 95 && named >= 90 && flagged <= 1))
}

@test "sp-why names stutter's hitches without perf events" {
	playground
	score 830 ./refuse-perf
	((found >= 95 && named >= 75))
}

@test "an SDL game's frames are counted" {
	playground
	as_user sp-record -- ./stutter 25 1 truth.tsv
	same "$(frame_count)" 25
}

@test "glmark2's frames are counted, through GLX and through EGL" {
	playground glmark2 glmark2-es2
	as_user sp-record -- glmark2 -s 200x150 -b build:nframes=300 >/dev/null
	same "$(presents)" 'glXSwapBuffers surface 1|300'
	as_user ./refuse-perf sp-record -- glmark2-es2 -s 200x150 -b build:nframes=300 >/dev/null
	same "$(presents)" 'eglSwapBuffers surface 1|300'
	same "$(frame_count)" 300
}

@test "vkcube's frames are counted, and its output is its own" {
	playground vkcube
	as_user vkcube --c 120 >alone
	as_user sp-record -- vkcube --c 120 >recorded
	same "$(presents)" 'vkQueuePresentKHR surface 1|120'
	cmp alone recorded
}

@test "the frames of a program under apitrace are counted, and those of the replay" {
	playground apitrace glretrace
	as_user sp-record -- apitrace trace -o game.trace ./stutter 25 1 truth.tsv
	same "$(frame_count)" 25
	as_user sp-record -- glretrace -b game.trace >printed
	same "Rendered $(frame_count) frames" "$(grep -o 'Rendered [0-9]* frames' printed)"
}

@test "glmark2's layers add up to its CPU time" {
	playground glmark2
	for prefix in env ./refuse-perf; do
		as_user $prefix sp-record -- bash -c 'TIMEFORMAT="%U %S"; time glmark2 -s 400x300 -b build:duration=3 >/dev/null' 2>spent
		sp decode recording 'then' frames 'then' classify --builtin graphics 'then' \
			aggregate --by layer --where state=on-cpu --frames auto -f tsv | columns layer weight >layers
		awk -F '|' -v spent="$(awk '/^[0-9.]+ [0-9.]+$/ { print ($1 + $2) * 1e9 }' spent)" '
			{ all += $2 } $1 == "other" { other = $2 }
			END { print all / spent, other / all; exit !(all > 0.9 * spent && all < 1.1 * spent && other < 0.05 * all) }' layers
	done
}

@test "when the program fails, sp-why still prints its table" {
	playground
	run -2 --separate-stderr as_user sp-why -- sh -c './stutter 25 1 truth.tsv; exit 3'
	contains "$output" 'stutter: 25 frames'
	contains "$stderr" 'exited with status 3'
}

@test "a setuid program runs as it would, and the message says what is missing" {
	playground
	((!UID)) || skip "only root can make one"
	cp /usr/bin/id setuid-id
	chmod u+s setuid-id
	[[ $(as_user ./setuid-id -u) == 0 ]] || skip "this file system ignores the bit"
	run -0 --separate-stderr as_user sp-record -- ./setuid-id -u
	rm setuid-id
	same "$output" 0
	contains "$stderr" 'is setuid or setgid'
	sp-decode recording >/dev/null
}

@test "a disk that fills keeps what was recorded" {
	build_presenter
	mkdir small
	unshare --mount mount -t tmpfs none small || skip "nothing can be mounted privately"
	run -2 unshare --mount sh -c 'mount -t tmpfs -o size=128k none small &&
		sp-record -o small/run -- ./presenter many many many many; status=$?; cp -r small/run recording; exit $status'
	contains "$output" 'cannot write the recording: No space left on device'
	contains "$(presents)" 'glXSwapBuffers surface 1|'
}

@test "with tracepoints, the kernel says who ended a wait" {
	build waits -static
	unshare --mount mount -t tracefs nodev /sys/kernel/tracing || skip "tracefs cannot be mounted privately"
	unshare --mount sh -c 'mount -t tracefs nodev /sys/kernel/tracing && sp-record -- ./waits condition fault'
	at_least 100 symbol=touch_pages 'symbol=handle_mm_fault'
	[[ $(readlink /proc/self/ns/pid) == 'pid:[4026531836]' ]] || skip "in a container, the tracepoint's ids are of no use"
	at_least 100 'symbol=await_condition and waker=signaller and not inferred~waker'
}

@test "perf reads the samples too" {
	needs perf
	build waits
	sp-record -- ./waits compute
	perf script -i recording/perf.data -F comm,event,ip,sym >printed
	(($(grep -c ' compute$' printed) >= 50))
}
