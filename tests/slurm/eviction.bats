#!/usr/bin/env bats
# The daily test against a job that arrives at any moment of it.
# shellcheck disable=SC2016 # for the scripts' shells
load ../lib/load

@test "in 50 races a job never waits over a second for a test, or shares a GPU with one" {
	runs=$CLUSTER/nodes/n1/load/runs delay=100 evictions=0
	with_driver
	load_takes n1 100
	# Under the worker's name, so that the test still takes it for our prolog.
	mkdir "$CLUSTER/bin/timed"
	script timed/gpu-nhc-job 'began=${EPOCHREALTIME/./}' "$CLUSTER/bin/gpu-nhc-job"' "$@"; status=$?' \
		'[[ $1 != prolog ]] || echo $(((${EPOCHREALTIME/./} - began) / 1000)) >>'"$PWD/waits" 'exit $status'
	write_plugstack "worker=$CLUSTER/bin/timed/gpu-nhc-job"
	# The job looks for a live load, and stays until the test has ended, for any that starts late.
	script job "PATH=$PATH runs=$runs" 'before=$(<$runs)' \
		'while read -r _ _ _ pid; do [[ ! -e /proc/$pid ]] || echo "beside $pid"; done <$runs' \
		"until [[ -e health.ended ]] && ! pgrep -f $CLUSTER/bin/gpu-nhc-health >/dev/null; do sleep 0.05; done" \
		'[[ $(<$runs) == "$before" ]] || echo "a load started late"'

	for race in {1..50}; do
		: >"$runs" && rm -f health.ended
		POLL_SECONDS=0.03 wait_until 30 node_is n1 idle
		{ health n1 && touch health.ended; } 3>&- &
		sleep "${delay}e-3"
		((race % 5)) || POLL_SECONDS=0.02 wait_until 30 is_loaded n1
		same "$(timeout 60 srun --nodelist=n1 --gres=gpu:8 "$CLUSTER/bin/job" 2>&1 || echo failed)" ''
		wait $!
		# The delay seeks the moment at which the first load starts.
		if is_loaded n1; then
			delay=$((delay * 2 / 3)) evictions=$((evictions + 1))
		else
			delay=$((delay + 25))
		fi
		time_passes n1 3600
	done
	longest=$(sort -n waits | tail -n 1)
	echo "# $evictions jobs ended a load; the longest prolog took $longest ms" >&3
	same "$(wc -l <waits) $((longest < 1000)) $((evictions >= 10 && evictions < 50))" '50 1 1'
	same "$(history_of n1)" ''
	run ! grep -aE 'gpu-nhc: job [0-9]+: (fail|unknown|warn)' "$CLUSTER/log/n1.log"
}
