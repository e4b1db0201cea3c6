#!/usr/bin/env bats
# fleet report, on the reports of simulated nodes.
load ../lib/node

# gather NODE...: the reports of the node as it is now, under these names.
gather() {
	check
	for name; do report ".node = \"$name\"" >"$BATS_TEST_TMPDIR/$name.json"; done
}

fleet() { run --separate-stderr "$BUILDDIR/gpu-nhc" fleet report -c "$CONFIG" "$@"; }
groups() { report '.groups[] | [.nodes, .status, .odd[]] | join(" ")'; }

mixed_fleet() {
	cd "$BATS_TEST_TMPDIR" && gather g0{1,2,3,5}
	sim inject port-slow 1 && gather g04 && sim repair port-slow 1
	sim inject remap-failed 2 && gather g06
}

@test "like nodes are folded, odd ones marked, and drains foreseen" {
	mixed_fleet
	fleet --json g*.json
	same "$status" 1
	same "$(groups)" $'g[01-03,05] ok\ng04 warn ports\ng06 fail'
	same "$(report '.would_drain[].node')" g06
	fleet g*.json
	[[ $output =~ g04\ .*\*.*'enforce would drain:'.*'g06: gpu-nhc: ' ]]
}

@test "the interleaved lines of clush or pdsh are the same, and a silent node is listed" {
	mixed_fleet
	for name in g0{1..6}; do sed "s/^/$name: /" "$name.json" >"$name.lines"; done
	{ paste -d '\n' g*.lines && echo 'pdsh@head: g07: ssh exited with exit code 255'; } >gathered
	fleet --json - <gathered
	same "$(groups | cut -d' ' -f1 | xargs)" 'g[01-03,05] g04 g06'
	contains "$(report '.findings[] | select(.check == "fleet.reach") | "\(.nodes) \(.message)"')" g07
}

@test "--baseline is a config that the majority passes and the odd node fails" {
	mixed_fleet
	fleet --baseline g*.json
	contains "$output" '[nodes g[01-06]]'
	sim repair remap-failed 2 && configure "$output"
	nhc check --json --node g01
	finds 0
	sim inject port-slow 1
	nhc check --json --node g04
	same "$status" 1
}

@test "--baseline has the settings of the nodes' own baseline, and none other that a report names" {
	cd "$BATS_TEST_TMPDIR" && gather g01
	jq '.settings."gpu.nvml_library" = "/tmp/x.so"' g01.json >forged
	nhc baseline --json
	own=$(report .settings)
	fleet --baseline --json forged
	same "$(report '.sections[0].settings')" "$own"
}

@test "other JSON, a cut report and an empty file are refused" {
	cd "$BATS_TEST_TMPDIR" && gather g01
	echo '{"a": 1}' >other && head -n 20 g01.json >short && : >empty
	fleet g01.json other && refused 'other: this JSON is no report'
	fleet short && refused 'cut short'
	fleet empty && refused 'there is no report'
}
