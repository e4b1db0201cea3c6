#!/usr/bin/env bats
# What a site requires of its hosts and devices, each by a key of the config.
# shellcheck disable=SC2030,SC2031 # each test is a subshell
load ../lib/node
load ../lib/live

# process PID NAME [UID [STATE [COMMAND]]]
process() {
	write "proc/$1/comm" "$2"
	write "proc/$1/status" "$(printf 'Name:\t%s\nState:\t%s\nUid:\t77\t%s\t77\t77' "$2" "${4:-S}" "${3:-0}")"
	printf '%s\0--flag\0' "${5:-$2}" >"$NODE/proc/$1/cmdline"
}

# unit NAME ACTIVE_STATE [LOAD_STATE]
unit() { printf 'LoadState=%s\nActiveState=%s\n' "${3:-loaded}" "$2" | saved "unit_state.$1"; }

mounted() { printf '%s 0 0\n' '/dev/sda1 / ext4 rw' "$@" >"$NODE/proc/mounts"; }

memory() {
	write proc/meminfo "$(printf '%-15s %8s kB\n' MemTotal: 2113477632 MemFree: 5 MemAvailable: "$1" \
		SwapCached: 9 SwapTotal: "$2" SwapFree: "$3")"
}

# drive NAME STATE [TRANSPORT]
drive() {
	write "sys/class/nvme/$1/transport" "${3:-pcie}"
	write "sys/class/nvme/$1/state" "$2"
}

pkeys() {
	local index=0 pkey
	for pkey in "${@:2}"; do write "sys/class/infiniband/$1/ports/1/pkeys/$((index++))" "$pkey"; done
}

@test "a unit must be active, and the finding says what it is instead" {
	configure 'host.services = munge, getty@tty1.service' 'host.services.gpu = dcgm'
	unit munge active && unit getty@tty1.service reloading && unit dcgm active
	check && finds 0
	unit munge failed && unit dcgm inactive not-found
	check && finds 1 'fail host.services munge' 'fail host.services dcgm'
	same "$(report '.findings[].message')" $'service is not active: failed\nservice is not active: not installed'
}

@test "systemctl is asked for each unit, and one that fails, hangs or is missing is unknown" {
	# shellcheck disable=SC2016 # for the tool's own shell
	tool systemctl 'test "$1 $2" = "show --property=LoadState,ActiveState" || exit 9
		case $3 in up) echo ActiveState=active ;; down) echo ActiveState=activating ;; slow) sleep 30 ;;
		*) echo Failed to connect to bus >&2; exit 1 ;; esac'
	DEADLINE=4 SETTING=$'host.services = up down slow other\ndrain.boot_grace = 0' live check
	finds 1 'fail host.services down' 'unknown host.services slow' 'unknown host.services other'
	contains "$output" 'cannot be checked: Failed to connect to bus'
	rm "$TOOLS/systemctl"
	SETTING='host.services = up' live check
	finds 3 'unknown host.services up'
}

@test "a process is found by its name or its program, under the user that is named" {
	process 10 sshd 0 S 'sshd: /usr/sbin/sshd -D'
	process 11 nvidia-persiste 0 S /usr/bin/nvidia-persistenced
	process 12 cron 1000
	process 13 munged 0 Z
	configure 'host.processes = sshd:root nvidia-persistenced crond|cron cron:1000'
	check && finds 0
	configure 'host.processes = cron:root munged ssh sshd:no-such-user'
	check && finds 1 'fail host.processes cron:root' 'fail host.processes munged' 'fail host.processes ssh' \
		'unknown host.processes sshd:no-such-user'
	says 'process is not running' configure degraded
}

@test "a process that may be hidden is unknown, and a real one is found" {
	rm -r "$NODE/proc/2"
	configure 'host.processes = sshd'
	check && finds 3 'unknown host.processes sshd'
	cp /bin/sleep "$BATS_TEST_TMPDIR/a-daemon-with-a-long-name"
	"$BATS_TEST_TMPDIR/a-daemon-with-a-long-name" 30 3>&- &
	SETTING="host.processes = a-daemon-with-a-long-name:$(id -un)" live check
	kill $!
	finds 0
	same "$(report '.checks["host.processes"]')" ok
}

