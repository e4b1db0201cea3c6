#!/usr/bin/env bats
# doctor, on a sound installation and on each mistake in turn.
load ../lib/slurm

more_slurm_conf() { printf '%s\n' "HealthCheckProgram=$CLUSTER/bin/healthcheck" HealthCheckInterval=3600; }

# The cluster lies under /tmp, which doctor rightly calls volatile.
doctor() {
	needs_root
	local folder
	folder=$(mktemp -d /var/tmp/gpu-nhc.XXXXXX)
	nhc doctor n1 --json --state-dir "$folder/state" "$@"
	rmdir "$folder"
}

fix() { contains "$(report ".findings[${2:-0}].fix")" "$1"; }

has_setting() { [[ $(scontrol show config 2>/dev/null) =~ $1 ]]; }

# with_slurm_conf SED_SCRIPT SHOWN: doctor, once the controller shows the change.
with_slurm_conf() {
	cp "$SLURM_CONF" sound.conf
	sed -i "$1" "$SLURM_CONF"
	restart_controller
	wait_until 30 has_setting "$2"
	doctor
	cp sound.conf "$SLURM_CONF"
	restart_controller
}

restart_controller() {
	stop_daemon slurmctld
	start_daemon slurmctld slurmctld -D
	wait_until 30 has_setting ClusterName
}

@test "a sound installation passes, and doctor changes nothing" {
	doctor
	finds 0
	same "$(report '.checks | keys | join(" ")' | sed 's/doctor\.//g')" \
		'config gres health_interval health_program plugin prolog_flags requeue slurm state_dir sweep'
	nhc doctor n1
	contains "$output" 'ok       PrologFlags has Alloc and DeferBatch'
	[[ ! -e $CLUSTER/state/n1 ]]
}

@test "a plugin that is not listed, not there, optional, or given a bad argument or worker" {
	line=$(<"$CLUSTER/plugstack.conf")
	while IFS='|' read -r edit cause cure; do
		sed "$edit" <<<"$line" >"$CLUSTER/plugstack.conf"
		doctor
		finds 1 'fail doctor.plugin'
		says "$cause"
		fix "$cure"
	done <<-END
		s/^/#/|does not list the plugin|in $CLUSTER/plugstack.conf: required /
		s/bin.spank/spank/|No such file|install $CLUSTER/spank_gpu_nhc.so
		s/required/optional/|cannot keep a job off|required $CLUSTER/bin/spank_gpu_nhc.so
		s/worker=/wroker=/|bad argument 'wroker=|required
		s/-job/-jbo/|gpu-nhc-jbo: No such file|install
	END
}

