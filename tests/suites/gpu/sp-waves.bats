#!/usr/bin/env bats
# shellcheck disable=SC2154
load ../../helpers/common

UMR=$FIXTURES/umr

# hits FILE...: "symbol|address|stage|stage_source|hits" for each sampled address.
hits() {
	sp-waves "$@" | awk -F ': ' '
		$1 == "  event_count" { weight = $2 }
		$1 == "  label.stage" { stage = $2 }
		$1 == "  label.stage_source" { source = $2 }
		$1 == "  vaddr_in_file" { address = $2 }
		$1 == "  symbol" { sum[$2 "|" address "|" stage "|" source] += weight }
		END { for (key in sum) print key "|" sum[key] }' | LC_ALL=C sort
}

# wave NUMBER PC_LO [REGISTERS]: a block of the current layout, in VMID 3 unless REGISTERS differ.
wave() {
	printf 'se0.sh0.cu0.simd0.wave%d\nMain Registers:\n' "$1"
	printf '\tixSQ_WAVE_STATUS: 00012000 | ixSQ_WAVE_PC_LO: %08x | ixSQ_WAVE_PC_HI: 00000001 |\n' "0x$2"
	printf '\t%s |\n\n' "${3:-ixSQ_WAVE_HW_ID: 00300000}"
}

# found VMID START_LO SIZE LINE...: each line is "OFFSET WORD TEXT".
found() {
	local line offset word text
	printf 'PGM_MEM: (found shader at: %d@0x1%08x of %d bytes)\n' "$1" "0x$2" "$3"
	for line in "${@:4}"; do
		read -r offset word text <<<"$line"
		printf '    pgm[%d@0x1%08x + 0x%s ] = 0x%s\t%s\n' "$1" "0x$2" "$offset" "$word" "$text"
	done
	echo "End of disassembly."
}

@test "writes the code, and a sample for each wave" {
	{ wave 0 5004 && found 3 5000 16 "0 bf800000 s_nop 0" "4 c400180f exp mrt0 v0" "8 03020100 ;;" \
		"c bf810000 s_endpgm" "10 bf9f0000 ..."; } >one.txt
	run -0 --separate-stderr sp-waves one.txt
	id=$(sed -n 's/^  id: //p' <<<"$output")
	same "$output" "meta_info:
  trace_offcpu: false
  event_type: gpu-waves
  input: one.txt
  stream_version: 1
classes:
  name: stage
$(printf '  class: %s\n' pixel vertex compute hs gs es ls opaque)
  default: unknown
shader:
  id: $id
  name: shader 3@0x100005000
  vmid: 3
  start: 100005000
  size: 16
  stage: pixel
  stage_source: guessed
  instruction: 100005000 bf800000 s_nop 0
  instruction: 100005004 c400180f,03020100 exp mrt0 v0
  instruction: 10000500c bf810000 s_endpgm
sample:
  event_type: gpu-waves
  event_count: 1
  thread_id: 3
  thread_name: vmid 3
  label.stage: pixel
  label.stage_source: guessed
  vaddr_in_file: 100005004
  file: [amdgpu]
  symbol: shader 3@0x100005000
  shader_id: $id
lost_situation:
  sample_count: 1
  lost_count: 0"
	contains "$stderr" "the stage of 1 of 1 hits is guessed"
}

@test "blocks: waves without code are placed by the others, and strays are unknown" {
	run -0 --separate-stderr hits "$UMR/blocks.txt"
	same "$output" "shader 3@0x100004000|100004008|vertex|guessed|3
shader 3@0x100004000|100004014|vertex|guessed|1
unknown|100005004|unknown|none|1"
	contains "$stderr" "1 of 5 hits are in no known shader"
}

@test "a ring listing gives bounds and stages, before or after the waves" {
	expected="shader 3@0x100004000|100004008|vertex|umr|3
shader 3@0x100004000|100004014|vertex|umr|1
shader 3@0x100005000|100005004|pixel|umr|1"
	same "$(hits "$UMR/blocks.txt" "$UMR/ring.txt" 2>&1)" "$expected"
	same "$(hits "$UMR/ring.txt" "$UMR/blocks.txt" 2>&1)" "$expected"
	same "$(cat "$UMR/blocks.txt" "$UMR/ring.txt" | hits 2>&1)" "$expected"
}

