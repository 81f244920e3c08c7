# Helpers for tests that run the commands in the manual.

# shown_commands PAGE SECTION: the literal displays in that section of a man page, a command a line.
shown_commands() {
	awk -v section=".Sh $2" '/^\.Sh / { wanted = $0 == section } /^\.Ed/ { shown = 0 }
		wanted && shown { print } /^\.Bd -literal/ { shown = 1 }' "$ROOT/man/$1" | sed 's/\\e/\\/g' | join_lines
}

# readme_commands: the same for the README's blocks of shell.
readme_commands() {
	awk '/^```/ { shown = $0 == "```sh"; next } shown' "$ROOT/README.md" | sed 's/  *#.*//' | join_lines
}

join_lines() {
	sed -e :more -e '/[|\\]$/ { N; s/\\\n//; s/\n//; b more' -e '}' | grep .
}

# Runs each line of standard input beside a copy of the example recordings. Each must succeed,
# match something with every pattern, and print or write something.
run_in_example() {
	local command count=0
	cp -r "$FRAMELOOP"/. .
	while read -r command; do
		echo "+ $command"
		bash -o pipefail -c "$command" </dev/null >stdout 2>stderr || { cat stderr && return 1; }
		if grep -E 'matched no|is empty' stderr; then return 1; fi
		[[ -s stdout || $command == *' -o '* || $command == *' >'* ]]
		count=$((count + 1))
	done
	((count > 0))
}
