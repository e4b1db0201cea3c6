#!/usr/bin/env bats
# File systems, NVMe drives and the BMC's log, from files and saved text. tests/vm/kernel.bats has
# the kernel's own.
load ../lib/report

NODE=$BATS_TEST_TMPDIR/node

setup() { cd "$BATS_TEST_TMPDIR" && mkdir node && configure; }

configure() {
	printf '%s\n' "sysroot = $NODE" "state_dir = $BATS_TEST_TMPDIR/state" \
		"slurm_conf = $BATS_TEST_TMPDIR/slurm.conf" "$@" >nhc.conf
}

nhc() { run --separate-stderr "$BUILDDIR/gpu-nhc" "$1" -c nhc.conf --node n1 --json "${@:2}"; }
observe() { nhc enforce --observe; }
verdict() { report ".checks[\"host.$1\"]"; }
open_faults() { jq -r '[.faults[]?.device] | join(" ")' state/state.json; }
write() { mkdir -p "$(dirname "node/$1")" && printf '%s\n' "$2" >"node/$1"; }

# disk NAME MAJOR:MINOR [LOWER_DEVICE]
disk() {
	mkdir -p node/sys/dev/block "node/sys/class/block/$1/slaves/${3:-}"
	ln -s "../../class/block/$1" "node/sys/dev/block/$2"
}

# mounts 'MAJOR:MINOR PATH OPTIONS TYPE SOURCE SUPERBLOCK_OPTIONS'...: of a node that booted at 1000.
mounts() {
	write proc/stat 'btime 1000'
	write proc/self/mountinfo "$(printf '%s\n' "$@" |
		awk '{ print NR + 20, 1, $1, "/", $2, $3, "shared:" NR, "-", $4, $5, $6 }')"
}

# ext4_error DEVICE TIME
ext4_error() { write "sys/fs/ext4/$1/errors_count" 1 && write "sys/fs/ext4/$1/last_error_time" "$2"; }

# controller NAME STATE [TRANSPORT]
controller() {
	write "sys/class/nvme/$1/state" "$2"
	write "sys/class/nvme/$1/transport" "${3:-pcie}"
	write "sys/class/nvme/$1/address" 0000:c1:00.0
	write "sys/class/nvme/$1/serial" 'S1      '
}

# smart WARNINGS USED_PERCENT [MEDIA_ERRORS [SERIAL]]: nvme0's log, as a snapshot keeps it.
smart() {
	controller nvme0 live
	write facts.json "$(jq -n --argjson bits "$1" --argjson used "$2" --argjson errors "${3:-0}" --arg serial "${4:-S1}" \
		'{version: 1, sources: {"nvme nvme0": {facts: [{nvme: [{name: "nvme0", state: "live", serial: $serial,
		warnings: $bits, used_percent: $used, counters: {nvme_media_errors: $errors}}]}]}}}')"
}

explain() { run --separate-stderr "$BUILDDIR/gpu-nhc" explain -c nhc.conf --json - < <(printf '%s\n' "$@"); }

@test "ext4 that an error has made read-only fails; an admin's remount and an old error do not" {
	disk sda1 8:1
	mounts '8:1 /scratch ro ext4 /dev/sda1 ro' '8:1 /tmp rw ext4 /dev/sda1 ro'
	nhc check
	same "$status $(verdict filesystem)" '0 ok'
	ext4_error sda1 900
	nhc check
	finds 0 'warn host.filesystem /scratch'
	ext4_error sda1 1100
	mounts '8:1 /scratch ro ext4 /dev/sda1 ro'
	nhc check
	finds 0 'warn host.filesystem /scratch'
	mounts '8:1 /local\040disk rw ext4 /dev/sda1 ro' '8:1 /opt ro ext4 /dev/sda1 ro'
	nhc check
	finds 1 'fail host.filesystem /local disk'
	says 'is read-only after an error, ext4 on sda1' repair degraded
}

@test "emergency_ro and btrfs's forced read-only fail, and what is read-only by design passes" {
	disk sda1 8:1 && disk dm-0 253:0 sdb && mkdir -p node/dev/mapper && ln -s ../dm-0 node/dev/mapper/data
	mounts '8:1 / ro ext4 /dev/root ro,errors=remount-ro' '7:0 /usr ro squashfs /dev/loop0 ro' \
		'0:40 /data ro btrfs /dev/mapper/data ro' '0:40 /home rw btrfs /dev/mapper/data ro'
	nhc check
	same "$status $(verdict filesystem)" '0 ok'
	mounts '8:1 / rw ext4 /dev/root rw,emergency_ro' '0:40 /data rw btrfs /dev/mapper/data ro'
	nhc check
	finds 1 'fail host.filesystem /' 'fail host.filesystem /data'
}