@test "the old table and the old blocks; another VMID's shader claims nothing" {
	same "$(hits "$UMR/table.txt" "$UMR/ring.txt")" "shader 3@0x100005000|100005000|pixel|umr|1
shader 3@0x100005000|100005004|pixel|umr|1
unknown|100004008|unknown|none|1"
	same "$(hits "$UMR/old-bits.txt")" "unknown|100005000|unknown|none|1"
	same "$(hits "$UMR/old-bits.txt" "$UMR/ring.txt")" "shader 3@0x100005000|100005000|pixel|umr|1"
}

@test "from gfx10 on, the VMID is in HW_ID2, in every layout" {
	{
		echo "SE SA WGP SIMD WAVE# WAVE_STATUS PC_HI PC_LO INST_DW0 EXEC_HI EXEC_LO HW_ID1 HW_ID2"
		echo "0 0 1 0 0 00012000 00000001 00005004 c400180f 00000000 ffffffff 00700000 03000000"
		wave 0 5004 "ixSQ_WAVE_HW_ID1: 00700000 | ixSQ_WAVE_HW_ID2: 03000000"
		printf 'se0.sa0.wgp1.simd0.wave1\nMain Registers:\n pc_hi: 00000001 | pc_lo: 00005004 |\n'
		printf 'Wave_Status[00012000]:\nHW_ID1[00700000]:\nHW_ID2[03000000]:\n'
	} >gfx10.txt
	same "$(hits gfx10.txt "$UMR/ring.txt")" "shader 3@0x100005000|100005004|pixel|umr|3"
}

@test "a user queue's shaders are listed under VMID 0" {
	{ wave 0 5000 && found 0 5000 8 "0 bf800000 s_nop 0" && wave 1 5004; } >waves.txt
	printf '%s\n' "Shader from 0x0@[0x1000 + 0x0] at 0x0@0x100005000, type COMPUTE (2), size 8" \
		"pgm[0@0x100005000 + 0x0 ] = 0xbf800000 s_nop 0" \
		"pgm[0@0x100005000 + 0x4 ] = 0xbf810000 s_endpgm" >ring.txt
	same "$(hits waves.txt ring.txt)" "shader 3@0x100005000|100005000|compute|umr|1
shader 3@0x100005000|100005004|compute|umr|1"
	same "$(wave 0 5004 | hits - ring.txt)" "shader 0@0x100005000|100005004|compute|umr|1"
}

@test "the profiler's hits, under each of its headings" {
	same "$(hits "$UMR/profiler.txt" 2>&1)" "shader 3@0x100004000|100004000|vertex|umr|99
shader 3@0x100004000|100004008|vertex|umr|300
shader 3@0x100004000|10000400c|vertex|umr|100
shader 3@0x100004000|100004010|vertex|umr|200
shader 3@0x100004000|100004014|vertex|umr|299
shader 3@0x100004000|10000401c|vertex|umr|2
shader 3@0x100005000|100005004|pixel|umr|250"
	same "$(sed 's/Shader 0x3/Shader 3/; s/type: pixel/type: 2/' "$UMR/profiler.txt" | hits | tail -n 1)" \
		"shader 3@0x100005000|100005004|compute|umr|250"
	same "$(sed 's/, type: [a-z]*//' "$UMR/profiler.txt" | hits | tail -n 1)" \
		"shader 3@0x100005000|100005004|pixel|guessed|250"
}

@test "the profiler's total is kept when its rows fall short, and checked" {
	sed 's/total hits: 250/total hits: 260/' "$UMR/profiler.txt" >short.txt
	refuses "lacks some of its total hits" sp-waves short.txt
	same "$(sed '/^Pixel/i Sum mismatch: 250 != 260' short.txt | hits | tail -n 2)" \
		"shader 3@0x100005000|0|pixel|umr|10
shader 3@0x100005000|100005004|pixel|umr|250"
	sed 's/total hits: 250/total hits: 240/' "$UMR/profiler.txt" >long.txt
	refuses "more than the shader's total" sp-waves long.txt
	grep -v 'Shader 0x3@0x100005000' "$UMR/profiler.txt" >headless.txt
	refuses "lack their shader's heading" sp-waves headless.txt
	refuses "discarded its hits" sp-waves <<<"Profiler killed"
}

