#!/usr/bin/env bats
# The fixtures are one made-up run, in the layout of rocprofv3's files.
load ../../helpers/common

CSV=$FIXTURES/rocprofv3/41_pc_sampling_stochastic.csv
KERNELS=$FIXTURES/rocprofv3/41_kernel_trace.csv
JSON=$FIXTURES/rocprofv3/41_results.json

# by KEYS FILE...
by() {
	# shellcheck disable=SC2086
	sp-waves "${@:2}" | sp-aggregate -f tsv --by "$1" | columns ${1//,/ } samples
}

@test "the CSV and the JSON give the same kernels, stalls, instructions and lines" {
	local keys=symbol,dispatch,stall,instruction_type,frame.instruction,source,frame.inlined_at
	local expected='blur(float*, int)|1|WAITCNT|-|s_waitcnt vmcnt(0)|/src/blur.cpp:3|-|2
blur(float*, int)|1|issued|VALU|v_add_f32_e32 v1, v2, v0|/src/math.h:9|/src/blur.cpp:2|1
sum(float*)|2|BARRIER_WAIT|-|s_barrier|-|-|1
sum(float*)|2|NO_INSTRUCTION_AVAILABLE|-|-|-|-|1'
	same "$(by $keys "$CSV" "$KERNELS" 2>&1)" "$expected"
	same "$(by $keys "$KERNELS" "$CSV" 2>&1)" "$expected"
	same "$(by $keys "$JSON" 2>&1)" "$expected"
}

@test "times are exact and in order" {
	for file in "$CSV" "$JSON"; do
		same "$(sp-waves "$file" | sed -n 's/^  time: 90071992547410//p' | xargs)" "01 03 05 21 23"
	done
}

@test "the JSON gives ELF addresses, and kernels by address when it has no dispatches" {
	sed 's/"kernel_dispatch"/"other"/' "$JSON" >plain.json
	same "$(by pid,symbol,file,address plain.json)" \
		'41|blur(float*, int)|/my app#offset=4096&size=900|1110|2
41|blur(float*, int)|/my app#offset=4096&size=900|1108|1
41|sum(float*)|[amdgpu]|104|1
41|unknown|[amdgpu]|7f544a44c000|1'
}

@test "host-trap samples have no stall" {
	sed 's/_stochastic"/_host_trap"/; s/"wave_issued":.*}},"inst/"x":0},"inst/' "$JSON" >trap.json
	sed -E 's/(,[^,]*){4}$//' "$CSV" >trap.csv
	same "$(by stage,event trap.json trap.csv "$KERNELS" | head -n 1)" 'compute|gpu-waves|10'
	sp-waves trap.json trap.csv >trap.sp
	run -1 grep stall trap.sp
}

@test "sp-annotate lists the sampled instructions, or their source" {
	same "$(sp-waves "$JSON" | sp-annotate -f tsv | columns address samples text source)" \
		'1108|1|v_add_f32_e32 v1, v2, v0|math.h:9
1110|2|s_waitcnt vmcnt(0)|blur.cpp:3
104|1|s_barrier|-
7f544a44c000|1|no code: rocprofv3 did not know this code|-'
	sp-waves -c "$CSV" "$KERNELS" | sp-merge >merged.sp
	same "$(sp-annotate -f tsv -e blur merged.sp | columns samples text)" \
		$'2|s_waitcnt vmcnt(0)\n1|v_add_f32_e32 v1, v2, v0'
	printf '%s\n' one two 'out[i] = in[i];' >blur.cpp
	contains "$(sp-annotate --source --source-dir . -f tsv merged.sp | columns samples text)" '2|out[i] = in[i];'
	contains "$(sp-annotate --source merged.sp)" "compile the kernel with -g"
}

@test "each process has its own dispatches" {
	cp "$CSV" "$KERNELS" .
	cp "$CSV" 42_pc_sampling_stochastic.csv
	sed 's/blur/sharpen/' "$KERNELS" >42_kernel_trace.csv
	same "$(by symbol 4*.csv)" $'sum(float*)|4\nblur(float*, int)|3\nsharpen(float*, int)|3'
	rm 42_kernel_trace.csv
	contains "$(by symbol 4*.csv 2>&1)" "42_pc_sampling_stochastic.csv: 5 of 5 samples are in no known kernel"
	{
		sed '$s/.*/]}},/' "$JSON"
		sed '1s/.*/{"metadata":{"pid":42},/; s/blur(/sharpen(/' "$JSON"
	} >both.json
	contains "$(by pid,symbol both.json)" $'41|blur(float*, int)|3\n42|sharpen(float*, int)|3'
}

@test "doubtful combinations are pointed out" {
	contains "$(by symbol "$CSV" "$KERNELS" "$JSON" 2>&1)" "hold the same samples"
	sed 's/,9007199/,8007199/g' "$KERNELS" >old.csv
	contains "$(by symbol "$CSV" old.csv 2>&1)" "5 of 5 samples are over a second from their dispatch"
	contains "$(sp-waves --stage pixel "$JSON" 2>&1)" "sample_count: 0"
	contains "$(head -n 1 "$CSV" | sp-waves 2>&1)" "has no PC samples"
	refuses "lists kernels but no samples" sp-waves "$KERNELS"
	refuses "read it with sp-waves" sp-decode "$CSV"
	refuses "read it with sp-waves" sp-decode "$JSON"
}

@test "a BOM, CRLF, no last newline, other columns and quotes in a name change nothing" {
	{
		printf '\xef\xbb\xbf'
		sed '1s/^/"New",/; 2,$s/^/"a "b" c",/; s/$/\r/' "$CSV" | head -c -2
	} >saved.csv
	same "$(by symbol,stall,source saved.csv "$KERNELS")" "$(by symbol,stall,source "$JSON")"
}

@test "damage is refused with its place" {
	while IFS='|' read -r file edit message; do
		sed "$edit" "${!file}" >damaged
		refuses "$message" sp-waves damaged
	done <<-'EOF'
		CSV|3s/^[0-9]*/9.0072E+15/|damaged:3: Sample_Timestamp is "9.0072E+15"
		CSV|4s/,4$//|damaged:4: this row does not have the 10 columns
		CSV|4s/$/,5/|damaged:4: this row does not have the 10 columns
		KERNELS|3s/,2,6/,1,6/|damaged:3: dispatch 1 was of another kernel
		JSON|13s/"timestamp"/"when"/|a sample has no "timestamp"
		JSON|13s/"dispatch_id":1/"dispatch_id":[]/|damaged:13: at byte
		JSON|13s/:264/:18446744073709551616/|damaged:13: at byte
		JSON|s/"inst_index":2/"inst_index":3/|has the "inst_index" 3
	EOF
}

@test "a cut file is an error, or gives its whole samples" {
	head -c -40 "$CSV" >cut.csv
	head -c -40 "$JSON" >cut.json
	refuses "cut.csv:6: the file is cut short" sp-waves cut.csv
	refuses "cut.json is cut short at byte" sp-waves cut.json
	for file in cut.csv cut.json; do
		same "$(by symbol --allow-truncated $file "$KERNELS")" $'blur(float*, int)|3\nsum(float*)|1'
	done
}

@test "there may be more dispatches than the dictionary holds" {
	{
		echo Sample_Timestamp,Dispatch_Id,Instruction
		seq 70000 | awk '{ print $1 "," $1 ",op" $1 % 3 }'
	} >many.csv
	same "$(sp-waves -c many.csv | sp-aggregate -f tsv --where dispatch=69998 --by frame.instruction |
		columns frame.instruction samples)" 'op2|1'
}