@test "a job's image is not judged: on a loop or nbd device, encrypted, or through FUSE" {
	disk loop3 7:3 && disk nbd0 43:0 && disk dm-4 253:4 loop3 && disk sda1 8:1
	mounts '7:3 /a rw ext4 /dev/loop3 rw,emergency_ro' '43:0 /b rw ext4 /dev/nbd0 rw,emergency_ro' \
		'253:4 /c rw ext4 /dev/mapper/job rw,emergency_ro' '0:50 /d rw fuse.ext4 /dev/sda1 rw,emergency_ro' \
		'0:51 /e rw btrfs /dev/loop4 ro' '259:9 /f rw xfs /dev/ublkb0 rw'
	nhc check
	same "$status $(verdict filesystem)" '0 skipped'
}

@test "a file system whose disk is gone fails until it is unmounted, unless sysfs hides every disk" {
	mkdir -p node/sys/dev/block
	mounts '259:0 /scratch rw xfs /dev/nvme0n1 rw'
	observe
	same "$status $(verdict filesystem)" '0 ok'
	disk sda1 8:1
	observe && observe
	finds 1 'fail host.filesystem /scratch'
	says 'has lost its disk, xfs on nvme0n1'
	mounts '8:1 / rw xfs /dev/sda1 rw'
	observe && observe
	same "$status $(open_faults)" '0 '
}

@test "a dead NVMe controller fails until a drive in its place is live; a reset or a fabric's does not" {
	controller nvme0 resetting && controller nvme1 dead tcp
	observe
	finds 0 'warn host.nvme nvme0'
	controller nvme0 dead
	observe && observe
	finds 1 'fail host.nvme nvme0'
	says 'controller is dead' repair degraded
	controller nvme0 resetting
	observe && observe
	same "$(open_faults)" nvme0
	rm -r node/sys/class/nvme/nvme0
	observe && observe
	same "$(open_faults)" nvme0
	controller nvme2 live
	observe && observe
	same "$status $(open_faults)" '0 '
}

@test "degraded reliability fails, unless the drive is merely past its rated endurance" {
	for row in '0 140 ok' '1 10 warn' '2 10 warn' '16 10 warn' '4 10 fail' '4 100 warn' '5 100 fail' '12 100 fail'; do
		read -r warnings used _ <<<"$row"
		smart "$warnings" "$used"
		nhc check
		same "$warnings $used $(verdict nvme)" "$row"
	done
}

@test "media errors warn when they rise, and not for a new drive's" {
	write proc/uptime 5000
	smart 0 1 40 && observe
	same "$status $(verdict nvme_errors)" '0 ok'
	smart 0 1 43 && observe
	finds 0 'warn host.nvme_errors nvme0'
	says 'media errors: 3'
	smart 0 1 90 S2 && observe
	finds 0
}

@test "collect keeps the disks' readings, and leaves out those of checks that are off" {
	disk sda1 8:1 && controller nvme0 dead
	mounts '8:1 / rw ext4 /dev/sda1 rw,emergency_ro'
	"$BUILDDIR/gpu-nhc" collect -c nhc.conf --node n1 on || true
	nhc check --sysroot on
	finds 1 'fail host.filesystem /' 'fail host.nvme nvme0'
	configure 'check.host.filesystem = off' 'check.host.nvme* = off'
	"$BUILDDIR/gpu-nhc" collect -c nhc.conf --node n1 off
	same "$(jq -r '.sources | keys[]' on/facts.json off/facts.json | grep -E 'nvme|filesystems' | xargs)" \
		'filesystems nvme nvme0'
}

@test "a silent BMC only warns, unless a fault that it showed is open" {
	write facts.json '{"version": 1, "sources": {"ipmi": {"trouble": "the reader gave no answer"}}}'
	observe
	finds 0 'warn host.ipmi bmc'
	jq '.faults = [{ check: "host.ipmi", status: "fail", kind: "host", device: "fan#0x30", message: "failed", action: "repair" }]' \
		state/state.json >state/edited && mv state/edited state/state.json
	observe
	contains "$(report -c '[.findings[] | [.status, .device]]')" '["unknown","bmc"]'
}

