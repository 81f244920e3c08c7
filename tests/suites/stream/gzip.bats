# gzip is read wherever zstd is.
load ../../helpers/common

STREAM=$FIXTURES/format-1/text.sp

@test "gzip is read as streams, recordings, rules and umr text" {
	gzip -c "$STREAM" | sp-prune | cmp - "$STREAM"
	gzip -1 <"$FRAMELOOP/zstd-fp.data" | sp-decode -c | cmp - <(sp-decode -c <"$FRAMELOOP/zstd-fp.data")
	gzip <"$FRAMELOOP/layers.rules" >rules
	sp-classify rules "$STREAM" | cmp - <(sp-classify "$FRAMELOOP/layers.rules" "$STREAM")
	gzip <"$FIXTURES/umr/blocks.txt" | sp-waves | cmp - <(sp-waves <"$FIXTURES/umr/blocks.txt")
}

@test "gzip members follow one another, even empty, padded or a byte at a time" {
	{ head -c 100 "$STREAM" | gzip && gzip </dev/null && tail -c +101 "$STREAM" | gzip; } >parts.gz
	head -c 512 /dev/zero >>parts.gz
	sp-prune parts.gz | cmp - "$STREAM"
	dd if=parts.gz bs=1 status=none | sp-prune | cmp - "$STREAM"
}

@test "cut or corrupt gzip is refused" {
	seq 20000 | sed 's/.*/main;f& 1/' | gzip >whole.gz
	for size in 3 10 20000 -1; do
		head -c $size whole.gz >cut.gz
		refuses "cut.gz: the gzip data is cut short" sp-decode cut.gz
	done
	sp-decode --allow-truncated cut.gz 2>said | sp-aggregate --by event -f tsv | columns samples >count
	same "$(cat count)" 20000
	same "$(grep -c 'the gzip data is cut short' said)" 1
	{ head -c -8 whole.gz && printf 12345678; } >wrong.gz
	refuses "corrupt gzip data (incorrect data check)" sp-decode wrong.gz
	cat whole.gz "$STREAM" >mixed.gz
	refuses "corrupt gzip data" sp-decode mixed.gz
}
