#!/usr/bin/env bats
# fleet check and fleet sweep, with the real srun, mpirun and MPI, and without MPI.
# shellcheck disable=SC2154 # batch sets job
load ../lib/load

# PMIx keeps its sockets there, and the nodes share one machine.
more_slurm_conf() { printf '%s\n' "TmpFS=$CLUSTER/spool/%n" "Epilog=$CLUSTER/bin/epilog"; }
before_start() {
	simnode tools healthy
	printf '%s\n' '#!/bin/sh' "while [ -e $CLUSTER/slow-epilog ]; do /bin/sleep 0.1; done" >"$CLUSTER/bin/epilog"
	chmod 755 "$CLUSTER/bin/epilog"
}

fleet() { run --separate-stderr "$CLUSTER/bin/gpu-nhc" fleet -c "$CLUSTER/gpu-nhc.conf" --node n1 --json "$@"; }
remarks() { report '.findings[] | [.status, .check, .nodes // empty, .device // empty] | join(" ")'; }

# keep_rails COUNT
keep_rails() {
	local node rail
	for node in "${NODES[@]}"; do
		for ((rail = $1; rail < 8; rail++)); do simnode inject "$node" nic-missing "$rail"; done
	done
}

# No nccl-tests, and each node's own stand-in driver and NCCL.
with_nccl() {
	write_config "gpu."{cuda,nccl}"_library = $CLUSTER/nodes/%n/libnvidia-ml.so.1" "$(with_system_tools)" "$@"
}

# Two rails are enough, and each MPI run takes a second.
with_mpi() {
	hash mpicc mpirun 2>/dev/null || skip 'needs Open MPI'
	srun --mpi=list 2>&1 | grep -q pmix || skip 'needs a Slurm with PMIx'
	mpicc -o "$CLUSTER/nodes/n1/bin/gather" "$SRCDIR/tests/sim/tools/gather.c"
	keep_rails 2
	with_tools "probe.path = $CLUSTER/nodes/n1/bin" "probe.environment = OMPI_MCA_pml=ob1 \
		OMPI_MCA_btl=tcp,self OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_btl_tcp_if_include=lo \
		OMPI_MCA_mpi_yield_when_idle=1" "$@"
}

@test "check folds like nodes, marks the odd one, and lists those that srun cannot reach" {
	with_tools
	fleet check 'n[1-3]'
	same "$status $(report '.groups[].nodes')" '0 n[1-3]'
	for rail in {0..7}; do simnode inject n2 odd-nic-firmware "$rail"; done
	fleet check 'n[1-3]'
	same "$(report '.groups[] | [.nodes, .odd[]] | join(" ")')" $'n[1,3]\nn2 nic_firmware'
	wait_until 30 no_jobs
	scontrol update nodename=n3 state=drain reason=fan
	fleet check 'n[1,3],n9'
	same "$status $(remarks)" $'3 unknown fleet.reach n3\nunknown fleet.reach n9'
	says 'drained, for: fan'
}

@test "check reaches nodes that are reserved or completing, and knows the room that drains have left" {
	with_tools 'drain.limit = 1'
	simnode inject n2 remap-pending 1
	scontrol update nodename=n3 state=drain reason='gpu-nhc: gpu0 is hot; repair [degraded]'
	scontrol create reservation ReservationName=burn-in StartTime=now Duration=10 Users="$(id -un)" Nodes=n2
	touch "$CLUSTER/slow-epilog"
	srun --nodelist=n1 true
	wait_until 10 node_is n1 completing
	(sleep 1 && rm "$CLUSTER/slow-epilog") 3>&- &
	fleet check 'n[1-2]'
	wait_until 30 no_jobs && scontrol delete ReservationName=burn-in
	same "$(remarks)" 'fail gpu.remap_pending n2 gpu1'
	same "$(report '.groups[].nodes') $(report '.would_drain[].past_limit')" $'n1\nn2 true'
}

