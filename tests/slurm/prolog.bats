#!/usr/bin/env bats
# The plugin in a real Slurm. A job of one GPU gets GRES index 0: minor 0, which is gpu1.
load ../lib/slurm

gpu_opens() { grep : "$CLUSTER/nodes/$1/nvml/calls" | xargs; }

@test "a healthy job runs; prolog and epilog open its GPU alone, log nothing and call nobody" {
	write_config '[nodes n1]' 'catalog.path = /nonexistent'
	submit --gres=gpu:1
	ran_on n1
	same "$(gpu_opens n1)" '0000:23:00.0 0000:23:00.0'
	run -1 grep -a gpu-nhc: "$CLUSTER/log/n1.log"
	in_service n1
}

@test "a job with no GPU does not load NVML" {
	simnode inject n1 gpu-lost 1
	submit
	ran_on n1
	[[ -e $CLUSTER/state/n1/state.json && ! -e $CLUSTER/nodes/n1/nvml/calls ]]
	in_service n1
}

@test "a broken GPU drains its node with our reason, and the job finishes on another" {
	simnode inject n1 off-the-bus 1
	submit --gres=gpu:1
	ran_on n2
	drained n1 gpu-nhc:
	same "$(node_reason n1)" 'gpu-nhc: gpu1 Xid 79, fell off the bus (0000:23:00.0); reboot'
	contains "$(scontrol show job "$job")" 'Restarts=1'
}

@test "a fault on a GPU that the job does not hold does not stop it" {
	simnode inject n1 gpu-lost 0
	submit --gres=gpu:1
	ran_on n1
	in_service n1
}

@test "a fatal Xid on another GPU drains the node, and the job still runs" {
	simnode inject n1 xid 0 79
	submit --gres=gpu:1
	ran_on n1
	drained n1 'gpu-nhc: gpu0 Xid 79'
}

@test "an application's Xid drains nothing" {
	srun --gres=gpu:1 "$SRCDIR/tests/sim/simnode" inject "$CLUSTER/nodes/n1" xid 1 31
	wait_until 30 no_jobs
	submit --gres=gpu:1
	ran_on n1
	in_service n1
}

@test "the epilog drains for a fault that arose during the job, which still completes" {
	job=$(sbatch --parsable --gres=gpu:1 --wrap="$SRCDIR/tests/sim/simnode inject $CLUSTER/nodes/n1 ecc 1")
	drained n1 'gpu-nhc: gpu1 ECC error'
	job_is "$job" COMPLETED
}

@test "a degraded GPU moves a batch job" {
	simnode inject n1 power-brake 1
	submit --gres=gpu:1
	ran_on n2
	drained n1 'gpu-nhc: gpu1 slowed'
}

@test "a degraded GPU never kills a job that cannot move" {
	simnode inject n1 remap-pending 1
	run -0 timeout 60 srun --gres=gpu:1 touch started
	contains "$output" 'runs on the degraded node n1'
	[[ -e started ]]
	simnode inject n2 remap-pending 1
	submit --gres=gpu:1 --no-requeue
	ran_on n2
	drained n2 'gpu-nhc: gpu1 row remap pending'
}

@test "past the cluster's limit, a degraded node stays in service and its job runs" {
	write_config 'drain.limit = 0'
	simnode inject n1 remap-pending 1
	submit --gres=gpu:1
	ran_on n1
	in_service n1
	logged n1 'STAYS IN SERVICE'
}

@test "the nearest NIC's fault drains, and moves only a multi-node job" {
	learn n1
	simnode inject n1 port-down 1
	submit --gres=gpu:1
	ran_on n1
	drained n1 'gpu-nhc: mlx5_1 down'
	resume n1
	submit --gres=gpu:1 --nodes=2
	ran_on 'n[2-3]'
	drained n1 'gpu-nhc: mlx5_1 down'
}

@test "an admin's resume acknowledges an event, and the very next job runs" {
	simnode inject n1 xid 1 119
	health n1
	drained n1 'gpu-nhc: gpu1 Xid 119'
	resume n1
	submit --gres=gpu:1
	ran_on n1
	in_service n1
}

@test "an admin's resume does not let a job onto a GPU that is still lost" {
	simnode inject n1 gpu-lost 1
	health n1
	resume n1
	submit --gres=gpu:1
	ran_on n2
	drained n1 'gpu-nhc: gpu1 lost'
}

@test "in observe mode a broken GPU is logged, and nothing else" {
	write_config 'mode = observe'
	simnode inject n1 gpu-lost 1
	submit --gres=gpu:1
	ran_on n1
	in_service n1
	logged n1 'would drain n1'
}

@test "a config that never was good, or whose name is mistyped, is logged; the job runs and nothing drains" {
	simnode inject n1 gpu-lost 1
	write_config 'gpu.cuont = 8'
	submit --gres=gpu:1
	ran_on n1
	logged n1 "gpu-nhc.conf:6: unknown key 'gpu.cuont'"
	write_config
	sed -i s/config=/confg=/ "$CLUSTER/plugstack.conf"
	submit --gres=gpu:1
	ran_on n1
	logged n1 "bad argument 'confg=/"
	in_service n1
}

@test "a config or a plugin argument that goes bad does not let a job onto a lost GPU" {
	learn n1
	simnode inject n1 off-the-bus 1
	write_config '[nodes other]' 'gpu.cuont = 8'
	write_plugstack timeout=1m
	run ! timeout 60 srun --nodelist=n1 --gres=gpu:1 true
	drained n1 'gpu-nhc: gpu1 Xid 79'
	logged n1 "ignores a bad argument 'timeout=1m'"
	logged n1 'BAD CONFIG, so n1 uses its last good config'
}

@test "a worker that is missing, fails, dies or hangs lets the job run" {
	write_plugstack "worker=$CLUSTER/bin/stand-in timeout=1"
	while IFS='|' read -r code cause; do
		[[ -z $code ]] || install -m 755 <(printf '#!/bin/sh\n%s\n' "$code") "$CLUSTER/bin/stand-in"
		submit --gres=gpu:1
		ran_on n1
		logged n1 "$cause"
	done <<-'END'
		|No such file
		exit 1|exited with 1
		kill -KILL $$|died (Killed)
		exec /bin/sleep 50|timed out
	END
	in_service n1
}

@test "a user's environment cannot steer the check" {
	simnode inject n1 gpu-lost 0
	SPANK_SLURM_JOB_GPUS=1 SLURM_JOB_GPUS=1 SLURMD_NODENAME=n2 submit --gres=gpu:1
	ran_on n1
	same "$(gpu_opens n1)" '0000:23:00.0 0000:23:00.0'
}

@test "a prolog that could not reach the controller adopts the Prolog error" {
	simnode inject n1 remap-failed 1
	write_config '[nodes n1]' 'catalog.path = /nonexistent'
	submit --gres=gpu:1
	drained n1 'Prolog error'
	write_config
	health n1
	drained n1 'gpu-nhc: gpu1 row remap failed'
}

@test "the worker also serves as a plain Prolog=" {
	: >"$CLUSTER/plugstack.conf"
	install -m 755 <(printf '#!/bin/sh\nexec %s -c %s\n' "$CLUSTER"/{bin/gpu-nhc-job,gpu-nhc.conf}) \
		"$CLUSTER/bin/prolog"
	echo "Prolog=$CLUSTER/bin/prolog" >>"$SLURM_CONF"
	scontrol reconfigure
	restart_slurmd n1
	simnode inject n1 gpu-lost 1
	submit --gres=gpu:1
	ran_on n2
	drained n1 'gpu-nhc: gpu1 lost'
}
