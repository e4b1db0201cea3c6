# shellcheck shell=bash
# In the guest: Slurm as a GPU site runs it, with cgroups that constrain devices and memory, a
# SlurmUser that is not root, auth/slurm and two configless nodes. Only their hardware is simulated.
SRCDIR=/src CLUSTER=/cluster NODE_COUNT=2 POLL_SECONDS=0.5
# shellcheck source=tests/lib/cluster.sh
. /src/tests/lib/cluster.sh
cd /jobs 2>/dev/null || true

CONTROLLER=$CLUSTER/controller

equip_machine() {
	local minor
	printf '%s\n' root:x:0:0::/:/bin/sh slurm:x:400:400::/:/bin/false user:x:1000:1000::/jobs:/bin/sh \
		nobody:x:65534:65534::/:/bin/false >/etc/passwd
	printf '%s\n' root:x:0: slurm:x:400: user:x:1000: >/etc/group
	echo '127.0.0.1 localhost guest' >/etc/hosts
	echo guest >/proc/sys/kernel/hostname
	ip link set lo up && ip address add 127.0.0.2/8 dev lo
	mkdir -p /dev/shm /jobs /etc/slurm /run/slurm{,ctld} "$CONTROLLER" "$CLUSTER"/{log,pids,state,spool/n{1,2}}
	mount -t tmpfs none /dev/shm
	chmod 755 / && chmod 1777 /jobs /tmp
	for minor in {0..7}; do mknod -m 666 "/dev/nvidia$minor" c 195 "$minor"; done
}

mount_cgroups_v1() {
	local name
	mount -t tmpfs none /sys/fs/cgroup
	for name in memory devices freezer cpuset cpuacct; do
		mkdir "/sys/fs/cgroup/$name" && mount -t cgroup -o "$name" none "/sys/fs/cgroup/$name"
	done
}

# What systemd would do.
mount_cgroups_v2() {
	mount -t cgroup2 none /sys/fs/cgroup
	mkdir -p /sys/fs/cgroup/system.slice/n{1,2}.service
	echo +cpu +cpuset +memory | tee /sys/fs/cgroup/{,system.slice/}cgroup.subtree_control >/dev/null
}

# write_site_conf CGROUP_VERSION MORE_LINES
write_site_conf() {
	cat >"$CONTROLLER/slurm.conf" <<-END
		ClusterName=site
		SlurmctldHost=guest(127.0.0.1)
		SlurmUser=slurm
		AuthType=auth/slurm
		CredType=cred/slurm
		AuthInfo=cred_expire=20
		MessageTimeout=60
		SlurmctldParameters=enable_configless
		SlurmdParameters=config_overrides
		StateSaveLocation=$CONTROLLER
		SlurmctldPidFile=$CONTROLLER/pid
		SlurmdSpoolDir=$CLUSTER/spool/%n
		SlurmdPidFile=$CLUSTER/spool/%n.pid
		SlurmdLogFile=$CLUSTER/log/%n.log
		ProctrackType=proctrack/cgroup
		TaskPlugin=task/cgroup
		MpiDefault=none
		MailProg=/bin/true
		SelectType=select/cons_tres
		SelectTypeParameters=CR_CPU_Memory
		DefMemPerNode=200
		SchedulerType=sched/builtin
		SchedulerParameters=batch_sched_delay=0,sched_interval=1,requeue_delay=1
		PrologFlags=Alloc,DeferBatch,Contain
		PrivateData=jobs
		HealthCheckProgram=$CLUSTER/healthcheck
		HealthCheckInterval=3600
		GresTypes=gpu
		NodeName=DEFAULT CPUs=2 RealMemory=600 Gres=gpu:8
		NodeName=n1 NodeHostname=guest NodeAddr=127.0.0.1 Port=17001 Weight=1
		NodeName=n2 NodeHostname=guest NodeAddr=127.0.0.1 Port=17002 Weight=2
		PartitionName=gpu Nodes=ALL Default=YES MaxTime=INFINITE State=UP
		$2
	END
	echo 'Name=gpu File=/dev/nvidia[0-7]' >"$CONTROLLER/gres.conf"
	printf '%s\n' "CgroupPlugin=cgroup/v$1" IgnoreSystemd=yes EnableControllers=yes \
		Constrain{Devices,RAMSpace,SwapSpace}=yes >"$CONTROLLER/cgroup.conf"
	echo "required /opt/spank_gpu_nhc.so worker=/opt/gpu-nhc-job config=$CLUSTER/gpu-nhc.conf" \
		>"$CONTROLLER/plugstack.conf"
	(umask 077 && head -c 128 /dev/urandom | tee "$CONTROLLER/slurm.key" >/etc/slurm/slurm.key)
	chown -R slurm "$CONTROLLER" /run/slurmctld
	# Only because this config is not in the installed place.
	ln -s gpu-nhc /opt/gpu-nhc-healthcheck
	printf '#!/bin/sh\nexec /opt/%s -c %s\n' gpu-nhc-healthcheck "$CLUSTER/gpu-nhc.conf" >"$CLUSTER/healthcheck"
	printf '#!/bin/sh\nexec /opt/%s -c %s\n' gpu-nhc-job "$CLUSTER/gpu-nhc.conf" >"$CLUSTER/hook"
	chmod 755 "$CLUSTER"/{healthcheck,hook}
}

