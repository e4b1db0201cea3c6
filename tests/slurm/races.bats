#!/usr/bin/env bats
# A probe and a job, started at nearly the same moment.
load ../lib/load

has_no_job() { no_jobs && node_is n1 idle; }

@test "no probe overlaps a job in 50 races" {
	# Without the plugin, whose prolog would end the probe, the hold alone keeps them apart.
	with_tools && : >"$CLUSTER/plugstack.conf"
	load_takes n1 0.2
	runs=$CLUSTER/nodes/n1/load/runs
	delay=300 refusals=0
	for _ in {1..50}; do
		sbatch --quiet --output=/dev/null --nodelist=n1 --gres=gpu:1 \
			--wrap="echo start job >>$runs; sleep 0.2; echo end >>$runs"
		sleep "${delay}e-3"
		probe n1 sweep
		# The delay seeks the moment at which Slurm starts the job.
		if ((status)); then
			says refused
			delay=$((delay > 40 ? delay - 40 : 0)) refusals=$((refusals + 1))
		else
			delay=$((delay > 600 ? 0 : delay + 40))
		fi
		wait_until 30 has_no_job
	done
	echo "# the job won $refusals races" >&3
	same "$(grep -c 'start job' "$runs") $(grep -c all_reduce "$runs")" "50 $((50 - refusals))"
	same "$(cut -d' ' -f1 "$runs" | uniq -d)" ''
	((refusals > 0 && refusals < 50))
}
