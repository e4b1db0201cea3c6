# shellcheck shell=bash
# A private Slurm with simulated nodes, n1 to n3 or to nNODE_COUNT: the real munged, slurmctld and
# slurmd, with their own key, ports and folders. Run it under `isolate`. Needs SRCDIR and BUILDDIR,
# and sets CLUSTER. Jobs go to the lowest node that will take them.

# shellcheck source=tests/lib/wait.sh
. "$SRCDIR/tests/lib/wait.sh"

mapfile -t NODES < <(seq -f n%g "${NODE_COUNT:-3}")
PATH=$PATH:/usr/sbin:/sbin
: "${PLUGIN:=$BUILDDIR/spank_gpu_nhc.so}"

simnode() { "$SRCDIR/tests/sim/simnode" "$1" "$CLUSTER/nodes/$2" "${@:3}"; }

# Asked about one node alone, the controller can answer "mixed" long after its job has ended.
node_state() { sinfo --noheader --Node --format='%N %T' | sed -n "s/^$1 //p" | sort -u; }
node_reason() { sinfo --noheader --nodes="$1" --format=%E; }
node_is() { [[ $(node_state "$1" 2>/dev/null) == "$2" ]]; }
job_field() { squeue --noheader --states=all --jobs="$1" --format="$2"; }
job_is() { [[ $(job_field "$1" %T) == "$2" ]]; }
no_jobs() { [[ -z $(squeue --noheader 2>/dev/null) ]]; }

# slurm_since RELEASE: as in 2405.
slurm_since() { (($(sinfo --version | tr -dc 0-9 | cut -c1-4) >= $1)); }

# The first of a row of ports, for the controller and each node, that nothing listens on.
unused_ports() {
	local base
	until base=$((20000 + RANDOM % 10000)) &&
		[[ -z $(ss -Htln "sport >= :$base and sport <= :$((base + ${#NODES[@]}))") ]]; do :; done
	echo "$base"
}

write_slurm_conf() {
	local host user port node
	host=$(uname -n) user=$(id -un) port=$(unused_ports)
	host=${host%%.*}
	cat >"$SLURM_CONF" <<-END
		ClusterName=gpu-nhc-test
		SlurmctldHost=$host(127.0.0.1)
		SlurmctldPort=$port
		SlurmUser=$user
		SlurmdUser=$user
		AuthType=auth/munge
		# A requeued job waits for its old credential to expire: two minutes by default.
		AuthInfo=socket=$CLUSTER/munge.socket,cred_expire=8
		StateSaveLocation=$CLUSTER/spool
		SlurmdSpoolDir=$CLUSTER/spool/%n
		SlurmctldPidFile=$CLUSTER/spool/slurmctld.pid
		SlurmdPidFile=$CLUSTER/spool/%n.pid
		SlurmctldLogFile=$CLUSTER/log/slurmctld.log
		SlurmdLogFile=$CLUSTER/log/%n.log
		PlugStackConfig=$CLUSTER/plugstack.conf
		ProctrackType=proctrack/linuxproc
		TaskPlugin=task/none
		MpiDefault=none
		MailProg=/bin/true
		SelectType=select/cons_tres
		SelectTypeParameters=CR_Core
		SlurmdParameters=config_overrides
		# With 2, a registration that happens to be due would lift an admin's DOWN.
		ReturnToService=1
		# The backfill scheduler can leave idle nodes shown as "planned".
		SchedulerType=sched/builtin
		SchedulerParameters=batch_sched_delay=0,sched_interval=1
		PrologFlags=Alloc,DeferBatch
		GresTypes=gpu
	END
	for node in "${NODES[@]}"; do
		echo "NodeName=$node NodeHostname=$host NodeAddr=127.0.0.1 Port=$((port + ${node#n}))" \
			"CPUs=8 RealMemory=1000 Gres=gpu:8 Weight=${node#n}"
	done >>"$SLURM_CONF"
	echo "PartitionName=gpu Nodes=ALL Default=YES MaxTime=INFINITE State=UP" >>"$SLURM_CONF"
	# With File=, GRES index N is minor N, which on these nodes is not GPU N.
	echo "Name=gpu File=$CLUSTER/dev/nvidia[0-7]" >"$CLUSTER/gres.conf"
	# From 24.05 on, slurmd would otherwise want cgroups that are not ours to take.
	if slurm_since 2405; then
		echo CgroupPlugin=disabled >"$CLUSTER/cgroup.conf"
	fi
}

# write_config [LINE...]: the nodes' gpu-nhc.conf.
write_config() {
	printf '%s\n' "slurm_conf = $SLURM_CONF" "sysroot = $CLUSTER/nodes/%n" \
		"state_dir = $CLUSTER/state/%n" "gpu.nvml_library = $CLUSTER/nodes/%n/libnvidia-ml.so.1" \
		"catalog.path = $(dirname "$(command -v scontrol)")" "$@" >"$CLUSTER/gpu-nhc.conf"
}

# write_plugstack [ARGUMENT...]
write_plugstack() {
	echo "required $CLUSTER/bin/spank_gpu_nhc.so config=$CLUSTER/gpu-nhc.conf" \
		"worker=$CLUSTER/bin/gpu-nhc-job $*" >"$CLUSTER/plugstack.conf"
}

