#!/usr/bin/env bats
# import-nhc: what each line of an nhc.conf becomes, and that the result loads.
# shellcheck disable=SC2016,SC2154 # the lines are NHC's; bats sets stderr
load ../lib/report

setup() { cd "$BATS_TEST_TMPDIR" || return; }

# import_file [OPTION...]: nhc.conf to imported.conf, which must load and account for every line.
import_file() {
	run -0 --separate-stderr "$BUILDDIR/gpu-nhc" import-nhc "$@" nhc.conf
	printf '%s\n' "$output" >imported.conf
	"$BUILDDIR/gpu-nhc" config check imported.conf >/dev/null
	same "${lines[-1]}" "# ${stderr#gpu-nhc: }"
	same "$(grep -o '^# line [0-9]*' imported.conf | sort -u | wc -l)" "$(cut -d' ' -f2 <<<"$stderr")"
}

import() { printf '%s\n' "$@" >nhc.conf && import_file; }

# Without comments, and with ';' between the lines.
settings() { grep -v '^#\|^$\|^\[all\]' imported.conf | paste -sd';'; }
notes() { sed -n 's/^#     //p' imported.conf | paste -sd' '; }

# setting_of NODE KEY, as the config's own reader sees it.
setting_of() {
	"$BUILDDIR/gpu-nhc" config show -c imported.conf --node "$1" | sed -n "s/^$2 = \(.*[^ ]\) *# .*/\1/p"
}

# Each line of standard input is "CHECK => SETTINGS".
each_becomes() {
	local row
	while IFS= read -r row; do
		import "* || ${row% => *}"
		same "$(settings)" "${row##* => }"
	done
}

# each_is_listed TITLE: each line of standard input is "CHECK => PART OF ITS NOTES".
each_is_listed() {
	local row
	while IFS= read -r row; do
		import "* || ${row% => *}"
		same "$(settings)" ''
		contains "$output" "### $1"$'\n'"# line 1: * || ${row% => *}"
		contains "$(notes)" "${row##* => }"
	done
}

@test "the output has a comment for each line, its notes, the other lines and the counts" {
	import '# ours' '' 'gpu* || check_hw_swap 0 0' '* || check_ps_service -r crond' \
		'* || check_nvsmi_healthmon' '* || check_moab_rm' '* || check_moab_sched'
	same "$(tail -n +3 imported.conf)" "
[nodes gpu*]
# line 3: gpu* || check_hw_swap 0 0
host.swap = 0

[all]
# line 4: * || check_ps_service -r crond
#     gpu-nhc never starts a service. Give its unit Restart=on-failure.
host.processes.line4 = *crond

### Checked with no config
# line 5: * || check_nvsmi_healthmon
#     Checked by gpu.driver, gpu.lost and gpu.count.

### No equivalent
# line 6: * || check_moab_rm
#     Nothing to do: gpu-nhc works with Slurm alone.
# line 7: * || check_moab_sched
#     As for line 6.

# 5 lines: 2 imported, 1 checked with no config, 2 with no equivalent"
}

