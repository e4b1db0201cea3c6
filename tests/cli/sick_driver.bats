#!/usr/bin/env bats
# Every call of the driver in turn hangs, crashes or answers rubbish, on a node with an open fault.
load ../lib/node
load ../lib/trace

# The knobs that a health run makes the stand-in consult: of a GPU, or with "." of the driver.
knobs() {
	traced --follow-forks -e trace=openat -o "$BATS_TEST_TMPDIR/trace" "$BUILDDIR/gpu-nhc" check -c "$CONFIG" >/dev/null
	grep -o "/nvml/$1/[a-z_]*" "$BATS_TEST_TMPDIR/trace" | sort -u | cut -d/ -f4
}

# survives WHAT: only the fault that was open fails, in time, and nothing is left running.
survives() {
	SECONDS=0
	cp "$STATE/state.json" "$BATS_TEST_TMPDIR/before"
	observe_twice
	same "$1: $(report '[.findings[] | select(.status == "fail").message] | join(", ")')" "$1: Xid 64, memory repair failed"
	same "$1: $(open_faults) $((SECONDS <= 20))" "$1: gpu.xid 1"
	run -1 pgrep -f -- "-c $CONFIG"
	# A third such run in a row would be a fault of its own.
	cp "$BATS_TEST_TMPDIR/before" "$STATE/state.json"
}

# each_call ORDER: eight calls at a time, one on each GPU, and then the driver's own.
each_call() {
	local -a all gpus=("$NODE"/nvml/0*)
	local at knob
	needs_strace
	mapfile -t all < <(knobs "${gpus[0]##*/}")
	# These give no answer to spoil: a GPU that never opens or starts is truly unusable.
	[[ $1 == hang || $1 == crash ]] ||
		mapfile -t all < <(printf '%s\n' "${all[@]}" | grep -Evx 'open|start_ms|started_at|probe_ms')
	((${#all[@]} > 40))
	mapfile -t own < <(knobs '\.')
	((${#own[@]} > 2))
	learn && sim inject xid 0 64 && observe
	cp -a "$NODE/nvml" "$BATS_TEST_TMPDIR/sound"
	[[ $1 != hang ]] || configure 'deadline.health = 4'
	for ((at = 0; at < ${#all[@]}; at += 8)); do
		for gpu in {0..7}; do
			knob=${all[at + gpu]:-unused}
			echo "$1" >"${gpus[gpu]}/$knob"
		done
		survives "${all[*]:at:8}"
		rm -r "$NODE/nvml" && cp -a "$BATS_TEST_TMPDIR/sound" "$NODE/nvml"
	done
	for knob in "${own[@]}"; do
		echo "$1" >"$NODE/nvml/$knob"
		survives "$knob"
		rm "$NODE/nvml/$knob"
	done
	configure
	observe
	finds 1 'fail gpu.xid gpu0'
}

@test "a hang" { each_call hang; }
@test "a crash" { each_call crash; }
@test "an error that no header has" { each_call 'error 54321'; }
@test "all bits set, as from a dead bus" { each_call -1; }
@test "a pattern of bits" { each_call $((0x5a5a5a5a5a5a5a5a)); }

@test "rubbish for a UUID is not another GPU, whose arrival would close the fault" {
	learn && sim inject xid 0 64 && observe
	for rubbish in $'\xff\xff\xff' GPU-00000000-0000-0000-0000-000000000000 GPU-ffffffff-ffff-ffff-ffff-ffffffffffff; do
		sim set all uuid "$rubbish" && survives "$rubbish"
	done
}
