# Rebooting and powering n1, as Slurm's own programs for that would. Sourced by those too.

# With the file "diskless" in the cluster, each boot wipes the state.
power_on() {
	simnode reboot n1
	if [[ -e $CLUSTER/diskless ]]; then rm -rf "$CLUSTER/state/n1"; fi
	# Slurm tells boots apart by whole seconds.
	sleep 1
	# slurmd -b counts its uptime from 0, so its boot time wavers by a second. A controller that
	# had heard from it within that second would take the next registration for another boot.
	kill -STOP "$(<"$CLUSTER/pids/slurmctld")"
	rm -f "$CLUSTER/log/n1.out"
	start_daemon n1 setsid slurmd -D -b -N n1
	wait_until 20 grep -qs 'slurmd started' "$CLUSTER/log/n1.out"
	sleep 2
	kill -CONT "$(<"$CLUSTER/pids/slurmctld")"
	# Slurm kills what is left in the process group of its ResumeProgram.
	wait_until 10 leads_session "$(<"$CLUSTER/pids/n1")"
}

leads_session() { (($(ps -o sid= -p "$1") == $1)); }

has_registered() { [[ $(scontrol show node n1) != *@(REBOOT_|POWERING_UP|NOT_RESPONDING)* ]]; }

# Wait for Slurm to run its RebootProgram, and play the machine's part. COMMAND runs while it is off.
let_reboot() {
	wait_until 60 test -e "$CLUSTER/reboots/asked"
	mv "$CLUSTER/reboots/asked" "$CLUSTER/reboots/done.$RANDOM$RANDOM"
	stop_daemon n1
	"$@"
	power_on
	wait_until 60 has_registered
}

reboots() { find "$CLUSTER/reboots" -type f | wc -l; }

boot_slurm_conf() {
	script reboot "touch $CLUSTER/reboots/asked"
	printf '%s\n' "RebootProgram=$CLUSTER/bin/reboot" "HealthCheckProgram=$CLUSTER/bin/healthcheck" \
		HealthCheckInterval=3600 ResumeTimeout=300
}

# fresh_boots [diskless]
fresh_boots() {
	rm -rf "$CLUSTER/reboots" "$CLUSTER/diskless"
	mkdir "$CLUSTER/reboots"
	if (($#)); then touch "$CLUSTER/diskless"; fi
}
