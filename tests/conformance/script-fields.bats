#!/usr/bin/env bats
# Every field of perf script, against the perf.data that it was printed from.
load ../helpers/common
load ../helpers/decode

setup_file() {
	needs perf cc
	cd "$BATS_FILE_TMPDIR" || return
	cc -O1 -g -fno-omit-frame-pointer -pthread -o odd "$FIXTURES/perf/odd-names.c"
	local options=(-q -e cpu-clock:u -F 1000 -k mono --sample-cpu -d -W --phys-data --data-page-size
		--code-page-size --intr-regs --user-regs)
	perf record "${options[@]}" -o flat.data ./odd || skip "perf may not record these fields here"
	perf record "${options[@]}" -g -o stacks.data ./odd
}

# samples FIELDS: those fields of each sample, and the leaf's symbol if it is the program's own.
samples() {
	# shellcheck disable=SC2086
	fields $1 symbol | sed -E 's/;.*//; /\|draw$/!s/[^|]*$//' | sort
}

# agrees FIELDS OPTION...: the text gives these fields as the recording has them, and no warning.
agrees() {
	local data
	for data in "$BATS_FILE_TMPDIR"/{flat,stacks}.data; do
		echo "perf script -i $data ${*:2}"
		[[ -e "${data##*/} $1" ]] || sp-decode "$data" 2>/dev/null | samples "$1" >"${data##*/} $1"
		grep -q 'draw$' "${data##*/} $1"
		perf script -i "$data" --ns "${@:2}" >text
		sp-decode text 2>messages | samples "$1" | diff "${data##*/} $1" -
		same "$(<messages)" ""
	done
}

EXTRAS=(tod misc addr data_src weight ins_lat phys_addr data_page_size code_page_size iregs uregs insn
	insnlen srcline srccode flags ipc metric bpf-output brstack brstacksym callindent pid)

@test "no added field changes a sample" {
	all=$(IFS=, && echo "${EXTRAS[*]}")
	for field in "${EXTRAS[@]}" "${all//,/,+}"; do
		agrees 'thread_name thread_id cpu time event_count event_type' -F "+$field"
	done
}

@test "nor does one where there is no time, event or file" {
	for field in tod misc addr data_src weight phys_addr code_page_size uregs insn flags pid cpu; do
		agrees 'thread_name thread_id event_count event_type' -F "comm,tid,period,event,ip,sym,dso,$field"
		agrees 'thread_name thread_id' -F "comm,tid,event,ip,sym,$field"
		agrees 'thread_name thread_id event_count' -F "comm,tid,period,ip,sym,$field"
		agrees 'thread_name thread_id time' -F "comm,tid,time,ip,sym,$field"
	done
}

@test "-L gives the same threads and CPUs" {
	for fields in +cpu +pid +misc +tod -time -time,-period -time,-event; do
		agrees 'thread_name thread_id cpu' -L -F "$fields"
	done
}
