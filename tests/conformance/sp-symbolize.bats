#!/usr/bin/env bats
load ../helpers/common

teardown() {
	[[ -z ${server:-} ]] || kill "$server"
}

# sweep COMPILER...: every third byte of an optimised C++ program agrees with llvm-symbolizer.
sweep() {
	needs "$1" llvm-symbolizer
	"$@" -O2 -g -o program "$FIXTURES/symbols/sweep.cc"
	seq 0 3 120000 | xargs printf '%x\n' >addresses
	run -0 "$FIXTURES/symbols/agree-with-llvm" program <addresses
	local count depth
	read -r count depth <<<"$output"
	((count > 1000 && depth > 5))
}

@test "sweep: gcc, x86-64" {
	sweep g++
}

@test "sweep: gcc, x86-64, DWARF 4 and link-time optimisation" {
	sweep g++ -gdwarf-4 -flto
}

@test "sweep: clang, x86-64, with discarded functions" {
	sweep clang++ -fuse-ld=lld -ffunction-sections -Wl,--gc-sections
}

@test "sweep: gcc, aarch64" {
	sweep aarch64-linux-gnu-g++
}

@test "sweep: clang, aarch64, DWARF 4" {
	needs aarch64-linux-gnu-g++
	sweep clang++ --target=aarch64-linux-gnu -fuse-ld=lld -gdwarf-4
}

@test "aarch64 stacks with signed return addresses unwind as libgcc unwinds them" {
	needs aarch64-linux-gnu-gcc qemu-aarch64
	aarch64-linux-gnu-gcc -O2 -static -mbranch-protection=pac-ret+leaf -o interrupted \
		"$FIXTURES/symbols/interrupted.c"
	qemu-aarch64 ./interrupted >dumps 2>expected
	(($(wc -l <expected) >= 100))
	unwind-dumps <dumps >actual
	# libgcc gives up in the PLT, which has no rules. There only the root can be compared.
	same "$(paste expected actual | awk -F '\t' '$1 != $2 && split($1, words, " ") > 3')" ""
	same "$(awk '{ print $(NF - 1), $NF }' actual | sort -u)" \
		"$(awk 'NF > 3 { print $(NF - 1), $NF }' expected | sort -u)"
}

@test "a debuginfod server is asked only under --debuginfod" {
	/sbin/ldconfig -p | grep libdebuginfod.so.1 >/dev/null || skip "libdebuginfod is not installed"
	install -D "$FRAMELOOP/symbols/libMobileGL.so" served/buildid/54f0db78414d8be5/debuginfo
	python3 -u -m http.server --bind 127.0.0.1 --directory served 0 >banner 2>requests 3>&- &
	server=$!
	until grep -q port banner; do
		kill -0 "$server"
		sleep 0.1
	done
	DEBUGINFOD_URLS=http://127.0.0.1:$(sed -n 's/.* port \([0-9]*\).*/\1/p' banner)
	export DEBUGINFOD_URLS DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1

	sp-decode -c "$FRAMELOOP/oncpu.data" | sp-symbolize --inline --lines >without
	[[ ! -s requests ]]
	run -1 grep BindTextures without
	sp-symbolize --debuginfod --inline without | grep BindTextures
	grep 'GET /buildid/54f0db78414d8be5/debuginfo' requests
}
