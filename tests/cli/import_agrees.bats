#!/usr/bin/env bats
# LBNL NHC with an nhc.conf, and gpu-nhc with its import, on the same simulated node. NHC= names a
# checkout of it. Each runs in a mount namespace that has the node's files, and a small /mnt.
# shellcheck disable=SC2016,SC2154 # the lines are NHC's or the inner shell's; bats sets stderr
load ../lib/node

setup() {
	[[ -x ${NHC:-}/nhc ]] || skip 'set NHC to a checkout of LBNL NHC'
	UNSHARE=(unshare --mount)
	((EUID == 0)) || UNSHARE+=(--user --map-current-user --keep-caps)
	"${UNSHARE[@]}" true || skip 'no mount namespace can be made here'
	cp -a "$BATS_FILE_TMPDIR/healthy" "$NODE"
	cd "$BATS_TEST_TMPDIR" || return
	mkdir scripts conf.d && cp "$NHC"/scripts/*.nhc scripts
	# Nothing can be mounted over that file.
	sed -i "s|/proc/net/dev|$NODE/proc/net-dev|" scripts/lbnl_hw.nhc
	# Its watchdog would outlive each run.
	printf '%s() { :; }\n' syslog_flush nhcmain_set_watchdog >scripts/zz-quiet.nhc
	printf '%s\n' "state_dir = $STATE" "slurm_conf = $PWD/slurm.conf" 'drain.boot_grace = 0' \
		'check.gpu.* = off' 'check.kernel.* = off' 'check.host.ipmi = off' >"$CONFIG"
	write sys/class/infiniband_mad/abi_version 5
	write proc/loadavg '1.00 1.00 1.00 1/100 100'
	memory 1000 8 500
	cpus 4
}

teardown() { [[ -z ${DAEMON:-} ]] || kill "$DAEMON" 2>/dev/null || true; }

# memory TOTAL SWAP FREE, in GiB. All swap is in use.
memory() {
	write proc/meminfo "$(printf '%s %d kB\n' MemTotal: $(($1 << 20)) MemFree: $(($3 << 20)) \
		MemAvailable: $(($3 << 20)) SwapTotal: $(($2 << 20)) SwapFree: 0)"
}

cpus() {
	write sys/devices/system/cpu/online "0-$(($1 - 1))"
	write proc/cpuinfo "$(printf "processor : %d\nphysical id : 0\nsiblings : $1\ncpu cores : $1\n" $(seq "$1"))"
}

# on_node COMMAND..., after $PREPARE.
on_node() {
	(cd "$NODE/sys/class/net" && printf '%s: 0\n' *) >"$NODE/proc/net-dev"
	"${UNSHARE[@]}" sh -ec 'mount --bind "$0/sys" /sys
		for file in meminfo cpuinfo loadavg; do mount --bind "$0/proc/$file" /proc/$file; done
		mount --bind /dev/null /dev/kmsg
		mount -t tmpfs -o size=1000k,nr_inodes=100,mode=1777 scratch /mnt
		'"${PREPARE:-}"'
		exec "$@"' "$NODE" "$@" 3>&-
}

# run_nhc HOST
run_nhc() {
	"${RUN_IN:-command}" "$NHC/nhc" -c "$PWD/nhc.conf" -l - INCDIR="$PWD/scripts" NHC_RM=none \
		MARK_OFFLINE=0 FORCE_SETSID=0 HOSTNAME="$1"
}

nhc_conf() {
	printf '%s\n' "$@" >nhc.conf
	run -0 --separate-stderr "$BUILDDIR/gpu-nhc" import-nhc nhc.conf
	contains "$stderr" "$# imported"
	printf '%s\n' "$output" >conf.d/nhc.conf
}

# verdicts NHC_CHECK GPU_NHC_CHECK: which check of each program fails, or ''.
verdicts() {
	RUN_IN=on_node run run_nhc n1
	same "NHC: $((status > 0)) $(grep -m1 -o 'failed:  [a-z_]*' <<<"$output" | cut -d' ' -f3)" "NHC: $((${#1} > 0)) $1"
	run --separate-stderr on_node "$BUILDDIR/gpu-nhc" check --json -c "$CONFIG" --node n1
	same "$(report '[.findings[] | select(.status == "fail" or .status == "unknown") | .status + " " + .check] | unique[]')" \
		"${2:+fail $2}"
}

both_pass() { verdicts '' ''; }

@test "processors, memory, swap and load, on each side of their limits" {
	nhc_conf '* || check_hw_cpuinfo 1 4 4' '* || check_hw_physmem 1000GB 1000GB 3%' '* || check_hw_swap 8g 10g 1g' \
		'* || check_hw_mem_free 2g' '* || check_ps_loadavg $((2 * HW_CORES)) 6'
	both_pass
	cpus 3 && verdicts check_hw_cpuinfo host.cpus
	cpus 4
	memory 971 7 2 && both_pass
	memory 970 8 500 && verdicts check_hw_physmem host.memory
	memory 1000 6 500 && verdicts check_hw_swap host.swap
	memory 1000 12 500 && verdicts check_hw_swap host.swap
	memory 1000 11 1 && verdicts check_hw_mem_free host.free_memory
	memory 1000 11 500
	write proc/loadavg '7.99 5.99 90.00 1/1 1' && both_pass
	write proc/loadavg '8.01 1.00 1.00 1/1 1' && verdicts check_ps_loadavg host.load
	write proc/loadavg '1.00 6.01 1.00 1/1 1' && verdicts check_ps_loadavg host.load
}

@test "ports from overlapping patterns, and interfaces" {
	nhc_conf 'n* || check_hw_ib 400 mlx5_1:1' '* || check_hw_ib 400 mlx5_0:1' '{m[1-4]} || check_hw_ib 400 mlx5_2:1' \
		'* || check_hw_eth eth0'
	both_pass
	for port in 0 1; do
		sim inject port-down "$port" && verdicts check_hw_ib ib.state
		sim repair port-down "$port"
		sim inject port-slow "$port" && verdicts check_hw_ib ib.rate
		sim repair port-slow "$port"
	done
	sim inject port-down 2
	sim inject eth-down
	both_pass
	rm "$NODE/sys/class/net/eth0" && verdicts check_hw_eth host.files
}

@test "mounts" {
	nhc_conf "* || check_fs_mount_rw -t '/^(tmpfs|xfs)\$/' -s 'scr*' -o '/(^|,)nr_inodes=100(,|\$)/' -f /mnt"
	both_pass
	for fault in 'umount /mnt' 'mount -o remount,ro /mnt' 'mount -o remount,nr_inodes=1000 /mnt' \
		'mount -t tmpfs -o nr_inodes=100 other /mnt' 'mount -t ramfs scratch /mnt'; do
		PREPARE=$fault verdicts check_fs_mount host.mounts
	done
}

@test "space and inodes" {
	nhc_conf '* || check_fs_used /mnt 90%' '* || check_fs_iused /mnt 50%'
	PREPARE='head -c 888K /dev/zero >/mnt/f; touch $(seq -f /mnt/%g 47)' both_pass
	PREPARE='head -c 892K /dev/zero >/mnt/f' verdicts check_fs_used host.space
	PREPARE='touch $(seq -f /mnt/%g 49)' verdicts check_fs_iused host.inodes
	nhc_conf '* || check_fs_free /mnt 512k' '* || check_fs_ifree /mnt 90'
	PREPARE='head -c 488K /dev/zero >/mnt/f; touch $(seq -f /mnt/%g 8)' both_pass
	PREPARE='head -c 492K /dev/zero >/mnt/f' verdicts check_fs_free host.space
	PREPARE='touch $(seq -f /mnt/%g 10)' verdicts check_fs_ifree host.inodes
	nhc_conf '* || check_fs_free /mnt/d 2m' '* || check_fs_ifree /mnt/d 1k'
	PREPARE='mkdir /mnt/d' both_pass
	PREPARE='mkdir /mnt/d; mount -t tmpfs -o size=1m,nr_inodes=2k none /mnt/d' verdicts check_fs_free host.space
}

@test "files and their contents" {
	nhc_conf '* || check_file_test -r -w -x -d -k /mnt' '* || check_file_test -f -s /mnt/f' \
		'* || check_file_test -! -e /mnt/stop' "* || check_file_contents /mnt/f 'mode (a)' '/^n=[0-9]+\$/'"
	healthy='printf "  mode (a) \nn=12\n" >/mnt/f'
	PREPARE=$healthy both_pass
	PREPARE="$healthy; chmod -t /mnt" verdicts check_file_test host.files
	PREPARE="$healthy; mount -o remount,ro /mnt" verdicts check_file_test host.files
	PREPARE="$healthy; touch /mnt/stop" verdicts check_file_test site.script
	PREPARE='printf "mode (a) b\nn=12\n" >/mnt/f' verdicts check_file_contents site.script
	PREPARE='printf "mode (a)\n#n=12\n" >/mnt/f' verdicts check_file_contents site.script
}

@test "a service by its program, and a daemon by its arguments" {
	cp /bin/sleep "site-d$$"
	"$PWD/site-d$$" 300.5 3>&- &
	DAEMON=$!
	nhc_conf "* || check_ps_service -u $(id -un) -d d$$ site" "* || check_ps_daemon d$$ '' 300.5"
	both_pass
	nhc_conf "* || check_ps_service -u nobody d$$"
	verdicts check_ps_service host.processes
	nhc_conf "* || check_ps_daemon d$$ '' 400"
	verdicts check_ps_daemon site.script
	kill "$DAEMON"
	wait "$DAEMON" || true
	nhc_conf "* || check_ps_service d$$"
	verdicts check_ps_service host.processes
}

@test "a command that passes, fails or hangs" {
	nhc_conf '* || check_cmd_status -t 1 cat /mnt/f'
	PREPARE='touch /mnt/f' both_pass
	verdicts check_cmd_status site.script
	PREPARE='mkfifo /mnt/f' verdicts check_cmd_status site.script
}

@test "each host pattern picks the same nodes" {
	local hosts=(gpu1 gpu01 gpu10 gpu16 gpu17 gpu1a a100-3 h100-3 login1 io1 io2) patterns=(
		'gpu*' 'gpu1?' 'gpu[01-16]' '[ah]100-*' '*[!0-9]' '!login*' '{gpu[1-16],io1}' '!{gpu[10-16],login1}'
		'{io1,login,io2}' '/1$/' '/^gpu[0-9]+$/' '/^(a|h)100-/' '!/^(gpu|io)[0-9]{1,2}$/' '/^[a-z]+1$/'
		'/^gpu\1/' '/^gpu1.$/' 'gpu+([0-9])') list
	for pattern in "${patterns[@]}"; do
		[[ $pattern != '/1$/' ]] || echo 'io2 || exit 0'
		echo "$pattern || /bin/echo picked"
	done | awk '/picked/ { $0 = $0 NR } 1' >nhc.conf
	list=$(IFS=, && echo "${hosts[*]}")
	for option in "--nodes=$list" --; do
		"$BUILDDIR/gpu-nhc" import-nhc "$option" nhc.conf >conf.d/nhc.conf 2>counts
		imported=$(grep -o 'picked[0-9]*$' <(grep -v '^#' conf.d/nhc.conf))
		same "$(wc -l <<<"$imported")" "$([[ $option == -- ]] && echo 13 || echo 17)"
		for host in "${hosts[@]}"; do
			same "$host: $("$BUILDDIR/gpu-nhc" config show -c "$CONFIG" --node "$host" | grep -o 'picked[0-9]*' | sort | xargs)" \
				"$host: $(run_nhc "$host" | grep -Fx "$imported" | sort | xargs)"
		done
	done
}
