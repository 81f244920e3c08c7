# The recipes of samplepipe-games(7), on the example game under an engine's names.
load ../../helpers/common
load ../../helpers/manual

HITCHES=$ROOT/examples/hitches

# engine MARKER THREAD: makes ./game, which holds what sp-record and app_profiler.py leave.
engine() {
	mkdir -p game/run game/binary_cache
	zstd -dc "$HITCHES/trace.txt.zst" |
		sed "s/Choreographer#doFrame.*/$1/; s/\bgame\b/$2/g" >game/trace.ctrace
	cp "$HITCHES/perf.data" game
	printf 'recording: ../perf.data\ntrace: ../trace.ctrace\nsymdir: %s\n' "$HITCHES" >game/run/sp-record.txt
}

# follow SECTION: runs its commands, but for those that need a device.
follow() {
	shown_commands samplepipe-games.7 "$1" | grep -vE '^(sp-record|sp-why --app|adb|[a-z_]+\.py) ' |
		sed 's/libil2cpp.so/hitches/' |
		FRAMELOOP=$PWD/game run_in_example
}

@test "the recipes for Unity find the scripts that were slow" {
	engine PlayerLoop UnityMain
	follow DESCRIPTION
	follow UNITY
	contains "$(sp-why run --by 'innermost library=hitches')" compile_shader
}

@test "the recipes for Unreal find the thread that was slow" {
	engine FEngineLoopTick GameThread
	follow UNREAL
	contains "$(cat stdout)" 'asset loader'
}

@test "the recipes for app_profiler.py explain slow frames" {
	engine PlayerLoop UnityMain
	follow APP_PROFILER.PY
	contains "$(cat stdout)" decompress_texture
}
