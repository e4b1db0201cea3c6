#!/usr/bin/env bats
# What the node remembers, through enforce --observe, which needs no Slurm.
# shellcheck disable=SC2154 # bats sets stderr
load ../lib/node

@test "observe says what it would do" {
	sim inject off-the-bus 3
	observe
	same "$(report '.enforcement | [.mode, .action, .reason] | join("|")')" \
		'observe|drain|gpu-nhc: gpu3 Xid 79, fell off the bus (0000:5d:00.0); reboot'
	contains "$stderr" 'would drain n1'
}

@test "a broken fault leads the reason" {
	sim inject remap-pending 0
	observe_twice
	same "$(report .enforcement.reason)" \
		'gpu-nhc: gpu0 row remap pending (0000:13:00.0); reset GPU [degraded]'
	sim inject taint
	observe
	same "$(report .enforcement.reason)" 'gpu-nhc: kernel taint M (machine check); reboot; 1 more'
}

@test "a state clears after two clean runs in a row, and unknown is not clean" {
	sim inject remap-failed 1
	observe
	sim repair remap-failed 1
	observe
	same "$(open_faults)" gpu.remap_failed
	sim set 1 remap_failed 'error 999'
	observe
	sim repair remap-failed 1
	observe
	same "$(open_faults)" gpu.remap_failed
	observe
	same "$(open_faults)" ''
}

@test "a fault does not clear because its reading has become unsupported" {
	sim inject remap-failed 1
	observe
	sim set 1 remap_failed 'error 3'
	observe
	observe
	finds 1 'fail gpu.remap_failed gpu1'
}

@test "an event clears on the reboot that it calls for; one that needs a repair does not" {
	sim inject xid 1 79
	sim inject xid 2 64
	observe
	observe
	observe
	finds 1 'fail gpu.xid gpu'{1,2}
	sim reboot
	observe
	finds 1 'fail gpu.xid gpu2'
}

@test "after a reboot, an earlier fault that cannot yet be read waits for the boot's grace" {
	sim inject remap-failed 1
	observe
	sim reboot
	sim set 1 remap_failed 'error 999'
	observe
	same "$status $(report .enforcement.action)" '3 none'
	sim wait 300
	observe
	same "$status $(report .enforcement.action)" '1 drain'
}

@test "a new part starts with a clean history" {
	sim inject xid 2 64
	observe
	sim inject gpu-replaced 2
	observe
	finds 0
}

@test "an event that calls for a GPU reset clears when the reset is seen" {
	sim inject xid 2 48
	sim inject ecc 2
	sim inject xid 3 119
	observe
	sim repair ecc 2
	observe
	finds 1 'fail gpu.xid gpu3'
}

@test "a new event does not close with the one that a reset or a new GPU has mended" {
	sim inject xid 2 48 && sim inject ecc 2 && sim inject xid 3 64
	observe
	sim repair ecc 2 && sim inject xid 2 119
	observe_twice
	finds 1 'fail gpu.xid gpu3' 'fail gpu.xid gpu2'
	sim inject gpu-replaced 3 && sim reboot && sim wait 900 && sim inject xid 3 119
	observe_twice
	finds 1 'fail gpu.xid gpu3'
	says 'Xid 119'
}

@test "an ECC error counts once, and again when the count rises" {
	sim inject ecc 2
	observe
	nhc clear
	observe
	finds 0 'warn gpu.ecc gpu2'
	sim inject ecc 2 2
	observe
	finds 1 'fail gpu.ecc gpu2'
}

@test "only clear --accept lowers an expectation" {
	learn
	sim inject gpu-missing 3
	sim inject port-slow 1
	observe
	nhc clear
	observe
	finds 1 'fail gpu.count gpu3' 'fail ib.rate mlx5_1'
	nhc clear --accept gpu3
	observe
	finds 1 'fail ib.rate mlx5_1'
	nhc clear --accept 0000:24:00.0
	observe
	finds 0 'warn ib.rate mlx5_1'
	nhc clear --accept gpu9
	refused "no device 'gpu9'"
}

@test "a bus that was renumbered is no fault" {
	learn
	sed -i 's/"0000:\(..\):00/"0001:\1:00/g' "$STATE/state.json"
	observe
	finds 0
	sim inject port-down 2
	sim inject gpu-missing 3
	check
	finds 1 'fail gpu.count gpu3' 'fail ib.state mlx5_2'
}

@test "a healthy run does not rewrite the state, which all may read and only its owner lock" {
	umask 077
	learn
	learn
	before=$(stat -c %i.%.9Y "$STATE/state.json")
	learn
	same "$(stat -c %i.%.9Y "$STATE/state.json")" "$before"
	same "$(stat -c %a "$STATE" "$STATE/state.json" "$STATE/lock" | xargs)" '755 644 600'
}

@test "a corrupt state is set aside, and is no fault" {
	learn
	truncate -s 100 "$STATE/state.json"
	observe
	finds 0 'warn nhc.state'
	contains "$stderr" 'the state is corrupt'
	same "$(stat -c %s "$STATE/state.json.corrupt")" 100
}

