#!/usr/bin/env bats
# The checks of a site's setup neither drain good nodes, nor keep them drained, nor blame them.
load ../lib/hooks
load ../lib/live

mounted() { printf '%s 0 0\n' '/dev/sda1 / ext4 rw' "$@" >"$NODE/proc/mounts"; }

@test "an unscheduled run is not the second one that makes a lost mount broken" {
	configure 'host.mounts = /home'
	learn
	mounted
	observe && says 'is not mounted' configure degraded
	nhc enforce --observe --json --unscheduled
	says 'is not mounted' configure degraded
	observe && says 'is not mounted' configure broken
	nhc enforce --observe --json --unscheduled
	says 'is not mounted' configure broken
}

@test "a lost mount is broken after drain.degraded_runs, and a wrong option does not count among them" {
	configure 'host.mounts = /home' 'drain.degraded_runs = 3'
	learn
	mounted
	observe_twice && says 'is not mounted' configure degraded
	observe && says 'is not mounted' configure broken
	mounted 'server:/home /home nfs4 rw'
	configure 'host.mounts = /home option=nosuid'
	observe_twice && says 'lacks the mount option' configure degraded
	mounted
	observe && says 'is not mounted' configure degraded
	observe && says 'is not mounted' configure broken
}

@test "a mount that is lost again before its fault has closed is broken at once" {
	configure 'host.mounts = /home'
	learn
	mounted
	observe_twice
	mounted 'server:/home /home nfs4 rw'
	observe && finds 0
	mounted
	observe && says 'is not mounted' configure broken
}

@test "the last line that matches decides whether a lost mount stays degraded" {
	configure 'host.mounts = /home' 'check.host.mounts = fail' '[nodes n1]' 'check.host.* = on'
	learn
	mounted
	observe_twice && says 'is not mounted' configure broken
}

@test "a mount that was made read-only on purpose is no loss when ro leaves its line" {
	configure 'host.mounts = /home'
	learn
	mounted 'server:/home /home nfs4 ro'
	configure 'host.mounts = /home ro'
	learn
	configure 'host.mounts = /home'
	observe && finds 0
}

@test "a setting that changes or a mount that is lost during a job is not put down to the hardware" {
	configure 'gpu.power_limit = 700' 'gpu.ecc_mode = on' 'host.mounts = /home'
	learn
	hook prolog 7 0,1
	sim set 0 power_limit_mw 500000
	sim set 1 ecc_mode 0
	mounted
	observe_twice
	hook epilog 7 0,1
	show 7
	same "$(report '.findings[] | "\(.check) \(.when) \(.blame)"' | sort)" \
		$'gpu.ecc_mode during null\ngpu.power_limit during null\nhost.mounts during null'
}

@test "a fault closes when the device no longer reports the value, but not while that is unreadable" {
	configure 'gpu.ecc_mode = on'
	sim set 1 ecc_mode 0
	observe_twice
	sim set 1 ecc_mode 'error 999'
	observe_twice && observe
	same "$(open_faults)" gpu.ecc_mode
	sim set 1 ecc_mode 'error 3'
	observe_twice && finds 0
	same "$(open_faults)" ''
}

@test "a limit on a read-only file system is said not to be checked" {
	export PREPARE='mount -t tmpfs -o ro none /mnt'
	SETTING=$'host.space = /mnt 1%\nhost.inodes = /mnt 1' live check
	finds 0 'warn host.space /mnt' 'warn host.inodes /mnt'
	says 'is read-only, so its limit is not checked'
}

@test "paths beyond those that one run can examine are unknown" {
	lines=()
	for i in {1..6}; do lines+=("host.mounts.l$i = $(echo /m"$i"/{1..86})"); done
	configure "${lines[@]}"
	printf 'a %s nfs rw 0 0\n' /m{1..6}/{1..86} >"$NODE/proc/mounts"
	check && finds 3 'unknown host.mounts /m6/'{83..86}
	says 'at most 512 paths'
}

@test "a message that is too long says that it was cut" {
	configure "gpu.driver_version = $(echo 1.{100..160})"
	check && finds 1 'fail gpu.driver_version'
	[[ $(report '.findings[0].message') == *... ]]
}

@test "a unit that systemctl would never be asked for is refused" {
	configure 'host.services = .hidden'
	check && refused 'systemd units like'
}

@test "a process with a long name is found while it sleeps in the kernel" {
	write proc/11/comm nvidia-persiste
	write proc/11/status $'Name:\tnvidia-persiste\nState:\tD\nUid:\t0\t0\t0\t0'
	configure 'host.processes = other|nvidia-persistenced:root nvidia-powerd'
	check && finds 1 'fail host.processes nvidia-powerd'
}

@test "NVMe drives are left alone if their checks are off and no count is set" {
	write sys/class/nvme/nvme0/transport pcie
	write sys/class/nvme/nvme0/state live
	configure 'check.host.nvme = off' 'check.host.nvme_errors = off'
	nhc collect "$BATS_TEST_TMPDIR/snapshot"
	run -1 grep -r '"nvme nvme0"\|"nvme0"' "$BATS_TEST_TMPDIR/snapshot"
	configure 'check.host.nvme = off' 'check.host.nvme_errors = off' 'host.nvme_count = 2'
	check && says 'disk count is 1, expected 2'
}

@test "a baseline holds versions with odd characters, so that the node passes it" {
	write sys/class/infiniband/mlx5_2/fw_ver '226.0.145/pkg 1'
	nhc baseline
	configure "$output" 'check.ib.firmware = off'
	check && finds 0
	same "$(report '.checks["ib.firmware_version"]')" ok
}

@test "a new amdgpu is seen without a reboot" {
	rm -r "$NODE" && sim create "$BUILDDIR/tests/sim/nvml.so" mi300x
	configure 'gpu.driver_version = 6.12.*'
	write sys/module/amdgpu/version 6.10.5
	observe_twice && finds 1 'fail gpu.driver_version'
	write sys/module/amdgpu/version 6.12.12
	observe
	same "$(report '.checks["gpu.driver_version"]')" ok
}

@test "a snapshot that lacks a mount's options does not pass them" {
	configure 'host.mounts = /home'
	nhc collect "$BATS_TEST_TMPDIR/snapshot"
	grep -rl '"type": *"nfs4"' "$BATS_TEST_TMPDIR/snapshot" | xargs sed -i 's/"type": *"nfs4"/"type": ""/'
	for entry in '/home;ok' '/home ro;skipped' '/home type=xfs;skipped' '/home source=a;skipped'; do
		echo "host.mounts = ${entry%;*}" >"$CONFIG"
		nhc check --json --sysroot "$BATS_TEST_TMPDIR/snapshot"
		same "$(report '.checks["host.mounts"]')" "${entry#*;}"
	done
}
