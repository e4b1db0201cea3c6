#!/usr/bin/env bats
# The limits in a mixed cluster: 180 more nodes without GPUs, and 40 with them that are powered down.
# shellcheck disable=SC2154 # bats sets stderr
load ../lib/load
# shellcheck source=tests/lib/large_cluster.sh
. "$SRCDIR/tests/lib/large_cluster.sh"

before_start() {
	simnode tools healthy
	declare_nodes 220
	sed -i '/^NodeName=d/{h; s/1-220/1-180/g; s/40220/40180/; s/ Gres=gpu:8//; p
		g; s/1-220/181-220/g; s/40001/40181/; s/State=DOWN.*/State=CLOUD/}' "$SLURM_CONF"
	printf '%s\n' {Suspend,Resume}Program=/bin/true SuspendTime=100000 PrivateData=cloud >>"$SLURM_CONF"
}

teardown() { if has_slurm; then no_sanitizer_reports; fi; }

@test "a limit is a share of the nodes with the same Gres that are up, and counts their drains alone" {
	same "$(sinfo -h -N -p declared -o '%G %T' | sort | uniq -c | tr -d '*' | xargs)" '180 (null) down 40 gpu:8 idle~'
	scontrol update nodename='d[1-5],d181' state=drain reason='gpu-nhc: x [degraded]'
	scontrol update nodename='d[6-10]' state=drain reason='gpu-nhc: probe sweep is running [probing]'
	with_tools 'probe.interval = 1h'
	# Without our prolog the test holds the node, and so counts the holds of others.
	: >"$CLUSTER/plugstack.conf"
	tests n3
	same "$(loads n3)" 1
	write_config 'drain.degraded_runs = 1'
	for node in n1 n2 n3; do
		learn "$node"
		simnode inject "$node" no-subnet-manager 1
		health "$node"
	done
	same "$(sinfo -h -N -p gpu -t drain -o %N)" n1
	contains "$stderr" 'drain.limit is 2, and 2 other nodes'
}
