# A port writes the bytes that Linux writes: streams, tables, pictures, warnings and statuses.
load ../helpers/common
load ../helpers/manual

# agree COMMAND...: runs an sp command line on both.
agree() {
	local status=0 native_status=0
	sp "$@" >port.out 2>port.err </dev/null || status=$?
	"$SAMPLEPIPE_NATIVE/bin/sp" "$@" >linux.out 2>linux.err </dev/null || native_status=$?
	echo "+ sp $*"
	diff linux.err port.err
	cmp linux.out port.out
	same "$status" "$native_status"
}

# recordings DIRECTORY...: the files that sp-decode reads, less the reference output.
recordings() {
	find "$@" -type f ! -name '*.tsv' ! -name 'LICENSE*' ! -name '*.md' ! -name 'SOURCES*' | sort |
		while read -r file; do
			[[ $file != *.txt.zst || ! -e ${file%%.txt.zst}.data ]] || continue
			"$SAMPLEPIPE_NATIVE/bin/sp-decode" --info "$file" &>/dev/null && echo "$file"
		done || true
}

# decodes_alike LEAST DIRECTORY...
decodes_alike() {
	local file count=0
	while read -r file; do
		agree decode -c --symdir "$FRAMELOOP/symbols" "$file"
		agree decode "$file" 'then' aggregate --by event,thread,symbol --inclusive
		count=$((count + 1))
	done < <(recordings "${@:2}")
	((count >= $1))
}

@test "the example recordings give the same streams and tables" {
	decodes_alike 4 "$FRAMELOOP"/*.data
	agree decode --symdir "$FRAMELOOP/symbols" "$FRAMELOOP/offcpu.data"
	agree decode --symdir "$FRAMELOOP/symbols" "$FRAMELOOP/oncpu.data" \
		'then' symbolize --symdir "$FRAMELOOP/symbols" --lines --inline
	grep -q 'source' port.out
}

@test "a file is read past 4 GB" {
	PYTHONPATH=$ROOT/tests/helpers python3 -B - <<-'END'
		from perf_data import *
		far = 5 << 30
		whole = linux([clock], [clock.comm("far"), clock.sample(1, [0x10], period=7)])
		at, size = struct.unpack_from("<2Q", whole, 40)
		table = struct.unpack_from("<4Q", whole, at + size)
		with open("sparse.data", "wb") as file:
		    file.write(whole[:40] + words(far + at) + whole[48:at])
		    file.seek(far + at)
		    file.write(whole[at : at + size] + words(far + table[0], table[1], far + table[2], table[3]))
		    file.write(whole[at + size + 32 :])
	END
	agree decode sparse.data 'then' aggregate --by thread -f tsv
	same "$(columns thread weight <port.out)" 'far|7'
}

@test "the corpus of recordings gives the same streams and tables" {
	needs_corpus
	decodes_alike 50 "$CORPUS"/corpus/{simpleperf,linux-perf,perf-script}
}

@test "the corpus of traces gives the same streams and tables" {
	needs_corpus
	decodes_alike 10 "$CORPUS"/corpus/traces "$CORPUS"/hitches
}

@test "the corpus of GPU samples gives the same streams" {
	needs_corpus
	for file in "$CORPUS"/corpus/amd-gpu/*/*; do
		agree waves "$file"
	done
}

@test "the cookbook's commands print and write the same" {
	shown_commands samplepipe.7 PROFILES | grep -vE 'perf record|sp.record' >commands
	for side in linux port; do
		cp -r "$FRAMELOOP" example
		(
			cd example
			[[ $side == port ]] || PATH=$SAMPLEPIPE_NATIVE/bin:$PATH
			number=0
			while read -r command; do
				number=$((number + 1))
				bash -c "$command" </dev/null >"$number.out" 2>errors || echo "status $?" >>"$number.out"
				sort errors >"$number.err" # a pipeline's programs warn in any order
			done <../commands
			rm errors
		)
		mv example $side
	done
	[[ -s port/10.out || -s port/11.out ]]
	diff -r linux port
}
