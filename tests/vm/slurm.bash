# A machine that runs a Debian suite's Slurm as site.sh sets it up. Needs SUITE_ROOT and PLUGIN.
# A file may set CGROUP_VERSION, and MORE_SLURM_CONF to further lines of slurm.conf.
load qemu

boot() {
	make_root
	install "$PLUGIN" "$VM/root/opt"
	mkdir -p "$VM/root"/{src/tests/vm,cluster/nodes}
	cp -r "$SRCDIR"/tests/{lib,sim} "$VM/root/src/tests"
	cp "$SRCDIR/tests/vm/site.sh" "$VM/root/src/tests/vm"
	"$SRCDIR/tests/sim/simnode" create "$VM/root/cluster/nodes/healthy" "$BUILDDIR/tests/sim/nvml.so"
	pack "$VM/root" .
	pack "$SUITE_ROOT" usr \( -path usr/share -o -name gconv -o -name '*san.so*' \) -prune -o -print
	start_machine -cpu qemu64 -m 1536 && on site_start "${CGROUP_VERSION:-2}" "${MORE_SLURM_CONF:-}" &&
		echo "# $(on slurmd -V), cgroup v${CGROUP_VERSION:-2}" >&3
}

# on COMMAND...: in the guest, with the functions of site.sh.
on() { guest ". /src/tests/vm/site.sh && ${*@Q}"; }

setup() { on renew_site; }
teardown() { [[ -n ${BATS_TEST_COMPLETED:-} ]] || on show_site 2>&1; }

# start SCRIPT OPTION...: a batch job on gpu1 of n1, which runs the script once it is released.
# Sets `job`.
start() { job=$(on start_job "$@"); }

told() { on sed -n /gpu-nhc/p "/jobs/err.$job"; }

# Its death frees only its buffer. That is enough for what slurmstepd itself allocates when a task
# ends, without which Slurm 26.05 is killed with no plugin at all.
FILLS_MEMORY='exec dd if=/dev/zero of=/dev/shm/fill bs=640K count=600'

# sleep is the extern step's task, in those releases that have one.
only_the_job_was_killed() { same "$(on oom_victims | sed 's/ sleep//')" dd; }

# Nothing can be reclaimed from a job that has filled its limit with tmpfs pages, so any process
# in its cgroup that asks for memory gets slurmstepd killed.
survives_a_full_job() {
	start "$FILLS_MEMORY" --mem=100M
	on simnode inject n1 off-the-bus 1
	on release "$job"
	only_the_job_was_killed
	same "$(on job_field "$job" %T)" OUT_OF_MEMORY
	contains "$(told)" 'gpu1 Xid 79'
	on drained n1 'gpu-nhc: gpu1 Xid 79'
}