@test "stages have their shares, and --stage keeps one" {
	same "$(sp-waves "$UMR/profiler.txt" | sp-aggregate --format tsv --by stage |
		columns stage samples percent | head -n 3)" "vertex|1000|80.00
pixel|250|20.00
compute|0|0.00"
	same "$(hits --stage pixel "$UMR/profiler.txt")" "shader 3@0x100005000|100005004|pixel|umr|250"
	same "$(hits --stage gs "$UMR/profiler.txt" 2>&1)" "sp-waves: warning: no wave is in the stage gs"
}

@test "tainted waves are labelled and reported" {
	sed '/wave1$/a [WARNING]: THIS WAVE DATA IS POSSIBLY TAINTED BY A RACE CONDITION' \
		"$FIXTURES/umr/blocks.txt" >tainted.txt
	same "$(grep -c TAINTED tainted.txt)" 1
	run -0 --separate-stderr sp-waves tainted.txt
	contains "$stderr" "umr marks 1 of 5 waves as possibly tainted"
	same "$(grep -E '^sample:|tainted:' <<<"$output" | head -n 3 | xargs)" "sample: sample: label.tainted: true"
	same "$(sp-select 'not tainted=true' <<<"$output" | grep -c ^sample:)" 4
}

@test "garbage is counted and reported" {
	{
		cat "$UMR/table.txt"
		for registers in "bebebeef 00000001 00005000" "00012000 00000000 00000000" \
			"00012000 00000001 00005002" "00012000 00010000 00005000" "00012000 00000001"; do
			echo "0 0 2 0 0 $registers 00000000 00000000 ffffffff ffffffff 00300000"
		done
		wave 0 5000 "ixSQ_WAVE_HW_ID: bebebeef"
	} >racy.txt
	run -0 --separate-stderr sp-waves racy.txt
	same "$(tail -n 2 <<<"$output")" "  sample_count: 3
  lost_count: 6"
	contains "$stderr" "racy.txt: left out 6 of 9 waves as garbage"
}

@test "an address that is used again holds another shader" {
	{
		wave 0 5000 && found 3 5000 4 "0 bf800000 s_nop 0" && wave 1 5000
		wave 0 5000 && wave 1 5000 && found 3 5000 4 "0 bf810000 s_endpgm" && wave 2 5000
	} >twice.txt
	same "$(hits twice.txt 2>&1)" "shader 3@0x100005000 #2|100005000|unknown|none|3
shader 3@0x100005000|100005000|unknown|none|2"
	wave 0 5000 >>twice.txt
	contains "$(hits twice.txt 2>&1)" "1 hits are at addresses that held several shaders"
}

@test "a wave whose own code differs is not in the listed shader" {
	same "$(sed 's/0xd4080000/0xbf800001/' "$UMR/old-bits.txt" | hits - "$UMR/ring.txt")" \
		"unknown|100005000|unknown|none|1"
}

@test "a window that starts inside an instruction does not spoil the listing" {
	{
		wave 0 5010 && found 3 5000 32 "c 03020100 v_nonsense" "10 bf810000 s_endpgm"
		wave 1 5008 && found 3 5000 32 "8 c400180f exp mrt0 v0" "c 03020100 ;;"
	} >windows.txt
	same "$(sp-waves windows.txt | grep instruction:)" \
		"  instruction: 100005008 c400180f,03020100 exp mrt0 v0
  instruction: 100005010 bf810000 s_endpgm"
}

@test "colour, CRLF, a byte order mark, blank lines and umr's messages change nothing" {
	for name in blocks table old-bits profiler; do
		cat "$UMR/$name.txt" "$UMR/ring.txt" >clean.txt
		{
			printf '\xef\xbb\xbf[WARNING]: Rings are not halted!\n    1 samples left\r    0 samples left\r'
			sed -E 's/[0-9a-f]{8,}/\x1b[34;1m&\x1b[0m/g; s/\t/ \xc2\xa0/g; s/$/  \r\n/' clean.txt |
				sed -E '/pgm\[|shader\[/ s/ = 0/&[ERROR]: could not read\n/' | head -c -3
		} >untidy.txt
		same "$(sp-waves <untidy.txt 2>&1)" "$(sp-waves <clean.txt 2>&1)"
	done
}

