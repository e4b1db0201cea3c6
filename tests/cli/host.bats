#!/usr/bin/env bats
# The host's processors, memory, mounts and kernel messages, and a site's scripts.
load ../lib/node
load ../lib/trace
load ../lib/live

@test "fewer CPUs than were seen or configured fail, and switching SMT off does not" {
	sim inject cpu-offline
	check && finds 0
	sim repair cpu-offline
	learn
	sim inject cpu-offline
	check && finds 1 'fail host.cpus cpu'
	says 'count is 3, expected 4'
	write sys/devices/system/cpu/smt/active 0
	check && finds 0
	configure 'host.cpus = 4'
	check && finds 1 'fail host.cpus cpu'
}

@test "one DIMM of 32 missing fails until it is accepted, and a larger reserve does not" {
	learn
	sim inject memory-missing 0 'MemTotal: 2111380480 kB'
	check && finds 0
	sim inject memory-missing
	observe && finds 1 'fail host.memory memory'
	nhc clear --accept memory
	observe && finds 0
}

@test "host.memory may be the installed size" {
	configure 'host.memory = 2T'
	check && finds 0
	configure 'host.memory = 2.25T'
	check && finds 1 'fail host.memory memory'
	configure 'host.memory = 2048'
	check && refused 'expected a size in M, G or T'
}

@test "a mount must be there, and an automounter's entry is none" {
	configure 'host.mounts = /home/ /scratch'
	echo 'systemd-1 /scratch autofs rw 0 0' >>"$NODE/proc/mounts"
	observe_twice && finds 1 'fail host.mounts /scratch'
	says 'is not mounted' configure degraded
	configure 'host.mounts = /home'
	observe && finds 0
}

@test "a real file system that is full warns, and a read-only one does not" {
	export SETTING=$'host.mounts = /mnt\nhost.free_space = 2M'
	PREPARE='mount -t tmpfs -o size=4m none /mnt' live check
	finds 0
	PREPARE='mount -t tmpfs -o size=4m none /mnt; head -c 3M /dev/zero >/mnt/f' live check
	finds 0 'warn host.free_space /mnt'
	PREPARE='mount -t tmpfs -o size=1m,ro none /mnt' live check
	finds 0
}

@test "a real mount whose server never answers fails in time" {
	needs_root
	unshare --mount sh -c 'exec 9<>/dev/fuse && mount -i -t fuse -o fd=9,rootmode=40000,user_id=0,group_id=0 x /mnt' ||
		skip 'no FUSE mount can be made here'
	SECONDS=0
	SETTING=$'host.mounts = /mnt\ndeadline.mount = 1\ndrain.boot_grace = 0' \
		PREPARE='exec 9<>/dev/fuse; mount -i -t fuse -o fd=9,rootmode=40000,user_id=0,group_id=0 x /mnt' live check
	finds 1 'fail host.mounts /mnt'
	says 'does not answer'
	((SECONDS < 10))
}

@test "a mount's reader that crashes says nothing of the mount" {
	needs_strace
	configure 'host.mounts = /home'
	run --separate-stderr traced --follow-forks -o /dev/null -P "$NODE/proc/mounts" -e inject=read:signal=KILL \
		"$BUILDDIR/gpu-nhc" check -c "$CONFIG" --node n1 --json
	finds 3 'unknown host.mounts /home'
}

script() { tool "$1" "$2" && configure "site.script.$1 = $TOOLS/$1 one two" "${@:3}"; }

@test "a script's exit status is its verdict, and its first line the message" {
	# shellcheck disable=SC2016 # for the script's own shell
	script disks 'echo; echo "scratch is bad: $2 ${HOME:-no home} $PWD"; echo more; exit 1'
	observe_twice && finds 1 'fail site.script disks'
	same "$(report '.findings[0].message')" 'scratch is bad: two no home /'
	script disks 'echo WARN: nearly full'
	observe && finds 0 'warn site.script disks'
	script disks 'echo fine'
	observe && finds 0
	same "$(report '.checks."site.script"')" ok
}

@test "a script that hangs, crashes, cannot run or says so is unknown" {
	for code in 'sleep 60' 'kill -SEGV $$' no-such-program 'exit 3'; do
		script disks "$code" 'deadline.health = 8'
		check && finds 3 'unknown site.script disks'
	done
	rm "$TOOLS/disks"
	check && finds 3 'unknown site.script disks'
	says 'No such file'
}

@test "as root, a script that others can change is not run" {
	needs_root
	script disks "touch $TOOLS/ran"
	chmod g+w "$TOOLS/disks"
	check && finds 3 'unknown site.script disks'
	says refusing
	[[ ! -e $TOOLS/ran ]]
}

@test "a script's fault closes when the script is taken out, and no shell reads its line" {
	script disks 'exit 1'
	observe_twice
	configure
	observe && finds 0
	configure 'site.script.x = /bin/true | /bin/false'
	check && refused 'no shell runs it'
}

@test "the kernel's hardware errors fail on their part" {
	learn
	sim log 'EDAC MC1: 1 UE memory read error on CPU1_DIMM_B2 (channel:1 slot:0 page:0x1 offset:0x0)'
	sim log 'nvidia 0000:5d:00.0: PCIe Bus Error: severity=Uncorrectable (Fatal), type=Transaction Layer'
	sim log 'pcieport 0000:02:01.0: AER: PCIe Bus Error: severity=Uncorrected (Fatal), type=Inaccessible'
	sim log '{4}[Hardware Error]: event severity: fatal'
	sim log "mlx5_core 0000:14:00.0: poll_health:800:(pid 0): device's health compromised - reached miss count"
	sim log 'nvme nvme2: Disabling device after reset failure: -19'
	observe
	finds 1 'fail pci.aer gpu3' 'fail pci.aer pci' 'fail host.edac CPU1_DIMM_B2' 'fail host.mce' \
		'fail kernel.log mlx5_0' 'fail kernel.log nvme2'
	same "$(report '[.findings[].severity] | join(" ")')" 'broken degraded broken broken degraded degraded'
}

@test "corrected errors, noise and a job's own limits are no fault" {
	learn
	sim log 'EDAC MC1: 1 CE memory read error on CPU1_DIMM_B2 (channel:1 slot:0)'
	sim log 'nvidia 0000:5d:00.0: PCIe Bus Error: severity=Correctable, type=Physical Layer'
	sim log '[Hardware Error]: event severity: fatal'
	sim log 'mlx5_core 0000:14:00.0: Port module event: module 0, Cable unplugged'
	sim log 'mlx5_core 0000:14:00.0 eth4: Link down'
	sim log 'Memory cgroup out of memory: Killed process 7 (train) total-vm:1kB'
	observe && finds 0
}

@test "a process's name at the start of a kernel message forges nothing" {
	learn
	sim log 'EDAC MC0: 1 UE [77]: segfault at 0 ip 01 sp 02 error 4 in a on DIMM (x)[400000+1000]'
	sim log 'x[77]: segfault in a 0000:5d:00.0: PCIe Bus Error: severity=Uncorrected (Fatal)'
	sim log 'x[77]: segfault in {1}[Hardware Error]: event severity: fatal'
	observe && finds 0
}