@test "sweep by srun names the slow node's HCA, and --drain drains that node alone" {
	script tell "echo told >>$PWD/told"
	with_mpi "notify.command = $CLUSTER/bin/tell"
	simnode inject n2 load-nic-slow 1
	fleet sweep 'n[1-3]' --drain
	same "$status $(remarks)" '1 fail probe.fleet n2 mlx5_1'
	same "$(report '.drained[].node') $(<told) $(history_of n2)" 'n2 told drain'
	same "$(report '.rails | map("\(.nic) \(.nodes) \(.pairs)") | join(", ")')" 'mlx5_0 3 3, mlx5_1 3 3'
	same "$(report .engine)" nccl-tests
	drained n2 'gpu-nhc: mlx5_1 is bad'
	health_twice n2 && health n2
	drained n2 'gpu-nhc: mlx5_1 is bad'
	in_service n1 && in_service n3
	resume n2
	learn n2
	in_service n2
}

@test "--drain goes by the node's own config, and a later sweep that it passes ends the fault" {
	with_mpi
	cp "$CLUSTER/gpu-nhc.conf" "$CLUSTER/callers.conf"
	printf '%s\n' '[nodes n2]' 'mode = observe' >>"$CLUSTER/gpu-nhc.conf"
	simnode inject n2 load-nic-slow 1
	fleet sweep 'n[1-3]' --drain -c "$CLUSTER/callers.conf"
	contains "$(report '.findings[1].message')" 'NOT drained: observe mode: would drain'
	in_service n2
	same "$(history_of n2)" would_drain
	simnode repair n2 load-nic-slow 1
	fleet sweep 'n[1-3]' --drain
	same "$(history_of n2)" 'would_drain probe'
}

@test "sweep by mpirun finds it too, and without --drain changes nothing" {
	with_mpi
	simnode inject n3 load-nic-errs 0
	fleet sweep 'n[1-3]' --launcher mpirun
	same "$status $(remarks)" '1 fail probe.fleet n3 mlx5_0'
	wait_until 30 node_is 'n[0-9]*' idle
	fleet sweep 'n[1-3]' --launcher mpirun --drain
	drained n3 'gpu-nhc: mlx5_0 is bad'
}

@test "in the user's own allocation it leaves the job alone, and --drain keeps to drain.limit" {
	with_mpi 'drain.limit = 0'
	simnode inject n2 load-nic-slow 1
	# shellcheck disable=SC2016 # for the allocation's shell
	run --separate-stderr salloc --nodes=3 --exclusive --gres=gpu:8 sh -c \
		'"$@"; swept=$?; srun --ntasks=1 --nodes=1 touch still_ours; exit $swept' sh \
		"$CLUSTER/bin/gpu-nhc" fleet sweep -c "$CLUSTER/gpu-nhc.conf" --node n1 --json 'n[1-3]' --drain
	echo "$output"
	same "$status $(remarks)" $'1 fail probe.fleet n2 mlx5_1\nwarn fleet.drain n2'
	contains "$(report '.findings[1].message')" 'drain.limit is 0'
	[[ -e still_ours ]]
	in_service n2
}

@test "a GPU that is set aside takes no ordinal from the others" {
	with_mpi 'gpu.ignore = 0000:13:00.0'
	fleet sweep 'n[1-3]'
	same "$(report '.rails[] | select(.nic == "mlx5_1").gpu')" 0
}

@test "two nodes are a path, a busy node is left out, and nobody is drained" {
	with_mpi 'probe.fleet_floor = 40'
	simnode inject n2 load-nic-slow 1
	start --nodelist=n3
	fleet sweep 'n[1-3]' --drain
	contains "$(remarks)" 'warn fleet.path mlx5_1'
	contains "$(remarks)" 'unknown fleet.reach n3'
	same "$(report '.drained | length') $(loads n3)" '0 0'
}

@test "a sweep that is killed gives its nodes back" {
	with_mpi
	load_takes n1 100
	"$CLUSTER/bin/gpu-nhc" fleet sweep -c "$CLUSTER/gpu-nhc.conf" --node n1 'n[1-3]' >/dev/null 3>&- &
	wait_until 60 is_loaded n1
	kill -KILL $!
	wait_until 60 no_jobs
	wait_until 30 node_is 'n[0-9]*' idle
}

