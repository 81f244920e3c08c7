# sp-window --during sorts the markers, and sp-frames --marker streams them. Both have one set of
# rules for which markers are frames.
load ../../helpers/common
load ../../helpers/frames

# agree: they find the same frames, and at least two, among the events on standard input.
agree() {
	events | sp-decode -c >stream
	sp-window --during frame --text stream >sliced
	sp-frames --marker frame --text stream >framed
	spans slice: sliced >slices
	spans frame: framed >frames
	(($(wc -l <slices) > 1))
	diff slices frames
}

# spans RECORD FILE
spans() {
	awk -v wanted="$1" '/^[a-z]/ { record = $1 }
		record == wanted && $1 == "begin:" { begin = $2 }
		record == wanted && $1 == "end:" { print begin, $2 }' "$2" | sort -n
}

# random_markers SEED: 40 frames of one thread, among other markers. Some are nested, some touch
# the last, some lack their end, and one in ten is long.
random_markers() {
	python3 -c '
import random, sys
chance, time = random.Random(int(sys.argv[1])), 0
for number in range(40):
    length = chance.randrange(8, 20) * (200 if chance.random() < 0.1 else 1)
    ends = chance.random() > 0.1
    print(time, "game/7/7 B frame", number)
    if ends:
        print(time + chance.choice([0, 1]), "game/7/7 X 2", chance.choice(["frame inner", "frame 0", "work"]))
        print(time + length - 3, "game/7/7 X", chance.choice([1, 2]), chance.choice(["frame inner", "work"]))
        print(time + length, "game/7/7 E")
    time += length + chance.choice([0, 0, 5])
print(time + 1, "other/9/9 C tick 1")' "$1"
}

@test "--during and --marker agree on nested, touching and unfinished markers" {
	for seed in 1 2 3 4 5 6 7 8; do
		random_markers $seed | agree
	done
}

@test "--during and --marker agree on a last frame that hangs" {
	{ every 0 16 4 'game/7/7 X 5 frame' && printf '%s\n' '70 game/7/7 B frame' '5000 other/9/9 C tick 1'; } | agree
	same "$(tail -n 1 frames)" '1070000000 6000000000'
}

@test "--during and --marker agree on asynchronous markers that overlap" {
	printf '%s game/7/7 %s\n' 0 'S|7|frame|0' 16 'S|7|frame|1' 24 'F|7|frame|0' 32 'S|7|frame|2' \
		40 'F|7|frame|2' 56 'F|7|frame|1' | agree
	same "$(wc -l <frames)" 3
}
