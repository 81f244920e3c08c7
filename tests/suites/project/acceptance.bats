# The tables that an independent script computed from simpleperf's own reports of frameloop.
load ../../helpers/common

# agrees NAME: the TSV on standard input has that expected table's columns and rows, in its order.
agrees() {
	local expected=$FIXTURES/frameloop/$1.tsv names
	read -ra names <"$expected"
	cat >actual.tsv
	same "$(columns "${names[@]}" <actual.tsv | grep -vE '(\|0|\|0.00){3}(\|0)?$')" \
		"$(columns "${names[@]}" <"$expected")"
}

table() {
	sp-aggregate --format tsv --short "$@"
}

# on_cpu_rows COMMAND...: the command writes the stream of oncpu.data.
on_cpu_rows() {
	local layers=$FRAMELOOP/layers.rules
	"$@" | sp-select thread~apply | sp-classify "$layers" | table --by layer | agrees layers
	"$@" | sp-window --to-last retrace::retraceCall --tail 1s | sp-classify "$layers" |
		table --by thread,layer | agrees layers-tail
	"$@" | sp-classify "$FRAMELOOP/components.rules" | table --by component --inclusive |
		agrees components
	"$@" | sp-select thread~apply | sp-classify "$layers" | table --where layer=backend \
		--by 'owner=innermost frame.layer=backend' --by 'entry=outermost frame.layer=backend' |
		agrees layer-detail
	"$@" | sp-select thread~apply | table --where ApplyOne --by 'callee=callees ApplyOne' |
		agrees callees
}

# off_cpu_rows COMMAND...: the command writes the stream of offcpu.data.
off_cpu_rows() {
	"$@" | table --by thread,state | agrees state
	"$@" | sp-select 'thread~apply and state=on-cpu' | sp-classify "$FRAMELOOP/layers.rules" |
		table --where layer=driver --by 'entry=outermost frame.layer=driver' \
			--by 'caller=innermost file~libMobileGL above frame.layer=driver' | agrees driver-callers
}

decode() {
	sp-decode --symdir "$FRAMELOOP/symbols" "$@"
}

@test "on-CPU tables, as text" {
	on_cpu_rows decode "$FRAMELOOP/oncpu.data"
}

@test "on-CPU tables, compact" {
	on_cpu_rows decode -c "$FRAMELOOP/oncpu.data"
}

@test "on-CPU tables from simpleperf's own text, without sp-decode" {
	on_cpu_rows zstd -dc "$FIXTURES/frameloop/oncpu.txt.zst"
}

@test "off-CPU tables, in both encodings and from simpleperf's text" {
	off_cpu_rows decode "$FRAMELOOP/offcpu.data"
	off_cpu_rows decode -c "$FRAMELOOP/offcpu.data"
	off_cpu_rows sp-decode "$FIXTURES/frameloop/offcpu.txt.zst"
}

@test "waits and containers, symbolized on the desktop" {
	object=libMobileGL=$FRAMELOOP/symbols/libMobileGL.so
	for encoding in --text -c; do
		sp-decode $encoding "$FRAMELOOP/offcpu.samples.zst" | sp-symbolize --object "$object" |
			sp-select tid=13791 |
			table --where state=off-cpu --by 'site=innermost 3 file~libMobileGL' | agrees waits
		sp-symbolize $encoding --object "$object" --bias segment "$FRAMELOOP/container.samples.zst" |
			sp-select 'leaf file~libMobileGL' | table --by symbol | agrees container
		decode $encoding "$FRAMELOOP/container.data" | sp-select 'leaf file~libMobileGL' |
			table --by symbol | agrees container
	done
}

@test "slices find the 300 frames, and the shader compile in 12 of them" {
	decode -c "$FRAMELOOP/offcpu.data" | sp-window --split-at 'state=off-cpu and WaitForPresent' |
		sp-classify "$FRAMELOOP/layers.rules" >frames.sp
	# The 300 frames end at the markers; the teardown after the last is one more slice.
	grep -qx '  slices: 301' frames.sp
	same "$(table --where compile_shader --by slice --sort key frames.sp | columns slice | wc -l)" 12
	sp-select state=on-cpu frames.sp | table --by layer --per slice | columns layer p50 p99 >spread
	IFS='|' read -r _ p50 p99 < <(grep '^driver|' spread)
	((p50 < 3000000 && p99 > 8000000))
}

@test "the gate passes a recording against itself, and catches the shader compile" {
	decode -c "$FRAMELOOP/oncpu.data" | sp-classify "$FRAMELOOP/layers.rules" >new.sp
	sp-select -v compile_shader new.sp >base.sp
	sp-diff --by layer --frames 300 --fail-above 0% new.sp new.sp
	run -1 --separate-stderr sp-diff --by layer --frames 300 --fail-above 5% base.sp new.sp
	# shellcheck disable=SC2154
	same "${stderr_lines[*]:1}" "sp-diff: gate failed: driver, cpu-clock grew from 1.541 to 1.859 ms per frame"
}

@test "make demo prints the layer table" {
	run -0 --separate-stderr make -s -C "$ROOT" BUILD="$BUILD" demo
	same "${lines[-6]}" '62.04%  ████████████     1.861  297.00 ms    1,188  driver'
}
