# hold/sorter.h, against sort(1).
load ../../helpers/common

# sorts_like_sort BYTES...: for the lines in ./items.
sorts_like_sort() {
	LC_ALL=C sort -s -k 1,1n -k 2,2n items >expected
	for bytes; do
		sort-lines "$bytes" <items >sorted
		cmp sorted expected
	done
}

@test "items go by time, then rank, then arrival, in memory and through TMPDIR" {
	awk 'BEGIN { srand(1); for (i = 0; i < 3000; i++) print int(rand() * 50), int(rand() * 3), "item", i }' >items
	sorts_like_sort 1 700 20000 10000000
}

@test "times and ranks have all 64 bits" {
	for time in 18446744073709551615 9223372036854775808 4294967296 255 0; do
		printf '%s\n' "$time 18446744073709551615 a" "$time 4294967296 b" "$time 0 c"
	done >items
	sorts_like_sort 1 100 10000
}

@test "an item may be empty, or larger than the memory and the buffers" {
	awk 'BEGIN { for (text = "x"; length(text) < 200000;) text = text text
		for (i = 12; i > 0; i--) print i % 5, 0, substr(text, 1, i % 3 * 100000) }' >items
	sorts_like_sort 1 300000 10000000
}

@test "no items give none" {
	: >items
	sorts_like_sort 1
}

@test "TMPDIR is needed only past the memory, and is left empty" {
	seq -f '%g 0 item' 1000 -1 1 >items
	mkdir spill
	TMPDIR=spill sort-lines 1000 <items >spilled
	same "$(ls -A spill)" ''
	TMPDIR=absent sort-lines 1000000 <items | cmp - spilled
	TMPDIR=absent refuses TMPDIR sort-lines 1000 <items
}