@test "each file is a segment, in either encoding, and zstd is read" {
	zstd -q <"$UMR/blocks.txt" >a.zst
	cp "$UMR/profiler.txt" b.txt
	sp-waves -c a.zst b.txt -o out.zst
	same "$(sp-aggregate --format tsv --by input out.zst | columns input samples)" "b.txt|1250
a.zst|5"
	same "$(sp-select --text . out.zst)" "$(sp-waves a.zst b.txt)"
}

@test "no waves is a whole, empty stream with a warning" {
	for text in "No active waves!" "No active waves! (or GFXOFF was not disabled)" "No hits."; do
		run -0 --separate-stderr sp-waves <<<"$text"
		contains "$output" "sample_count: 0"
		same "$stderr" "sp-waves: warning: no waves were caught; run umr while the GPU is busy"
	done
	run -0 --separate-stderr sp-waves "$UMR/ring.txt"
	same "$(grep -c '^shader:' <<<"$output")" 2
	contains "$stderr" "lists shaders but no waves"
}

@test "input that is cut short is refused, or used with --allow-truncated" {
	head -n -2 "$UMR/blocks.txt" >registers.txt
	sed '/pgm\[.*0x10 /q' "$UMR/blocks.txt" >code.txt
	head -n 7 "$UMR/ring.txt" >ring.txt
	head -c -5 "$UMR/table.txt" >table.txt
	head -n 7 "$UMR/profiler.txt" >profiler.txt
	for name in registers code ring table profiler; do
		refuses "cut short" sp-waves "$name.txt" -o out
		[[ ! -e out ]]
	done
	run -0 --separate-stderr sp-waves --allow-truncated registers.txt
	contains "$output" "sample_count: 4"
	contains "$stderr" "cut short"
}

@test "other input is named for what it is" {
	: >empty
	refuses "empty is empty" sp-waves empty
	refuses 'it starts "hello"' sp-waves <<<hello
	refuses "read it with sp-decode" sp-waves "$FRAMELOOP/oncpu.data"
	sp-waves "$UMR/profiler.txt" >stream
	refuses "already a stream" sp-waves stream
	iconv -t UTF-16 "$UMR/blocks.txt" >wide
	refuses "UTF-16" sp-waves wide
	refuses "ends its lines with CR alone" sp-waves < <(tr '\n' '\r' <"$UMR/ring.txt")
	tail -n +2 "$UMR/table.txt" >rows
	refuses "rows:1: a row of waves comes before the table's header" sp-waves rows
}

@test "a huge size allocates nothing, and huge counts do not overflow" {
	{ wave 0 5000 && found 3 5000 900000000000000 "0 bf800000 s_nop 0"; } >huge.txt
	contains "$(sp-waves huge.txt | sp-annotate)" "900,000,000,000,000 bytes"
	sed 's/hits: 250/hits: 18446744073709551615/; s/  250 hits/18446744073709551615 hits/' \
		"$UMR/profiler.txt" >many.txt
	run -2 --separate-stderr sp-waves many.txt
	[[ $output != *lost_situation* ]]
}

@test "more shaders than the limit are refused" {
	seq 65537 | sed 's/.*/Shader from 0x3@[0x0 + 0x0] at 0x3@0x&00, type 0, size 4/' >many.txt
	echo "Done disassembly of shader" >>many.txt
	refuses "limit of 65536" sp-waves many.txt
}

@test "a long shader takes several records and lists whole" {
	mapfile -t lines < <(seq 0 4 9996 | awk '{ printf "%x bf800000 s_nop 0\n", $1 }')
	{ wave 0 7000 && printf '%s\n' "PGM_MEM: (found shader at: 3@0x100005000 of 10000 bytes)" &&
		printf '%s\n' "${lines[@]}" | sed -E 's/([^ ]*) /pgm[3@0x100005000 + 0x\1] = 0x/'; } |
		sp-waves >long
	same "$(grep -c '^shader:' long)" 3
	same "$(sp-annotate --format tsv long | columns samples | sort | uniq -c | xargs)" "2499 0 1 1"
}
