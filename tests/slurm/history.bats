#!/usr/bin/env bats
# fleet history, on the real slurmdbd.
# shellcheck disable=SC2030,SC2031,SC2154 # batch sets job in each test
export NODE_COUNT=6
load ../lib/jobs
load ../lib/accounting

before_start() { if has_accounting; then start_accounting; fi; }

history() { run --separate-stderr "$CLUSTER/bin/gpu-nhc" fleet history -c "$CLUSTER/gpu-nhc.conf" --node n1 "$@"; }
ranking() { report '.nodes[] | "\(.node) \(.drains) \(.lemon) \([.jobs[].job])"'; }
drains_counted() { sed -n 's/^gpu_nhc_drains_total //p' "$CLUSTER/state/$1/gpu-nhc.prom"; }

# Slurm dates events to the second.
update() { sleep 1.1 && scontrol update nodename="$1" "${@:2}"; }

@test "one command names the month's lemon, with its causes and the jobs that it hit" {
	has_accounting || skip 'needs slurmdbd and MariaDB'
	history --json
	same "$status $(report '"\(.status) \(.nodes) \(.cluster_size)"')" '0 ok [] 6'

	# n1 loses a GPU under a job, moves a job, and is drained by an admin.
	learn n1
	start -w n1 --gres=gpu:1
	hit=$job
	simnode inject n1 off-the-bus 1
	release 1
	drained n1 'gpu-nhc: gpu1 Xid 79'
	simnode repair n1 off-the-bus 1
	sleep 1.1 && health_twice n1 && in_service n1 && sleep 1.1
	simnode inject n1 remap-failed 1
	batch true --gres=gpu:1
	moved=$job
	drained n1 'gpu-nhc: gpu1 row remap failed'
	update n1 state=drain reason='ticket 7 | new GPU is on its way'
	simnode repair n1 remap-failed 1
	wait_until 60 job_is "$moved" COMPLETED
	update n1 state=resume
	update n1 state=down reason='bad DIMM | ticket 8'

	# What does not count: a cause that four nodes share, planned work and a probe.
	for _ in 1 2 3; do
		update 'n[3-6]' state=drain reason='gpu-nhc: mlx5_0 down, Polling; repair [degraded]'
		scontrol update nodename=n2 state=drain reason="${other:-kernel upgrade}"
		update 'n[2-6]' state=resume
		other='gpu-nhc: probe sweep is running [probing]'
	done

	has_arrived() { history --json && [[ $(report '"\(.jobs_hit) \(.not_counted.shared)"') == '2 12' ]]; }
	wait_until 60 has_arrived
	same "$(ranking)" "n1 3 true [$hit,$moved]"
	same "$(report '"\(.status) \(.lemons) \(.not_counted.planned) \(.not_counted.probes)"')" 'warn n1 1 2'
	same "$(report '[.nodes[0] | .out, (.jobs[] | .running), (.causes | map(.cause) | sort)] | @json')" \
		'[true,true,false,["bad DIMM | ticket N","gpu1 Xid 79","gpu1 row remap failed"]]'
	same "$(report '"\(.shared_causes[] | "\(.cause) \(.nodes)") \(.drains_per_1000_node_days)"')" 'mlx5 down n[3-6] 17.86'
	live=$(report '.nodes[0].outages')

	TZ=Asia/Tokyo history
	contains "$output" 'lemons (3 drains in 28d): n1'
	contains "$output" "n1: $hit of $(as_user id -un), $moved of"

	# The same from what sacctmgr saves, in the local time.
	for options in '-P show event' '-n -p show event' '-n -P show event format=User,Reason,End,Start,NodeName,TRES,State'; do
		# shellcheck disable=SC2086 # several options
		TZ=Asia/Tokyo sacctmgr $options >events
		TZ=Asia/Tokyo history --json events
		same "$(report '.nodes[].outages')" "$live"
	done

	nhc status n1 --json
	same "$(report '.history[] | select(.event | test("^(un)?drain|requeue")) | "\(.event) \(.check) \(.device) \(.serial) \(.job)"')" \
		"drain gpu.xid gpu1 1650000000042 $hit
undrain gpu.xid gpu1 1650000000042 null
drain gpu.remap_failed gpu1 1650000000042 null
requeue gpu.remap_failed gpu1 1650000000042 $moved"
	health n1
	same "$(drains_counted n1)" 2

	stop_daemon slurmdbd
	history
	same "$status $output" '3 '
	contains "$stderr" "cannot get the nodes' events"
}
