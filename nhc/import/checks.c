/* NHC's checks, and those that vendors add to it, with what each becomes. */
#include <string.h>

#include "base/text.h"
#include "shell_words.h"
#include "translate.h"

#define IDLE_ONLY                                                                                \
	"It runs daily on an idle node, and compares with its peers and its own past, not with " \
	"this figure."

/* A row has a translator, or else the checks that need no config, or else only the note. */
struct nhc_check {
	const char *names; /* shell patterns */
	translator *translate;
	const char *key;
	const char *checks;
	const char *note;
	bool reads_expansions; /* its translator knows that an argument may hold a '$' */
};

static void end_run(const struct nhc_call *call)
{
	call->line->ends_run = true;
}

// clang-format off
static const struct nhc_check nhc_checks[] = {
	{ "export declare *=*", translate_variables, .reads_expansions = true },
	{ "exit return nhcmain_finish", end_run,
	  .note = "NHC stops here on these hosts, so the sections of later lines leave them out. "
		  "The checks that need no config still run there." },
	{ "/*", .translate = translate_program },
	{ "check_gpu_nhc", .checks = "gpu-nhc itself, once it is the health program" },

	{ "check_hw_cpuinfo", translate_cpus, "host.cpus",
	  .note = "This is the least number of online threads. Sockets and cores are not counted." },
	{ "check_hw_physmem", .translate = translate_memory, .key = "host.memory" },
	{ "check_hw_swap", .translate = translate_swap, .key = "host.swap" },
	{ "check_hw_mem", .checks = "host.memory",
	  .note = "It fails when the node has less than it has had. For fixed sizes, set "
		  "host.memory and host.swap." },
	{ "check_hw_mem_free check_hw_physmem_free", translate_free_memory, "host.free_memory",
	  .note = "This counts MemAvailable and free swap. Unlike NHC, it does not take the files "
		  "of a tmpfs for free memory." },
	{ "check_hw_swap_free", .note = "host.free_memory limits free memory and swap together; set that." },
	{ "check_hw_ib", .translate = translate_ib_port, .key = "ib.rate" },
	{ "check_hw_eth check_hw_gm", translate_interface, "host.files",
	  .note = "NHC only asks that it exists. eth.carrier also fails a link that has been up and "
		  "is down, with no config." },
	{ "check_hw_mcelog", .checks = "host.edac and host.mce",
	  .note = "They read the kernel's counters and log, and need no mcelog." },
	{ "check_dmi_data_match check_dmi_raw_data_match",
	  .note = "gpu-nhc does not read DMI tables. Search the output of dmidecode in a script of "
		  "your own, and name that in site.script.NAME." },

	{ "check_fs_mount check_fs_mount_r[ow]", translate_mount, "host.mounts",
	  .note = "It must also answer, and an automounter's own entry does not count." },
	{ "check_fs_free", .translate = translate_free, .key = "host.space" },
	{ "check_fs_ifree", .translate = translate_free, .key = "host.inodes" },
	{ "check_fs_used", .translate = translate_used, .key = "host.space" },
	{ "check_fs_iused", .translate = translate_used, .key = "host.inodes" },
	{ "check_fs_size check_fs_inodes",
	  .note = "gpu-nhc limits what is free, not the total. Set host.space or host.inodes, or "
		  "source= in host.mounts." },
	{ "check_file_test", .translate = translate_file_test, .key = "host.files" },
	{ "check_file_contents", .translate = translate_file_contents },
	{ "check_file_stat", .note = "host.files does not compare owners, modes or ages. " USE_A_SCRIPT },

	{ "check_ps_service", .translate = translate_service, .key = "host.processes" },
	{ "check_ps_daemon", .translate = translate_daemon },
	{ "check_ps_loadavg", translate_load, "host.load", .reads_expansions = true },
	{ "check_ps_unauth_users check_ps_userproc_lineage",
	  .note = "gpu-nhc looks only at processes that hold a GPU (gpu.processes, gpu.leftovers). "
		  "For the rest, use pam_slurm_adopt and proctrack/cgroup." },
	{ "check_ps_cpu check_ps_mem check_ps_physmem check_ps_time",
	  .note = "gpu-nhc does not limit processes. Use Slurm's or systemd's cgroup limits." },
	{ "check_ps_blacklist", .note = "No check says that a process must not run. " USE_A_SCRIPT },
	{ "check_ps_kswapd", .note = "No check compares the CPU time of kernel threads. " USE_A_SCRIPT },
	{ "check_cmd_status check_cmd_output", .translate = translate_command },
	{ "check_cmd_dmesg",
	  .note = "gpu.xid, pci.aer and kernel.log know the usual messages. Add any other as a rule "
		  "in kernel.rules." },
	{ "check_net_ping", .translate = translate_ping },
	{ "check_net_socket",
	  .note = "No check reads sockets. Name the service in host.services, or run ss in a site script." },
	{ "check_moab_*", .note = "Nothing to do: gpu-nhc works with Slurm alone." },
	{ "check_nv_healthmon", .checks = "gpu.driver, gpu.lost, gpu.ecc, pci.width and probe.cuda",
	  .note = "If NVIDIA_HEALTHMON names another tool, such as dcgmi, run that as site.probe.NAME." },
	{ "check_nvsmi_healthmon", .checks = "gpu.driver, gpu.lost and gpu.count" },

	/* Azure's health checks and NVIDIA's DeepOps. */
	{ "check_gpu_count check_nv_gpu_count", translate_count, "gpu.count",
	  .note = "This is the least number of whole GPUs. Lower it if NHC counted MIG instances too." },
	{ "check_nv_pcie_link_width", .translate = translate_count, .key = "pci.gpu_width" },
	{ "check_nvme_count check_num_nvme_dev*", translate_count, "host.nvme_count",
	  .note = "This is the least number of local drives. Lower it if NHC counted further "
		  "namespaces, or drives on a fabric." },
	{ "check_num_numa_nodes", translate_count, "host.numa_nodes",
	  .note = "Only NUMA nodes with CPUs count. Lower it where GPUs are NUMA nodes too, as on Grace." },
	{ "check_nv_drv_version", .translate = translate_version, .key = "gpu.driver_version" },
	{ "check_nv_dcgmi_diag", translate_dcgm, "site.probe.dcgmi",
	  .note = "It runs daily on an idle node, once the plugin is enabled or probe.interval is set. "
		  "Its exit status decides, but only on a node where it has passed before." },
	{ "check_vbios_version",
	  .note = "NHC passes if any GPU has this version. To require it of all, set gpu.firmware_version." },
	{ "check_gpu_xid check_xid_errors", .checks = "gpu.xid", .note = "Which Xids drain is set by kernel.rules." },
	{ "check_gpu_ecc", .checks = "gpu.ecc, gpu.sram, gpu.remap_pending and gpu.remap_failed",
	  .note = "They have limits of their own; see counter.ecc_corrected.fail." },
	{ "check_nv_retired_pages", .checks = "gpu.retired_pages and gpu.remap_pending" },
	{ "check_gpu_clock_throttling", .checks = "gpu.slowdown and gpu.throttling" },
	{ "check_gpu_persistence", .checks = "gpu.persistence",
	  .note = "It only warns, and does not switch persistence mode on." },
	{ "check_nvlink_status", .checks = "gpu.nvlink" },
	{ "check_gpu_xgmi", .checks = "gpu.xgmi" },
	{ "check_ib_link_flapping", .checks = "ib.flaps",
	  .note = "It has a limit of its own; see counter.link_downed.fail." },
	{ "check_ib_link_ber", .checks = "ib.errors",
	  .note = "It limits the port's error counters, and does not run mlxlink." },
	{ "check_ipoib_up", .checks = "eth.carrier and ib.state",
	  .note = "An interface fails only if it has been seen up, or is in eth.ports." },
	{ "check_hw_topology", .checks = "gpu.count, ib.devices, pci.width and pci.speed",
	  .note = "They compare the node with its own past, not with a topology file." },
	{ "check_gpu_bw check_cuda_bw", .checks = "probe.cuda and probe.sweep", .note = IDLE_ONLY },
	{ "check_nccl_allreduce check_rccl_allreduce", .checks = "probe.sweep",
	  .note = "It runs daily on an idle node, with other settings than this figure was measured "
		  "with. For a fixed floor, run 'gpu-nhc probe sweep' and set probe.sweep_floor." },
	{ "check_nccl_allreduce_ib_loopback",
	  .note = "No such test runs by itself. Run 'gpu-nhc probe sweep --over-network' on an idle node." },
	{ "check_ib_bw_gdr check_ib_bw_non_gdr",
	  .note = "No such test runs by itself. Run 'gpu-nhc probe rdma' on an idle node." },
	{ "check_cpu_stream", .note = "No test loads the host's memory. Run STREAM as site.probe.NAME." },
	{ "check_app_gpu_clocks check_cpu_drop_*",
	  .note = "It changes the node, which gpu-nhc never does. Move it to a boot script or an epilog." },
	{ "check_raid", .note = "No check reads software RAID. Run 'mdadm --detail --test' as a site script." },

	{ "*", .note = "It is not one of NHC's own checks. Keep NHC as a site script for it, or "
		       "move it to a script of its own and name that in site.script.NAME." },
};
// clang-format on

