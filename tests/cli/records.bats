#!/usr/bin/env bats
# The jobs' records: their format, and their end where no epilog gives them one.
# shellcheck disable=SC2154 # bats sets stderr
load ../lib/hooks

# shelve SHELF FILE: as job 7's record.
shelve() { install -D -m 600 "$2" "$STATE/jobs/$1/7.json"; }

@test "a record of version 1 opens whole" {
	shelve ended "$SRCDIR/tests/cli/job-v1.json"
	show 7
	finds 1 'fail gpu.xid gpu3' 'warn gpu.xid gpu0'
	same "$(report -c '[.findings[] | [.when, .blame]]')" '[["during","hardware"],["during","application"]]'
	same "$(report -c '.records[] | [.gpu_check, .exact, .refused, .started < .ended]')" '["deep",true,false,true]'
	same "$(report -c '[.gpus[] | [.device, .cuda_passed]], [.nics[].device]' | xargs)" \
		'[[gpu0,true],[gpu3,true]] [mlx5_0,mlx5_3]'
	same "$(report '.counters[] | "\(.device) \(.counter) \(.rise)"')" 'gpu3 pcie_replays 10'
}

@test "one of a later version is named as such, and no hook of its job overwrites it" {
	jq '.version = 99' "$SRCDIR/tests/cli/job-v1.json" >"$BATS_TEST_TMPDIR/later"
	shelve running "$BATS_TEST_TMPDIR/later"
	show 7
	refused 'its format is version 99'
	hook task-failed 7 3
	hook epilog 7 3
	same "$status" 0
	contains "$stderr" 'cannot save its record'
	observe
	cmp "$BATS_TEST_TMPDIR/later" "$STATE/jobs/running/7.json"
}

@test "a corrupt one costs only the comparison: the epilog still checks" {
	hook prolog 7 3
	echo '{ "version": 1, "id' >"$STATE/jobs/running/7.json"
	sim inject remap-failed 3
	hook epilog 7 3
	same "$status $(open_faults)" '0 gpu.remap_failed'
	show 7
	same "$(report '.findings[0] | "\(.check) \(.when) \(.blame)"')" 'gpu.remap_failed end null'
}

@test "a health run closes the record of a job that a reboot ended, and no other" {
	hook prolog 7 3
	sim reboot
	hook prolog 8 4
	observe
	show 7
	contains "$(report '.notes[].text')" "the node rebooted before the job's epilog"
	same "$(cd "$STATE/jobs" && echo */*.json)" 'ended/7.json running/8.json'
}

@test "a new job with an old one's id inherits nothing" {
	hook prolog 7 3
	sim inject xid 3 31
	hook epilog 7 3
	hook prolog 7 4
	show 7
	same "$status $(report -c '[.gpus[].device, .findings[], .records[].ended]')" '0 ["gpu4",null]'
}

@test "our own trouble with Slurm is not among a job's findings" {
	sim inject remap-failed 3
	hook prolog 7 3
	contains "$stderr" "cannot read the node's state"
	show 7
	same "$(report '[.findings[].check] | join(" ")')" gpu.remap_failed
}

@test "the copy that an earlier release gave to a job's owner is taken back, and they read the record" {
	needs_root
	shelve ended "$SRCDIR/tests/cli/job-v1.json"
	install -m 400 -o 4242 "$SRCDIR/tests/cli/job-v1.json" "$STATE/jobs/7.json"
	observe
	cd "$STATE/jobs"
	same "$(find . ! -user root)" ''
	setpriv --reuid=4242 --regid=4242 --clear-groups cat ended/7.json | cmp - "$SRCDIR/tests/cli/job-v1.json"
	run ! setpriv --reuid=4243 --regid=4242 --clear-groups cat ended/7.json
}
