#!/usr/bin/env bats
# sbatch --requeue=expedite: Slurm restarts a failed job if an epilog fails, and otherwise holds it.
# shellcheck disable=SC2154 # batch sets job
load ../lib/jobs

more_slurm_conf() { echo SlurmctldParameters=enable_expedited_requeue; }

# shellcheck disable=SC2016 # for the job's shell
FAILS_ONCE='echo $SLURM_JOB_NODELIST >>starts; [ -z "$SLURM_RESTART_COUNT" ] || exit 0; '$WAITS

start_expedited() {
	slurm_since 2511 || skip 'needs Slurm 25.11'
	batch "$FAILS_ONCE" --gres=gpu:1 --requeue=expedite "$@"
	has_started "$job"
}

is_held() { [[ $(job_field "$job" %T) == REQUEUE_HOLD ]]; }
no_epilog_failed() { ! grep -a 'epilog failed' "$CLUSTER"/log/n*.log; }

@test "a job that its GPU ruined finishes elsewhere, and the drain keeps our reason" {
	start_expedited
	simnode inject n1 off-the-bus 1
	echo 1 >"go.$job"
	ran_on $'n1\nn2'
	drained n1 'gpu-nhc: gpu1 Xid 79'
}

@test "so does one whose second node's GPU ruined it, and an admin's drain stays theirs" {
	start_expedited -N2
	scontrol update nodename=n2 state=drain reason=mine
	simnode inject n2 off-the-bus 1
	echo 1 >"go.$job"
	ran_on $'n[1-2]\nn[1,3]'
	drained n2 mine
}

@test "with --gpu-fault=requeue it is moved once, whether it hangs or fails" {
	start_expedited -N2 --gpu-fault=requeue
	dies n2
	ran_on $'n[1-2]\nn[1,3]'
	start_expedited --gpu-fault=requeue
	simnode inject n1 off-the-bus 1
	echo 1 >"go.$job"
	ran_on $'n1\nn3'
}

@test "a job that is refused in its prolog runs elsewhere" {
	slurm_since 2511 || skip 'needs Slurm 25.11'
	simnode inject n1 ecc 1
	submit --gres=gpu:1 --requeue=expedite
	ran_on n2
	drained n1 'gpu-nhc: gpu1'
}

@test "a job that failed by itself is left to Slurm, though another GPU has broken" {
	start_expedited
	simnode inject n1 xid 1 31
	simnode inject n1 off-the-bus 4
	echo 1 >"go.$job"
	wait_until 60 is_held
	drained n1 'gpu-nhc: gpu4 Xid 79'
	no_epilog_failed
}

@test "no epilog fails on a node that is not drained" {
	for config in 'mode = observe' 'drain.limit = 0'; do
		write_config "$config"
		start_expedited -w n1,n2
		if [[ $config == mode* ]]; then simnode inject n1 xid 1 94; else simnode inject n1 port-flaps 1 2; fi
		echo 1 >"go.$job"
		wait_until 60 is_held
		in_service n1
		cancel_jobs && renew_nodes
	done
	logged n1 'is not restarted, as n1 is not known to be drained'
	no_epilog_failed
}

@test "no epilog fails for an ordinary job that its GPU ruined" {
	start --gres=gpu:1
	simnode inject n1 off-the-bus 1
	release 1
	job_is "$job" FAILED
	drained n1 'gpu-nhc: gpu1 Xid 79'
	no_epilog_failed
}
