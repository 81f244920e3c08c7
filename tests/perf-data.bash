# Shared by the tests of the perf.data reader.

# recording [ARGUMENT]...: runs the Python on standard input with perf_data.py, into ./perf.data.
recording() {
	PYTHONPATH=$ROOT/tests python3 -B -c "from perf_data import *
$(cat)" "$@" >perf.data
}

# lines FIELD...: a line for each sample of the text on standard input. A FIELD is one of the
# sample's, or one of its frames', whose values are joined by ";".
lines() {
	awk -v wanted="$*" '
		function flush(i) {
			for (i = 1; in_sample && i <= count; i++)
				printf "%s%s", names[i] in value ? value[names[i]] : "-", i < count ? "|" : "\n"
			split("", value)
		}
		BEGIN { count = split(wanted, names, " ") }
		/^[^ ]/ { flush(); in_sample = $0 == "sample:"; next }
		{
			key = substr($1, 1, length($1) - 1)
			text = substr($0, index($0, ": ") + 2)
			if (key in value) text = value[key] ";" text
			value[key] = text
		}'
}

# decoded FIELDS [OPTION]...: the lines of ./perf.data. Messages go to ./stderr.
decoded() {
	sp-decode "${@:2}" perf.data 2>stderr | lines "$1"
}

# gives FIELDS EXPECTED [OPTION]...
gives() {
	local actual
	actual=$(decoded "$1" "${@:3}")
	same "$actual" "$2"
}
