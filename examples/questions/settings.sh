# shellcheck shell=sh
# Read by every question. Its arguments are sp-decode's; with none, it asks about the example.
set -eu

here=$(dirname "$0")
PATH=$PATH:$here/../../build/bin

if [ $# -eq 0 ]; then
	example=$here/../frameloop
	set -- --symdir "$example/symbols" "$example/${example_recording:-oncpu.data}"
	: "${THREAD:=thread~apply}" "${FRAMES:=300}" "${OWN:=file~libMobileGL}"
	: "${RULES:=$example/layers.rules}" "${COMPONENTS:=$example/components.rules}"
	: "${LAYER:=backend}" "${FUNCTION:=ApplyOne}"
	: "${ALLOCATOR:=alloc_pages}" # the example never calls malloc, but its page faults allocate
fi
: "${THREAD:=thread~.}" "${DRIVER:=driver}"
: "${ALLOCATOR:=^(__libc_|je_|scudo_)?(malloc|calloc|realloc)\$|^operator new}"

# table KEY-OPTION...: sp-aggregate, in FORMAT.
table() {
	sp-aggregate --short --format "${FORMAT:-table}" "$@"
}

# The same, with milliseconds per frame when FRAMES is known.
per_frame() {
	table ${FRAMES:+--frames "$FRAMES"} "$@"
}