@test "a module is loaded or built in, with '-' or '_' in its name" {
	mkdir -p "$NODE/sys/module/nvidia_peermem"
	write lib/modules/6.8.0-sim/modules.builtin $'kernel/fs/ext4/ext4.ko\nkernel/drivers/md/dm-mod.ko'
	configure 'host.modules = nvidia-peermem dm_mod gdrdrv ext'
	check && finds 1 'fail host.modules gdrdrv' 'fail host.modules ext'
	says 'kernel module is not loaded'
}

@test "labelled lines add up, a later one replaces its label, and off removes it" {
	configure 'host.modules = a' 'host.modules.ib = b' 'host.modules.gpu = c a' \
		'[nodes n1]' 'host.modules.ib = d' 'host.modules.gpu = off' '[nodes n2]' 'host.modules = e'
	check && finds 1 'fail host.modules a' 'fail host.modules d'
}

@test "a mount's type, source and options are compared with the one on top" {
	mounted 'tmpfs /work tmpfs rw' '10.0.0.1@o2ib,10.0.0.2@o2ib:/fs /work lustre rw,flock' 'srv:/apps /apps nfs4 ro,vers=4.1'
	configure 'host.mounts = /work rw type=lustre source=10.0.0.1@o2ib,*:/fs option=flock' \
		'host.mounts.apps = /apps ro type=nfs|nfs4 option=vers=4*'
	check && finds 0
	while IFS=';' read -r line message; do
		configure 'host.mounts = /apps' "host.mounts.more = $line"
		check && finds 1 "fail host.mounts ${line%% *}"
		says "$message" configure degraded
	done <<-'END'
		/apps rw;is read-only, expected writable
		/work ro;is writable, expected read-only
		/apps type=nfs;is of type nfs4, expected nfs
		/apps source=other:*;is mounted from srv:/apps, expected other:*
		/apps option=ro option=vers=3;lacks the mount option vers=3
	END
}

@test "a mount that the node has had is broken in the second run without it" {
	configure 'host.mounts = /home'
	learn
	for entry in 'x /other nfs4 rw;is not mounted' 'server:/home /home nfs4 ro;has become read-only'; do
		mounted "${entry%;*}"
		observe && finds 1 'fail host.mounts /home'
		says "${entry#*;}" configure degraded
		observe && says "${entry#*;}" configure broken
		mounted 'server:/home /home nfs4 rw'
		observe_twice && finds 0
		same "$(open_faults)" ''
	done
}

@test "a mount that it never had stays degraded, and so does a lost one if the config says so" {
	configure 'host.mounts = /home' 'check.host.mounts = fail'
	learn
	mounted
	observe_twice && says 'is not mounted' configure degraded
	configure 'host.mounts = /hmoe'
	observe_twice && observe && says 'is not mounted' configure degraded
}

@test "a mount may be read-only if it always was, if the config says so, or once that is accepted" {
	configure 'host.mounts = /home /apps'
	mounted 'a /home nfs rw' 'b /apps nfs ro'
	learn && learn
	mounted 'a /home nfs ro' 'b /apps nfs ro'
	check && finds 1 'fail host.mounts /home'
	configure 'host.mounts = /home /apps' 'host.mounts.frozen = /home ro'
	check && finds 0
	configure 'host.mounts = /home /apps'
	nhc clear --accept /home
	check && finds 0
}

@test "real files are held to their type and mode" {
	export PREPARE='mount -t tmpfs -o mode=1777 none /mnt; cd /mnt; mkdir ro; mount -t tmpfs -o ro none ro
		: >empty; echo x >full; chmod +x full; mkfifo pipe; ln -s gone link'
	SETTING='host.files = /mnt directory sticky writable
		host.files.a = /mnt/full file nonempty executable
		host.files.b = /mnt/pipe pipe
		host.files.c = /dev/null char writable' live check
	finds 0
	SETTING='drain.boot_grace = 0
		host.files = /mnt/link /mnt/full/x
		host.files.a = /mnt/empty nonempty
		host.files.b = /mnt/full directory
		host.files.c = /mnt/ro writable
		host.files.d = /mnt/pipe sticky' live check
	same "$(report '.findings[] | "\(.device) \(.message)"')" '/mnt/link does not exist
/mnt/full/x does not exist
/mnt/empty is empty
/mnt/full is not a directory
/mnt/ro is not writable
/mnt/pipe lacks the sticky bit'
}