# Copies, because root refuses to run what lies in another user's checkout.
stage_programs() {
	install -m 755 "$BUILDDIR"/{gpu-nhc,gpu-nhc-job} "$PLUGIN" "$CLUSTER/bin"
	ln -s gpu-nhc "$CLUSTER/bin/gpu-nhc-healthcheck"
	# Only because this config is not in the installed place.
	printf '#!/bin/sh\nexec %s -c %s\n' "$CLUSTER/bin/gpu-nhc-healthcheck" \
		"$CLUSTER/gpu-nhc.conf" >"$CLUSTER/bin/healthcheck"
	chmod 755 "$CLUSTER/bin/healthcheck"
}

# Healthy hardware, and no memory of anything else.
renew_nodes() {
	local node
	rm -rf "$CLUSTER"/state/* "$CLUSTER"/nodes/n[0-9]*
	for node in "${NODES[@]:0:3}"; do cp -a "$CLUSTER/nodes/healthy" "$CLUSTER/nodes/$node"; done
	# The rest of a large cluster shares its hardware, and so fails together.
	for node in "${NODES[@]:3}"; do ln -s n3 "$CLUSTER/nodes/$node"; done
}

cluster_create() {
	local minor
	umask 022
	# Inside a job, or beside another Slurm, these would steer our clients.
	unset "${!SLURM_@}" "${!SLURMD_@}" "${!SBATCH_@}" "${!SRUN_@}" "${!SALLOC_@}" \
		"${!SINFO_@}" "${!SQUEUE_@}" "${!SCANCEL_@}" "${!SCONTROL_@}"
	# Not TMPDIR: the paths of Unix sockets must be short.
	CLUSTER=$(mktemp -d /tmp/gpu-nhc.XXXXXX)
	export CLUSTER SLURM_CONF=$CLUSTER/slurm.conf
	if [[ ${IN_MEMORY:-} ]]; then mount -t tmpfs none "$CLUSTER"; fi
	chmod 755 "$CLUSTER"
	mkdir -p "$CLUSTER"/{bin,dev,log,pids,state} "${NODES[@]/#/$CLUSTER/spool/}"
	for minor in {0..7}; do ln -s /dev/null "$CLUSTER/dev/nvidia$minor"; done
	simnode create healthy "$BUILDDIR/tests/sim/nvml.so"
	renew_nodes
	stage_programs
	write_slurm_conf
	write_config
	write_plugstack
}

# start_daemon NAME COMMAND...
start_daemon() {
	(cd "$CLUSTER" && exec "${@:2}") </dev/null >"$CLUSTER/log/$1.out" 2>&1 3>&- &
	echo $! >"$CLUSTER/pids/$1"
}

has_ended() { [[ $(ps -o stat= -p "$1") != [^ZX]* ]]; }

stop_daemon() {
	local pid
	[[ -f $CLUSTER/pids/$1 ]] || return 0
	pid=$(<"$CLUSTER/pids/$1")
	rm "$CLUSTER/pids/$1"
	# It may be gone before any of these signals.
	kill -CONT "$pid" 2>/dev/null || true
	kill -TERM "$pid" 2>/dev/null || true
	wait_until 10 has_ended "$pid" || kill -KILL "$pid" || true
}

start_munge() {
	[[ ! -e $CLUSTER/pids/munged ]] || return 0
	(umask 077 && head -c 128 /dev/urandom >"$CLUSTER/munge.key")
	start_daemon munged munged --foreground --force --key-file="$CLUSTER/munge.key" \
		--socket="$CLUSTER/munge.socket" --pid-file="$CLUSTER/spool/munged.pid" \
		--seed-file="$CLUSTER/spool/munged.seed" --log-file="$CLUSTER/log/munged.log"
	wait_until 10 test -S "$CLUSTER/munge.socket"
}

cluster_start() {
	local node
	start_munge
	start_daemon slurmctld slurmctld -D -i
	for node in "${NODES[@]}"; do start_daemon "$node" slurmd -D -N "$node"; done
	wait_until 60 node_is 'n[0-9]*' idle || {
		tail -n 5 "$CLUSTER"/log/*.out >&2
		return 1
	}
}

# enable_health_program PROGRAM SECONDS
enable_health_program() {
	printf '%s\n' "HealthCheckProgram=$1" "HealthCheckInterval=$2" >>"$SLURM_CONF"
	scontrol reconfigure
}

cancel_jobs() { no_jobs || { scancel --partition=gpu && wait_until 30 no_jobs; }; }

nothing_runs() { ! pgrep -f "$CLUSTER/" >/dev/null; }

cluster_destroy() {
	local name
	[[ -n ${CLUSTER:-} ]] || return 0
	if [[ -f $CLUSTER/pids/slurmctld ]]; then cancel_jobs || true; fi
	for name in "${NODES[@]}" slurmctld slurmdbd mariadbd munged; do stop_daemon "$name"; done
	# A last health run would create its state directory anew.
	wait_until 30 nothing_runs || true
	if [[ ${IN_MEMORY:-} && -d $CLUSTER ]]; then umount --lazy "$CLUSTER"; fi
	rm -rf "$CLUSTER"
}
