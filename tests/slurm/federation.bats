#!/usr/bin/env bats
# With fed_display, Slurm's clients show every cluster of a federation. The other cluster here has
# nodes of the same names as ours and two more, and has drained them.
load ../lib/slurm
load ../lib/accounting

other() { SLURM_CONF=$CLUSTER/other/slurm.conf "$@"; }

before_start() {
	has_accounting || return 0
	echo FederationParameters=fed_display >>"$SLURM_CONF"
	start_accounting
	mkdir -p "$CLUSTER/other/spool"
	sed -e 's/^ClusterName=.*/ClusterName=another/' -e "s/^SlurmctldPort=.*/SlurmctldPort=$(other_port)/" \
		-e "s,$CLUSTER/\(spool\|log\),$CLUSTER/other/spool," -e '/^NodeName/s/Port=2/Port=4/; /^NodeName/s/$/ State=DOWN/' \
		"$SLURM_CONF" >"$CLUSTER/other/slurm.conf"
	echo "NodeName=m[1-2] NodeHostname=m[1-2] NodeAddr=127.0.0.1 Port=[50001-50002] State=DOWN" \
		>>"$CLUSTER/other/slurm.conf"
	cp "$CLUSTER"/*group.conf "$CLUSTER/other" 2>/dev/null || true
	other start_daemon other slurmctld -D -i
}

other_port() { echo $(($(sed -n 's/^SlurmctldPort=//p' "$SLURM_CONF") + 9)); }

teardown_file() {
	[[ -z ${CLUSTER:-} ]] || stop_daemon other
	cluster_destroy
}

both_are_known() { (($(sacctmgr -nP show cluster format=ControlPort | grep -c '^[1-9]') == 2)); }
shows_both() { sinfo --noheader --Node --format=%E | grep -q 'elsewhere'; }

@test "another cluster's nodes and drains do not count as ours" {
	has_accounting || skip 'needs slurmdbd and MariaDB'
	wait_until 60 both_are_known
	other scontrol update nodename='n[1-3],m[1-2]' state=idle
	other scontrol update nodename='n[1-3],m[1-2]' state=drain reason='gpu-nhc: gpu0 elsewhere [degraded]'
	sacctmgr -i add federation both clusters=gpu-nhc-test,another
	wait_until 60 shows_both
	export SINFO_LOCAL=1
	write_config 'drain.degraded_runs = 1'
	learn n1
	same "$(report .enforcement.detail)" 'n1 stays in service'
	simnode inject n2 remap-pending 1
	health n2
	drained n2 'gpu-nhc: gpu1 row remap pending'
}
