#!/usr/bin/env bats
# What the admin is shown and told: status, clear, the history, syslog and notify.command.
# shellcheck disable=SC2154 # bats sets stderr
load ../lib/slurm

notify_into_file() {
	script notify "cat >>$PWD/notified"
	write_config "notify.command = $CLUSTER/bin/notify" "$(with_system_tools)"
	: >notified
}
notified() { jq -r '.enforcement.events[].event' notified | xargs; }

@test "status shows each fault with its time, evidence and cure, our drain, and what we did" {
	nhc status n1
	same "$status ${lines[*]}" '0 n1: ok, 0 open faults slurm:    in service'
	learn n1
	simnode inject n1 xid 3 79
	simnode inject n1 port-slow 1
	health_twice n1
	nhc status n1
	same "$status" 1
	for text in 'drained, by gpu-nhc' 'gpu.xid: gpu3 Xid 79' "since:     $(date -u +%Y-)" \
		'clears by: a reboot' 'passing 2 health runs in a row (0 so far)' \
		'gpu-nhc clear --accept mlx5_1' 'drained n1: gpu-nhc: gpu3 Xid 79'; do
		contains "$output" "$text"
	done
	nhc status n1 --json
	evidence=$(report '.faults[0].evidence')
	contains "$(jq -r '.kernel_log[-1]' "$evidence")" 'Xid (PCI:0000:5d:00): 79'
	same "$(jq -r '.findings[0].check, (.gpus | length)' "$evidence" | xargs)" 'gpu.xid 8'
	same "$(stat -c %a "${evidence%/*}")" 700
}

@test "status shows at once that a resume has acknowledged an event" {
	simnode inject n1 xid 3 79
	health n1
	resume n1
	nhc status n1 --json
	same "$status $(report '[.slurm.holder, (.faults | length)] | join(" ")')" '0 nobody 0'
}

@test "clear acknowledges an event, and the node returns" {
	simnode inject n1 xid 2 64
	health n1
	nhc clear n1
	health_twice n1
	in_service n1
	same "$(history_of n1)" 'drain clear undrain'
}

@test "a device that is gone for good drains after every resume, until it is accepted" {
	learn n1
	simnode inject n1 nic-missing 6
	health_twice n1
	resume n1
	health n1
	drained n1 'gpu-nhc: mlx5_6 gone'
	nhc clear n1 --accept mlx5_6
	health_twice n1
	in_service n1
}

@test "clear releases a drain that a lost state cannot account for" {
	learn n1
	simnode inject n1 nic-missing 6
	health_twice n1
	rm -r "$CLUSTER/state/n1"
	health_twice n1
	nhc status n1
	contains "$output" 'lost since the drain'
	nhc clear n1
	health_twice n1
	in_service n1
}

@test "notify.command gets the report of each action once, from the prolog too" {
	notify_into_file
	learn n1
	simnode inject n1 remap-failed 1
	submit --gres=gpu:1
	ran_on n2
	health n1
	simnode repair n1 remap-failed 1
	for _ in 1 2 3; do health n1; done
	same "$(notified)" 'drain requeue undrain'
	same "$(jq -rs '.[0] | [.node, .findings[0].check, .enforcement.job] | join(" ")' notified)" \
		"n1 gpu.remap_failed $job"
}

@test "an unknown that lasts is told once, and shown" {
	notify_into_file
	simnode inject n1 gpu-crash 2
	health_twice n1
	same "$(notified)" ''
	health n1
	contains "$stderr" 'is unknown for 3 health runs: gpu2'
	health n1
	same "$(notified)" unknown
	nhc status n1
	same "$status" 3
	in_service n1
}

@test "a notify.command that hangs or fails is logged, and stops no drain" {
	write_config 'notify.command = /bin/sleep 100'
	simnode inject n1 taint
	health n1
	contains "$stderr" 'notify.command failed: /bin/sleep gave no answer in 5.0 s'
	drained n1 gpu-nhc:
	write_config 'notify.command = /bin/false'
	simnode inject n2 taint
	health n2
	contains "$stderr" 'notify.command failed: it exited with 1'
	finds 1 'fail kernel.taint'
}

@test "actions reach syslog" {
	unshare --mount true || skip 'needs a mount namespace'
	simnode inject n1 taint
	mkdir dev
	touch dev/{null,urandom}
	# shellcheck disable=SC2016 # for perl, and the inner shell
	listen='use Socket; socket(S, AF_UNIX, SOCK_DGRAM, 0); bind(S, sockaddr_un("dev/log")); alarm 30;
		recv(S, $_, 2000, 0); print' inside='for name in null urandom; do mount --bind /dev/$name dev/$name; done
		mount --rbind dev /dev && exec "$@"'
	perl -e "$listen" >syslog &
	wait_until 10 test -S dev/log
	run -1 unshare --mount sh -c "$inside" sh env SLURMD_NODENAME=n1 "$CLUSTER/bin/healthcheck"
	wait $!
	[[ $(<syslog) =~ ^'<29>'.*' gpu-nhc['[0-9]+']: drained n1: gpu-nhc: kernel taint' ]]
}
