# Pieces that fill whole slices pass between stages as one item, and give the same results.
load ../../helpers/common
load ../../helpers/traces

# idle_trace FRAMES: 40 threads, counters and asynchronous markers that outlast every frame.
idle_trace() {
	local events=('0 0 idle/0 switch R ui/2') i
	for ((i = 1; i <= 40; i++)); do
		events+=("$i 1 idle/0 switch R t$i/$((100 + i))" "$i 1 t$i/$((100 + i)) mark C|1|c$i|$i"
			"$i 1 t$i/$((100 + i)) mark S|1|a$i|1" "$i 1 t$i/$((100 + i)) switch S idle/0")
	done
	for ((i = 1; i <= $1; i++)); do
		events+=("${i}00 0 ui/2 mark B|1|frame" "${i}$((10 + i % 7)) 0 ui/2 mark E")
	done
	trace "${events[@]}" | sp-decode
}

@test "stages get the same from repeats as from pieces" {
	idle_trace 30 >idle.sp
	simulate-trace --events 3000 --threads 12 | sp-decode >busy.sp
	sp-decode --symdir "$FRAMELOOP/symbols" "$FRAMELOOP/offcpu.data" >waits.sp
	while read -r input waiter window; do
		# shellcheck disable=SC2086
		sp-window $window "$input" >pieces.sp
		for stage in 'aggregate --by thread,state --per slice -f tsv' 'aggregate --inclusive --where state=off-cpu' \
			'aggregate --by slice -f tsv' 'aggregate --tree --weight samples' 'select .' "blame $waiter"; do
			[[ $stage != 'blame -' ]] || continue
			# shellcheck disable=SC2086
			{
				sp $stage pieces.sp >expected
				sp window $window "$input" 'then' $stage | cmp expected -
				sp-window $window "$input" | sp $stage | cmp expected -
				sp-window $window "$input" | { sleep 0.05 && sp $stage; } | cmp expected -
			}
		done
	done <<-'E'
		idle.sp tid=2 --during frame
		busy.sp tid=100 --every 300us
		busy.sp tid=101 --between tid=100
		waits.sp - --every 2ms
	E
}

@test "what passes to another filter does not grow with slices times idle threads" {
	needs python3
	[[ -z ${SAMPLEPIPE_PORT:-} ]] || skip "only the native build is sure to see the reader"
	idle_trace 200 >idle.sp
	"$ROOT/tests/tools/announce-reader" 0 sp window --during frame idle.sp 'then' blame tid=2 >passed
	samples=$(grep -c '^=' passed)
	((samples > 200 && samples < 1000))
	(($(sp-window --during frame idle.sp | grep -c '^counter:') == 40 * 200))
}

@test "a pipe that switches late takes over the repeats that are under way" {
	needs python3
	[[ -z ${SAMPLEPIPE_PORT:-} ]] || skip "only the native build is sure to see the reader"
	idle_trace 400 >idle.sp
	"$ROOT/tests/tools/announce-reader" 1 sp-window --during frame idle.sp >passed
	grep -q '^counter:' passed
	(($(grep -c '^=' passed) < 2000))
	sp-window --during frame idle.sp >expected
	sp-select . < <(cat passed) | cmp expected -
}
