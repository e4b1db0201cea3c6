#!/usr/bin/env bats
# The GPU test and the sweep that the health program starts itself.
# shellcheck disable=SC2154 # bats sets stderr, and batch sets job
# shellcheck disable=SC2030,SC2031 # each test is a subshell
load ../lib/load

drains_so_far() { grep -ac "node $1 reason set to" "$CLUSTER/log/slurmctld.log" || true; }
without_plugin() { : >"$CLUSTER/plugstack.conf"; }
verdicts() { last_tests "$1" '"\([.gpus[].status] | unique | join(",")) \(.sweep.status)"'; }
test_pid() { awk '{ print $1 + 0 }' "$CLUSTER/state/$1/probe.lock"; }
advice() { nhc doctor n1 && echo "$output"; }

# had_fault NODE: drained for a GPU that has since been mended, and one health run from its return.
had_fault() {
	simnode inject "$1" remap-pending 3 && health_twice "$1" && drained "$1" 'gpu-nhc: gpu3' &&
		simnode repair "$1" remap-pending 3 && health "$1"
}

@test "by default an idle node is tested once a day, with no drain and no call for every node or job" {
	count_calls "gpu.cuda_library = $CLUSTER/nodes/%n/libnvidia-ml.so.1"
	before=$(drains_so_far n1)
	tests n1
	same "$(verdicts n1) $(last_tests n1 .ground) $(drains_so_far n1)" 'ok ok prolog '"$before"
	same "$(grep -v -e 'sinfo .*--nodes=n1 ' calls)" 'scontrol show config'
	loaded=$(loads n1)
	time_passes n1 86000 && tests n1
	same "$(loads n1)" "$loaded"

	nhc status n1
	matches "$output" 'GPU test: 20.*Z, ok; [0-9]+ TFLOP/s.*sweep: +20.*Z, ok; all-reduce .* GB/s at .*builtin.*the next load test is not before'
	matches "$(advice)" 'every 1d, without a drain.*sweep .builtin. fails below [0-9]+ GB/s, a floor taken from the history.*last GPU test: 20'
	metrics=$(<"$CLUSTER/state/n1/gpu-nhc.prom")
	same "$(grep -c '^gpu_nhc_test_timestamp_seconds{check="probe.*} 1' <<<"$metrics")" 9
	same "$(grep -c '^gpu_nhc_test_figure{figure="tflop_s",.*} [1-9]' <<<"$metrics")" 8
	matches "$metrics" 'gpu_nhc_sweep_bus_bytes_per_second.engine="builtin". [1-9]'

	simnode inject n1 load-gpu-slow 5
	time_passes n1 400 && tests n1
	drained n1 'gpu-nhc: gpu5 is slow'
	contains "$(node_reason n1)" '[until probe cuda passes]'

	simnode repair n1 load-gpu-slow 5
	loaded=$(loads n1)
	tests n1
	same "$(loads n1)" "$loaded"
	time_passes n1 86400 && tests n1 && health n1
	in_service n1
}

@test "nothing is loaded, or asked, where it is off, observed, paused, or has no library" {
	for line in 'probe.interval = off' 'check.probe.* = off' 'mode = observe'; do
		with_driver "$line" && tests n1
	done
	with_driver && nhc pause n1 --for 1h --checks 'ib.*' && tests n1 && nhc pause n1 --end
	count_calls && tests n1
	same "$(loads n1) $(wc -l <calls) $stderr" '0 1 '
	with_driver 'check.probe.cuda = off' && tests n1
	same "$(verdicts n1)" ' ok'
}

@test "without evidence that our prolog runs it needs consent, and then drains the node" {
	with_driver
	sed "s|^state_dir.*|state_dir = $CLUSTER/state/other|" "$CLUSTER/gpu-nhc.conf" >"$CLUSTER/other.conf"
	line=$(<"$CLUSTER/plugstack.conf")
	while IFS='|' read -r edit cause; do
		sed "$edit" <<<"$line" >"$CLUSTER/plugstack.conf"
		tests n1
		contains "$(last_tests n1 .trouble)" "$cause"
		time_passes n1 3600
	done <<-'END'
		s/gpu-nhc.conf/other.conf/|state_dir is another
		s/config=/confg=/|bad argument
		s/gpu-nhc-job/healthcheck/|worker is not
		d|does not list the plugin
	END
	restart_slurmd n1
	write_plugstack && tests n1
	contains "$(last_tests n1 .trouble)" 'slurmd has not been restarted'
	matches "$(advice)" 'idle nodes are not load-tested, because slurmd has not.*probe.interval = 1d'
	same "$(loads n1)" 0
	with_driver 'probe.interval = 1d' 'check.probe.sweep = off'
	before=$(drains_so_far n1)
	time_passes n1 3600 && tests n1
	restart_slurmd n1
	same "$(verdicts n1) $(last_tests n1 .ground) $(($(drains_so_far n1) - before))" 'ok null held 1'
}

