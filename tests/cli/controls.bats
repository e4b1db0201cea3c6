#!/usr/bin/env bats
# The config's say over single checks and counters.
load ../lib/node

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
		check.ib.state = no|expected on, warn or off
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
