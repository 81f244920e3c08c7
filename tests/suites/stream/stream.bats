# The two encodings, and what every filter does with them.
# shellcheck disable=SC2154
load ../../helpers/common

V1=$FIXTURES/format-1

@test "stored streams of format 1 open whole" {
	sp-prune --text "$V1/compact.sp" | cmp - "$V1/text.sp"
	sp-prune "$V1/text.sp" | cmp - "$V1/text.sp"
	sp-prune -c "$V1/text.sp" | sp-prune --text | cmp - "$V1/text.sp"
	sp-aggregate -f tsv --by thread,state,layer --inclusive --frame-time 5ms "$V1/baseline.sp" |
		cmp - "$V1/baseline.tsv"
}

@test "simpleperf's own text passes through unchanged" {
	for name in "$FRAMELOOP"/*.samples.zst; do
		sp-select . "$name" | cmp - <(zstd -dc "$name")
	done
}

@test "unknown records and fields pass through every filter" {
	for filter in 'sp-select .' 'sp-prune --short' sp-window 'sp-classify -r A:\ main --label x' \
		sp-symbolize sp-decode sp-merge; do
		sed '/^lost_situation/,$d' "$V1/text.sp" | cat - <(printf 'lost_situation:\n  lost_count: 0\n') |
			sp-prune -c | eval "$filter --text" >out.sp 2>/dev/null
		for line in 'vendor_note:' '  gpu_clock: 900 MHz' '  battery: 81' '    execution_type: native_method'; do
			grep -qxF "$line" out.sp
		done
	done
}

@test "a filter writes the encoding it read, and reads both in one input" {
	stream '1 1 t a' >text.sp
	sp-prune -c text.sp >compact.sp
	same "$(sp-select a compact.sp | head -1)" 'samplepipe compact 1'
	same "$(cat text.sp compact.sp text.sp | sp-select a)" "$(cat text.sp text.sp text.sp)"
	refuses "different encodings" sp-prune -c --text text.sp
}

@test "a frame that a compact stream defines twice is one frame" {
	stream '0 1 t a;main' '1 2 t b;main' '2 4 t a;b;main' | sp-select -c thread=t | sed 's/^@30 3 6 0$/@10 3 4 0/' >twice
	stream '0 1 t a;main' '1 2 t a;main' '2 4 t a;a;main' >once
	local command
	for command in 'sp-aggregate --inclusive' 'sp-merge --text --addresses' 'sp-prune --text --collapse a' \
		'sp-export --format folded' 'sp-export --format pprof' 'sp-export --format trace' 'sp-plot flame'; do
		$command twice >from-twice
		$command once >from-once
		cmp from-twice from-once
	done
}

@test "zstd in and out" {
	sp-prune -o out.sp.zst "$V1/text.sp"
	zstd -dc out.sp.zst | cmp - "$V1/text.sp"
	cat out.sp.zst out.sp.zst | sp-prune | cmp - <(cat "$V1/text.sp" "$V1/text.sp")
	head -c -9 out.sp.zst >cut.zst
	refuses "cut short" sp-prune cut.zst
}

@test "streams as people save them give the clean result, in any locale" {
	log='simpleperf W dso.cpp:446] failed to read symbols'
	for encoding in text compact; do
		{ printf '\xef\xbb\xbf' && sed 's/$/\r/' "$V1/$encoding.sp"; } >crlf.sp
		sed 's/$/  /; G' "$V1/$encoding.sp" >spaced.sp
		head -c -1 "$V1/$encoding.sp" >unended.sp
		sed "i $log" "$V1/$encoding.sp" | cat - <(echo '[ perf record: Woken up 1 times ]') >logged.sp
		for name in crlf spaced unended logged; do
			LC_ALL=de_DE.UTF-8 sp-prune --text $name.sp | cmp - "$V1/text.sp"
		done
		cat crlf.sp crlf.sp | sp-prune --text | cmp - <(cat "$V1/text.sp" "$V1/text.sp")
	done
}

@test "foreign input is named, with the remedy" {
	iconv -f latin1 -t UTF-16 "$V1/text.sp" >wide.sp
	echo 'main;draw 3' >folded.txt
	for filter in 'sp-select .' sp-prune sp-window sp-merge sp-aggregate sp-symbolize sp-annotate \
		'sp-export --format folded' 'sp-plot flame' "sp-classify $FRAMELOOP/layers.rules"; do
		read -ra command <<<"$filter"
		refuses "is a recording, not a stream; pipe it through sp-decode" "${command[@]}" <"$FRAMELOOP/oncpu.data"
		refuses "is empty" "${command[@]}" </dev/null
	done
	refuses "is UTF-16" sp-prune wide.sp
	refuses "ends its lines with CR alone" sp-prune <(tr '\n' '\r' <"$V1/text.sp")
	refuses "folded.txt:1: expected meta_info: but found 'main;draw 3'" sp-prune folded.txt
	refuses "cannot open missing" sp-prune missing
}

@test "damage is reported at its line" {
	damaged() {
		stream '1 1 t a;b' '2 1 t a;b' | sed "$1" >in.sp
		refuses "in.sp:$2" sp-prune in.sp
	}
	damaged '7s/1/1.5/' "7: '1.5' is not a valid time"
	damaged '8d' '5: the sample has no event_count'
	damaged '15s/20/xyz/' "15: 'xyz' is not a hexadecimal address"
	damaged '18d' '20: event_count inside a stack'
	damaged '15d' '15: a frame must start with vaddr_in_file'
	damaged '18i Segmentation fault' '18: expected a record'
	damaged '4s/1/2/' '1: this release cannot read that stream_version'
	stream '1 1 t a' | sp-prune -c | sed '/^@/d' >in.sp
	refuses "malformed line in a compact stream" sp-prune in.sp
	sed -i '1s/1/2/' in.sp
	refuses "upgrade samplepipe" sp-prune in.sp
}

@test "a cut stream is an error, even with another after it, unless --allow-truncated" {
	stream '1 1 t a' '2 2 t b' '3 4 t c' >whole.sp
	head -n -4 whole.sp >cut.sp
	refuses "cut short or an earlier stage failed" sp-aggregate cut.sp
	refuses "cut short" sp-aggregate <(cat cut.sp whole.sp)
	refuses "cut short" sp-aggregate <(head -c -1 cut.sp && cat whole.sp)
	sp-prune --allow-truncated cut.sp whole.sp 2>err | sp-aggregate -f tsv | columns symbol weight >out
	same "$(xargs <out)" 'b|4 c|4 a|2'
	contains "$(cat err)" "its last record may be incomplete and is left out"
}

@test "a failure reaches the end of a pipeline without pipefail" {
	stream '1 1 t a' >in.sp
	run -2 sh -c 'sp-prune in.sp missing.sp | sp-select . | sp-aggregate -o table.txt'
	[[ ! -e table.txt ]]
}

@test "samples leave a filter while its input is still open" {
	mkfifo pipe
	stream '1 1 t first' '2 1 t second' | sp-prune -c >in.sp
	sp-select --text . <pipe >out.sp &
	exec 7>pipe
	head -n -3 in.sp >&7
	timeout 20 sh -c 'until grep -q second out.sp; do sleep 0.05; done'
	tail -n 3 in.sp >&7
	exec 7>&-
	wait $!
}

@test "dictionaries are reset in an endless stream, and nothing is lost" {
	awk 'BEGIN { for (i = 0; i < 70000; i++) print i, i, "t/" i, "f" i % 7 ";main" }' |
		awk -f "$ROOT/tests/helpers/stream.awk" >in.sp
	sp-prune -c in.sp >compact.sp
	grep -qx '!reset' compact.sp
	sp-prune --text compact.sp | cmp - in.sp
	for name in in compact; do
		sp-window --every 1us $name.sp | sp-classify -r 'A: f[12]' | sp-prune --short |
			sp-aggregate --by class --inclusive -f tsv | columns class samples inclusive_weight >out
		same "$(xargs <out)" 'other|50000|1750005000 A|20000|699960000'
	done
}