@test "nodes that are due together take turns" {
	with_driver 'probe.at_once = 1' 'check.probe.sweep = off'
	for node in n1 n2 n3; do tests "$node"; done
	same "$(loads n1) $(loads n2) $(loads n3)" '8 0 0'
	for node in n2 n3; do time_passes "$node" 300 && tests "$node"; done
	same "$(loads n2) $(loads n3)" '8 0'
}

@test "a job ends the load whatever it asks for, and so does a pause; the next try comes in an hour" {
	with_driver
	load_takes n1 100
	for ender in job job-with-bad-config pause; do
		: >"$CLUSTER/nodes/n1/load/runs"
		wait_until 30 node_is n1 idle
		health n1 && wait_until 30 is_loaded n1
		[[ $ender != job-with-* ]] || { rm -r "$CLUSTER/state/n1/last-good" && with_driver 'slip'; }
		if [[ $ender == pause ]]; then
			nhc pause n1 --for 1h && nhc pause n1 --end
		else
			write_plugstack allow_off=yes
			srun --nodelist=n1 --gres=gpu:1 --gpu-check=off true
		fi
		same "$(live_loads n1)" ''
		wait_until 30 no_probe_runs
		with_driver
		loaded=$(loads n1)
		wait_until 30 node_is n1 idle
		time_passes n1 3500 && tests n1
		same "$(loads n1) $(last_tests n1 '.gpus | length')" "$loaded 0"
		time_passes n1 100
	done
}

@test "a job waits until the load is gone, and not for a call to the controller" {
	count_calls "gpu.cuda_library = $CLUSTER/nodes/%n/libnvidia-ml.so.1"
	script counted/sinfo "[[ ! -s $CLUSTER/state/n1/probe.lock || -e $PWD/asked ]] ||" \
		"{ touch $PWD/asked; until [[ -e $PWD/answer ]]; do sleep 0.1; done; }" "exec $(command -v sinfo) \"\$@\""
	health n1 && wait_until 30 test -e asked
	srun --nodelist=n1 --gres=gpu:1 true
	touch answer && wait_until 30 no_probe_runs
	matches "$(<"$CLUSTER/log/n1.log")" 'stopped a load test for it in [0-9]{1,3} ms'
	same "$(loads n1)" 0

	# A stopped test stands in for a driver that is slow to tear its loads down.
	load_takes n1 100 && time_passes n1 3600 && wait_until 30 node_is n1 idle
	health n1 && wait_until 30 is_loaded n1
	kill -STOP "$(test_pid n1)"
	batch 'touch began' --nodelist=n1 --gres=gpu:1
	wait_until 30 pgrep -f "$CLUSTER/bin/gpu-nhc-job prolog" && sleep 1
	[[ ! -e began ]]
	kill -CONT "$(test_pid n1)"
	wait_until 30 test -e began
	same "$(live_loads n1)" ''
}

@test "a test that crashes keeps no node out of service" {
	with_driver
	had_fault n1 && load_takes n1 100
	health n1 && wait_until 30 is_loaded n1
	kill -KILL "$(test_pid n1)" && wait_until 30 no_probe_runs
	health n1
	same "$(action) $(last_tests n1 .trouble)" 'undrain it was ended by a signal'
}

@test "not beside a suspended job, which Slurm shows as an idle node" {
	with_driver
	start --nodelist=n1
	scontrol suspend "$job"
	wait_until 30 node_is n1 idle
	tests n1
	scontrol resume "$job"
	same "$(loads n1) $(last_tests n1 .trouble)" "0 a job's step is still on the node"
}

@test "a new GPU is tested at once, and its forerunner's figures are dropped" {
	with_driver 'check.probe.sweep = off'
	tests n1
	simnode set n1 2 uuid GPU-0ddba110-0000-4000-8000-000000000002
	simnode inject n1 load-memory-slow 2
	tests n1
	drained n1 'gpu-nhc: gpu2 has slow memory'
	same "$(jq -c '[.gpu_tests[] | select(.best | length > 0)] | length' "$CLUSTER/state/n1/state.json")" 7
}

