#!/usr/bin/env bats
# The config's say over single checks and counters.
load ../lib/hooks
load ../lib/live

@test "the last line that matches a check decides" {
	learn
	sim inject port-down 1
	sim inject port-slow 2
	configure 'check.ib.* = off'
	check && finds 0
	same "$(report '.checks."ib.state"')" skipped
	configure 'check.ib.* = warn' '[nodes n1]' 'check.ib.rate = ON' '[nodes n2]' 'check.* = off'
	check && finds 1 'fail ib.rate mlx5_2' 'warn ib.state mlx5_1'
	configure 'check.ib.* = off' 'check.ib.rate = on' '[nodes n1]' 'check.ib.* = off'
	check && finds 0
}

@test "warn only covers unknown, and a switch is not blamed for what only warns" {
	learn
	sim inject switch-dead 2
	sim set 1 remap_failed 'error 999'
	configure 'check.gpu.* = warn' 'check.ib.* = warn'
	check
	same "$status $(report '.checks."pci.switch"')" '0 ok'
}

@test "with every GPU check off, NVML is not loaded" {
	configure 'check.gpu.* = off'
	learn
	[[ ! -e $NODE/nvml/calls ]]
}

@test "a counter's limits and window can be set" {
	learn
	sim inject symbol-errors 3 10
	check && finds 0
	configure 'counter.symbol_error.warn = 5'
	check && finds 0 'warn ib.errors mlx5_3'
	configure 'counter.symbol_error.fail = 7' 'counter.symbol_error.window = 10m'
	check && finds 1 'fail ib.errors mlx5_3'
	says 'within 10 min'
	sim inject symbol-errors 3 50000
	configure 'counter.symbol_error.fail = 0'
	check && finds 0 'warn ib.errors mlx5_3'
}

@test "a later section can switch a script off" {
	configure 'site.script.no = /bin/false' '[nodes n1]' 'site.script.no = off'
	check && finds 0
}

@test "a mistake in any section is refused with its line" {
	while IFS='|' read -r line cause; do
		configure '[nodes other]' "$line"
		check && refused "$cause"
		refused gpu-nhc.conf:6:
	done <<-'END'
		check.ib.stat = off|did you mean 'ib.state'?
		check.nvme.* = off|no check matches 'nvme.*'
		check. = off|expected one name or pattern
		check.ib.state = no|expected on, warn, off, fail or broken
		counter.symbol_errors.fail = 5|no counter is named 'symbol_errors'
		counter.symbol_error = 5|.warn, .fail or .window
		counter.symbol_error.fail = -1|expected a count
		counter.symbol_error.window = 60|like 90m or 7d
		resume.offence_window = 1w|like 90m or 7d
		drain.reboot = maybe|expected yes or no
		drain.degraded_runs = 0|from 1 to 1000
		notify.command = mail root|absolute path
	END
}

faults() { gojq -r '[.faults[]? | "\(.check) \(.severity // "degraded")"] | join(", ")' "$STATE/state.json"; }

@test "a check that only warns can be raised to a degraded fault, which clears as any state does" {
	sim inject persistence-off 2
	sim inject odd-firmware 3
	configure 'check.gpu.persistence = fail'
	observe_twice && finds 1 'fail gpu.persistence' 'warn gpu.firmware gpu3'
	says 'persistence mode is off' configure degraded
	same "$(faults)" 'gpu.persistence degraded'
	sim repair persistence-off 2
	observe_twice && finds 0 'warn gpu.firmware gpu3'
	same "$(faults)" ''
}

@test "a raised check's fault closes when there is nothing left to judge, and waits out a boot" {
	sim inject numa-balancing
	configure 'check.host.numa_balancing = broken' 'drain.boot_grace = 3600'
	write proc/uptime '100.00 100.00'
	observe && finds 0 'warn host.numa_balancing'
	says 'has just booted'
	sim wait 3600
	observe && finds 1 'fail host.numa_balancing'
	rm "$NODE/proc/sys/kernel/numa_balancing"
	observe_twice && finds 0
	same "$(faults)" ''
}

@test "a prolog refuses a job for a raised fault, and a change of the config reaches open faults" {
	sim inject odd-firmware 3
	configure 'check.gpu.firmware = fail' 'drain.degraded_runs = 1'
	observe
	hook prolog 1 0,1,2,3 && same "$status" 0
	configure 'check.gpu.firmware = broken'
	hook prolog 2 0,1,2,3 && same "$status $(faults)" "$REFUSED gpu.firmware broken"
	hook prolog 3 4 && same "$status" 0
	configure 'check.gpu.firmware = fail'
	hook prolog 4 0,1,2,3 && same "$status $(faults)" '0 gpu.firmware degraded'
	configure
	hook prolog 5 0,1,2,3 && same "$status $(faults)" '0 '
}

@test "an event that was raised is lowered again, and one that is broken by itself is not" {
	learn
	sim inject symbol-errors 3 50000
	sim inject ecc 1
	configure 'check.* = broken'
	observe
	same "$(faults)" 'gpu.ecc broken, ib.errors broken'
	configure
	observe
	same "$(faults)" 'gpu.ecc broken, ib.errors degraded'
}

@test "a pattern raises no unknown, no warning of a check that can fail, and nothing that a user can cause" {
	learn
	sim inject xid 1 13
	sim inject persistence-off 2
	sim inject remap-pending 4
	sim set 5 sram_threshold 'error 999'
	write proc/sys/kernel/tainted 128
	verdicts() { report '[.findings[] | "\(.check) \(if .status == "fail" then .severity else .status end)"] | sort | join(", ")'; }
	configure 'check.* = broken'
	check
	same "$(verdicts)" "gpu.persistence degraded, gpu.remap_pending broken, gpu.sram unknown, $(
	)gpu.xid warn, kernel.taint degraded"
	configure 'check.gpu.xid = broken' 'check.gpu.remap_pending = fail' 'check.kernel.taint = broken'
	check
	same "$(verdicts)" "gpu.persistence warn, gpu.remap_pending degraded, gpu.sram unknown, $(
	)gpu.xid warn, kernel.taint broken"
	configure 'check.nhc.config = broken'
	check && refused 'errors of gpu-nhc itself, which never drain'
}

@test "a disk that a user can fill fails only if its check is named" {
	local full='mount -t tmpfs -o size=4m none /mnt; head -c 3M /dev/zero >/mnt/f'
	local limits=$'host.mounts = /mnt\nhost.free_space = 2M\ndrain.boot_grace = 0\n'
	SETTING="${limits}check.host.* = broken" PREPARE=$full live check
	finds 0 'warn host.free_space /mnt'
	SETTING="${limits}check.host.free_space = fail" PREPARE=$full live check
	finds 1 'fail host.free_space /mnt'
}

@test "a fault that is only broken by the config is not blamed for ruining a job" {
	configure 'check.gpu.remap_pending = broken'
	hook prolog 1 0,1,2,3
	sim inject remap-pending 1
	sim inject remap-failed 2
	hook epilog 1 0,1,2,3
	same "$(faults)" 'gpu.remap_failed broken, gpu.remap_pending broken'
	same "$(gojq -r '.incidents[] | select(.lethal).check' "$STATE/jobs/ended/1.json")" gpu.remap_failed
}
