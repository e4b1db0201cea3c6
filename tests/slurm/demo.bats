#!/usr/bin/env bats
load ../lib/report

@test "the demo shows the main job, and cleans up after itself" {
	PATH=$PATH:/usr/sbin hash munged slurmctld slurmd && [[ -f ${PLUGIN:-$BUILDDIR/spank_gpu_nhc.so} ]] ||
		skip 'needs the plugin, munge and Slurm'
	run "$SRCDIR/tests/demo"
	echo "$output"
	same "$status" 0
	contains "$output" 'job 1 ran on n1'
	contains "$output" 'n1: gpu-nhc: gpu3 Xid 79, fell off the bus (0000:5d:00.0); reboot'
	contains "$output" 'job 2 ran on n2 after 1 restart'
	contains "$output" 'n3: gpu-nhc: mlx5_5 down'
	contains "$output" 'idle n[1-3]'
	contains "$output" 'on n2 during this job: gpu5 Xid 79'
	contains "$output" 'job 3 started on n[1,3]'
	folder=$(grep -om1 '/tmp/gpu-nhc\.[[:alnum:]]*' <<<"$output")
	[[ ! -e $folder ]]
	run ! grep -qsF "SLURM_CONF=$folder" /proc/[0-9]*/environ
}
