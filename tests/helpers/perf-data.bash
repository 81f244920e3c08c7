# Shared by the tests of the perf.data reader, which also load decode.bash.

# recording [ARGUMENT]...: runs the Python on standard input with perf_data.py, into ./perf.data.
recording() {
	PYTHONPATH=$ROOT/tests/helpers python3 -B -c "from perf_data import *
$(cat)" "$@" >perf.data
}

# decoded FIELDS [OPTION]...: those fields of the samples of ./perf.data. Messages go to ./stderr.
decoded() {
	sp-decode "${@:2}" perf.data 2>stderr | fields "$1"
}

# gives FIELDS EXPECTED [OPTION]...
gives() {
	local actual
	actual=$(decoded "$1" "${@:3}")
	same "$actual" "$2"
}