@test "hardware, load and the vendors' checks" {
	each_becomes <<-'END'
		check_hw_cpuinfo 2 64 128 => host.cpus = 128
		check_hw_cpuinfo 2 64 => host.cpus = 64
		check_hw_physmem 950g 1t => host.memory = 999.99G
		check_hw_physmem 1045GB 1045GB 10% => host.memory = 999.99G
		check_hw_physmem 1000gb 1000gb 50g => host.memory = 999.99G
		check_hw_swap 0 0 3% => host.swap = 0
		check_hw_swap 4194304 6g => host.swap = 4G-6G
		check_hw_swap 10g 10g 25% => host.swap = 8G-13.34G
		check_hw_mem_free 512kB => host.free_memory = 0.5M
		check_hw_physmem_free 2G => host.free_memory = 2G
		check_hw_ib 200 mlx5_2:1 => ib.rate.mlx5_2 = 200;ib.ports = mlx5_2
		check_hw_ib 56 mlx4_0:2 => ib.rate.mlx4_0:2 = 56;ib.ports = mlx4_0:2
		check_hw_ib '' mlx5_2:1 => ib.ports = mlx5_2
		check_hw_eth bond0.7 => host.files.line1 = /sys/class/net/bond0.7
		check_ps_loadavg 300 '' 100 => host.load = 300 - 100
		check_ps_loadavg $((3 * HW_THREADS)) $(($HW_CORES*2)) ${HW_CORES} => host.load = 300% 200% 100%
		check_nv_gpu_count 8 => gpu.count = 8
		check_nv_pcie_link_width 16 => pci.gpu_width = 16
		check_nvme_count 4 => host.nvme_count = 4
		check_num_numa_nodes 2 => host.numa_nodes = 2
		check_nv_drv_version 550.90 => gpu.driver_version = *550.90*
		export DEBUG=1 MARK_OFFLINE=0 => mode = observe
		TIMEOUT=300; => deadline.health = 50
	END
}

@test "mounts, space and files" {
	each_becomes <<-'END'
		check_fs_mount_rw -t "nfs4" -s 'nas:/u' -f /u -F /w /x => host.mounts.line1 = /u /w /x rw type=nfs4 source=nas:/u
		check_fs_mount_ro /sw '' '/^(nfs|ceph)4?$/' => host.mounts.line1 = /sw ro type=nfs4|nfs|ceph4|ceph
		check_fs_mount /l a@tcp,b@tcp:/l lustre '*flock*' => host.mounts.line1 = /l option=*flock* type=lustre source=a@tcp,b@tcp:/l
		check_fs_mount -o '/(^|,)(hard|soft)($|,)/' /u => host.mounts.line1 = /u option=hard|soft
		check_fs_mount -o '*rw*hard*' -o 'rw,hard' -t '!tmpfs' /u => host.mounts.line1 = /u
		check_fs_free /tmp 20% => host.space.line1 = /tmp 20% if_mounted
		check_fs_free /tmp 40MB => host.space.line1 = /tmp 40M if_mounted
		check_fs_used / 90% => host.space.line1 = / 11%
		check_fs_ifree / 2k => host.inodes.line1 = / 2000
		check_fs_iused / 98% => host.inodes.line1 = / 3%
		check_file_test -d /a -k -r /b -u => host.files.line1 = /a /b directory sticky
		check_file_test -! -f /etc/nologin => site.script.nologin-line1 = /usr/bin/test ! -f /etc/nologin
		check_file_contents /etc/f '/^a b/' '!*c*' '*9%' => site.script.f-line1 = /bin/grep -qx -e [[:space:]]*a.b.* /etc/f;site.script.f-line1-2 = /bin/grep -qx -e .*9%%[[:space:]]* /etc/f
	END
}

@test "processes and commands" {
	each_becomes <<-'END'
		check_ps_service -Su munge -d munged munge => host.processes.line1 = *munged:munge
		check_ps_service -m /usr/sbin/sssd -u '!nobody' sssd => host.processes.line1 = sssd
		check_ps_service -f -m '*agent.py --all*' agent => site.script.agent-line1 = /usr/bin/pgrep -f agent.py.--all
		check_ps_daemon exporter prom => site.script.exporter-line1 = /usr/bin/pgrep -f -u prom exporter
		check_cmd_status -t 9 /opt/t -x => site.script.t-line1 = /opt/t -x;site.deadline.t-line1 = 9s;site.timeout.t-line1 = fail
		check_cmd_output -e 'id ops' => site.script.id-line1 = /usr/bin/env id ops;site.deadline.id-line1 = 5s;site.timeout.id-line1 = fail
		check_cmd_status systemctl is-active --quiet munge => host.services.line1 = munge
		check_cmd_output -m '/^gdrdrv /' lsmod => host.modules.line1 = gdrdrv
		check_cmd_output -m /mlx5/ /sbin/lsmod => site.script.mlx5-line1 = /bin/grep -q mlx5 /proc/modules
		check_cmd_output -m '*clock synchronized: yes' timedatectl => host.clock_sync = yes
		check_net_ping -c 3 gw => site.script.ping-line1 = /bin/ping -q -n -c 1 -t 2 -w 1 -c 3 gw
		/opt/site/Check.sh --quick # twice as fast => site.script.checksh-line1 = /opt/site/Check.sh --quick
	END
}

