#!/usr/bin/env bats
# The checks of a site's setup neither drain good nodes, nor keep them drained, nor blame them.
# shellcheck disable=SC2030,SC2031,SC2034,SC2154 # live.bash reads PREPARE, and bats sets stderr
load ../lib/hooks
load ../lib/live
load ../lib/trace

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
	PREPARE='mount -t tmpfs -o ro none /mnt'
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
	write proc/11/status $'Name:\tnvidia-persiste\nState:\tS\nUid:\t0\t0\t0\t0'
	write proc/12/comm nvidia
	write proc/12/status $'Name:\tnvidia\nState:\tD\nUid:\t0\t0\t0\t0'
	configure 'host.processes = nvidia-persistenced'
	check && finds 1 'fail host.processes nvidia-persistenced'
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

# slow_mounts MICROSECONDS ARGUMENT...: gpu-nhc, with each opened list of mounts that late.
slow_mounts() {
	run --separate-stderr traced --follow-forks -o /dev/null -P "$NODE/proc/mounts" \
		-e "inject=read:delay_enter=$1:when=1" "$BUILDDIR/gpu-nhc" "${@:2}" -c "$CONFIG" --node n1 --json
}

@test "a slow mount gets all of a long deadline.mount" {
	needs_root
	fuse='exec 9<>/dev/fuse && mount -i -t fuse -o fd=9,rootmode=40000,user_id=0,group_id=0 x /mnt'
	unshare --mount sh -c "$fuse" || skip 'no FUSE mount can be made here'
	DEADLINE=8 SETTING=$'host.files = /mnt\ndeadline.mount = 3\ndrain.boot_grace = 0' PREPARE=$fuse live check
	says 'no answer in 3'
}

@test "a mount that hangs in two runs is broken, and so hangs a file, but its space is unknown" {
	needs_strace
	configure 'host.mounts = /home'
	learn
	configure 'host.mounts = /home' 'host.files = /home' 'host.space = /home 1%' 'deadline.mount = 1' \
		'check.host.filesystem = off'
	slow_mounts 1200000 enforce --observe
	finds 1 'fail host.mounts /home' 'fail host.files /home' 'unknown host.space /home'
	says 'does not answer' configure degraded
	slow_mounts 1200000 enforce --observe
	says 'does not answer' configure broken
}

@test "a mount's entry that is too long to hold is unknown where it does not match" {
	long=$(printf 'x%.0s' {1..1100})
	for entry in "$long /home nfs rw;source=*y" "a /home nfs rw,$long,flock;option=flock"; do
		mounted "${entry%;*}"
		configure "host.mounts = /home ${entry#*;}"
		check && finds 3 'unknown host.mounts /home'
	done
}

@test "a path gets one finding, that of the first line which it does not meet" {
	configure 'host.mounts = /home type=xfs' 'host.mounts.more = /home ro'
	check && finds 1 'fail host.mounts /home'
	says 'expected xfs'
	configure 'host.mounts = /home option=a option=b'
	check && says 'lacks the mount option a'
}

@test "real paths: if_mounted, a link to a mount, a file's own file system, and one that gives an error" {
	PREPARE='mount -t tmpfs -o size=4m none /mnt; cd /mnt; mkdir d ro; ln -s /mnt link; ln -s loop loop
		: >plain; : >others; chmod 641 others; mount -t tmpfs none ro; : >ro/f; mkfifo ro/p; mount -o remount,ro ro'
	SETTING='drain.boot_grace = 0
		host.mounts = /mnt/link type=tmpfs
		host.space = /mnt /mnt/d 1G if_mounted
		host.space.file = /mnt/plain 1G
		host.files = /mnt/plain /mnt/others executable
		host.files.a = /mnt/ro/f /mnt/ro/p writable
		host.files.b = /mnt/plain /mnt/loop sticky' live check
	finds 1 'fail host.files /mnt/plain' 'fail host.files /mnt/ro/f' 'fail host.files /mnt/loop' \
		'fail host.space /mnt' 'fail host.space /mnt/plain'
	says 'is not executable'
	same "$(report '.checks["host.mounts"]')" ok
}