@test "a launcher that picks other nodes clears and blames none of them" {
	with_mpi '[nodes n1]' "probe.path = $CLUSTER/bin/wayward:$CLUSTER/nodes/n1/bin"
	mkdir -p "$CLUSTER/bin/wayward"
	script wayward/mpirun 'export {OMPI,PRTE}_MCA_plm_slurm_args=--nodelist=n1,n2' \
		"exec -a mpirun $(command -v mpirun) \"\$@\""
	fleet sweep 'n[1-3]' --launcher mpirun
	same "$status $(report '.findings | map(.status) | unique[]')" '3 unknown'
	contains "$(report '.findings[].message')" 'started on different nodes'
}

@test "without nccl-tests, our own ranks name the slow node's rail under plain srun" {
	keep_rails 2 && with_nccl
	simnode inject n2 load-nic-slow 1
	nhc fleet n1 sweep 'n[1-3]' --size 1M
	same "${lines[0]}" 'fail (1 of 3 nodes)'
	fleet sweep 'n[1-3]' --size 1M --drain
	same "$status $(remarks)" '1 fail probe.fleet n2 mlx5_1'
	says 'reaches 23.9 GB/s where others reach 47.8'
	same "$(report '"\(.engine), \(.engine_version)"')" 'nccl, NCCL 2.28.9'
	drained n2 'gpu-nhc: mlx5_1 is bad'
	in_service n1 && in_service n3
}

@test "our own ranks blame a node for a NIC's error or wrong sums" {
	keep_rails 2 && with_nccl
	simnode inject n1 load-nic-errs 0
	simnode inject n2 load-gpu-miscalculates 1
	fleet sweep 'n[1-3]' --size 1M
	same "$status $(remarks)" $'1 fail probe.fleet n1 mlx5_0\nfail probe.fleet n2 mlx5_1'
	says 'on n1: NCCL error 6: NET/IB: Got completion'
	contains "$(report '.findings[1].message')" 'gave wrong values at 4K'
}

@test "a hang blames a node only once the ranks have met" {
	keep_rails 2 && with_nccl 'deadline.probe = 5'
	simnode inject n1 load-nic-errs 0 hangs
	simnode inject n2 load-gpu-hangs 1
	fleet sweep 'n[1-3]' --size 1M
	same "$status $(remarks)" $'1 fail probe.fleet n1 mlx5_0\nunknown probe.fleet n2'
	says 'gave no answer in 5'
}

@test "a node whose own NCCL is missing, another release or broken is not blamed" {
	local case message
	keep_rails 1
	for case in missing release crash; do
		with_nccl
		rm -f "$CLUSTER"/nodes/n3/nvml/nccl_*
		case $case in
		missing) with_nccl '[nodes n3]' 'gpu.nccl_library = /no/libnccl.so.2' && message='on n3: cannot use /no/' ;;
		release) echo 23007 >"$CLUSTER/nodes/n3/nvml/nccl_version" && message='NCCL 2.30.7' ;;
		crash) echo crash >"$CLUSTER/nodes/n3/nvml/nccl_init" && message='on n3: crashed' ;;
		esac
		wait_until 30 node_is 'n[0-9]*' idle
		fleet sweep 'n[1-3]' --size 1M --drain
		same "$status $(remarks)" '3 unknown probe.fleet n3'
		says "$message"
	done
	in_service n3
}

@test "probe.fleet_floor is that of nccl-tests where it is installed, and else of our own ranks" {
	keep_rails 1 && with_nccl 'probe.fleet_floor = 60' "probe.path = $CLUSTER/nodes/%n/bin"
	fleet sweep 'n[1-2]' --size 1M --launcher plain
	same "$status $(report .engine) $(remarks)" '0 nccl '
	with_nccl 'probe.fleet_floor = 60'
	wait_until 30 node_is 'n[0-9]*' idle
	fleet sweep 'n[1-2]' --size 1M
	contains "$(report '.findings[].message')" 'reaches 47.8 GB/s, floor 60'
}
