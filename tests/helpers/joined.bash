# Shared by the tests of the join and of sp-record, which also load decode.bash.

# run_of: runs the Python on standard input with joined.py, into ./perf.data.
run_of() {
	PYTHONPATH=$ROOT/tests/helpers python3 -B -c "from joined import *
$(cat)" >perf.data
}

# One frame of the thread 10, which waits for the thread 11, as perf.data and trace.txt.
one_frame() {
	run_of <<<'write_one_frame()'
}

# pieces TID [FIELD]...: that thread's samples in the stream on standard input, by their beginning:
# its µs from the start, the weight in µs, and those fields.
pieces() {
	fields thread_id time event_count "${@:2}" | awk -F '|' -v OFS='|' -v tid="$1" '
		$1 == tid { $2 = $2 / 1000 - 1e8; $3 /= 1000; print }' | cut -d '|' -f 2- | sort -n
}
