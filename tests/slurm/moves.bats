#!/usr/bin/env bats
# Jobs that are harder to move: heterogeneous ones, those on several bad nodes, and scrontab's.
# shellcheck disable=SC2030,SC2031,SC2154 # batch sets job in each test
export NODE_COUNT=4
load ../lib/jobs

more_slurm_conf() { echo ScronParameters=enable; }

# Only the backfill scheduler starts heterogeneous jobs.
before_start() {
	sed -i -e 's,sched/builtin,sched/backfill,' -e 's/^SchedulerParameters=.*/&,bf_interval=1/' "$SLURM_CONF"
}

# On a cluster where nothing else happens, that scheduler sleeps through a job's begin time.
has_run() { [[ -s ran ]] || { scontrol update partitionname=gpu state=up && sleep 1 && false; }; }

# moves_heterogeneous_job BAD_NODE OTHERS. Slurm can start the script of a try that it has just
# requeued, with the next try's restart count, but gives it no step.
moves_heterogeneous_job() {
	simnode inject "$1" remap-failed 1
	# shellcheck disable=SC2016 # for the job's shell
	printf '%s\n' '#!/bin/sh' '#SBATCH --gres=gpu:1 --output=out.%j --error=err.%j' '#SBATCH hetjob' \
		'#SBATCH --gres=gpu:1' '[ "$SLURM_RESTART_COUNT" ] || sleep 600' \
		'srun true || exit' 'echo $SLURM_JOB_NODELIST_HET_GROUP_0 $SLURM_JOB_NODELIST_HET_GROUP_1 >ran' >script
	job=$(as_user sbatch --parsable <script)
	drained "$1" 'gpu-nhc: gpu1 row remap failed'
	wait_until 90 has_run
	same "$(xargs -n1 <ran | sort | xargs)" "$2"
	wait_until 60 no_jobs
	contains "$(told)" "an earlier try of this job was moved from $1: gpu1 row remap failed"
}

@test "a heterogeneous job moves off a bad GPU of its first component" {
	moves_heterogeneous_job n1 'n2 n3'
}

@test "a heterogeneous job moves off a bad GPU of its second component" {
	moves_heterogeneous_job n2 'n1 n3'
}

@test "a job on several bad nodes is moved by them all, and its user is told" {
	simnode inject n1 remap-failed 1
	simnode inject n2 remap-failed 1
	# n2's requeue comes after n1 has done everything.
	mkdir "$CLUSTER/bin/late"
	script late/scontrol "[[ \$1 != requeue ]] || until grep -q 'requeued away' $CLUSTER/log/n1.log; do sleep 0.1; done" \
		"exec $(command -v scontrol) \"\$@\""
	write_config "$(with_system_tools)" '[nodes n2]' "catalog.path = $CLUSTER/bin/late:$(dirname "$(command -v scontrol)"):/usr/bin:/bin"
	finish --nodes=2 --gres=gpu:1
	same "$(job_field "$job" %N)" 'n[3-4]'
	same "$(history_of n1), $(history_of n2)" 'drain requeue, drain requeue'
	contains "$(comment)" '[gpu-nhc: try 1 moved from n1: '
	contains "$(comment)" '[gpu-nhc: try 1 moved from n2: '
	contains "$(told)" 'an earlier try of this job was moved from n1'
}

@test "a scrontab job skips a run on a broken GPU and says so, but runs on a degraded one" {
	hash scrontab 2>/dev/null || skip "needs scrontab, which Debian's Slurm 22.05 lacks"
	simnode inject n1 remap-failed 1
	simnode inject n2 remap-pending 1
	for node in n1 n2; do
		printf '%s\n' "#SCRON --gres=gpu:1 --nodelist=$node --chdir=$PWD --output=$PWD/$node.out" \
			"* * * * * touch $PWD/$node.ran"
	done >entries
	scrontab entries
	wait_until 120 test -e n2.ran
	wait_until 60 test -s n1.out
	drained n1 'gpu-nhc: gpu1 row remap failed'
	scrontab -r
	contains "$(<n2.out)" 'gpu-nhc: this job runs on the degraded node n2'
	contains "$(<n1.out)" 'gpu-nhc: this job is refused by n1: gpu1 row remap failed'
	contains "$(<n1.out)" 'This run is skipped'
	[[ ! -e n1.ran ]]
	wait_until 30 logged n1 'skips a run of its scrontab entry on n1'
}