@test "a line that needs no config names its checks, and each of them exists" {
	each_is_listed 'Checked with no config' <<-'END'
		check_hw_ib 400 => ib.state and ib.rate
		check_hw_mcelog => host.edac
		check_gpu_xid => gpu.xid
		check_xid_errors => gpu.xid
		check_nccl_allreduce 400 1 8G $ROOT/topo.xml => probe.sweep
		check_gpu_nhc enforce --observe => gpu-nhc itself
	END
	sed -n 's/.*\.checks = "\([^"]*\)".*/\1/p' "$SRCDIR/nhc/import/checks.c" |
		grep -Eo '[a-z]+\.[a-z_]+' | sort -u | sed 's/.*/check.& = on/' >named.conf
	(($(wc -l <named.conf) > 20))
	"$BUILDDIR/gpu-nhc" config check named.conf
}

@test "what would be stricter than NHC, or cannot be said, is listed with why" {
	each_is_listed 'No equivalent' <<-'END'
		check_fs_mount -0 -f /u => only logs
		check_fs_mount -t autofs -f /u => automounter
		check_fs_mount_rw -f '/a /b' => without spaces
		check_fs_mount -z /u => option -z is not known
		check_fs_free /dev/sda1 5% => never checked this device
		check_fs_used / 10G => Only a share
		check_file_test -L /a => none of these tests
		check_file_test -f -d /a => The config cannot hold it
		check_file_contents /etc/f '!*c*' => negated
		check_ps_service -0 crond => without a drain
		check_ps_service -V -r crond => without a drain
		check_ps_service -k telnetd => stops no service
		check_cmd_status -r 1 selinuxenabled => exit status 0 only
		check_cmd_status grep 'a b' /etc/f => needs quotes or a shell
		check_cmd_status /bin/date +%s => The config cannot hold it
		check_cmd_status /bin/echo '#' => would be misread
		check_cmd_output -m '!/synchronized: yes/' timedatectl => not by its output
		check_hw_physmem 1t => a minimum, a maximum
		check_hw_cpuinfo 2 64 999999 => from 1 to 65536
		check_hw_eth 'eth*' => one interface
		check_hw_ib fast mlx5_0:1 => a rate and a port
		check_ps_loadavg $((HW_CORES / 2)) => nothing is evaluated
		check_our_own_thing => not one of NHC's own checks
		export MARK_OFFLINE=1 => unless mode = observe
		export TIMEOUT=10 => 45 s by default
		LANG=C check_gpu_count 8 => variables of its own
		check_gpu_count '8 => not closed
	END
	import 'check_gpu_count 8' '|| check_gpu_count 8' '* ||'
	contains "$stderr" '3 with no equivalent'
	contains "$(notes)" 'NHC ignores it too'
}

@test "nothing is run, and no variable is expanded" {
	export COUNT=8
	each_is_listed 'No equivalent' <<-'END'
		check_gpu_count $COUNT => nothing is evaluated
		check_gpu_count "${COUNT}" => nothing is evaluated
		check_gpu_count $(touch ran; echo 8) => nothing is evaluated
		check_gpu_count `touch ran` => nothing is evaluated
		check_gpu_count $((4 + 4)) => nothing is evaluated
		check_file_test -c /dev/nvidia{0..7} => nothing is evaluated
		check_gpu_count 8; touch ran => shell code
		check_gpu_count 8 || true => shell code
		check_gpu_count 8 >ran => shell code
		export X=$(touch ran) => not passed on
	END
	[[ ! -e ran ]]
}

