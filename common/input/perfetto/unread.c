/* Counts the kinds of packet that are not read, by Perfetto's names for them. */
#include "input/perfetto/perfetto.h"

static const char *const names[UNREAD_KINDS] = {
	[4] = "inode_file_map",
	[5] = "chrome_events",
	[7] = "sys_stats",
	[9] = "process_stats",
	[33] = "trace_config",
	[37] = "profile_packet",
	[38] = "battery",
	[39] = "android_log",
	[40] = "power_rails",
	[46] = "trigger",
	[47] = "packages_list",
	[48] = "chrome_benchmark_metadata",
	[49] = "perfetto_metatrace",
	[51] = "chrome_metadata",
	[52] = "gpu_counter_event",
	[53] = "gpu_render_stage_event",
	[56] = "heap_graph",
	[57] = "graphics_frame_event",
	[62] = "vulkan_memory_event",
	[63] = "gpu_log",
	[65] = "vulkan_api_event",
	[68] = "smaps_packet",
	[70] = "initial_display_state",
	[71] = "gpu_mem_total_event",
	[72] = "extension_descriptor",
	[73] = "memory_tracker_snapshot",
	[74] = "streaming_allocation",
	[75] = "streaming_free",
	[77] = "android_energy_estimation_breakdown",
	[78] = "ui_state",
	[80] = "android_camera_frame_event",
	[81] = "android_camera_session_stats",
	[82] = "translation_table",
	[83] = "android_game_intervention_list",
	[84] = "statsd_atom",
	[86] = "android_system_property",
	[88] = "network_packet",
	[89] = "trace_uuid",
	[90] = "track_event_range_of_interest",
	[91] = "entity_state_residency",
	[92] = "network_packet_bundle",
	[93] = "surfaceflinger_layers_snapshot",
	[94] = "surfaceflinger_transactions",
	[95] = "etw_events",
	[96] = "shell_transition",
	[97] = "shell_handler_mappings",
	[99] = "v8_js_code",
	[100] = "v8_internal_code",
	[101] = "v8_wasm_code",
	[102] = "v8_reg_exp_code",
	[103] = "v8_code_move",
	[104] = "protolog_message",
	[105] = "protolog_viewer_config",
	[106] = "android_input_event",
	[107] = "remote_clock_sync",
	[109] = "chrome_trigger",
	[110] = "pixel_modem_events",
	[111] = "pixel_modem_token_database",
	[112] = "winscope_extensions",
	[113] = "clone_snapshot_trigger",
	[114] = "bluetooth_trace_event",
	[115] = "kernel_wakelock_data",
	[116] = "app_wakelock_bundle",
	[117] = "generic_kernel_task_state_event",
	[118] = "generic_kernel_cpu_freq_event",
	[119] = "cpu_per_uid_data",
	[120] = "generic_kernel_task_rename_event",
	[121] = "evdev_event",
	[122] = "generic_kernel_process_tree",
	[123] = "user_list",
	[124] = "trace_provenance",
	[125] = "protovms",
	[126] = "trace_attributes",
	[127] = "android_aflags",
	[128] = "gpu_info",
	[129] = "generic_gpu_frequency_event",
	[130] = "interrupt_info",
	[131] = "art_process_metadata",
	[132] = "journald_event",
	[134] = "concurrent_session_event",
};

void perfetto_report_unread(struct perfetto *perfetto)
{
	struct buffer *name = &perfetto->held;
	for (size_t kind = 0; kind < UNREAD_KINDS; kind++) {
		if (!perfetto->unread[kind])
			continue;
		name->size = 0;
		if (names[kind])
			buffer_printf(name, "%s packets", names[kind]);
		else if (kind < UNREAD_KINDS - 1)
			buffer_printf(name, "packets with field %zu", kind);
		else
			buffer_add(name, TEXT("packets of extensions"));
		sink_unread(perfetto->sink, buffer_text(name), perfetto->unread[kind]);
	}
}
