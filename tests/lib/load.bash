# A private Slurm whose nodes have the stand-in test programs.
load ../lib/jobs

before_start() { simnode tools healthy; }

# with_tools [LINE...]: nccl-tests and no driver's library, and no automatic test unless a line asks.
with_tools() {
	write_config "probe.path = $CLUSTER/nodes/%n/bin" 'probe.interval = off' "$(with_system_tools)" "$@"
}

# with_driver [LINE...]: the driver's library and no tools, with the default settings.
with_driver() { write_config "gpu.cuda_library = $CLUSTER/nodes/%n/libnvidia-ml.so.1" "$@"; }

probe() { nhc probe "$1" --json "${@:2}"; }
loads() { grep -c ^start "$CLUSTER/nodes/$1/load/runs" || true; }
is_loaded() { (($(loads "$1") > 0)); }
live_loads() { awk '/^start/ { print "/proc/" $NF }' "$CLUSTER/nodes/$1/load/runs" | xargs -r ls -d 2>/dev/null || true; }
load_takes() { echo "$2" >"$CLUSTER/nodes/$1/load/seconds"; }
no_probe_runs() { ! pgrep -f "$CLUSTER/(bin/gpu-nhc(-healthcheck| probe)|nodes/)" >/dev/null; }

# matches TEXT REGEX
matches() { [[ $1 =~ $2 ]] || contains "$1" "$2"; }

# tests NODE: one health run, and whatever it starts.
tests() { health "$1" && wait_until 60 no_probe_runs; }

# edit_state NODE FILTER
edit_state() {
	local file=$CLUSTER/state/$1/state.json
	jq "$2" "$file" >"$file.edited" && mv "$file.edited" "$file"
}

# time_passes NODE SECONDS: for the schedule of its tests.
time_passes() { edit_state "$1" "(.swept_at, .test_not_before) |= ([(. // 0) - $2, 0] | max)"; }

# last_tests NODE FILTER: over what `status` shows of them.
last_tests() { nhc status "$1" --json && report ".tests | $2"; }

# start_probe NODE: a sweep that takes long. Sets `prober` once the node is being loaded.
start_probe() {
	load_takes "$1" 100
	"$CLUSTER/bin/gpu-nhc" probe sweep -c "$CLUSTER/gpu-nhc.conf" --node "$1" >probe.out 2>&1 3>&- &
	# shellcheck disable=SC2034 # for the test
	prober=$!
	wait_until 30 is_loaded "$1"
}