@test "host patterns become headings" {
	while read -r pattern heading; do
		import "$pattern || check_gpu_count 8"
		same "$(settings)" "[nodes $heading];gpu.count = 8"
	done <<-'END'
		gpu07 gpu07
		*-gpu-? *-gpu-?
		gpu07.* gpu07
		r[1-35a]n* ran* r[1-3,5]n*
		!login* !login*
		{gpu[01-16],dgx3} gpu[01-16] dgx3
		!{gpu[16-1],dgx3} !gpu[01-16] !dgx3
		{gpu1,login,gpu2} gpu1
		/gpu/ *gpu*
		/^(a|h)100-.*-ib$/ a100-*-ib h100-*-ib
		/^n[0-9]{2}x?$/ n[0-9][0-9]x n[0-9][0-9]
		/^n[[:digit:]]+/ n[0-9]*
		/^n[0-9]+($|\\.)/ n[0-9,00-99,000-999,0000-9999,00000-99999,000000-999999]
		!/^(login|io)/ !login* !io*
	END
	import '/.*/ || check_gpu_count 8'
	same "$(settings)" 'gpu.count = 8'
	same "$(tail -n 3 imported.conf | head -n 1)" 'gpu.count = 8'
}

@test "a pattern that no heading can express needs --nodes" {
	for pattern in '/^[a-z]+1$/' '*1.gpu.example' '/^n1.gpu/' '{n[1-1].gpu.example}' 'n+(1)?(.*)'; do
		import "$pattern || check_gpu_count 8"
		same "$(settings)" ''
		contains "$(notes)" 'Import again with --nodes'
		import_file --nodes 'n[1-2],n[1-2].gpu.example'
		same "$(settings)" '[nodes n1];gpu.count = 8'
	done
	import '*.gpu.example || check_gpu_count 8'
	import_file --nodes 'a[1-3].gpu.example,n1.gpu.example,n1.cpu.example'
	same "$(settings)" '[nodes a[1-3],n1.gpu.example];gpu.count = 8'
	import_file --nodes 'a[1-3]'
	contains "$(notes)" 'matches none of --nodes'
}

@test "with --nodes, a pattern that the domain keeps NHC from matching does not apply" {
	import '*1 || check_gpu_count 8'
	import_file --nodes 'a1,b1.example'
	same "$(settings)" '[nodes a1];gpu.count = 8'
}

@test "a pattern that NHC cannot read, or hands to a program, is never taken for all other nodes" {
	for pattern in '!/^n[2-0]/' '!{n[1,3]}' '!@gpus@'; do
		echo "$pattern || check_gpu_count 8" >nhc.conf
		import_file --nodes 'n[1-3]'
		same "$(settings)" ''
	done
}

@test "a section takes wildcards and exclusions, by the full name or the short one" {
	printf '%s\n' 'gpu.count = 1' '[nodes g*[1-2] !g?2]' 'gpu.count = 2' '[nodes !g*,!*.lab]' 'gpu.count = 3' >imported.conf
	for expected in g1:2 gpu2:2 gpu2.lab:2 ga2:1 ga2.example:1 g3:1 n1:3 n1.example:3 n1.lab:1; do
		same "${expected%:*}:$(setting_of "${expected%:*}" gpu.count)" "$expected"
	done
	for heading in 'g*[1-2]' '!*gpu*'; do
		printf '%s\n' "[nodes $heading]" 'counter.no_such.fail = 1' >bad.conf
		run -2 "$BUILDDIR/gpu-nhc" config check bad.conf
	done
	for heading in 'a!b' 'a ! b' '!!a' '*a*b*c*d*'; do
		echo "[nodes $heading]" >bad.conf
		run -2 "$BUILDDIR/gpu-nhc" config check bad.conf
		contains "$output" "'$heading'"
	done
}