@test "a real file system fails below its path's limit of space or inodes" {
	export PREPARE='mount -t tmpfs -o size=4m,nr_inodes=10 none /mnt; mkdir /mnt/d; head -c 3M /dev/zero >/mnt/f'
	SETTING=$'host.space = /mnt 20%\nhost.space.d = 0.5M /mnt/d\nhost.inodes = /mnt 7' live check
	finds 0
	SETTING=$'drain.boot_grace = 0\nhost.space = /mnt /mnt/no 30%\nhost.space.d = 2M /mnt/d\nhost.inodes = /mnt 80%' live check
	same "$(report '.findings[] | "\(.status) \(.device) \(.message)"' | sort)" 'fail /mnt has 1M free, expected at least 1.2M
fail /mnt has 7 inodes free, expected at least 8
fail /mnt/d has 1M free, expected at least 2M
warn /mnt/no does not exist, so its limit is not checked'
}

@test "NVMe drives are counted without those of a fabric, and NUMA nodes without those that lack CPUs" {
	configure 'host.nvme_count = 2' 'host.numa_nodes = 2'
	check && finds 1 'fail host.nvme_count nvme'
	drive nvme0 live && drive nvme1 live tcp
	check && says 'disk count is 1, expected 2' repair
	drive nvme2 live && drive nvme3 live
	write sys/devices/system/node/online 0-9
	check && finds 0
	write sys/devices/system/node/has_cpu 0-7
	check && finds 1 'fail host.numa_nodes numa'
	says 'node count is 8, expected 2'
}

@test "swap has a size or a range, and free memory counts what can be reclaimed" {
	memory 1048576 8388604 1048576
	for setting in 'swap = 8G' 'swap = 4G-16G' 'swap = 0 - 8G' 'free_memory = 2G'; do
		configure "host.$setting"
		check && finds 0
	done
	configure 'host.swap = 0' 'host.free_memory = 2.5G'
	check && finds 1 'fail host.swap swap' 'fail host.free_memory memory'
	same "$(report '.findings[].message')" $'is 8G, expected at most 0\nhas 2G free, expected at least 2.5G'
	configure 'host.swap = 9G'
	check && says 'is 8G, expected at least 8.55G'
}

@test "each load average has its own limit, as a number or a share of the CPUs" {
	write proc/loadavg '30.00 8.50 4.00 2/900 4711'
	for limits in 30 '- 9 100%' '750% 8.5'; do
		configure "host.load = $limits"
		check && finds 0
	done
	configure 'host.load = - 200%'
	check && finds 1 'fail host.load load'
	says 'is 8.50 over 5 min, expected at most 8'
}

@test "versions are held to a list of patterns, and one NIC may have its own" {
	configure 'gpu.driver_version = 570.* 580.105.08' 'gpu.firmware_version = 96.00.*' 'ib.firmware_version = 28.40.1000'
	check && finds 0
	write sys/class/infiniband/mlx5_2/fw_ver 28.39.1002
	write sys/class/infiniband/mlx5_3/fw_ver 22.1.1
	configure 'gpu.driver_version = 580.10' 'ib.firmware_version = 28.40.*' 'ib.firmware_version.mlx5_3 = 22.*' 'check.ib.firmware = off'
	check && finds 1 'fail gpu.driver_version' 'fail ib.firmware_version mlx5_2'
	says 'GPU driver is 580.105.08, expected 580.10' configure degraded
	configure 'gpu.firmware_version = 97.*' 'check.ib.firmware = off'
	check && says 'firmware is 96.00.11.00.01, expected 97.*'
}

@test "a GPU's power limit and ECC mode must be as set, and a GPU without ECC is skipped" {
	configure 'gpu.power_limit = 700' 'gpu.ecc_mode = on'
	check && finds 0
	sim set 1 power_limit_mw 500000
	sim set 2 ecc_mode 0
	sim set 3 ecc_mode 'error 3'
	sim set 4 power_limit_mw 'error 999'
	check && finds 1 'fail gpu.power_limit gpu1' 'fail gpu.ecc_mode gpu2' 'unknown gpu.power_limit gpu4'
	same "$(report '.findings[:2][].message')" $'power limit is 500 W, expected 700\nECC is off, expected on'
}

