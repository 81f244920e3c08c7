#!/usr/bin/env bats
# jitdump files of node, against perf's own names after `perf inject --jit`.
load ../helpers/common
load ../helpers/decode

@test "every JIT frame of a node recording has the name that perf inject gives it" {
	needs perf node
	export HOME=$PWD
	cat >churn.js <<-'EOF'
		// Functions that are compiled, thrown away and replaced.
		let sum = 0;
		for (let round = 0; round < 150; round++) {
			const made = new Function(`return function made${round}(n) {
				let s = 0; for (let i = 0; i < n; i++) s += Math.sqrt(i * ${round}); return s; }`)();
			for (let i = 0; i < 20; i++) sum += made(40000);
			if (round % 10 == 0) gc();
		}
	EOF
	perf record -q -N -k mono -e cpu-clock:u -F 2000 -g -o perf.data node --perf-prof --expose-gc churn.js ||
		skip "no permission to profile"
	perf inject --jit -i perf.data -o injected.data || skip "this perf cannot inject jitdumps"
	perf script -i injected.data --no-inline -F period,ip,sym,dso | awk '
		/^ +[0-9]+ *$/ { weight = $1; depth = 0 }
		/^\t/ && !depth++ && /jitted-[0-9]+-[0-9]+\.so\)$/ {
			sub(/^[ \t]*[0-9a-f]+ /, ""); sub(/ \([^(]*$/, ""); sub(/ +$/, "")
			samples[$0]++; weights[$0] += weight
		}
		END { for (name in samples) printf "%s|%d|%.0f\n", name, samples[name], weights[name] }' | sort >expected
	(($(grep -c made expected) > 50))
	sp-decode perf.data | sp-select 'leaf file~jit-[0-9]+\.dump' | sp-aggregate --format tsv |
		columns symbol samples weight | sort | diff -u expected -
}