@test "host.free_space leaves a path to its own limits" {
	PREPARE='mount -t tmpfs -o size=1m,nr_inodes=2 none /mnt; : >/mnt/f'
	SETTING=$'host.mounts = /mnt\nhost.space = /mnt 1%\nhost.free_space = 2M' live check
	finds 0 'warn host.free_space /mnt'
	says 'has no inodes free'
	SETTING=$'host.mounts = /mnt\nhost.inodes = /mnt 0\nhost.space = /mnt 1M' live check
	finds 0
}

@test "a count, a size or a limit that is off in either direction fails, and one at its bound does not" {
	write proc/meminfo $'MemTotal: 2113477632 kB\nSwapTotal: 4194304 kB'
	write sys/devices/system/node/has_cpu 0-1
	for setting in 'host.swap = 4G-8G' 'host.swap = 1G-4G'; do
		configure "$setting"
		check && finds 0
	done
	configure 'host.numa_nodes = 4'
	check && finds 1 'fail host.numa_nodes numa'
	configure 'gpu.power_limit = 699'
	check && says 'power limit is 700 W, expected 699'
}

@test "a service and a module of the same name are told apart, and a name given twice is judged once" {
	echo ActiveState=active | saved unit_state.munge
	configure 'host.services = munge' 'host.modules = munge' 'host.modules.again = munge'
	check && finds 1 'fail host.modules munge'
}

@test "a port that ib.ports leaves out, or that manages switches, has no firmware or partitions judged" {
	for nic in mlx5_0 mlx5_1; do write "sys/class/infiniband/$nic/ports/1/pkeys/0" 0x7fff; done
	configure 'ib.ports = mlx5_0' 'ib.firmware_version = 1' 'ib.pkey = 0x8001' 'check.gpu.fabric = off'
	check && finds 1 'fail ib.firmware_version mlx5_0' 'fail ib.pkey mlx5_0'
	write sys/class/infiniband/mlx5_0/device/vpd SMDL=SW_MNG
	check && finds 0
}

@test "a process is found by the program that it has retitled, and not once it is dead or may hang its reader" {
	for entry in '10 S sshd:' '11 D stuck' '12 X gone'; do
		read -r pid state program <<<"$entry"
		write "proc/$pid/comm" other
		write "proc/$pid/status" "$(printf 'Name:\tother\nState:\t%s\nUid:\t0\t0\t0\t0' "$state")"
		write "proc/$pid/cmdline" "$program /usr/sbin/x -D"
	done
	configure 'host.processes = sshd:0 stuck gone'
	check && finds 1 'fail host.processes stuck' 'fail host.processes gone'
}

@test "a reader of processes that crashes leaves them unknown, and the modules judged" {
	needs_strace
	write proc/10/status 'Name: a'
	configure 'host.processes = sshd' 'host.modules = gdrdrv'
	run --separate-stderr traced --follow-forks -o /dev/null -P "$NODE/proc/10/status" -e inject=read:signal=KILL \
		"$BUILDDIR/gpu-nhc" check -c "$CONFIG" --node n1 --json
	finds 1 'fail host.modules gdrdrv' 'unknown host.processes sshd'
}

@test "the clock is judged by what a snapshot has of it" {
	SETTING='host.clock_sync = yes' live collect "$BATS_TEST_TMPDIR/snapshot"
	file=$(grep -rl clock_synchronised "$BATS_TEST_TMPDIR/snapshot")
	[[ $file ]] || skip 'this kernel does not tell the state of its clock'
	printf '%s\n' 'host.clock_sync = yes' 'drain.boot_grace = 0' >"$CONFIG"
	for entry in '0 fail' '1 ok'; do
		xargs sed -i -E "s/(\"clock_synchronised\": *)[^,} ]+/\1${entry% *}/" <<<"$file"
		nhc check --json --sysroot "$BATS_TEST_TMPDIR/snapshot"
		same "$(report '.checks["host.clock_sync"]')" "${entry#* }"
	done
}

@test "a file whose reader crashes is unknown" {
	needs_strace
	configure 'host.files = /etc/site' 'check.host.filesystem = off'
	run --separate-stderr traced --follow-forks -o /dev/null -P "$NODE/proc/mounts" -e inject=read:signal=KILL \
		"$BUILDDIR/gpu-nhc" check -c "$CONFIG" --node n1 --json
	finds 3 'unknown host.files /etc/site'
}

@test "a prolog, which looks for no module, does not take one for mended" {
	configure 'host.modules = gdrdrv'
	observe_twice
	hook prolog 7 0
	contains "$stderr" 'fail host.modules'
}
