# Laws that hold for any stream, tried on seeded random ones.
load ../../helpers/common

SEEDS='1 2 3 4 5'

random_stream() {
	"$ROOT/tests/tools/random-stream" "$@"
}

# The rows of the streams named or on standard input, by thread and state.
totals() {
	sp-aggregate --by thread,state --sort key -f tsv "$@" | columns thread state samples weight
}

weights() {
	sp-aggregate --by thread,state --sort key -f tsv "$@" | columns thread state weight
}

@test "text to compact to text is the identity, and so is text to text" {
	for seed in $SEEDS; do
		random_stream "$seed" 500 >in.sp
		sp-prune in.sp | cmp - in.sp
		sp-prune -c in.sp | sp-prune | sp-prune --text | cmp - in.sp
	done
}

@test "a record is read alike wherever a read ends in it" {
	random_stream 1 40 >in.sp
	for size in 1 7 100; do
		dd if=in.sp bs=$size status=none | sp-prune -c | dd bs=$size status=none | sp-prune --text | cmp - in.sp
	done
}

@test "a pattern and its -v partition the weight" {
	for seed in $SEEDS; do
		random_stream "$seed" 300 >in.sp
		for pattern in draw 'leaf mode=kernel' 'not has main and cpu=1' 'kind~a or { main and not state=on-cpu }'; do
			sp-select "$pattern" in.sp >yes.sp
			sp-select -v -c "$pattern" in.sp >no.sp
			[[ $(totals yes.sp) != "$(totals in.sp)" ]]
			same "$(totals yes.sp no.sp)" "$(totals in.sp)"
		done
	done
}

@test "adjacent windows add up to the whole" {
	for seed in $SEEDS; do
		random_stream "$seed" 300 >in.sp
		# Both ends are included, so the windows meet where no on-CPU sample stands.
		middle=$((3000 + seed * 100))
		while grep -qx "  time: $middle" in.sp; do middle=$((middle + 1)); done
		sp-window --to "@$middle" in.sp >before.sp
		sp-window --from "@$middle" in.sp >after.sp
		same "$(weights before.sp after.sp)" "$(weights in.sp)"
	done
}

@test "slicing keeps samples, weight and order, and no piece leaves its slice" {
	for seed in $SEEDS; do
		random_stream "$seed" 300 >in.sp
		same "$(sp-window --split-at 'leaf draw' in.sp 2>/dev/null | totals)" "$(totals in.sp)"
		sp-window --every 150ns in.sp >out.sp
		same "$(totals out.sp)" "$(totals in.sp)"
		LC_ALL=C awk '$1 == "time:" { begin = end = $2 } $1 == "event_count:" { weight = $2 }
			$1 == "state:" { end += weight }
			$1 == "label.slice:" { seen++; if (end < last || begin < $2 * 150 || end > ($2 + 1) * 150) exit 1; last = end }
			END { if (seen < 300) exit 1 }' out.sp
	done
}

@test "pruning, classifying, symbolizing and merging conserve weight" {
	for seed in $SEEDS; do
		random_stream "$seed" 300 >in.sp
		expected=$(totals in.sp)
		same "$(sp-prune --hide main --collapse file~lib --leaf-at draw --short --show . in.sp | totals)" "$expected"
		same "$(sp-classify -r 'A: draw' -r 'B: cpu=1' in.sp | totals)" "$expected"
		same "$(sp-symbolize --inline --lines --object "libMobileGL=$FRAMELOOP/symbols/libMobileGL.so" in.sp | totals)" "$expected"
		same "$(sp-merge in.sp | totals)" "$expected"
	done
}

@test "a stream cut at any byte is never taken for whole" {
	random_stream 3 2 | sed 's/x\{300\}/x/' >text.sp
	sp-prune -c text.sp >compact.sp
	sp-prune -o packed.sp.zst text.sp
	python3 - <<'END'
import subprocess
for name in ("text.sp", "compact.sp", "packed.sp.zst"):
    whole = open(name, "rb").read()
    # Only a final LF may be missing, since editors drop it and nothing is lost with it.
    for size in range(len(whole) - (not name.endswith("zst"))):
        result = subprocess.run(["sp-prune"], input=whole[:size], capture_output=True)
        assert result.returncode == 2 and b"lost_situation" not in result.stdout, (name, size)
END
}
