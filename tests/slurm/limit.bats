#!/usr/bin/env bats
# The cluster-wide limit, on twenty nodes. n3 to n20 share their hardware.
# shellcheck disable=SC2154 # bats sets stderr
export NODE_COUNT=20
load ../lib/slurm

more_slurm_conf() { echo RebootProgram=/bin/true; }

all_at_once() {
	local node
	for node in "${NODES[@]}"; do
		SLURMD_NODENAME=$node "$CLUSTER/bin/healthcheck" &>"$node.out" &
	done
	wait
}

degraded() { sinfo -h -N -o '%T %E' | grep -c '^drain.*degraded' || true; }
a_spared_node() { sinfo -h -N -o '%N %T' | awk '$2 ~ /^idle/ && $1 !~ /^n[12]$/ { print $1; exit }'; }

@test "a wrong config on every node drains a tenth of them; a broken node still drains" {
	write_config 'gpu.count = 9'
	for _ in 1 2 3; do all_at_once; done
	same "$(degraded)" 2
	spared=$(a_spared_node)
	contains "$(<"$spared.out")" 'STAYS IN SERVICE: drain.limit is 2'
	nhc status "$spared"
	contains "$output" 'LIMIT:    STAYS IN SERVICE'
	grep -qx 'gpu_nhc_drain_limit_reached 1' "$CLUSTER/state/$spared/gpu-nhc.prom"
	same "$(history_of "$spared" | sed 's/^drain //')" limit
	simnode inject "$spared" ecc 0
	health "$spared"
	drained "$spared" 'gpu-nhc: gpu0 ECC'
}

@test "a lost mount drains its nodes past the limit and is no offence" {
	write_config 'drain.limit = 0' 'resume.offence_limit = 1' 'host.mounts = /home'
	mounts=$CLUSTER/nodes/n1/proc/mounts
	learn n1
	sed -i 's,/home nfs4 rw,/home nfs4 ro,' "$mounts"
	health n1
	in_service n1
	health n1
	drained n1 'gpu-nhc: /home has become read-only'
	scontrol update nodename=n1 state=resume
	health n1
	drained n1 'gpu-nhc: /home has become read-only'
	sed -i 's,/home nfs4 ro,/home nfs4 rw,' "$mounts"
	health_twice n1
	in_service n1
}

@test "a prolog leaves the keys of a site's setup to the health run" {
	write_config 'gpu.driver_version = 1' 'gpu.ecc_mode = off' 'host.modules = absent' 'ib.pkey = 0x8001'
	run -0 timeout 60 srun --nodelist=n1 --gres=gpu:1 true
	same "$output" ''
	wait_until 60 no_jobs
	in_service n1
	health_twice n1
	drained n1 'gpu-nhc: GPU driver is 580.105.08, expected 1'
}

@test "when the subnet manager stops, the limit holds, jobs run with a notice, and all return" {
	write_config 'drain.limit = 25%'
	all_at_once
	for node in n1 n2 n3; do simnode inject "$node" no-subnet-manager 1; done
	all_at_once
	all_at_once
	same "$(degraded)" 5
	run -0 timeout 60 srun --nodes=2 --gres=gpu:1 true
	contains "$output" 'runs on the degraded node'
	same "$(degraded)" 5
	for node in n1 n2 n3; do simnode repair "$node" no-subnet-manager 1; done
	all_at_once
	all_at_once
	same "$(degraded)" 0
}

@test "prologs that all fail in the same second keep to the limit too" {
	write_config 'drain.limit = 4'
	for node in n1 n2 n3; do simnode inject "$node" remap-pending 1; done
	run -0 timeout 50 srun --nodes=20 --gres=gpu:1 true
	wait_until 60 no_jobs
	same "$(degraded)" 4
}

@test "drains past the limit are withdrawn by the next run, and their faults kept" {
	write_config 'drain.limit = 3' 'drain.degraded_runs = 1'
	for node in n1 n2 n3; do
		simnode inject "$node" remap-pending 1
		health "$node"
	done
	write_config 'drain.limit = 2'
	for node in n1 n2 n3; do health "$node"; done
	same "$(degraded)" 2
	in_service n3
	finds 1 'fail gpu.remap_pending gpu1'
	scontrol update nodename=n1 state=drain reason='ticket 7'
	health n3
	drained n3 'gpu-nhc: gpu1 row remap pending'
}

# slow_controller SECONDS [LINE...]: it answers each call so late. The file "peak" gets the number of
# degraded drains after each change.
slow_controller() {
	mkdir -p "$CLUSTER/bin/slow"
	script slow/sinfo "$(command -v sinfo) \"\$@\"" "sleep $1"
	script slow/scontrol "sleep $1" "$(command -v scontrol) \"\$@\"" \
		"$(command -v sinfo) -h -N -t drain -o %E | grep -c degraded >>$PWD/peak || true"
	write_config "$(with_system_tools "$CLUSTER/bin/slow")" "${@:2}"
}

peak() { sort -n peak | tail -n 1; }

@test "with a controller that takes 2 s to answer, the limit holds at its peak too" {
	slow_controller 2 'gpu.count = 9' 'drain.degraded_runs = 1'
	all_at_once
	same "$(degraded)" 2
	(($(peak) <= 4))
}

@test "a node that is alone with its fault gets its turn, if not in one run then in a later one" {
	slow_controller 0.3 'drain.degraded_runs = 1' 'drain.limit = 1' 'deadline.health = 5'
	simnode inject n1 remap-pending 1
	health n1
	contains "$stderr" 'a later run will drain'
	for _ in 1 2 3 4 5; do [[ $(degraded) == 1 ]] || health n1; done
	drained n1 gpu-nhc:
}

@test "a node that cannot count after its drain does not stay drained" {
	mkdir -p "$CLUSTER/bin/failing"
	script failing/sinfo "[[ \$* == *--nodes=* || -z \$($(command -v sinfo) -h -t drain -o %N) ]] || exec sleep 60" \
		"exec $(command -v sinfo) \"\$@\""
	write_config "$(with_system_tools "$CLUSTER/bin/failing:$(dirname "$(command -v scontrol)")")" \
		'drain.degraded_runs = 1' 'deadline.health = 8'
	simnode inject n1 remap-pending 1
	health n1
	same "$(history_of n1)" 'drain limit'
	in_service n1
}

@test "an oops on every node drains within the limit" {
	for node in n1 n2 n3; do simnode inject "$node" taint 0 128; done
	all_at_once
	all_at_once
	same "$(sinfo -h -N -t drain -o %N | wc -l)" 2
}

rebooting() { sinfo -h -N -o '%N %E' | awk '/reboot asked/ { print $1 }'; }

# Last, as its nodes never come back.
@test "a driver mismatch on every node reboots a few at a time" {
	write_config 'drain.reboot = yes'
	for node in n1 n2 n3; do simnode inject "$node" driver-mismatch; done
	all_at_once
	all_at_once
	mapfile -t first < <(rebooting)
	((${#first[@]} >= 2 && ${#first[@]} <= 4))
	same "$(grep -l 'waits for its reboot: drain.reboot_limit is' ./*.out | wc -l)" $((20 - ${#first[@]}))
	for node in "${first[@]}"; do scontrol update nodename="$node" state=drain reason='ticket 7'; done
	all_at_once
	(($(rebooting | wc -l) >= 1))
}
