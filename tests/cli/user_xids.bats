#!/usr/bin/env bats
# Xids that a program can raise on a sound GPU.
load ../lib/hooks

# job_with_xid UID CODE [GPU]: a job whose task fails after that Xid. Sets `told`.
job_with_xid() {
	id=$((${id:-0} + 1))
	JOB_UID=$1 hook prolog "$id" "${3:-3}"
	sim inject xid "${3:-3}" "$2"
	JOB_UID=$1 hook task-failed "$id" "${3:-3}"
	told=$output
	JOB_UID=$1 hook epilog "$id" "${3:-3}"
}

@test "Xid 109 alone warns, however often one user raises it, and is not put down to the hardware" {
	for _ in 1 2 3; do job_with_xid 1001 109; done
	same "$(open_faults)" ''
	contains "$told" 'A program is the likely cause'
	sim inject xid 2 109
	check
	finds 0 'warn gpu.xid gpu2'
	nhc explain --json "$NODE/dev/kmsg"
	same "$status $(report .status)" '0 warn'
}

@test "it fails when the driver's recovery action agrees, in explain too" {
	sim inject xid 2 109
	sim inject needs-reset 2
	check
	finds 1 'fail gpu.xid gpu2' 'fail gpu.recovery gpu2'
	sim log 'NVRM: Xid (PCI:0000:4d:00): 154, GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset Required)'
	nhc explain --json "$NODE/dev/kmsg"
	finds 1 'fail gpu.xid gpu'{,}
}

@test "the epilog then tests that GPU with CUDA, though a health run saw the record first" {
	configure "gpu.cuda_library = $NODE/libnvidia-ml.so.1"
	job_with_xid 1001 31
	job_with_xid 1001 109
	same "$(open_faults)$(grep -c '^context ' "$NODE/nvml/calls")" 1
	hook prolog 9 4
	sim inject xid 4 109
	sim set 4 cuda_context 'error 999'
	observe
	hook epilog 9 4
	same "$(open_faults)" gpu.cuda
	observe
	contains "$(report .enforcement.reason)" "reset GPU [job 9 of uid $EUID]"
	show 9
	same "$(report '.findings[] | select(.check == "gpu.xid") | "\(.status) \(.blame)"')" 'fail hardware'
}

@test "it fails when it recurs on that GPU under another user" {
	job_with_xid 1001 109 2
	job_with_xid 1002 109 3
	same "$(open_faults)" ''
	job_with_xid 1003 109 3
	contains "$told" 'The hardware is to blame'
	check
	finds 1 'fail gpu.xid gpu3'
	says 'Xid 109, timed out, under 2 users' reset_gpu broken
}

@test "an application Xid under a third user in a day is degraded, and the GPU is not called in order" {
	for uid in 1001 1002 1002; do job_with_xid "$uid" 31; done
	contains "$told" 'the GPU is healthy'
	same "$(open_faults)" ''
	for uid in 1003 1001; do
		job_with_xid "$uid" 31
		contains "$told" 'the hardware may be to blame'
	done
	check
	finds 1 'fail gpu.xid gpu3'
	says 'under 3 users in a day' reset_gpu degraded
	nhc clear
	job_with_xid 1001 31
	same "$(open_faults)" ''
}

@test "Xid 45, three different Xids, and three users in more than a day are no fault" {
	for uid in 1001 1002 1003; do job_with_xid "$uid" 45; done
	job_with_xid 1001 13 && job_with_xid 1002 43 && job_with_xid 1003 31
	for uid in 1001 1002 1003; do
		sim wait 50000
		job_with_xid "$uid" 13 5
	done
	same "$(open_faults)" ''
}

@test "on a GPU that users share, one of them cannot pass for several" {
	for uid in 1001 1002 1003; do JOB_UID=$uid hook prolog "$uid" 3; done
	for uid in 1002 1003; do
		sim inject xid 3 109
		sim inject xid 3 31
		JOB_UID=$uid hook epilog "$uid" 3
	done
	sim inject xid 3 109
	observe
	same "$(open_faults)" ''
}

@test "with gpu.xid_users = 0, no number of users makes an application's Xid a fault" {
	configure 'gpu.xid_users = 0'
	for uid in 1001 1002 1003 1004; do job_with_xid "$uid" 31; done
	same "$(open_faults)" ''
}
