# What the phone asks of the arm64 package.
load ../helpers/common

@test "sp is one static file, whose segments suit pages of 4 and 16 KB" {
	llvm-readelf --file-header --program-headers "$SAMPLEPIPE_INSTALLED/bin/sp" >headers
	grep -q 'Machine: *AArch64' headers
	run -1 grep -E 'INTERP|DYNAMIC' headers
	same "$(awk '$1 == "LOAD" { print $NF }' headers | sort -u)" 0x10000
}

@test "alone in a folder, with no environment and either size of page, it gives the table" {
	cp "$SAMPLEPIPE_INSTALLED/bin/sp" .
	for page_size in 4096 16384; do
		env -i "$(command -v qemu-aarch64)" -p $page_size ./sp decode --symdir "$FRAMELOOP/symbols" "$FRAMELOOP/oncpu.data" \
			'then' window --to-last retraceCall --tail 1s 'then' select thread~apply \
			'then' classify "$FRAMELOOP/layers.rules" 'then' aggregate --by layer --scale-to 3ms -f tsv -o table
		same "$(columns layer ms_per_frame <table | head -n 1)" 'driver|1.861'
	done
}

@test "it works where there is /data/local/tmp, and neither /tmp nor /proc" {
	((EUID == 0)) || skip "chroot needs root"
	qemu=$(command -v qemu-aarch64)
	mkdir -p phone/data/local/tmp
	{ echo "$qemu" && ldd "$qemu" | grep -o '/[^ ]*'; } | xargs cp --parents -t phone
	cp "$SAMPLEPIPE_INSTALLED/bin/sp" phone
	stream '1 1 t a' >phone/in.sp
	env -u TMPDIR chroot phone "$qemu" /sp window in.sp 'then' aggregate -f tsv -o table
	same "$(columns symbol <phone/table)" a
	rmdir phone/data/local/tmp
	refuses "cannot create a temporary file" env -u TMPDIR chroot phone "$qemu" /sp window in.sp
}
