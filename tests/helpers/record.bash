# For the tests of sp-record.

# The stream, without the name of its input.
decoded() {
	sp-decode "$@" | grep -v '^  input: ' || echo "nothing from $*"
}

# interrupt_when FILE COMMAND...: runs it, and sends it Ctrl-C once the file exists.
interrupt_when() {
	"${@:2}" 3>&- &
	timeout 60 sh -c 'until [ -e "$1" ]; do sleep 0.05; done' sh "$1"
	kill -INT $!
	wait $!
}
