load ../../helpers/common

@test "equal samples become one, with their count and squares; spans add up" {
	{
		stream '10 3 t/1 a;b cpu=1 label.slice=0 label.layer=x' '30 4 t/2 a;b cpu=2 label.slice=1 label.layer=x'
		stream '100 5 t/3 a;b label.layer=x' '105 5 t/3 a;b label.layer=x'
	} | sp-merge >out.sp
	same "$(cat out.sp)" "\
meta_info:
  trace_offcpu: false
  event_type: cpu-clock
  stream_version: 1
sample:
  event_type: cpu-clock
  event_count: 17
  sample_count: 4
  weight_squares: 75
  thread_name: t
  label.layer: x
  vaddr_in_file: 0
  file: app
  symbol: a
  callchain:
    vaddr_in_file: 0
    file: app
    symbol: b
span:
  begin: 0
  end: 25
lost_situation:
  sample_count: 4
  lost_count: 0"
}

@test "any grouping gives the same stream, and the tables of the concatenation" {
	for name in oncpu offcpu zstd-fp; do
		sp-decode -c --symdir "$FRAMELOOP/symbols" "$FRAMELOOP/$name.data" |
			sp-classify "$FRAMELOOP/layers.rules" >$name.sp
	done
	sp-merge oncpu.sp offcpu.sp zstd-fp.sp >flat.sp
	sp-merge oncpu.sp offcpu.sp | sp-merge - zstd-fp.sp | cmp - flat.sp
	sp-merge offcpu.sp zstd-fp.sp | sp-merge oncpu.sp - | cmp - flat.sp
	for keys in thread,state,layer wait,mode,file symbol; do
		table=(sp-aggregate -f tsv --by "$keys" --inclusive --frame-time 5ms)
		cmp <("${table[@]}" flat.sp) <("${table[@]}" oncpu.sp offcpu.sp zstd-fp.sp)
	done
}

@test "--addresses keeps addresses and binaries" {
	sp-decode -c "$FRAMELOOP/oncpu.data" >in.sp
	table() {
		sp-symbolize --symdir "$FRAMELOOP/symbols" | sp-aggregate -f tsv --by symbol,address
	}
	same "$(sp-merge --addresses in.sp in.sp | table)" "$(cat in.sp in.sp | table)"
}

@test "--addresses refuses two builds of one file" {
	for id in aa bb; do
		stream '1 1 t a' | sed "s/^sample:/binary:\n  path: app\n  build_id: $id\n&/" >$id.sp
	done
	refuses "app is not the same build" sp-merge --addresses aa.sp bb.sp
	same "$(sp-merge aa.sp bb.sp | sp-aggregate -f tsv | columns samples)" 2
}

@test "a frame known as the kernel's only by its address stays so" {
	stream '1 1 t a@[ext4]' | sed 's/vaddr_in_file: 10/vaddr_in_file: ffffffffc0000010/' | sp-merge >out.sp
	same "$(sp-aggregate --by mode -f tsv out.sp | columns mode)" kernel
}
