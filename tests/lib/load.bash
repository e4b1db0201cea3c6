# A private Slurm whose nodes have the stand-in test programs.
load ../lib/jobs

before_start() { simnode tools healthy; }

# with_tools [LINE...]
with_tools() {
	write_config "probe.path = $CLUSTER/nodes/%n/bin" "$(with_system_tools)" "$@"
}

probe() { nhc probe "$1" --json "${@:2}"; }
loads() { grep -c ^start "$CLUSTER/nodes/$1/load/runs" || true; }
is_loaded() { (($(loads "$1") > 0)); }
load_takes() { echo "$2" >"$CLUSTER/nodes/$1/load/seconds"; }
no_probe_runs() { ! pgrep -f "$CLUSTER/(bin/gpu-nhc(-healthcheck| probe)|nodes/)" >/dev/null; }

# start_probe NODE: a sweep that takes long. Sets `prober` once the node is being loaded.
start_probe() {
	load_takes "$1" 100
	"$CLUSTER/bin/gpu-nhc" probe sweep -c "$CLUSTER/gpu-nhc.conf" --node "$1" >probe.out 2>&1 3>&- &
	# shellcheck disable=SC2034 # for the test
	prober=$!
	wait_until 30 is_loaded "$1"
}
