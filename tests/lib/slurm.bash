# One private Slurm for each test file; each test gets healthy nodes that are in service.
# A file may define more_slurm_conf, to print further lines of slurm.conf, and before_start.
load ../lib/report
# shellcheck source=tests/lib/cluster.sh
. "$SRCDIR/tests/lib/cluster.sh"

has_slurm() { [[ -f $PLUGIN ]] && hash munged slurmctld slurmd sbatch 2>/dev/null; }

setup_file() {
	has_slurm || return 0
	cluster_create
	if [[ $(type -t more_slurm_conf) ]]; then more_slurm_conf >>"$SLURM_CONF"; fi
	if [[ $(type -t before_start) ]]; then before_start; fi
	cluster_start
}

teardown_file() { cluster_destroy; }

# One that any user's job can write in.
enter_work_folder() {
	cd "$(mktemp -d "$CLUSTER/work.XXXXXX")" && chmod 1777 .
}

setup() {
	has_slurm || skip 'needs the plugin, munge and Slurm'
	enter_work_folder
	cancel_jobs
	write_config
	write_plugstack
	renew_nodes
	for node in "${NODES[@]}"; do
		wait_until 30 has_settled "$node"
		if [[ $(node_state "$node") != idle* ]]; then resume "$node"; fi
		wait_until 30 node_is "$node" idle
		: >"$CLUSTER/log/$node.log"
	done
}

teardown() {
	has_slurm || return 0
	kill -CONT "$(<"$CLUSTER/pids/slurmctld")"
	sinfo --Node --format="%N %T %E"
	tail -n 3 "$CLUSTER"/log/{slurmctld,n1}.out
	no_sanitizer_reports
}

# The worker's output goes to slurmd's log. Ours is printed too, for when a test fails.
no_sanitizer_reports() {
	grep -a gpu-nhc "$CLUSTER"/log/n*.log || true
	! grep -aE 'Sanitizer|runtime error' "$CLUSTER"/log/n*.log
}

has_settled() { [[ $(node_state "$1") =~ ^(idle|drained|down)\*?$ ]]; }

resume() { scontrol update nodename="$1" state=resume && wait_until 30 node_is "$1" idle; }

# health NODE [OPTION...]: one run, with the environment that Slurm gives it.
health() {
	run --separate-stderr env -i SLURMD_NODENAME="$1" "$CLUSTER/bin/gpu-nhc-healthcheck" \
		-c "$CLUSTER/gpu-nhc.conf" --json "${@:2}"
}

# nhc COMMAND NODE [OPTION...]: as an admin on that node.
nhc() { run --separate-stderr "$CLUSTER/bin/gpu-nhc" "$1" -c "$CLUSTER/gpu-nhc.conf" --node "${@:2}"; }

action() { report .enforcement.action; }

# Enough runs for a degraded state to drain the node, or for a mended one to return it.
health_twice() { health "$1" && health "$1"; }

# history_of NODE: the kinds of its events.
history_of() { nhc status "$1" --json && report '[.history[].event] | join(" ")'; }

# script NAME LINE...: a program in the cluster's bin.
script() { install -m 755 <(printf '%s\n' '#!/usr/bin/env bash' "${@:2}") "$CLUSTER/bin/$1"; }

# Lines for the config, so that a script finds its shell.
with_system_tools() {
	printf '%s\n' '[nodes n[1-99]]' "catalog.path = ${1:-$(dirname "$(command -v scontrol)")}:/usr/bin:/bin"
}

# From now on the file "calls" lists our calls to the controller. Takes lines for the config.
count_calls() {
	local tool
	mkdir -p "$CLUSTER/bin/counted"
	for tool in scontrol sinfo squeue; do
		script "counted/$tool" "echo $tool \"\$*\" >>$PWD/calls" "exec $(command -v $tool) \"\$@\""
	done
	write_config "$(with_system_tools "$CLUSTER/bin/counted")" "$@"
	: >calls
}

learn() { health "$1" && finds 0; }

# submit OPTION...: a batch job that notes each of its starts in the file "starts". Sets `job`.
submit() {
	# shellcheck disable=SC2016 # for the job's shell
	job=$(sbatch --parsable --output=/dev/null "$@" --wrap='echo $SLURM_JOB_NODELIST >>starts')
}

# ran_on NODELIST: the job ends well, and started only once, there.
ran_on() {
	wait_until 60 job_is "$job" COMPLETED && same "$(<starts)" "$1" && rm starts &&
		wait_until 30 no_jobs
}

# A node shows as not responding for a moment after it has been undrained.
in_service() { wait_until 30 node_is "$1" idle; }

# slurmd looks for prolog hooks only when it starts.
restart_slurmd() {
	stop_daemon "$1"
	start_daemon "$1" slurmd -D -N "$1"
	wait_until 30 timeout 10 srun --nodelist="$1" true
	in_service "$1"
}

# drained NODE REASON_START
drained() { wait_until 30 node_is "$1" drained && contains "^$(node_reason "$1")" "^$2"; }

logged() { contains "$(tr -d '\0' <"$CLUSTER/log/$1.log")" "$2"; }