@test "the line for a plugin that is not installed comes after the advice to install it" {
	: >"$CLUSTER/plugstack.conf"
	doctor
	advice=$(report '.findings[0].fix')
	[[ ! -e ${advice##* } ]] || skip 'this machine has the plugin installed'
	same "${advice%% in /*}" 'install the plugin first; then'
}

@test "a plugin is found through an include" {
	mkdir -p "$CLUSTER/plugstack.conf.d"
	mv "$CLUSTER/plugstack.conf" "$CLUSTER/plugstack.conf.d/gpu-nhc.conf"
	printf 'include plugstack.conf.d/*.conf\n' >"$CLUSTER/plugstack.conf"
	doctor
	finds 0
}

@test "a plugin that was built for another release of Slurm, or is cut short" {
	mkdir -p "$CLUSTER/other"
	echo 'const unsigned int plugin_version = 0x140b09;' | cc -shared -fPIC -xc - -o "$CLUSTER/other/spank_gpu_nhc.so"
	sed -i 's|bin/spank|other/spank|' "$CLUSTER/plugstack.conf"
	doctor
	finds 1 'fail doctor.plugin'
	says "built for Slurm 20.11, and this is $(sinfo --version | grep -oE '[0-9]+\.[0-9]+' | head -n 1)"
	truncate -s 3000 "$CLUSTER/other/spank_gpu_nhc.so"
	doctor
	says 'is not a shared object'
}

@test "HealthCheckProgram, its interval and PrologFlags unset" {
	with_slurm_conf '/^HealthCheck/d; s/^PrologFlags.*/PrologFlags=Alloc/' 'HealthCheckInterval *= 0'
	finds 1 'fail doctor.health_'{program,interval} 'fail doctor.prolog_flags'
	fix /gpu-nhc-healthcheck 0
	fix HealthCheckInterval=300 1
	fix 'in slurm.conf: PrologFlags=Alloc,DeferBatch' 2
}

@test "another health program, drained nodes left out, a short timeout, and no RebootProgram" {
	write_config 'drain.reboot = yes'
	with_slurm_conf 's|^HealthCheckProgram.*|HealthCheckProgram=/bin/true\nHealthCheckNodeState=ALLOC\nPrologEpilogTimeout=20|' \
		'HealthCheckNodeState *= ALLOC'
	same "$(report '[.findings[].check] | unique | join(" ")')" \
		"$(echo doctor.{health_interval,health_program,prolog_timeout,reboot})"
}

@test "a HealthCheckNodeState that leaves out busy nodes is a warning" {
	for states in IDLE ALLOC,IDLE; do
		with_slurm_conf "\$a HealthCheckNodeState=$states" "HealthCheckNodeState *= [A-Z,]*${states%,*}"
		finds 0 'warn doctor.health_interval'
		says 'leaves busy nodes out'
		fix HealthCheckNodeState=ANY,CYCLE
	done
	with_slurm_conf "\$a HealthCheckNodeState=ALLOC,IDLE,MIXED" 'HealthCheckNodeState *= [A-Z,]*(MIXED|ANY)'
	finds 0
}

@test "under RunInJob the plugin is not enough: Prolog= and Epilog= must run the worker" {
	slurm_since 2405 || skip 'RunInJob came with Slurm 24.05'
	mkdir -p "$CLUSTER/bin/hooks.d"
	script hooks.d/50-gpus "exec $CLUSTER/bin/gpu-nhc-job -c $CLUSTER/gpu-nhc.conf"
	flags='s|^ProctrackType.*|ProctrackType=proctrack/cgroup|; s|^PrologFlags.*|&,RunInJob'
	prolog="\\nProlog=/bin/true\\nProlog=$CLUSTER/bin/hooks.d/*" epilog="\\nEpilog=$CLUSTER/bin/hooks.d/50-gpus"
	with_slurm_conf "$flags|" RunInJob
	finds 1 'fail doctor.plugin' 'fail doctor.plugin'
	contains "$(report '.findings[].fix')" 'in slurm.conf: Prolog=/'
	with_slurm_conf "$flags$prolog|" RunInJob
	finds 1 'fail doctor.plugin'
	says 'no GPU is checked after a job'
	with_slurm_conf "$flags$prolog$epilog|" RunInJob
	finds 0
	: >"$CLUSTER/plugstack.conf"
	with_slurm_conf "$flags$prolog$epilog|" RunInJob
	finds 0 'warn doctor.plugin'
}

@test "the worker as Prolog= spares the daily test its drain, given Alloc and our state directory" {
	# No job runs, so nothing is written to the installed state directory.
	doctor() {
		nhc doctor n1
		local first=$output
		nhc doctor n1 --state-dir "$(sed -n 's/.*state_dir is another, //p' <<<"$first" | grep . || pwd)"
	}
	: >"$CLUSTER/plugstack.conf"
	ln -s "$CLUSTER/bin/gpu-nhc-job" 50-gpus
	with_slurm_conf "s|^PrologFlags.*|&\nProlog=$PWD/50-*|" '50-'
	contains "$output" "without a drain: a job's prolog stops the test"
	contains "$output" 'ok       Prolog= runs gpu-nhc-job instead of the plugin'
	with_slurm_conf "s|^PrologFlags.*|Prolog=$PWD/50-*|" '50-'
	contains "$output" 'skipped  idle nodes are not load-tested, because PrologFlags lacks Alloc'
}

@test "with JobRequeue=0 no job is moved" {
	with_slurm_conf 's/^PrologFlags.*/&\nJobRequeue=0/' 'JobRequeue *= 0'
	finds 0 'warn doctor.requeue'
	fix JobRequeue=1
}

@test "ForceRequeueOnFail holds a job that is refused, unless Slurm is told not to" {
	slurm_since 2302 || skip 'ForceRequeueOnFail came with Slurm 23.02'
	with_slurm_conf 's/^PrologFlags.*/&,ForceRequeueOnFail/' ForceRequeueOnFail
	finds 0 'warn doctor.requeue'
	says 'a --no-requeue job that is given a broken GPU is held'
	with_slurm_conf 's/^PrologFlags.*/&,ForceRequeueOnFail/; s/^SchedulerParameters.*/&,nohold_on_prolog_fail/' nohold_on
	finds 0
}

@test "a HealthCheckTimeout that is shorter than a run" {
	slurm_since 2605 || skip 'HealthCheckTimeout came with Slurm 26.05'
	with_slurm_conf 's/^HealthCheckInterval.*/&\nHealthCheckTimeout=30/' 'HealthCheckTimeout *= 30'
	finds 1 'fail doctor.health_timeout'
	says 'is 30 s, and a run on a node with a hung device may take 50 s'
	write_config 'deadline.health = 25'
	with_slurm_conf 's/^HealthCheckInterval.*/&\nHealthCheckTimeout=30/' 'HealthCheckTimeout *= 30'
	finds 0
}

@test "Slurm's clients may be SlurmUser's, and nobody else's" {
	needs_root
	local own=$CLUSTER/own
	local tool
	mkdir -p "$own"
	# The daemons run as root, so the real clients get their slurm.conf.
	for tool in scontrol sinfo; do
		script "../own/$tool" "SLURM_CONF=$SLURM_CONF exec $(command -v $tool) \"\$@\""
	done
	chown -R daemon "$own"
	sed 's/^SlurmUser=.*/Include user.conf/' "$SLURM_CONF" >"$own/slurm.conf"
	reaches_slurm() {
		echo "SlurmUser=$1" >"$own/user.conf"
		write_config '[nodes n1]' "catalog.path = $own:/usr/bin:/bin" "slurm_conf = $own/slurm.conf"
		doctor
		[[ $(report '.checks["doctor.slurm"]') == ok ]]
	}
	refuses() { ! reaches_slurm "$1" && says "$own belongs to uid $(id -u daemon), not to root"; }
	reaches_slurm daemon
	refuses root
	refuses nobody
	chmod o+w "$own/user.conf"
	refuses daemon
	chmod o-w "$own/user.conf" && chown nobody "$own/user.conf"
	refuses daemon
	chown daemon "$own/user.conf" && install -o daemon /bin/true "$own/mine"
	write_config "site.script.mine = $own/mine" '[nodes n1]' "slurm_conf = $own/slurm.conf"
	nhc check n1 --json
	contains "$output" "refusing $own/mine as root"
}

@test "GRES indexes that cannot be mapped" {
	cp "$CLUSTER/gres.conf" sound.conf
	echo 'Name=gpu Count=8' >"$CLUSTER/gres.conf"
	doctor
	cp sound.conf "$CLUSTER/gres.conf"
	finds 0 'warn doctor.gres'
	fix 'File=/dev/nvidia'
}

@test "the plugin and the health program reading different configs" {
	cp "$CLUSTER/gpu-nhc.conf" "$CLUSTER/other.conf"
	sed -i 's/gpu-nhc.conf/other.conf/' "$CLUSTER/plugstack.conf"
	doctor
	finds 1 'fail doctor.config'
	fix "config=$CLUSTER/gpu-nhc.conf"
}

@test "a config that others can write, has a mistake, names a missing script, or only observes" {
	chmod g+w "$CLUSTER/gpu-nhc.conf"
	doctor
	chmod g-w "$CLUSTER/gpu-nhc.conf"
	finds 1 'fail doctor.config'
	fix "chmod go-w $CLUSTER/gpu-nhc.conf"
	write_config 'gpu.cuont = 8'
	doctor
	says "gpu-nhc.conf:6: unknown key 'gpu.cuont'"
	write_config 'mode = observe' 'notify.command = /nonexistent/page me'
	doctor
	finds 1 'fail doctor.config' 'warn doctor.mode'
}

@test "a state directory that is volatile, read-only, or open to others" {
	doctor --state-dir /dev/shm/gpu-nhc/state
	finds 0 'warn doctor.state_dir'
	fix 'state_dir = /var/lib/gpu-nhc'
	mkdir -m 777 "$CLUSTER/state/open"
	doctor --state-dir "$CLUSTER/state/open"
	finds 1 'fail doctor.state_dir'
	fix "chmod go-w $CLUSTER/state/open"
	mkdir "$CLUSTER/state/fixed"
	# shellcheck disable=SC2016 # for the inner shell
	run --separate-stderr unshare --mount sh -c 'mount -t tmpfs -o ro,mode=755 none "$0" && exec "$@"' \
		"$CLUSTER/state/fixed" "$CLUSTER/bin/gpu-nhc" doctor --json -c "$CLUSTER/gpu-nhc.conf" --node n1 \
		--state-dir "$CLUSTER/state/fixed/n1"
	finds 1 'fail doctor.state_dir'
	says read-only
}

@test "a node that Slurm does not know, and no Slurm at all" {
	doctor --node login1 --sysroot "$CLUSTER/nodes/n1"
	contains "$(report '.findings[0].check')" doctor.slurm
	write_config '[nodes n1]' 'catalog.path = /nonexistent'
	doctor
	finds 3 'unknown doctor.slurm'
}

@test "an enabled timer stands in for HealthCheckProgram" {
	install -D /dev/null "$CLUSTER/nodes/n1/etc/systemd/system/timers.target.wants/gpu-nhc.timer"
	nhc doctor n1
	contains "$output" 'ok       gpu-nhc.timer is enabled'
}
