#!/usr/bin/env bats
# fleet status in observe mode, on the `status --json` of simulated nodes.
# shellcheck disable=SC2154 # bats sets stderr
load ../lib/node

fleet() { run --separate-stderr "$BUILDDIR/gpu-nhc" fleet status -c "$CONFIG" --node n1 "$@"; }
actions() { report '.nodes | map("\(.node) \(.action)") | join(", ")'; }
squeezed() { tr -s ' ' <<<"$output"; }

# gather NODE...: the node's status as it is now, under these names.
gather() {
	nhc status --json
	for name; do report ".node = \"$name\"" >"$name.json"; done
}

# edited NAME FILTER: g1's report, changed.
edited() { gojq ".node = \"$1\" | $2" g1.json >"$1.json"; }

@test "clush's lines give the table and the commands, with like nodes folded and a silent one listed" {
	cd "$BATS_TEST_TMPDIR" && configure 'mode = observe' && learn && gather g1
	sim inject remap-pending 1 && observe && gather g2
	observe && gather g3 g4
	sim inject remap-failed 2 && observe && gather g5
	for name in g{1..5}; do sed "s/^/$name: /; s/\$/\r/" "$name.json" >"$name.lines"; done
	{ paste -d '\n' g?.lines && echo 'clush: g6: exited with exit code 255'; } >gathered
	fleet --json - <gathered
	same "$status $(actions)" '1 g5 replace, g3 reset, g4 reset'
	same "$(report '.nodes[0] | "\(.drained) \(.faults | map(.check) | sort | join(" "))"') $(report '.unreached[]')" \
		'false gpu.remap_failed gpu.remap_pending g6'
	serial=$(gojq -r '.faults[0].serial' g3.json) pci=$(gojq -r '.faults[0].pci' g3.json)
	fleet gathered
	same "${lines[0]}" 'fail (faults on 3 of 6 nodes)'
	contains "$(squeezed)" "g[3-4] unknown gpu1 $serial "
	contains "$output" 'in observe mode, which drains nothing: g[3-5]'
	same "${lines[-1]}" "clush -w 'g[3-4]' nvidia-smi --gpu-reset -i $pci"
	fleet g1.json
	same "$status $output" '0 ok (faults on 0 of 1 nodes)'
}

@test "holds, reboots, DOWN and a lost state each decide what there is to do" {
	cd "$BATS_TEST_TMPDIR" && sim inject xid 3 79 && observe && gather g1
	ours='.slurm = { holder: "gpu-nhc", drained: true, reason: "gpu-nhc: gpu0 row remap failed (0000:13:00.0); repair" }'
	edited asked "$ours | .slurm.reboot_pending = true"
	edited relapsed "$ours | .hold = \"after_reboot\""
	edited held "$ours | .hold = \"repeat_offender\" | .faults = []"
	edited down "$ours | .slurm.down = true | .faults[0].phase = \"clearing\""
	edited clearing "$ours | .faults[0].phase = \"clearing\""
	edited lost "$ours | .faults = []"
	edited script '.faults[0].action = "none"'
	fleet --json ./*.json
	same "$(actions)" 'lost replace, relapsed replace, g1 reboot, script configure, down resume, held resume, asked nothing, clearing nothing'
	same "$(report '.commands[-1]')" "scontrol update nodename='down,held' state=resume"
	fleet clearing.json
	same "$status ${lines[0]}" '0 warn (faults on 1 of 1 nodes)'
}

@test "a node's text stays text, its name never reaches a command, and other input is refused" {
	cd "$BATS_TEST_TMPDIR" && sim inject xid 3 79 && observe && gather g1
	edited loud '.faults[0] += { message: "a\u001b[2J\nb", jobs: [{ job: 7, user: "x\ny" }] }'
	fleet loud.json
	contains "$(squeezed)" '7 (x?y) a?[2J?b'
	edited quoted ".node = \"n1'; halt '\""
	fleet quoted.json && refused "is not a node name"
	edited odd '.faults[0].action = "melt"'
	fleet odd.json && refused 'bad value for "action"'
	check && echo "$output" >check.json
	fleet check.json && refused "not a report of 'gpu-nhc status --json'"
	fleet 'n[1-' && refused 'n[1-'
	fleet
	same "$status $output" '3 '
	contains "$stderr" slurm.conf
}
