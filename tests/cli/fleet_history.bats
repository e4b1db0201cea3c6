#!/usr/bin/env bats
# fleet history on saved events, and what a node's own history says of each event.
load ../lib/node

export TZ=UTC0
XID='gpu-nhc: gpu3 Xid 79, fell off the bus (0000:5d:00.0); reboot'
HEADER='Cluster|NodeName|TimeStart|TimeEnd|State|Reason|User'

history() { run --separate-stderr "$BUILDDIR/gpu-nhc" fleet history -c "$CONFIG" "$@"; }
ranking() { report '[.nodes[] | "\(.node) \(.drains) \(.hours_lost)\(if .lemon then " lemon" else "" end)"] | join(", ")'; }

# row NODE START END REASON [STATE]: the times are like 02T10:00, in March 2024.
row() {
	local end=2024-03-$3:00
	echo "c|$1|2024-03-$2:00|${end/*Unknown*/Unknown}|${5:-DRAIN}|$4|root(0)"
}

month() {
	echo "$HEADER"
	echo 'c||2024-03-01T00:00:00|Unknown||Cluster Registered TRES|'
	row g7 20T00:00 21T00:00 'gpu-nhc: gpu1 ECC error, 2 uncorrectable (0000:23:00.0); reset GPU'
	row g7 01T00:00 01T01:00 "$XID [job 41 of uid 1000]"
	row g7 01T01:00 01T02:00 "$XID [reboot asked, drain 1] : reboot issued" 'DOWN^'
	row g7 09T00:00 09T00:10 'gpu-nhc: probe cuda is running [probing]'
	row g7 09T00:10 09T04:10 "$XID"
	row g2 03T00:00 03T12:00 'bad DIMM | ticket 123'
	row g2 28T00:00 Unknown 'Not responding' 'DOWN*'
	row g3 28T23:00 29T00:00 'Kill task failed'
	for day in 05 06 07; do
		row g4 "${day}T00:00" "${day}T00:05" 'gpu-nhc: probe sweep is running [probing]'
		row g5 "${day}T00:00" "${day}T03:00" 'Powered down after SuspendTimeout' 'IDLE~'
		row g6 "${day}T00:00" "${day}T03:00" 'BIOS update'
		row g8 "${day}T00:00" "${day}T03:00" 'new cables' 'DRAIN$'
		for n in 1 2 3 4; do row "s$n" "${day}T10:0$((2 * n))" "${day}T11:00" "gpu-nhc: mlx5_$n down, Polling; repair [degraded]"; done
	done
}

RANKING='g7 3 30 lemon, g2 2 36, g3 1 1'

@test "nodes are ranked by their own faults, with causes, hours, jobs and a timeline" {
	history --cluster-size 100 <(month)
	same "$status $output" '0 2024-03-01T00:00:00Z to 2024-03-29T00:00:00Z
6 drains, 67.0 node-hours lost, 1 job hit
2.1 drains in 1,000 node-days, on 100 nodes
lemons (3 drains in 28d): g7

NODE  DRAINS  HOURS  JOBS  TIMELINE        CAUSES
g7*   3       30.0   1     1...1....1....  gpu3 Xid 79 (2), gpu1 ECC error
g2    2       36.0   0     1=...........1  Not responding, bad DIMM | ticket N
g3    1       1.0    0     .............1  Kill task failed
* a lemon; 1-9 drains began, = still out, ~ out with many others

jobs hit:
  g7: 41 of uid 1000

CAUSE                DRAINS  NODES  HOURS  FIRST
gpu Xid 79           2       1      6.0    2024-03-01T00:00:00Z
Not responding       1       1      24.0   2024-03-28T00:00:00Z
gpu ECC error        1       1      24.0   2024-03-20T00:00:00Z
bad DIMM | ticket N  1       1      12.0   2024-03-03T00:00:00Z
Kill task failed     1       1      1.0    2024-03-28T23:00:00Z

SHARED CAUSE  DRAINS  NODES  HOURS  FIRST
mlx5 down     12      4      11.0   2024-03-05T10:02:00Z

not counted: 12 shared, 9 planned, 3 probes, 1 rewording'
}

