# The programs that .ci/install-consumers installs.
CONSUMERS=${SAMPLEPIPE_CONSUMERS:-$ROOT/build/consumers}
PATH=$PATH:$CONSUMERS/bin

needs_browser() {
	needs node chromium
	[[ -d $CONSUMERS/node_modules/playwright-core ]] || skip "run .ci/install-consumers"
}

# browse FILE[#FRAGMENT] STEP...: see browser.cjs.
browse() {
	CHROMIUM=$(command -v chromium) NODE_PATH=$CONSUMERS/node_modules \
		node "$ROOT/tests/conformance/browser.cjs" "$(mktemp -d -p "$PWD")" \
		"file://$(realpath -ms "${1%%#*}")${1#"${1%%#*}"}" "${@:2}"
}