@test "after a GPU's fault the node passes both before it returns, and a test that cannot judge keeps it no longer" {
	with_driver 'drain.limit = 3'
	for node in n1 n2 n3; do had_fault "$node"; done
	simnode inject n2 load-link-slow 3
	for gpu in {0..7}; do simnode inject n3 load-gpu-errs "$gpu"; done
	for node in n1 n2 n3; do
		tests "$node"
		same "$(action)" none
	done
	same "$(verdicts n1), $(verdicts n2), $(verdicts n3)" 'ok ok, ok fail, unknown unknown'
	in_service n1
	in_service n3
	contains "$(node_reason n2)" '[until probe sweep passes]'
}

@test "a node that cannot be tested returns with the same health run as ever" {
	for obstacle in library process job; do
		with_driver 'resume.offence_limit = 0'
		case $obstacle in
		library) write_config ;;
		process) simnode set n1 1 process "$$ 1" ;;
		job) renew_nodes && start --nodelist=n1 ;;
		esac
		simnode inject n1 remap-pending 3 && health_twice n1 && simnode repair n1 remap-pending 3
		health n1 && tests n1
		same "$obstacle $(action) $(loads n1)" "$obstacle undrain 0"
	done
	release
	wait_until 30 node_is n1 idle
	tests n1
	same "$(verdicts n1)" 'ok ok'
}

@test "clear --accept forgets the figures of one test, and not those of the other" {
	with_driver
	tests n1
	past() { jq -r '"\(.gpu_tests[0].best | [has("tflop_s"), has("peer_copy_gb_s")] | join(" ")) \(.good_sweeps | length)"' "$CLUSTER/state/n1/state.json"; }
	same "$(past)" 'true true 1'
	cp "$CLUSTER/state/n1/state.json" .
	nhc clear n1 --accept probe.cuda
	same "$(past)" 'false true 1'
	cp state.json "$CLUSTER/state/n1"
	nhc clear n1 --accept probe.sweep
	same "$(past)" 'true false 0'
}

@test "the sweep outlives the health program's process group, and drains on a failure" {
	with_tools 'probe.interval = 1h'
	simnode inject n1 load-gpu-slow 2 && load_takes n1 0.3
	SLURMD_NODENAME=n1 setsid "$CLUSTER/bin/healthcheck" >/dev/null 3>&- &
	wait $!
	run ! kill -KILL -- "-$!"
	wait_until 60 no_probe_runs
	drained n1 'gpu-nhc: gpu2 is slow'
}

@test "not on a busy or a reserved node" {
	with_tools 'probe.interval = 1h'
	start --nodelist=n1
	scontrol create reservation reservationname=mine nodes=n2 starttime=now duration=5 users="$(id -un)"
	wait_until 20 node_is n2 reserved
	tests n1
	tests n2
	scontrol delete reservationname=mine
	same "$(loads n1) $(loads n2)" '0 0'
}

@test "no more nodes are held at a time than probe.at_once" {
	without_plugin
	with_tools 'probe.interval = 1h' 'probe.at_once = 1'
	for node in n1 n2 n3; do load_takes "$node" 6; done
	for node in n1 n2 n3; do health "$node"; done
	wait_until 60 no_probe_runs
	same "$(($(loads n1) + $(loads n2) + $(loads n3)))" 1
	wait_until 10 node_is 'n[0-9]*' idle
}

@test "with nccl-tests and no daily test, probe.before_resume still sweeps" {
	with_tools 'probe.before_resume = yes'
	for node in n1 n2; do
		simnode inject "$node" remap-pending 3 && health_twice "$node"
		simnode repair "$node" remap-pending 3
	done
	simnode inject n2 load-gpu-slow 3
	for node in n1 n2 n1 n2 n1 n2; do tests "$node"; done
	same "$(loads n1)" 1
	in_service n1
	drained n2 'gpu-nhc: gpu3 is slow'
}

@test "doctor says when the tests are off, cannot run, or have no floor" {
	with_tools
	contains "$(advice)" 'probe.interval is off'
	with_tools 'probe.interval = 1d'
	matches "$(advice)" 'warn +the GPU test cannot run.*ok +the sweep .nccl-tests. fails below 280 GB/s, a floor taken from the platform'
	simnode model n1 'NVIDIA L40S'
	contains "$(advice)" 'has no floor'
}
