#!/usr/bin/env bats
# make soak: many short jobs, while GPUs of n1 and n2 break and are repaired at random. n3 stays
# sound. SOAK_JOBS and SEED vary it.
load ../lib/slurm

FAULTS=(gpu-lost remap-failed needs-reset ecc fabric-failed needs-reboot)
JOBS=${SOAK_JOBS:-500}

more_slurm_conf() { printf '%s\n' "HealthCheckProgram=$CLUSTER/bin/healthcheck" HealthCheckInterval=3; }

# A line of "prologs" has a job, its try, the node, and when that prolog began and ended. A line of
# "ran" has a job, its try, the node and its GPUs.
# shellcheck disable=SC2016 # for those scripts
watch_jobs() {
	script timed-worker 'began=$EPOCHREALTIME' "$CLUSTER/bin/gpu-nhc-job"' "$@"' 'status=$?' \
		'try="$SLURM_JOB_ID ${SLURM_JOB_RESTART_COUNT:-0} $SLURMD_NODENAME"' \
		'[[ $1 != prolog ]] || echo "$try $began $EPOCHREALTIME" >>'"$PWD/prologs" 'exit $status'
	sed -i 's|worker=[^ ]*|worker='"$CLUSTER"'/bin/timed-worker|' "$CLUSTER/plugstack.conf"
	script job 'echo "$SLURM_JOB_ID ${SLURM_RESTART_COUNT:-0} $SLURMD_NODENAME $SLURM_JOB_GPUS" >>ran'
}

# A line of "faults" has the node, the GPU's GRES index, and when it was surely broken.
break_and_repair() {
	local gpu fault from
	RANDOM=$2
	until [[ -e enough ]]; do
		gpu=$((RANDOM % 8)) fault=${FAULTS[RANDOM % ${#FAULTS[@]}]}
		wait_until 60 is_in_service "$1"
		sleep $((2 + RANDOM % 8))
		simnode inject "$1" "$fault" "$gpu" && from=$EPOCHREALTIME
		sleep $((3 + RANDOM % 5))
		echo "$1 $(cat "$CLUSTER/nodes/$1"/nvml/0*/minor | sed -n "$((gpu + 1))p") $from $EPOCHREALTIME" >>faults
		simnode repair "$1" "$fault" "$gpu"
	done
}

is_in_service() { [[ $(node_state "$1") != drain* ]]; }

# Broken all through the prolog: one that sees the repair is right to let the job run.
jobs_on_broken_gpus() {
	awk '{ try = $1 " " $2 " " $3 }
		FILENAME == "faults" { node[NR] = $1; gpu[NR] = $2; from[NR] = $3; to[NR] = $4 }
		FILENAME == "prologs" { began[try] = $4; ended[try] = $5 }
		FILENAME == "ran" && try in began {
			for (i in node)
				if ($3 == node[i] && index($4, gpu[i]) && from[i] < began[try] && ended[try] < to[i])
					print "job", $0, "prolog", began[try], ended[try], "fault", from[i], to[i]
		}' faults prologs ran
}

# But for those that slurmd 22.05 took for their earlier try; see docs/compatibility.md.
jobs_without_prolog() {
	local job try node
	awk '{ try = $1 " " $2 " " $3 } NR == FNR { seen[try] } !(try in seen) { print try }' prologs ran |
		while read -r job try node; do
			[[ $(sinfo --version) == *\ 22.05.* ]] && ((try > 0)) &&
				grep -aq "reissued job credential for job $job\$" "$CLUSTER/log/$node.log" && continue
			echo "job $job, try $try, on $node"
		done
}

@test "no job starts on a broken GPU, no sound node drains, and the state stays bounded" {
	seed=${SEED:-1}
	write_config 'resume.offence_limit = 0' 'job.keep = 30s'
	watch_jobs
	break_and_repair n1 "$seed" 3>&- &
	first=$!
	break_and_repair n2 $((seed + 1000)) 3>&- &
	second=$!
	RANDOM=$seed
	for ((count = 0; count < JOBS; count++)); do
		sbatch --quiet --output=/dev/null --gres=gpu:$((1 + RANDOM % 4)) "$CLUSTER/bin/job"
		sleep 0.2
	done
	wait_until 900 no_jobs
	touch enough
	wait "$first"
	wait "$second"
	wait_until 60 node_is 'n[0-9]*' idle

	requeues=$(cat "$CLUSTER"/log/n*.log | grep -ac 'is requeued away')
	size=$(du --summarize --block-size=1K "$CLUSTER"/state/* | sort -n | tail -n 1 | cut -f1)
	echo "# $(wc -l <faults) faults, $requeues requeues, at most $size KiB of state" >&3
	same "$(cut -d' ' -f1 ran | sort -u | wc -l) $(wc -l <ran)" "$JOBS $JOBS"
	same "$(jobs_on_broken_gpus)" ''
	same "$(jobs_without_prolog)" ''
	((requeues > 0 && size < 3000))
	run ! grep 'node n3 state set to DRAIN' "$CLUSTER/log/slurmctld.log"
	# The others have no more drains than faults.
	for node in n1 n2; do
		nhc status "$node" --json
		report '.history[] | "\(.time) \(.event) \(.text)"'
		(($(report '[.history[] | select(.event == "drain")] | length') <= $(grep -c "^$node" faults)))
	done
	same "$(find "$CLUSTER"/state/*/jobs/running -type f)" ''
}
