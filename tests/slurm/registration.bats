#!/usr/bin/env bats
# How a node comes to be known to Slurm, and under which name.
# shellcheck disable=SC2154 # bats sets stderr, and start sets job
load ../lib/jobs

controller_port() { sed -n 's/^SlurmctldPort=//p' "$SLURM_CONF"; }

more_slurm_conf() {
	printf '%s\n' MaxNodeCount=10 "SlurmdPort=$(($(controller_port) + 4))" \
		"HealthCheckProgram=$CLUSTER/bin/healthcheck" HealthCheckInterval=3600
}

# Only n1 has this machine's host name.
before_start() {
	sed -i -E -e '/^NodeName=n[23] /s/^NodeName=(n.) NodeHostname=[^ ]*/NodeName=\1 NodeHostname=host-\1/' \
		-e 's/^SlurmdParameters=.*/SlurmctldParameters=enable_configless/' \
		-e '/^NodeName=/s/CPUs=8 RealMemory=1000/CPUs=1 RealMemory=100/' "$SLURM_CONF"
}

shows() { [[ $(scontrol show node "$1") == *"$2"* ]]; }
shows_no() { ! shows "$@"; }

# register_with LAST_MINOR
register_with() {
	stop_daemon n1
	echo "Name=gpu File=$CLUSTER/dev/nvidia[0-$1]" >"$CLUSTER/gres.conf"
	start_daemon n1 slurmd -D -N n1
	if (($1 < 7)); then wait_until 60 shows n1 INVALID_REG; else wait_until 60 shows_no n1 INVALID_REG; fi
}

COMPLAINT='gres/gpu count reported lower than configured (7 < 8)'

# Slurm 22.05 keeps a reason that is there.
lose_a_gpu() {
	register_with 6
	slurm_since 2302 || scontrol update nodename=n1 reason="$COMPLAINT"
	same "$(node_reason n1)" "$COMPLAINT"
}

@test "a repaired node returns although Slurm has written its GRES count over our reason" {
	learn n1
	simnode inject n1 gpu-missing 7
	health_twice n1
	drained n1 'gpu-nhc: gpu7'
	lose_a_gpu
	health n1
	same "$(action) $(node_reason n1)" "none $COMPLAINT"
	simnode repair n1 gpu-missing 7
	health_twice n1
	same "$(action)" none
	register_with 7
	health_twice n1
	in_service n1
}

@test "but not if the reason was an admin's by then, or the drain Slurm's own" {
	simnode inject n1 remap-failed 7
	health n1
	scontrol update nodename=n1 state=drain reason='ticket 7'
	lose_a_gpu
	simnode repair n1 remap-failed 7
	for _ in admin slurm; do
		register_with 7
		health_twice n1
		health n1
		drained n1 "$COMPLAINT"
		resume n1
		learn n1
		lose_a_gpu
	done
	register_with 7
}

@test "without SLURMD_NODENAME, as under the timer, the node goes by its NodeName" {
	write_config '[nodes n1]' 'gpu.count = 9' 'drain.degraded_runs = 1'
	run -1 --separate-stderr env -i "$CLUSTER/bin/gpu-nhc" enforce -c "$CLUSTER/gpu-nhc.conf" --json
	same "$(report .node) $(action)" 'n1 drain'
	drained n1 gpu-nhc:
	run -1 env -i "$CLUSTER/bin/gpu-nhc" check -c "$CLUSTER/gpu-nhc.conf"
}

@test "a node in no partition is drained and returned" {
	scontrol update partitionname=gpu nodes='n[1-2]'
	simnode inject n3 remap-failed 1
	health n3
	shows n3 'Reason=gpu-nhc: gpu1 row remap failed'
	simnode repair n3 remap-failed 1
	health_twice n3
	scontrol update partitionname=gpu nodes=ALL
	same "$(action)" undrain
}

# Until it has fetched the config, a client knows only munge's usual socket.
on_login_host() {
	# shellcheck disable=SC2016 # for the inner shell
	unshare --mount sh -ec 'mount -t tmpfs none /run; mkdir /run/munge
		ln -s "$CLUSTER/munge.socket" /run/munge/munge.socket.2; exec "$@"' sh \
		env -i SLURM_CONF_SERVER="127.0.0.1:$(controller_port)" "$CLUSTER/bin/gpu-nhc" "$@" \
		-c "$CLUSTER/gpu-nhc.conf"
}

@test "a login host needs only SLURM_CONF_SERVER" {
	finish -w n1 --gres=gpu:1
	unshare --mount true || skip 'needs a mount namespace'
	sed -i '/^slurm_conf/d' "$CLUSTER/gpu-nhc.conf"
	run -3 on_login_host job --node n2 "$job"
	contains "$output" 'slurm: COMPLETED on n1'
	run -0 on_login_host status --node n2 --json
	contains "$output" '"nobody"'
}

@test "a dynamic node that is broken is drained as soon as it has joined" {
	cp -a "$CLUSTER/nodes/healthy" "$CLUSTER/nodes/joiner"
	simnode inject joiner remap-failed 1
	mkdir "$CLUSTER/spool/joiner"
	start_daemon joiner slurmd -D -Z -N joiner --conf "Gres=gpu:8 NodeAddr=127.0.0.1"
	status=0
	wait_until 60 shows joiner 'Reason=gpu-nhc: gpu1 row remap failed' || status=1
	cat "$CLUSTER/log/joiner.out"
	stop_daemon joiner
	scontrol delete nodename=joiner
	same "$status" 0
}