@test "a cause is shared by four nodes within 15 minutes, and a lemon has three drains within 28 days" {
	history --json <(for n in 1 2 3; do row "a$n" 02T00:00 02T01:00 "$XID"; done && row a4 02T00:16 02T01:16 "$XID" &&
		for minute in 1 3 5 7; do row b 03T00:0$minute 03T00:0$((minute + 1)) "$XID"; done)
	same "$(ranking)" 'b 4 0.07 lemon, a1 1 1, a2 1 1, a3 1 1, a4 1 1'
	history --json --since 60d <(for day in 01 15 30; do row a ${day}T00:00 ${day}T01:00 "$XID"; done &&
		for day in 01 15 29; do row b ${day}T00:00 ${day}T01:00 "$XID"; done)
	same "$(ranking)" 'a 3 3, b 3 3 lemon'
}

@test "the period ends with an old file, and now for a fresh one; what began before it only costs hours" {
	history --json --since 204h <(month)
	same "$(report .since) $(ranking)" '2024-03-20T12:00:00Z g2 1 24, g3 1 1, g7 0 12'
	history --json --since 2024-03-09 <(month)
	same "$(ranking)" 'g7 2 28, g2 1 24, g3 1 1'
	ago() { echo "n$1|$((EPOCHSECONDS - $1 * 86400))|$((EPOCHSECONDS - $1 * 86400 + 3600))|$XID"; }
	history --json <(ago 2 && ago 27 && ago 29)
	same "$(ranking)" 'n2 1 1, n27 1 1'
	contains "$(report '.notes[]')" '1 of the events ended before the period'
	history --json <(echo "$HEADER")
	same "$status $(report '"\(.status) \(.nodes)"')" '0 ok []'
}

# columns NUMBER...: of month's, with the reason whole.
columns() {
	month | sed 's/ | / # /' | awk -F'|' -v OFS='|' "{ print $(printf '$%s,' "$@" | sed 's/,$//') }" | tr '#' '|'
}