static void apply_row(struct nhc_line *line, const struct words *words, bool expands)
{
	const struct nhc_check *row = nhc_checks;

	while (!text_matches_glob(row->names, words->items[0]))
		row++;
	if (row->translate && expands && !row->reads_expansions) {
		line_refuse(line,
			    "The shell would expand an argument, and nothing is evaluated here. "
			    "Write the value in its place, and import again.");
		return;
	}
	line->checks = row->checks;
	if (row->translate)
		row->translate(&(struct nhc_call){ line, words, row->key });
	if (row->note && (!row->translate || line->settings.count || line->ends_run))
		line_note(line, "%s", row->note);
}

void line_translate(struct nhc_line *line)
{
	struct words words = { 0 };
	const enum shell_form form = shell_split(line->target ? line->command : "", &words);

	if (form == SHELL_UNCLOSED)
		line_refuse(line,
			    "A quote or a bracket is not closed. Correct it, and import again.");
	else if (form == SHELL_COMPOUND)
		line_refuse(line, "It is shell code, and nothing is evaluated here. " USE_A_SCRIPT);
	else if (!line->target || !line->target[0] || !words.count)
		line_refuse(line, "NHC ignores it too, as it is not of the form 'HOSTS || CHECK'.");
	else
		apply_row(line, &words, form == SHELL_EXPANDS);
	if (form == SHELL_COMPOUND && strstr(line->command, "exit"))
		line_note(line,
			  "Where it ends NHC early, the settings of later lines still apply.");
	words_free(&words);
}