# configure [LINE...]: it names neither Slurm's config nor its programs. Emulation is slow.
configure() {
	printf '%s\n' "sysroot = $CLUSTER/nodes/%n" "state_dir = $CLUSTER/state/%n" 'deadline.hook = 30' \
		"gpu.nvml_library = $CLUSTER/nodes/%n/libnvidia-ml.so.1" "$@" >"$CLUSTER/gpu-nhc.conf"
}

run_slurmd() {
	local service=/sys/fs/cgroup/system.slice/$1.service
	if [[ -d $service ]]; then echo 0 >"$service/cgroup.procs"; fi
	INVOCATION_ID=$1 exec slurmd -D -N "$1" --conf-server 127.0.0.1
}

# site_start CGROUP_VERSION MORE_SLURM_CONF
site_start() {
	local node
	trap '(($? == 0)) || show_site' EXIT
	equip_machine
	"mount_cgroups_v$1"
	write_site_conf "$@"
	configure
	renew_nodes
	SLURM_CONF=$CONTROLLER/slurm.conf start_daemon slurmctld \
		setpriv --reuid=slurm --regid=slurm --clear-groups slurmctld -D -i
	wait_until 60 grep -qs 'Running as primary' "$CLUSTER/log/slurmctld.out"
	# In turn, as they share /run/slurm and the top of the cgroups.
	for node in "${NODES[@]}"; do
		run_slurmd "$node" &>"$CLUSTER/log/$node.out" &
		wait_until 90 test -e /run/slurm/conf/slurm.conf -a -e /run/slurm/sack.socket
		wait_until 90 node_is "$node" idle
	done
}

# Healthy nodes in service, whatever the last test left.
renew_site() {
	cancel_jobs
	configure
	rm -rf /dev/shm/* "$CLUSTER"/state/* "$CLUSTER/nodes/n1"
	cp -a "$CLUSTER/nodes/healthy" "$CLUSTER/nodes/n1"
	dmesg --clear
	if ! node_is n1 idle; then scontrol update nodename=n1 state=resume && wait_until 60 node_is n1 idle; fi
}

show_site() {
	timeout 20 sinfo --Node --format='%N %T %E' || true
	timeout 20 squeue --states=all || true
	dmesg | grep 'Killed process' || true
	tail -n 25 "$CLUSTER"/log/{slurmctld.out,n1.out,n1.log,n2.out} || true
}

as_user() { setpriv --reuid=user --regid=user --clear-groups "$@"; }

# batch SCRIPT OPTION...: prints the id of a job of one GPU. Its output goes to out.ID and err.ID.
batch() { as_user sbatch --parsable --gres=gpu:1 --output=out.%j --error=err.%j "${@:2}" --wrap="$1"; }

# start_job SCRIPT OPTION...: the same on n1, once it has started. It runs the script when released.
start_job() {
	local job
	job=$(batch "cat /proc/self/cgroup >started.\$SLURM_JOB_ID
		until [ -e go.\$SLURM_JOB_ID ]; do sleep 0.5; done; $1" -w n1 "${@:2}")
	wait_until 90 test -s "started.$job" && echo "$job"
}

is_over() { [[ -z $(squeue --noheader --jobs="$1") ]]; }
release() { touch "go.$1" && wait_until 90 is_over "$1"; }

# finish OPTION...: a job that ends at once. Prints where it started, and its restarts.
finish() {
	local job
	# shellcheck disable=SC2016 # for the job's shell
	job=$(batch 'echo $SLURM_JOB_NODELIST ${SLURM_RESTART_COUNT:-0}' --open-mode=append "$@")
	wait_until 120 test -s "out.$job" && wait_until 90 no_jobs && job_is "$job" COMPLETED && cat "out.$job"
}

# drained NODE REASON_START
drained() { wait_until 60 node_is "$1" drained && node_reason "$1" | tee /dev/stderr | grep -q "^$2"; }

health() { env -i SLURMD_NODENAME="$1" "$CLUSTER/healthcheck"; }

returns_by_health_run() { health "$1" >/dev/null; [[ $(node_state "$1") == idle* ]]; }

# stray: prints the pid of a process of the user's that has no environment.
stray() { as_user env -i sh -c '/usr/bin/sleep 600 >/dev/null 2>&1 & echo $!'; }

# strand PID ID: put it in a cgroup of that job's, as Slurm has named it, that no step will empty.
strand() {
	local cgroup
	cgroup=/sys/fs/cgroup$(sed 's/^0:://; s|/step_.*||' "started.$2")/step_lost
	mkdir "$cgroup" && echo "$1" >"$cgroup/cgroup.procs"
}

oom_victims() { dmesg | sed -n 's/.*Killed process [0-9]* (\([^)]*\)).*/\1/p' | sort -u | xargs; }

# happened ID: what n1 recorded of the job, as "WHEN CHECK DEVICE".
happened() {
	as_user gpu-nhc job -c "$CLUSTER/gpu-nhc.conf" --node n1 --json "$1" |
		jq -r '.findings[] | [.when, .check, .device // "-"] | join(" ")'
}
