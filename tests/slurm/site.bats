#!/usr/bin/env bats
# A site's probes, and the checks that its config raises.
# shellcheck disable=SC2016 # for the scripts' shells
load ../lib/load

before_start() {
	sed -i '/^NodeName=n3 /s/Gres=[^ ]*//' "$SLURM_CONF"
	sed -i 's/^Name=/NodeName=n[1-2] &/' "$CLUSTER/gres.conf"
}

# with_probe [LINE...]: it notes each run in "runs", fails while "bad" exists, and hangs for "hang".
with_probe() {
	script burn "cd $PWD; echo >>runs" '[[ ! -e bad ]] || { echo too hot; exit 1; }' \
		'[[ ! -e hang ]] || { setsid sleep 100 & echo $$ $! >pids; wait; }'
	write_config "site.probe.burn = $CLUSTER/bin/burn" "$(with_system_tools)" "$@"
}

@test "a site's probe runs daily, drains the node, and returns it when it passes or is removed" {
	with_probe
	tests n1 && tests n1
	same "$(wc -l <runs) $(last_tests n1 .ground)" '1 prolog'
	touch bad
	time_passes n1 86400 && tests n1
	drained n1 'gpu-nhc: burn too hot [until probe site passes] [degraded]'
	rm bad
	tests n1 && tests n1
	drained n1 'gpu-nhc: burn'
	time_passes n1 86400 && tests n1 && health n1
	in_service n1

	touch bad
	probe n1 site && same "$status $(report .probe.ground)" '1 held'
	drained n1 'gpu-nhc: burn too hot'
	rm -r "$CLUSTER/state/n1"
	tests n1 && tests n1 && tests n1
	drained n1 'gpu-nhc: burn too hot'
	write_config
	health_twice n1 && health n1
	in_service n1
}

@test "a probe that fails on every node from the start drains none, with GPUs or without" {
	with_probe 'probe.at_once = 3'
	rm -r "$CLUSTER/nodes/n3" && simnode create n3 "$BUILDDIR/tests/sim/nvml.so" cpu
	touch bad
	for node in n1 n3; do
		tests "$node"
		contains "$(last_tests "$node" .trouble)" 'burn failed, but has not passed on this node'
		in_service "$node"
	done
}

@test "a job that arrives ends a site's probe and all that it started, and none starts beside a job" {
	with_probe 'site.timeout.burn = fail'
	tests n1
	touch hang
	time_passes n1 86400 && health n1
	wait_until 30 test -s pids
	start --nodelist=n1
	read -r shell orphan <pids
	[[ ! -e /proc/$shell && ! -e /proc/$orphan ]]
	wait_until 30 no_probe_runs
	time_passes n1 86400 && tests n1
	probe n1 site && says 'Slurm has job'
	release
	same "$(wc -l <runs) $(history_of n1)" '2 '
}

@test "a raised check keeps to the limit as fail, and passes it as broken" {
	for node in n1 n2; do simnode inject "$node" persistence-off 1; done
	raised() { write_config "check.gpu.persistence = $1" 'drain.limit = 1' 'drain.degraded_runs = 1'; }
	raised fail
	health n1 && health n2
	drained n1 'gpu-nhc: persistence mode is off, so each start takes seconds; configure [degraded]'
	in_service n2
	grep -qx 'gpu_nhc_drain_limit_reached 1' "$CLUSTER/state/n2/gpu-nhc.prom"

	raised broken
	health n2
	same "$(node_reason n2)" 'gpu-nhc: persistence mode is off, so each start takes seconds; configure'
	grep -qx 'gpu_nhc_drain_limit_reached 0' "$CLUSTER/state/n2/gpu-nhc.prom"
	nhc status n2 && contains "$output" broken

	raised fail
	health_twice n2
	in_service n2
	raised on
	health_twice n1
	in_service n1
}

@test "without its state, a node returns from a raised check only when that passes or is lowered" {
	simnode inject n1 odd-firmware 3
	write_config 'check.gpu.firmware = broken'
	health n1
	drained n1 'gpu-nhc: gpu3 has firmware'
	rm -r "$CLUSTER/state/n1"
	write_config
	health_twice n1 && health n1
	in_service n1

	simnode inject n2 persistence-off 1
	write_config 'check.gpu.persistence = broken' 'drain.boot_grace = 3600'
	simnode wait n2 3600
	health n2
	rm -r "$CLUSTER/state/n2"
	simnode reboot n2
	health_twice n2 && health n2
	finds 0 'warn gpu.persistence'
	drained n2 'gpu-nhc: persistence'
}
