#!/usr/bin/env bats
# Off-CPU tables of frameloop, from its perf.data and from simpleperf's text, in both encodings.
load ../../helpers/common

# each_form TABLE PIPELINE: the function PIPELINE turns each decoded form into the expected table.
each_form() {
	local expected=$FIXTURES/frameloop/$1.tsv input encoding names
	read -ra names <"$expected"
	cp -r "$FRAMELOOP"/{symbols,layers.rules} .
	for input in "$FRAMELOOP"/offcpu.{data,samples.zst} "$FIXTURES/frameloop/offcpu.txt.zst"; do
		for encoding in --text -c; do
			sp-decode "$encoding" "$input" |
				sp-symbolize --object libMobileGL=symbols/libMobileGL.so >decoded
			same "$("$2" <decoded | columns "${names[@]}")" "$(columns "${names[@]}" <"$expected")"
		done
	done
}

table() {
	sp-aggregate --format tsv --short "$@"
}

by_state() {
	table --by thread,state
}

by_wait_site() {
	sp-select tid=13791 | table --where state=off-cpu --by 'site=innermost 3 file~libMobileGL'
}

by_driver_caller() {
	sp-select 'thread~apply and state=on-cpu' | sp-classify layers.rules |
		table --where layer=driver --by 'entry=outermost frame.layer=driver' \
			--by 'caller=innermost file~libMobileGL above frame.layer=driver'
}

@test "each thread's time on and off the CPU" {
	each_form state by_state
}

@test "where the apply thread waits" {
	each_form waits by_wait_site
}

@test "who calls the driver" {
	each_form driver-callers by_driver_caller
}