@test "explain fails a processor's IERR, which a deassertion does not undo, and passes its presence" {
	explain '   1 | 05/06/2024 | 10:00:00 | Processor #0x04 | Presence detected | Asserted'
	finds 0
	same "$(report '.checks["host.ipmi"]')" ok
	explain '  1a | 05/06/2024 | 10:00:00 | Processor #0x04 | IERR | Asserted' \
		'  1b | 05/06/2024 | 10:00:09 | Processor #0x04 | IERR | Deasserted'
	finds 1 'fail host.ipmi cpu#0x04'
	says "IERR in the BMC's log, record 0x1a" repair degraded
}

@test "explain tells memory errors apart, with a maker's suffix and in each form of date" {
	explain '   1 | 05/06/24 | 10:00:00 UTC | Memory #0x53 | Correctable ECC (@DIMMA1(CPU1)) | Asserted' \
		'   2 | 2024-05-06 | 10:00:01 | Memory #0x53 | Correctable ECC logging limit reached | Asserted' \
		'   3 | Linux kernel panic: Fatal excep' \
		'   4 | 05/06/24 | 10:00:02 UTC | OEM record c0 | 000137 | 0c0100000000'
	finds 0 'warn host.ipmi memory#0x53'{,}
	explain '   1 |  Pre-Init  |0000000031| Memory | Uncorrectable ECC | Asserted | CPU 0 DIMM 2' \
		'   2 | Pre-Init Time-stamp   | Memory DIMM B2 | Uncorrectable ECC (@DIMMB2(CPU1)) | Asserted'
	finds 1 'fail host.ipmi memory#0x00' 'fail host.ipmi memory#DIMM_B2'
	says '' repair broken
}

@test "explain warns of a fan and a supply until the log takes them back" {
	local when='| 05/06/2024 | 10:00:00 |'
	local faults=("1 $when Fan FAN3 | Lower Critical going low  | Asserted | Reading 0 < Threshold 500 RPM"
		"2 $when Power Supply PS2 Status | Power Supply AC lost | Asserted"
		"3 $when Power Supply PS Redundancy | Redundancy Lost | Asserted")
	explain "${faults[@]}" "4 $when Fan FAN4 | Lower Critical going low  | Deasserted"
	finds 0 'warn host.ipmi '{fan#FAN3,psu#PS2_Status,psu#PS_Redundancy}
	explain "${faults[@]}" "4 $when Fan FAN3 | Lower Critical going low  | Deasserted | Reading 900 > Threshold 500 RPM" \
		"5 $when Power Supply PS2 Status | Power Supply AC lost | Deasserted" \
		"6 $when Power Supply PS Redundancy | Fully Redundant | Asserted"
	finds 0
	explain 'SEL has no entries'
	same "$status $(verdict ipmi)" '0 ok'
}

@test "explain reads ipmi-sel, with and without the direction" {
	explain 'ID | Date        | Time     | Name  | Type         | Event Direction   | Event' \
		'11 | May-06-2024 | 10:00:00 | Fan 1 | Fan          | Assertion Event   | Lower Critical - going low' \
		'12 | May-06-2024 | 10:00:01 | PS 1  | Power Supply | Assertion Event   | Power Supply input lost (AC/DC)' \
		'13 | May-06-2024 | 10:00:02 | PS 1  | Power Supply | Deassertion Event | Power Supply input lost (AC/DC)'
	finds 0 'warn host.ipmi fan#Fan_1'
	explain '26 | PostInit    | PostInit | ECC   | Memory       | Uncorrectable memory error ; OEM Event Data2 code = 01h'
	finds 1 'fail host.ipmi memory#ECC'
	says 'record 0x1a'
}

@test "a flood of warnings in the log hides no failure" {
	explain "$(seq -f '1 | 05/06/2024 | 10:00:00 | Memory D%g | Correctable ECC | Asserted' 600)" \
		'2 | 05/06/2024 | 10:00:01 | Processor #0x04 | Thermal Trip | Asserted'
	same "$status $(report '.findings[] | select(.status == "fail") | .device')" '1 cpu#0x04'
}