@test "of several values for one key, a node gets the strictest of those that match it" {
	import 'gpu* || check_hw_mem_free 8G' 'cpu* || check_hw_mem_free 1G' '* || check_hw_mem_free 4G' \
		'* || check_hw_physmem_free 2G' '{gpu[1-2]} || check_hw_mem_free 6G'
	for expected in gpu1:8G gpu3:8G cpu1:4G other:4G; do
		same "$(setting_of "${expected%:*}" host.free_memory)" "${expected#*:}"
	done
	import '* || check_ps_loadavg 9' 'a* || check_ps_loadavg 20 5' 'b* || check_ps_loadavg 9'
	same "$(notes)" 'On a node that line 2 matches too, its host.load replaces this one.'
}

@test "ports add up across the sections that cover a node, and a partial overlap is noted" {
	import 'gpu0* || check_hw_ib 400 mlx5_2:1' '* || check_hw_ib 100 mlx5_0:1' 'gpu* || check_hw_ib 400 mlx5_1:1' \
		'gpu* || check_hw_ib 400 mlx5_3:1' '{cpu[1-4]} || check_hw_ib 100 mlx5_4:1' '* || check_hw_ib 100 mlx5_0:1'
	same "$(setting_of login ib.ports)" mlx5_0
	same "$(setting_of cpu2 ib.ports)" 'mlx5_0 mlx5_4'
	same "$(setting_of gpu11 ib.ports)" 'mlx5_0 mlx5_1 mlx5_3'
	same "$(setting_of gpu01 ib.ports)" 'mlx5_2 mlx5_0 mlx5_1 mlx5_3'
	[[ $(notes) != *replaces* ]]
	import 'a* || check_hw_ib 100 mlx5_0:1' '*1 || check_hw_ib 100 mlx5_1:1'
	same "$(setting_of a2 ib.ports) $(setting_of b1 ib.ports)" 'mlx5_0 mlx5_1'
	contains "$(notes)" 'line 2 matches too, its ib.ports replaces this one'
}

@test "lines after an exit do not apply to its hosts" {
	import '* || check_hw_cpuinfo 1 2 2' '{io[1-2],adm1} || exit 0' '* || check_gpu_count 8' \
		'gpu* || check_nvme_count 2' '!gpu* || exit 0' 'cpu* || check_hw_mem_free 1G'
	same "$(settings)" 'host.cpus = 2;[nodes !io[1-2] !adm1];gpu.count = 8;[nodes gpu*];host.nvme_count = 2'
	contains "$(notes)" 'NHC may stop at line 5'
}

@test "more keys than a section may have still load" {
	seq -f '* || check_file_test -e /f%g' 1100 >nhc.conf
	import_file
	contains "$stderr" '1100 imported'
}

@test "continued lines, CRLF, a byte order mark, tabs and standard input give the same config" {
	import '* || check_fs_mount_rw -f /u' '' 'n* || check_gpu_count 8'
	expected=$(settings)
	printf '\xef\xbb\xbf\t*\t||\tcheck_fs_mount_rw \\\r\n  -f /u\r\nn*||check_gpu_count 8' >nhc.conf
	import_file
	same "$(settings)" "$expected"
	same "$("$BUILDDIR/gpu-nhc" import-nhc - <nhc.conf 2>/dev/null)" "$output"
	import $'* || check_x \e[2J'
	contains "$output" 'check_x ?[2J'
}

@test "it reads no config of this machine, and refuses what is no nhc.conf" {
	import '# nothing yet'
	contains "$stderr" '0 lines'
	echo 'gpu.cuont = 8' >bad.conf
	import_file -c bad.conf
	refuses() { run --separate-stderr "$BUILDDIR/gpu-nhc" import-nhc "${@:2}" && refused "$1"; }
	refuses 'bad.conf is no nhc.conf' bad.conf
	refuses 'absent.conf' absent.conf
	refuses 'needs an nhc.conf'
	refuses "--nodes: unexpected '*'" --nodes 'n*' nhc.conf
	refuses '--nodes: there are more than' --nodes 'n[1-999999999]' nhc.conf
	printf '* || check_gpu_count 8\n\0\n' >nhc.conf
	refuses 'nhc.conf:2: the line holds a NUL byte' nhc.conf
}
