#!/usr/bin/env bats
# The main job on NVIDIA's own library. `make check-nvml` runs it on a Debian suite's Slurm.
load ../lib/slurm

# tells_the_story RELEASE
tells_the_story() {
	for node in "${NODES[@]}"; do
		install -m 755 "$BUILDDIR/nvidia/$1.so" "$CLUSTER/nodes/$node/libnvidia-ml.so.1"
	done
	echo "# NVML $1 on $(slurmd -V)" >&3
	submit --gres=gpu:8
	ran_on n1
	in_service n1
	[[ -s $CLUSTER/nodes/n1/nvml/controls ]]

	simnode inject n1 needs-reset 3
	submit --gres=gpu:8
	drained n1 'gpu-nhc: gpu3 needs a reset, says the driver (0000:5d:00.0); reset GPU'
	ran_on n2

	simnode repair n1 needs-reset 3
	health_twice n1
	in_service n1
}

@test "on 535 a healthy job runs, a GPU asks for a reset, its node drains and the job moves" { tells_the_story 535; }
@test "so it does on 550" { tells_the_story 550; }