@test "every way to save the events gives the same result" {
	cd "$BATS_TEST_TMPDIR" && mkdir saved && month >clean
	sed 's/$/|/' clean >saved/lower-p
	columns 2 3 4 5 7 6 >saved/reason-last
	columns 6 7 4 3 5 2 >saved/reason-first
	columns 2 6 3 4 5 >saved/reason-second
	columns 2 1 5 3 4 6 >saved/cluster-second
	cp clean saved/default
	for file in saved/*; do sed 1d "$file" >"$file.headless"; done
	{ printf '\xef\xbb\xbf' && sed 's/$/\r/' clean; } >saved/windows
	{ echo '$ sacctmgr -P show event | tee events' && echo && sed 's/^/  /' clean; } >saved/pasted
	sed '1s/NodeName/Node Name/; 1s/Time/Time /g' clean >saved/old-release
	sed -E 's/T(..:..):00/ \1/g' clean >saved/other-format
	{ month | sed '/g3/s/2024-03-29T00:00:00/Unknown/' && month; } >saved/twice
	sed 's/g7/\x1b[31m&\x1b[m/' clean >saved/coloured
	sed '1d; /g3/s/DRAIN/NEW-STATE/' clean >saved/strange-state
	gzip <clean >saved/compressed
	history --json clean
	same "$(ranking)" "$RANKING"
	expected=$output
	for file in saved/*; do
		history --json "$file"
		same "$file $output" "$file $expected"
	done
	history --json - <clean
	same "$output" "$expected"

	TZ=EST5 history --json <(printf '%s\n' 'NodeName|TimeStart|Duration|Reason' 'a|2024-03-02T00:00:00|1-02:30:00|x' \
		'b|2024-03-02T00:00:00+0100|00:30:00|x')
	same "$(report '.nodes[].outages[] | "\(.start) \(.end)"')" '2024-03-02T05:00:00Z 2024-03-03T07:30:00Z
2024-03-01T23:00:00Z 2024-03-01T23:30:00Z'
	history --json <(row a 02T00:00 02T01:00 'one | two|three')
	same "$(report '.nodes[].outages[].reason')" 'one | two|three'
}

@test "a line that is cut short or goes on is told of, and a reason stays text" {
	history --json <(month && row g9 02T00:00 02T01:00 $'two\nlines' && printf 'c|g3|2024-03-02T00:00:00|Unknown|DRAIN|gpu-nhc: pro')
	same "$(ranking)" "$RANKING, g9 1 1"
	contains "$(report '.notes[]')" 'left out 2 lines with too few columns, from line 36 on'
	history <(row a 02T00:00 02T01:00 $'\e]0;bad\a \xff%s')
	contains "$output" '?]0;bad? ?%s'
}

@test "what cannot be read is refused with the cause" {
	history <(month | tr '|' ' ') && refused "has no rows with '|'"
	history /dev/null && refused 'is empty'
	history <(columns 1 2 3 4) && refused ':1: there is no column Reason'
	history <(columns 1 2 3 4 | sed 1d) && refused 'has no header, and no column that is surely NodeName'
	history <(columns 2 3 4 6 7 6 | sed '1d; /DIMM/d') && refused 'no column that is surely Reason'
	history <(month | sed '4s|2024-03-01T00:00:00|03/01/24|') && refused ":4: '03/01/24' is not a time"
	history <(month | sed '4s/^c/d/') && refused 'the clusters c and d'
	history --since 28 /dev/null && refused "--since is '28'"
	history --since 2999-01-01 /dev/null && refused '--since must lie in the last'
	history --cluster-size 0 /dev/null && refused "--cluster-size is '0'"
	history --drain && refused '--drain is not for it'
	run --separate-stderr "$BUILDDIR/gpu-nhc" fleet check -c "$CONFIG" && refused 'needs a list of nodes'
	history
	same "$status" 3
}

@test "a node's history names each event's part and a swap, and so shows a part that fails in two nodes" {
	cd "$BATS_TEST_TMPDIR"
	events() { nhc status --json && report '.history[] | [.event, .check, .device, .serial, .old_serial | values] | join(" ")'; }
	write nvml/0000:5d:00.0/serial 1650001 && learn
	sim inject ecc 3 && observe
	nhc clear
	sim inject gpu-replaced 3 && write nvml/0000:5d:00.0/serial 1650002
	learn && learn
	same "$(events)" 'would_drain gpu.ecc gpu3 1650001
clear gpu.ecc gpu3 1650001
swap gpu3 1650002 1650001'
	nhc status --json
	printf 'n1: %s\n' "${lines[@]}" >gathered

	# The GPU is built into another node.
	rm -r "$STATE" && write nvml/0000:23:00.0/serial 1650001 && sim inject remap-failed 1 && observe
	nhc status --json
	printf 'n2: %s\n' "${lines[@]}" >>gathered
	history --json --serials gathered <(month && row g1 02T00:00 02T01:00 'GPU S/N 777001 is dead' &&
		row g9 12T00:00 12T01:00 'no video; serial: 777001' && row g8 12T00:00 12T01:00 'serial console')
	same "$(report '.moved_parts[] | "\(.serial) \([.failures[].node])"')" '1650001 ["n1","n2"]
777001 ["g1","g9"]'
	history --serials gathered <(echo "$HEADER")
	contains "$output" 'the part with serial 1650001 has failed in 2 nodes:'
	contains "$output" 'n2: gpu1 row remap failed'
	history --serials <(month) <(month) && refused 'holds no report'
}
