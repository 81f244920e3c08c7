# Runs graphical programs as an ordinary user, on an X server of their own. For the conformance
# tests and the benchmark. Set ROOT and BUILD first.

# As root, it also gives the command's own session the first claim on the cores.
as_user() {
	if ((UID)); then
		"$@"
	else
		# shellcheck disable=SC2016
		setsid -w sh -c '{ echo -15 >/proc/self/autogroup; } 2>/dev/null; exec "$@"' sh \
			setpriv --reuid nobody --regid nogroup --clear-groups "$@"
	fi
}

# Makes $PLAYGROUND, which that user may write, with the programs and stutter in it, and starts Xvfb.
# It is on a disk, since stutter's reads must block.
start_display() {
	PLAYGROUND=$(mktemp -d /var/tmp/samplepipe-XXXXXX)
	mkdir "$PLAYGROUND/bin" "$PLAYGROUND/lib"
	cp "$BUILD"/bin/sp{,-record,-why} "$PLAYGROUND/bin"
	cp -r "$BUILD/lib/samplepipe" "$PLAYGROUND/lib"
	cp "$ROOT"/examples/stutter/{stutter.c,Makefile} "$PLAYGROUND"
	make -s -C "$PLAYGROUND"
	cc -O1 -o "$PLAYGROUND/refuse-perf" "$ROOT/tests/fixtures/record/refuse-perf.c"
	chmod -R a+rwX "$PLAYGROUND"
	# shellcheck disable=SC2016
	as_user sh -c 'cd "$1" && echo $$ >server.pid && exec Xvfb -displayfd 4 -nolisten tcp -screen 0 1024x768x24 4>display' \
		sh "$PLAYGROUND" >/dev/null 2>&1 3>&- &
	# shellcheck disable=SC2016
	timeout 60 sh -c 'until [ -s "$1" ]; do sleep 0.1; done' sh "$PLAYGROUND/display"
	DISPLAY=:$(<"$PLAYGROUND/display")
	STUTTER_DISPLAY_PID=$(<"$PLAYGROUND/server.pid")
	export PLAYGROUND DISPLAY STUTTER_DISPLAY_PID LIBGL_ALWAYS_SOFTWARE=1
	unset WAYLAND_DISPLAY
}

enter_playground() {
	cd "$PLAYGROUND" || return
	export HOME=$PLAYGROUND TMPDIR=$PLAYGROUND XDG_RUNTIME_DIR=$PLAYGROUND PATH=$PLAYGROUND/bin:$PATH
}

stop_display() {
	[[ -n ${PLAYGROUND:-} ]] || return 0
	kill -CONT "$STUTTER_DISPLAY_PID"
	kill "$STUTTER_DISPLAY_PID"
	rm -rf "$PLAYGROUND"
}

# Whether a busy program gets nearly all of each core.
machine_is_quiet() {
	as_user /usr/bin/python3 -c 'import multiprocessing, os, sys, time
def share(_):
    wall, cpu = time.monotonic(), time.process_time()
    while time.monotonic() < wall + 0.5:
        pass
    return (time.process_time() - cpu) / 0.5
cores = min(len(os.sched_getaffinity(0)), 2)
sys.exit(min(multiprocessing.get_context("fork").Pool(cores).map(share, range(cores), 1)) < 0.85)'
}