@test "so is one with a number that no run could have written" {
	learn
	sed -i 's/"log_cursor":[0-9]*/"log_cursor":-9223372036854775808/' "$STATE/state.json"
	observe
	finds 0 'warn nhc.state'
	contains "$stderr" '"log_cursor" is out of range'
}

@test "a state in a later format is left untouched, and faults are still found" {
	mkdir "$STATE"
	echo '{ "version": 99 }' >"$STATE/state.json"
	sim inject ecc 0
	observe
	finds 1 'fail gpu.ecc gpu0' 'unknown nhc.state'
	contains "$stderr" 'version 99'
	same "$(<"$STATE/state.json")" '{ "version": 99 }'
}

@test "the first state format still opens whole" {
	mkdir "$STATE"
	cp "$SRCDIR/tests/cli/state-v1.json" "$STATE/state.json"
	jq -r .boot_id "$STATE/state.json" >"$NODE/proc/sys/kernel/random/boot_id"
	sim inject xid 0 79
	sim inject ecc 2
	sim inject port-slow 5
	check
	finds 1 'fail ib.rate mlx5_5' 'fail gpu.xid gpu3' 'warn gpu.ecc gpu2'
}

@test "the second state format and the first history format open whole" {
	mkdir "$STATE"
	cp "$SRCDIR/tests/cli/state-v2.json" "$STATE/state.json"
	cp "$SRCDIR/tests/cli/history-v1.json" "$STATE/history.json"
	jq -r .boot_id "$STATE/state.json" >"$NODE/proc/sys/kernel/random/boot_id"
	nhc pause --for 1h --checks host.cpus
	same "$(jq -S 'del(.pauses[-1])' "$STATE/state.json")" \
		"$(jq -S '(.inventory[] | select(.kind == "gpu" and (.link | not)) | .vendor) = "nvidia"' "$SRCDIR/tests/cli/state-v2.json")"
	same "$(jq -S 'del(.events[-1])' "$STATE/history.json")" "$(jq -S . "$SRCDIR/tests/cli/history-v1.json")"
	nhc status --json
	same "$(report '[.hold, .faults[].phase, .pauses[0].checks, .unknown[0].check] | join(" ")')" \
		'repeat_offender standing unconfirmed eth.* gpu.sram'
}

@test "the history and the evidence are bounded, and a corrupt history starts afresh" {
	for gpu in {0..7} {0..7} {0..7}; do
		sim inject xid "$gpu" 79
		observe
		nhc clear
	done
	same "$(find "$STATE/evidence" -type f | wc -l) $(find "$STATE/evidence" -name '000024.json' | wc -l)" '20 1'
	jq '.events |= . + . + . + . + .' "$STATE/history.json" >"$STATE/long" && mv "$STATE"/{long,history.json}
	nhc pause --for 1h
	nhc status --json
	same "$(report '[(.history | length), .history[-1].event] | join(" ")')" '200 pause'
	truncate -s 50 "$STATE/history.json"
	nhc pause --end
	contains "$stderr" 'the history is corrupt'
	nhc status --json
	same "$(report '[.history[].event] | join(" ")')" unpause
	echo '{ "version": 9 }' >"$STATE/history.json"
	nhc pause --for 1h
	same "$status $(<"$STATE/history.json")" '0 { "version": 9 }'
}

@test "without a firmware id, another machine is known by all of its parts being others" {
	rm -r "$NODE/sys/class/dmi"
	learn
	sim inject nic-missing 7
	for gpu in {0..7}; do sim inject gpu-replaced "$gpu"; done
	check && finds 1 'fail ib.state mlx5_7'
	sed -i 's/"part":"/&old-/g' "$STATE/state.json"
	observe && finds 0 'warn ib.devices gpu7'
	contains "$stderr" 'n1 is now a different machine'
}

@test "a GPU that moves to a new board keeps its fault" {
	sim inject xid 2 64
	observe
	sim reboot
	write sys/class/dmi/id/product_uuid another
	observe && finds 1 'fail gpu.xid gpu2'
	contains "$stderr" 'a different machine'
}

@test "a held lock delays a run by a bounded time" {
	learn
	SECONDS=0
	run --separate-stderr flock "$STATE/lock" "$BUILDDIR/gpu-nhc" enforce --observe --json -c "$CONFIG"
	finds 3 'unknown nhc.state'
	((SECONDS < 10))
}

@test "runs that overlap lose nothing" {
	learn
	for gpu in {0..7}; do
		sim inject xid "$gpu" 79
		"$BUILDDIR/gpu-nhc" enforce --observe -c "$CONFIG" &>/dev/null &
	done
	wait
	check
	same "$(report '[.findings[].device] | sort | join(" ")')" "$(echo gpu{0..7})"
}

@test "enforce without Slurm remembers the fault, and says that it could not act" {
	sim inject ecc 0
	nhc enforce --json
	finds 1 'fail gpu.ecc gpu0' 'unknown nhc.slurm'
	same "$(open_faults)" gpu.ecc
}

@test "a sysroot never meets the live state" {
	sed -i /state_dir/d "$CONFIG"
	observe
	refused 'a state directory of its own'
}
