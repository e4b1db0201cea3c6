#!/usr/bin/env bats
# fleet probe, through the real srun, on the stand-in driver and perftest.
# shellcheck disable=SC2154 # start sets job
load ../lib/load

more_slurm_conf() { echo 'PartitionName=shared Nodes=n3 OverSubscribe=FORCE State=UP'; }

FLEET=(fleet probe --node n1)
accept() { run --separate-stderr "$CLUSTER/bin/gpu-nhc" "${FLEET[@]}" -c "$CLUSTER/gpu-nhc.conf" "$@"; }
remarks() { report '.findings[] | [.status, .check, .nodes // empty, .device // empty] | join(" ")'; }
contexts() { grep -s '^context ' "$CLUSTER/nodes/$1/nvml/calls" | grep -c . || true; }
is_under_load() { (($(contexts "$1") > 0)); }

# Three GPUs and three rails are enough.
small_nodes() {
	local gpus=("$CLUSTER"/nodes/n1/nvml/0*)
	gpus=("${gpus[@]##*/}")
	rm "$CLUSTER"/nodes/n[123]/bin/*_perf
	with_driver "gpu.ignore = ${gpus[*]:3}" 'ib.ports = mlx5_0 mlx5_1 mlx5_2' 'probe.interval = off' \
		"probe.path = $CLUSTER/nodes/%n/bin" "$(with_system_tools)"
}

@test "a node that is slow throughout stands out, a bad GPU drains its node, and the page has the serials" {
	small_nodes
	for gpu in 0 1 2; do simnode inject n1 load-memory-slow "$gpu"; done
	simnode inject n2 load-gpu-miscalculates 1
	simnode set n2 1 serial GPU0021
	simnode inject n3 load-nic-slow 2 85
	accept 'n[1-3]' --json --html page.html
	same "$status $(remarks)" $'1 fail fleet.outlier n1 gpu0\nfail probe.cuda n2 gpu1\nfail probe.sweep n2 gpu1\nwarn fleet.outlier n3 mlx5_2'
	says "memory bandwidth is 1500 GB/s, and the fleet's 3000; 2 more of its GPUs stand out"
	same "$(report '.nodes[] | [.node, .status, .drained != null, .machine.product_serial] | join(" ")')" \
		$'n1 fail false SYS0042\nn2 fail true SYS0042\nn3 warn false SYS0042'
	drained n2 'gpu-nhc: gpu1 computes a wrong answer'
	in_service n1 && in_service n3
	contains "$(<page.html)" 'repair<td>GPU0021'
	contains "$(<page.html)" '<title>n3 mlx5_2: '
}

@test "a node with a job, a drained one and a reserved one are unknown, and are not loaded" {
	small_nodes
	start --nodelist=n3
	scontrol update nodename=n2 state=drain reason=fan
	scontrol create reservation reservationname=new nodes=n1 starttime=now duration=10 users="$(id -un)" flags=maint
	wait_until 30 node_is n1 maint
	accept 'n[1-3],n9' --json
	same "$status $(report '[.nodes[].status] | unique[]') $(report '.unreached | length')" '3 unknown 4'
	says 'name the reservation with --reservation'
	# Ten minutes are less than the job asks for.
	accept 'n[1-3]' --reservation new --for 1s
	scontrol delete reservationname=new
	echo "$output"
	same "$status" 3
	contains "$output" 'too few similar nodes to compare every figure of n1'
	matches "$output" 'n1 +ok +620 +3000 '
	same "$(contexts n2) $(contexts n3) $(loads n2) $(loads n3)" '0 0 0 0'
}

@test "where Slurm lets a job in beside ours, the node itself refuses the load" {
	small_nodes
	# shellcheck disable=SC2016 # for the allocation's shell
	run --separate-stderr salloc --partition=shared --nodelist=n3 --gres=gpu:8 --mem=10 sh -c \
		'salloc --no-shell --partition=shared --nodelist=n3 --mem=10 --gres=none && "$@"' sh \
		"$CLUSTER/bin/gpu-nhc" "${FLEET[@]}" -c "$CLUSTER/gpu-nhc.conf" --json n2,n3
	scancel --partition=shared
	same "$status $(contexts n3) $(report '.unreached[]')" '3 0 n2'
	contains "$(report '.findings[].message')" 'refused on n3: Slurm has job'
}

@test "a node that is lost under load is unknown, and a run that is killed gives its nodes back" {
	small_nodes
	"$CLUSTER/bin/gpu-nhc" "${FLEET[@]}" -c "$CLUSTER/gpu-nhc.conf" --for 10m 'n[1-3]' --at-once 2 >out 3>&- &
	wait_until 60 is_under_load n1 && wait_until 60 is_under_load n2
	scancel --nodelist=n1
	wait_until 30 node_is n1 idle
	kill -KILL $!
	wait_until 30 no_jobs && wait_until 30 no_probe_runs && wait_until 30 grep -q n3 out
	cat out
	matches "$(<out)" 'unknown +n[][,12-]+: (probe cuda gave no result|not completed)'
	contains "$(<out)" 'n3: not reached: interrupted by a signal'
	same "$(contexts n3)" 0
}
