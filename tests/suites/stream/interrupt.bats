# Ctrl-C, which a terminal sends to every program of a pipeline.
load ../../helpers/common

teardown() {
	[[ -z ${group:-} ]] || kill -KILL -- -"$group" 2>/dev/null || true
}

# start COMMAND: in a process group of its own, as a terminal's job is.
start() {
	perl -e '$SIG{INT} = "DEFAULT"; setpgrp; exec @ARGV' bash -o pipefail -c "$1" >out 2>errors 3>&- &
	group=$!
}

press_ctrl_c() {
	kill -INT -- -"$group"
}

# ends_with STATUS
ends_with() {
	local status=0
	wait "$group" || status=$?
	same "$status" "$1"
}

# More than a pipe holds, so whoever has written it knows that the reader is at work.
much_text() {
	seq 40000 | sed 's/.*/main;before 1/'
}

@test "filters that read a pipe outlast Ctrl-C, and finish when the recorder does" {
	for filters in 'sp-decode | sp-select main | sp-aggregate -f tsv' 'sp decode then select main then aggregate -f tsv'; do
		rm -f recorder && mkfifo recorder
		start "trap : INT; exec <recorder; $filters"
		exec {feed}>recorder
		much_text >&$feed
		press_ctrl_c
		echo 'main;after 7' >&$feed
		exec {feed}>&-
		ends_with 0
		same "$(columns symbol weight <out)" $'before|40000\nafter|7'
	done
}

@test "a second Ctrl-C ends a filter that reads a pipe, and leaves no file" {
	mkfifo recorder
	mkdir made
	start 'exec sp-decode -o made/out.sp <recorder'
	exec {feed}>recorder
	much_text >&$feed
	press_ctrl_c
	much_text >&$feed
	press_ctrl_c
	ends_with 130
	same "$(ls -A made)$(cat errors)" ''
}

@test "a filter that reads a file stops at the first Ctrl-C, and no table comes of the part" {
	much_text >folded
	mkfifo stream
	start 'exec sp-decode folded >stream'
	exec {reader}<stream
	head -c 100000 <&$reader >part
	press_ctrl_c
	ends_with 130
	cat <&$reader >>part
	refuses "an earlier stage failed" sp-aggregate part
}

@test "a filter whose input Ctrl-C has cut short ends as interrupted" {
	mkfifo recorder
	start 'exec sp-aggregate <recorder'
	exec {feed}>recorder
	much_text | sp-decode | head -n -20 >&$feed
	press_ctrl_c
	exec {feed}>&-
	ends_with 130
	same "$(cat out)" ''
}
