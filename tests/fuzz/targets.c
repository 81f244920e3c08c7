#include "targets.h"

#include "output/listing/objdump.h"

int sp_aggregate_main(int argc, char **argv);
int sp_annotate_main(int argc, char **argv);
int sp_classify_main(int argc, char **argv);
int sp_decode_main(int argc, char **argv);
int sp_diff_main(int argc, char **argv);
int sp_export_main(int argc, char **argv);
int sp_frames_main(int argc, char **argv);
int sp_markers_main(int argc, char **argv);
int sp_merge_main(int argc, char **argv);
int sp_plot_main(int argc, char **argv);
int sp_prune_main(int argc, char **argv);
int sp_symbolize_main(int argc, char **argv);
int sp_waves_main(int argc, char **argv);
int sp_window_main(int argc, char **argv);

/* Starting a child for each input would be too slow. */
static int objdump_text_main(int argc, char **argv)
{
	instruction_list code = { 0 };
	struct arena arena = { 0 };
	objdump_parse(input_open(argv[argc - 1]), (struct objdump_request){ .end = UINT32_MAX },
		      &code, &arena);
	return 0;
}

/* clang-format off */
const struct fuzz_target fuzz_targets[] = {
	{ "text-stream", {
		{ sp_prune_main, { "--short", "--collapse", "file~lib", "--allow-truncated", INPUT_PATH } },
		{ sp_window_main, { "-c", "--skip", "1ns", "--split-at", "state=off-cpu", INPUT_PATH } },
		{ sp_decode_main, { "--allow-truncated", INPUT_PATH } },
		{ sp_merge_main, { "--addresses", INPUT_PATH } } } },
	{ "compact-stream", {
		{ sp_classify_main, { "--text", "-r", "a: main", "--label", "layer", INPUT_PATH } },
		{ sp_aggregate_main, { "--by", "wait,layer", "--inclusive", "--per", "slice", INPUT_PATH } },
		{ sp_aggregate_main, { "--columns", "thread", "--allow-truncated", INPUT_PATH } },
		{ sp_export_main, { "--format", "pprof", INPUT_PATH } },
		{ sp_export_main, { "--format", "trace", INPUT_PATH } },
		{ sp_plot_main, { "flame", INPUT_PATH } },
		{ sp_plot_main, { "timeline", INPUT_PATH } } } },
	{ "arguments", {
		{ sp_aggregate_main, { "--by", INPUT_TEXT, "small.sp" } },
		{ sp_prune_main, { "--hide", INPUT_TEXT, "small.sp" } },
		{ sp_window_main, { "--from", INPUT_TEXT, "small.sp" } },
		{ sp_diff_main, { "--frames", INPUT_TEXT, "small.sp", "small.sp" } } } },
	{ "rules", {
		{ sp_classify_main, { "--explain", INPUT_PATH, "small.sp" } } } },
	{ "simpleperf-data", {
		{ sp_decode_main, { "-c", "--allow-truncated", "--show-execution-type", INPUT_PATH } },
		{ sp_decode_main, { "--report-sample", INPUT_PATH } } } },
	{ "perf-data", {
		{ sp_decode_main, { "-c", "--allow-truncated", "--symdir", "symbols", INPUT_PATH } } } },
	{ "perf-sched", {
		{ sp_decode_main, { "-c", "--allow-truncated", "--sched", INPUT_PATH } },
		{ sp_decode_main, { "-c", "--allow-truncated", "--join", INPUT_PATH } },
		{ sp_decode_main, { "--info", "--format", "json", INPUT_PATH, "--trace", "trace.txt" } } } },
	{ "joined-trace", {
		{ sp_decode_main, { "-c", "--allow-truncated", "run.data", "--trace", INPUT_PATH } },
		{ sp_decode_main, { "-c", "--sched", "run.data", "--markers", INPUT_PATH } } } },
	{ "own-recording", {
		{ sp_decode_main, { "-c", "--allow-truncated", INPUT_PATH } },
		{ sp_decode_main, { "-c", "--allow-truncated", "--sched", INPUT_PATH } } } },
	{ "record-index", {
		{ sp_decode_main, { "-c", "run" } } } },
	{ "trace", {
		{ sp_decode_main, { "--allow-truncated", INPUT_PATH } } } },
	{ "ftrace-text", {
		{ sp_decode_main, { "--allow-truncated", INPUT_PATH } },
		{ sp_decode_main, { "--info", INPUT_PATH } } } },
	{ "trace-cmd", {
		{ sp_decode_main, { "-c", "--allow-truncated", INPUT_PATH } } } },
	{ "systrace", {
		{ sp_decode_main, { "-c", "--allow-truncated", INPUT_PATH } } } },
	{ "perfetto", {
		{ sp_decode_main, { "-c", "--allow-truncated", INPUT_PATH } },
		{ sp_decode_main, { "--sched", "--allow-truncated", INPUT_PATH } },
		{ sp_decode_main, { "-c", "--join", "--allow-truncated", INPUT_PATH } } } },
	{ "chrome-json", {
		{ sp_decode_main, { "-c", "--allow-truncated", INPUT_PATH } } } },
	{ "tar", {
		{ sp_decode_main, { "-c", "--allow-truncated", INPUT_PATH } } } },
	{ "zip", {
		{ sp_decode_main, { "-c", "--allow-truncated", INPUT_PATH } },
		{ sp_symbolize_main, { "--symdir", INPUT_PATH, "small.sp" } } } },
	{ "traced-stream", {
		{ sp_export_main, { "--format", "trace", INPUT_PATH } },
		{ sp_export_main, { "--format", "jsonl", INPUT_PATH } },
		{ sp_markers_main, { "--short", "--by", "thread,marker", INPUT_PATH } },
		{ sp_markers_main, { "--counters", INPUT_PATH } },
		{ sp_window_main, { "--during", "[Ff]rame", INPUT_PATH } },
		{ sp_window_main, { "-c", "--skip", "1us", "--between", "tick|load", INPUT_PATH } },
		{ sp_prune_main, { "--short", INPUT_PATH } },
		{ sp_merge_main, { INPUT_PATH } } } },
	{ "frames", {
		{ sp_frames_main, { "--allow-truncated", INPUT_PATH } },
		{ sp_frames_main, { "--list", "--allow-truncated", INPUT_PATH } },
		{ sp_frames_main, { "--startup", "--allow-truncated", INPUT_PATH } },
		{ sp_frames_main, { "--marker", "[Ff]rame|tick", "--app", "game", INPUT_PATH } } } },
	{ "perf-script", {
		{ sp_decode_main, { "--allow-truncated", INPUT_PATH } } } },
	{ "folded", {
		{ sp_decode_main, { "--allow-truncated", INPUT_PATH } } } },
	{ "pprof", {
		{ sp_decode_main, { INPUT_PATH } } } },
	{ "cpuprofile", {
		{ sp_decode_main, { "-c", INPUT_PATH } } } },
	{ "rocprofv3", {
		{ sp_waves_main, { "--allow-truncated", INPUT_PATH, "kernels.csv" } } } },
	{ "umr", {
		{ sp_waves_main, { "--allow-truncated", INPUT_PATH } } } },
	{ "symbol-lists", {
		{ sp_decode_main, { "--kallsyms", INPUT_PATH, "--proguard-mapping-file", INPUT_PATH, "small.data" } },
		{ sp_decode_main, { "--proguard-mapping-file", INPUT_PATH, "small.data" } },
		{ sp_symbolize_main, { "--perf-map", INPUT_PATH, "small.sp" } },
		{ sp_symbolize_main, { "--symfs", "cache", "small.sp" } } } },
	{ "jitdump", {
		{ sp_decode_main, { "--allow-truncated", "jit.data", INPUT_PATH } } } },
	{ "code-records", {
		{ sp_symbolize_main, { "--symdir", "symbols", "--inline", "--lines", INPUT_PATH } },
		{ sp_annotate_main, { "--objdump", "false", "--symdir", "symbols", INPUT_PATH } } } },
	{ "elf", {
		{ sp_symbolize_main, { "--object", ("libMobileGL=" INPUT_PATH), "--inline", "--lines", "small.sp" } },
		{ sp_annotate_main, { "--object", ("libMobileGL=" INPUT_PATH), "--objdump", "false", "small.sp" } } } },
	{ "unwind", {
		{ sp_decode_main, { "-c", "--symdir", "offered", "dwarf.data" } } } },
	{ "objdump", {
		{ objdump_text_main, { INPUT_PATH } } } },
	{ 0 },
};
