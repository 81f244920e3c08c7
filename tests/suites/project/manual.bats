# The manual, --help and the programs agree.
load ../../helpers/common
load ../../helpers/manual

programs() {
	basename -s .c "$ROOT"/filters/*.c
}

@test "samplepipe(7)'s questions about frames run" {
	shown_commands samplepipe.7 'LATE FRAMES' | FRAMELOOP=$ROOT/examples/stutter run_in_example
}

@test "the cookbook's commands run" {
	shown_commands samplepipe.7 PROFILES | grep -v 'perf record' | run_in_example
}

@test "the cookbook's simpleperf commands are those that made the example recordings" {
	shown_commands samplepipe.7 PROFILES | grep ^simpleperf | tr -s ' ' >commands
	same "$(wc -l <commands)" 2
	while read -r command; do
		name=$(grep -o '[a-z]*\.data' <<<"$command")
		contains "$(tr -cs '[:graph:]' ' ' <"$FRAMELOOP/$name" | sed 's/ @ / /g')" "$command"
		contains "$(sp-decode --info "$FRAMELOOP/$name")" simpleperf
	done <commands
}

@test "the README's pipelines run, and its tables are the demo's" {
	mkdir examples
	cp -r "$ROOT/examples/stutter" examples
	readme_commands | grep '^sp[- ]' | grep -vE './game|trace.pftrace' | run_in_example
	make -s -C "$ROOT" BUILD="$BUILD" demo >printed
	contains "$(cat printed)" serialize_world
	contains "$(cat "$ROOT/README.md")" "$(sed '/^cpu-clock:/,$d' printed)"
	contains "$(cat "$ROOT/README.md")" "$(sed -n '/^cpu-clock:/,$p' printed)"
}

@test "the README's make goals exist" {
	grep -ohE 'make( [a-z][a-z0-9-]+)+($|`| [A-Z#]|  )' "$ROOT"/{,common/,build-aux/ports/}README.md |
		grep -oE ' [a-z][a-z0-9-]+' | tr -d ' ' | sort -u >named
	make -C "$ROOT" --dry-run --print-data-base clean | grep -oE '^[a-z0-9-]+:' | tr -d : | sort -u >defined
	grep -qx demo named
	same "$(comm -23 named defined)" ''
}

@test "the text filters' manual examples run" {
	for name in select prune classify window aggregate diff merge; do
		shown_commands sp-$name.1 EXAMPLES
		shown_commands sp-$name.1 DESCRIPTION | sed -n 's/^\$ //p'
	done | run_in_example
}

@test "each program's page names exactly the options of its --help" {
	common='allow-truncated|compact|completion|help|output|text|version'
	for program in $(programs); do
		"$program" --help | sed -nE 's/^  (-., |    )--([a-z-]+).*/\2/p' | sed -E "/^($common)$/d" | sort >help
		grep -E '^\.(It )?Fl' "$ROOT/man/$program.1" | grep -oE ' -[a-z-]+' | cut -c3- | sed -E "/^($common)$/d" | sort -u >page
		same "$program lacks: $(comm -23 help page)" "$program lacks: "
		{ grep '^\.It Fl' "$ROOT/man/$program.1" | grep -oE ' -[a-z-]+' || true; } | cut -c3- | sed -E "/^($common)$/d" | sort -u >page
		same "$program invents: $(comm -13 help page)" "$program invents: "
	done
}

@test "every program has --version and an example, and refuses unknown and abbreviated options" {
	for program in $(programs); do
		[[ $("$program" --version) =~ ^$program.*[0-9]+\.[0-9]+\.[0-9]+$ ]]
		contains "$("$program" --help | sed -n '/^Example:/,+1p')" "$program"
		refuses "unknown option --frobnicate" "$program" --frobnicate
		refuses "did you mean --output?" "$program" --outp x
	done
}

@test "bash completes options and their choices" {
	completions() {
		bash -c 'eval "$(sp-aggregate --completion bash)"
			COMP_WORDS=(sp-aggregate "$@") COMP_CWORD=$#
			$(complete -p sp-aggregate | sed "s/.*-F \([^ ]*\).*/\1/") sp-aggregate "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
			echo "${COMPREPLY[*]}"' bash "$@"
	}
	same "$(completions --fra)" '--frames --frame-time'
	same "$(completions --format t)" 'table tsv'
}

@test "-f, -b and -n work wherever their long forms do" {
	for program in $(basename -s .c "$ROOT"/filters/*.c); do "$program" --help; done >help
	grep -q -e '-f, --format' help
	run -1 grep -E '^ +--(format|by|top)( |$)' help
}
