# sp-decode on tar and zip archives, and on files that only look like recordings.
load ../../helpers/common

perfetto() {
	PYTHONPATH=$ROOT/tests/helpers python3 -B -c "from perfetto import *; write($1)"
}

# json NAME: a trace with one marker of 2 microseconds.
json() { echo "[{\"ph\":\"X\",\"name\":\"$1\",\"pid\":1,\"tid\":1,\"ts\":1,\"dur\":2}]"; }

markers() { sp-decode "$@" | sp-markers -f tsv --sort key | columns marker total; }

@test "the one recording in an archive is read, however it was packed" {
	needs zip
	deep=$(printf 'folder/%.0s' {1..30})
	mkdir -p "in/$deep"
	json frame | gzip >"in/$deep/trace.json.gz"
	echo '{"name":"a package"}' >in/package.json
	echo 'version 2' >in/notes
	tar --format=gnu -cf gnu.tar in
	tar --format=pax -czf pax.tar.gz in
	zip -qr packed.zip in
	zip -qr0 stored.zip in
	zip -qr -fz zip64.zip in
	for archive in gnu.tar pax.tar.gz packed.zip stored.zip zip64.zip; do
		same "$(markers "$archive" 2>said)" 'frame|2000'
		contains "$(<said)" 'files that are no recordings are left out, 2 in all'
		same "$(markers < <(cat "$archive") 2>/dev/null)" 'frame|2000'
	done
}

@test "several recordings are read one after another, each under its name" {
	json first >a.json
	json second >b.json
	tar -cf both.tar a.json b.json
	same "$(markers both.tar)" $'first|2000\nsecond|2000'
	same "$(sp-decode both.tar | sed -n 's/^  input: //p')" $'both.tar!/a.json\nboth.tar!/b.json'
}

@test "the symbols in a Perfetto bundle name its trace's frames" {
	perfetto 'packet({61: {1: "/bin/game", 3: {1: 16, 2: {1: "draw"}}}}, sequence=None)' >symbols.pb
	perfetto 'packet({12: {17: strings("bin", "game"), 19: {1: 1, 7: [1, 2]}, 6: {1: 1, 3: 1, 4: 16}, 7: {1: 1, 2: 1}},
		59: {12: {1: {1: 1}}}}, sequence=2, flags=CLEARS), sample(10, 7, 1)' | gzip >trace.perfetto
	tar -cf bundle.tar symbols.pb trace.perfetto
	same "$(sp-decode bundle.tar | sp-export --format folded)" 'draw 1'
}

@test "an archive that is cut short, damaged or without a recording is refused" {
	needs zip
	json frame >trace.json
	seq 5000 >numbers
	tar -cf whole.tar trace.json numbers
	head -c 3000 whole.tar >short.tar
	refuses 'tar archive that is cut short or damaged at byte 3000' sp-decode short.tar
	same "$(markers --allow-truncated short.tar 2>/dev/null)" 'frame|2000'
	zip -q0 whole.zip trace.json
	head -c 100 whole.zip >short.zip
	refuses 'zip archive that is cut short or damaged' sp-decode short.zip
	LC_ALL=C sed s/frame/flame/ whole.zip >changed.zip
	refuses 'changed.zip!/trace.json is damaged' sp-decode changed.zip
	zip -q -P secret locked.zip trace.json
	refuses 'is encrypted' sp-decode locked.zip
	tar -cf nested.tar whole.tar whole.zip numbers
	refuses 'no recording or trace in it' sp-decode nested.tar
	echo 'recording: trace.json' >sp-record.txt
	tar -cf run.tar trace.json sp-record.txt
	refuses 'holds a directory from sp-record; unpack it' sp-decode run.tar
}

@test "text that only resembles perf script or folded stacks is refused" {
	while read -r text; do
		printf '%b' "$text" >other
		refuses 'is not a perf.data' sp-decode other
	done <<-'EOF'
		2: 4096 [5: 10240] @ 0x4a1010 0x4a2020\n1: 2048 [4: 10240] @ 0x4a3030\n
		worker 12 error: no disk\nworker 13 error: no disk\n
		frame 1: 16.6\nframe 2: 17.1\n
		1234  17:00:00.123456 read(3, "", 4) = 0\n
		cpu  10 0 20 300\ncpu0 10 0 20 300\n
	EOF
	echo 'heap profile: 3: 6144 [9: 20480] @ heap/1048576' >heap
	refuses 'is the text form of a pprof profile' sp-decode heap
}
