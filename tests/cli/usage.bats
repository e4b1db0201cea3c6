#!/usr/bin/env bats
# The command line, the text report, and what the build links.
load ../lib/node

@test "bad usage is exit 2, with the cause" {
	nhc frobnicate
	refused "no command 'frobnicate'"
	nhc check --observe
	refused 'check has no option --observe'
	nhc check --sysroot
	refused '--sysroot needs a value'
	nhc check gpu3
	refused "no argument like 'gpu3'"
	nhc explain
	refused 'needs a file'
}

@test "output that cannot be written fails the run" {
	"$BUILDDIR/gpu-nhc" check -c "$CONFIG" >/dev/full || status=$?
	same "$status" 2
}

@test "the text report leads with the verdict and the faults" {
	sim inject switch-link-narrow 1
	sim inject ecc 3
	nhc check
	same "$(head -n 4 <<<"$output")" 'n1: fail (8 GPUs, 8 RDMA ports)
  fail  gpu.ecc    gpu3 ECC error, 1 uncorrectable (0000:5d:00.0); reset GPU
                   part: serial 1650000000042, slot 23, module 5
  warn  pci.width  switch PCIe link is x8, both ends support x16 (0000:21:00.0); affects gpu1 mlx5_1'
	nhc check --verbose
	contains "$output" 'gpu3  0000:5d:00.0  2      NVIDIA H100 80GB HBM3  34    0     PIX mlx5_3'
}

@test "gpu-nhc-healthcheck is enforce" {
	ln -s "$BUILDDIR/gpu-nhc" "$BATS_TEST_TMPDIR/gpu-nhc-healthcheck"
	run -0 --separate-stderr "$BATS_TEST_TMPDIR/gpu-nhc-healthcheck" -c "$CONFIG" --observe --json
	same "$(report .enforcement.mode)" observe
}

@test "the plugin links nothing but libc, and exports only SPANK's symbols" {
	plugin=$BUILDDIR/spank_gpu_nhc.so
	[[ -f $plugin ]] || skip 'built without Slurm'
	same "$(readelf -d "$plugin" | grep -o '\[lib.*\]')" '[libc.so.6]'
	same "$(nm -D --defined-only "$plugin" | awk '{ print $3 }' | LC_ALL=C sort | xargs)" \
		"$(echo plugin_{name,type,version} \
			slurm_spank_{exit,init,init_post_opt,job_epilog,job_prolog,task_exit,task_init_privileged,user_init} spank_plugin_version)"
}

@test "no program links libslurm or NVML, and all are hardened" {
	for program in gpu-nhc gpu-nhc-job; do
		run -0 readelf -d "$BUILDDIR/$program"
		[[ $output != *libslurm* && $output != *libnvidia* ]]
		contains "$output" 'NOW PIE'
	done
}