@test "a port must be in its partitions, wherever they stand in its table" {
	for nic in mlx5_{0..7}; do pkeys "$nic" 0x7fff 0x8001; done
	configure 'ib.pkey = 0x8001 0x7FFF' 'ib.pkey.mlx5_7 = 0x0002'
	pkeys mlx5_1 0xffff 0x0000 0x8000 0x8001
	pkeys mlx5_7 0x8002
	write sys/class/infiniband/mlx5_6/ports/1/link_layer Ethernet && pkeys mlx5_6 0xffff 0x0000
	check && finds 0
	pkeys mlx5_3 0x7fff 0x0001
	check && finds 1 'fail ib.pkey mlx5_3'
	says 'lacks the partition key 0x8001, and has 0x7fff 0x0001'
}

everything() {
	configure 'host.services = munge' 'host.processes = sshd' 'host.modules = gdrdrv' 'host.mounts = /home ro' \
		'host.nvme_count = 1' 'host.numa_nodes = 4' 'host.swap = 0' 'host.free_memory = 1G' 'host.load = 1' \
		'gpu.driver_version = 1' 'gpu.firmware_version = 1' 'ib.firmware_version = 1' 'gpu.power_limit = 100' \
		'gpu.ecc_mode = off' 'ib.pkey = 0x8001'
	unit munge failed && memory 1 1 1 && write proc/loadavg '2.0 2.0 2.0 1/1 1'
}

@test "every such fault closes when its key is taken out" {
	everything
	observe_twice
	same "$(open_faults | tr ' ' '\n' | sort -u | wc -l)" 15
	configure
	observe_twice && finds 0
	same "$(open_faults)" ''
}

@test "a snapshot gives the same findings, and holds no list of processes" {
	everything
	process 10 secret-program
	nhc collect --json "$BATS_TEST_TMPDIR/snapshot"
	expected=$(report .findings)
	run -1 grep -r secret-program "$BATS_TEST_TMPDIR/snapshot"
	sed -i '/^sysroot\|nvml_library/d' "$CONFIG"
	nhc check --json --sysroot "$BATS_TEST_TMPDIR/snapshot"
	same "$(report .findings)" "$expected"
}

@test "a baseline proposes what can be learned, and the node passes it" {
	drive nvme0 live && memory 1 8388604 1
	for nic in mlx5_{0..7}; do pkeys "$nic" 0x7fff 0x8001; done
	nhc baseline
	for line in 'host.nvme_count = 1' 'host.swap = 8192M' 'ib.pkey = 0x7fff 0x8001'; do contains "$output" "$line"; done
	configure "$output"
	check && finds 0
	own=$(report .settings)
	run "$BUILDDIR/gpu-nhc" fleet report --baseline --json -c "$CONFIG" - <<<"$output"
	same "$(report '.sections[0].settings')" "$own"
	pkeys mlx5_3 0x7fff 0x8002
	sim set 1 power_limit_mw 500000
	nhc baseline --json
	same "$(report -c '.settings | [has("ib.pkey", "gpu.power_limit", "gpu.ecc_mode")]')" '[false,false,true]'
}

@test "a value that does not fit is refused with what would" {
	while IFS=';' read -r line cause; do
		configure "$line"
		check && refused "$cause"
	done <<-'END'
		host.services = --now;systemd units like
		host.services. = munge;after 'host.services.'
		host.processes = /usr/sbin/sshd;without their folder
		host.processes = sshd:;without their folder
		host.modules = nvidia.ko;kernel modules like
		host.mounts = home;absolute paths
		host.mounts = "/home";without quotes
		host.mounts = /home rw ro;'ro' does not fit
		host.mounts = /home type=a type=b;'type=b' does not fit
		host.mounts = rw;absolute paths
		host.files = /tmp file directory;'directory' does not fit
		host.space = /tmp;one limit
		host.space = /tmp 10;'10' does not fit
		host.inodes = /tmp 1 2;'2' does not fit
		host.swap = 8G-4G;a range like
		host.swap = -4G;a range like
		host.load = 2,5;up to three limits
		host.load = 1 2 3 4;up to three limits
		gpu.driver_version = >=550;versions or shell patterns
		gpu.driver_version.x = 550;unknown key
		ib.pkey = 8001;in hexadecimal
		ib.pkey = 0x8000;in hexadecimal
		site.timeout.a = yes;fail or unknown
		site.deadline.a = 0;from 1 to 86400
	END
}
