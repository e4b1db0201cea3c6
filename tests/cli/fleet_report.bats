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

@test "a file that is cut or holds no report is named, and the others still count" {
	cd "$BATS_TEST_TMPDIR" && gather g0{1,2,3}
	head -c 500 g02.json >short && echo 'ssh: no route to host' >lost
	fleet --json g01.json short lost
	same "$status $(groups)" '3 g01 ok'
	says 'short: a report is broken or cut short'
	contains "$(report '.findings[1].message')" 'lost holds no report'
	cat g01.json short g03.json >joined
	fleet --json joined
	same "$status $(groups)" '3 g[01,03] ok'
}

@test "reports of one line each may together be larger than any one report" {
	cd "$BATS_TEST_TMPDIR" && gather g
	line=$(jq -c 'del(.node)' g.json)
	fleet --json - < <(for n in {1..66}; do printf '{"node":"g%d",%1048576s%s\n' "$n" '' "${line#?}"; done)
	same "$status $(groups)" '0 g[1-66] ok'
}

@test "a long host list is never broken inside its brackets, and the headline counts the bad nodes" {
	cd "$BATS_TEST_TMPDIR" && gather g && sim inject remap-failed 2 && gather bad
	jq -c 'range(100; 160; 2) as $n | .node = "rack-a-gpu\($n)"' g.json >many
	fleet many bad.json
	same "${lines[0]}" 'fail (1 of 31 nodes)'
	lists=$(grep -o '^rack[^ ]*' <<<"$output")
	(($(wc -l <<<"$lists") > 1))
	run -1 grep -Ev '^rack-a-gpu\[[0-9,]+\],?$' <<<"$lists"
	same "$(grep -o '[0-9]\+' <<<"$lists" | xargs)" "$(seq 100 2 158 | xargs)"
}

@test "nodes that the limit keeps in service are not among those that would be drained" {
	cd "$BATS_TEST_TMPDIR" && sim inject remap-pending 1 && gather g{1,2,3}
	fleet g?.json
	[[ $output =~ 'enforce would drain:'.*' g1: '.*' g2: '.*'drain.limit keeps these in service:'.*' g3: ' ]]
	configure 'drain.limit = 0'
	fleet g?.json
	contains "$output" 'enforce would drain none of them'
}

@test "the probes' figures are kept, with the slowest GPU named" {
	cd "$BATS_TEST_TMPDIR" && gpus=("$NODE"/nvml/0*) && gpus=("${gpus[@]##*/}")
	configure "gpu.cuda_library = $NODE/libnvidia-ml.so.1" "gpu.ignore = ${gpus[*]:2}"
	nhc probe cuda --json
	report '.node = "g1" | .probe.gpus[].tflop_s = 700' >g1.json
	report '.node = "g2" | .probe.gpus[0].tflop_s = 710 | .probe.gpus[1].tflop_s = 350' >g2.json
	fleet g?.json
	contains "$(tr -s ' ' <<<"$output")" 'cuda TFLOP/s 350.0 g2 gpu1 700.0 710.0 g2 gpu0'
	fleet --json g?.json
	same "$(report '.probes[1] | "\(.node) \(.probe.gpus[1].tflop_s)"')" 'g2 350'
}

@test "other JSON, and input with no whole report, are refused" {
	cd "$BATS_TEST_TMPDIR" && gather g01
	echo '{"a": 1}' >other && head -n 20 g01.json >short && : >empty
	fleet g01.json other && refused 'other: this JSON is not a report'
	fleet short && refused 'cut short'
	fleet empty && refused 'there is no report'
}
