# shellcheck shell=bash
# fleet history on saved events of 28 days.

# events_of COUNT NODES: faults of all kinds, rewordings, probes and tickets, in no order.
events_of() {
	awk -v count="$1" -v nodes="$2" 'BEGIN {
		kinds = split("gpu-nhc: gpu%d Xid 79, fell off the bus (0000:5d:00.0); reboot [job 7 of uid 1000]#" \
			"gpu-nhc: mlx5_%d down, Polling, nearest NIC of gpu5 (0000:a4:00.0); repair [degraded]#" \
			"gpu-nhc: probe sweep is running [probing]#Not responding#kernel upgrade#" \
			"RMA%d | GPU with serial 16500%d sent back", reasons, "#")
		print "Cluster|NodeName|TimeStart|TimeEnd|State|Reason|User"
		for (n = 0; n < count; n++) {
			start = int(rand() * 27 * 86400)
			kind = n % kinds + 1
			printf "c|gpu%05d|%s|%s|DRAIN|%s|root(0)\n", rand() * nodes, date(start),
				date(start + int(rand() * 200)), sprintf(reasons[kind], kind == kinds ? n : n % 8, n)
		}
	}
	function date(s) { return sprintf("2026-02-%02dT%02d:%02d:%02d", 1 + s / 86400, s / 3600 % 24, s / 60 % 60, s % 60) }'
}

# Ten times the events: on ten times the nodes, and on the same few.
part_history() {
	local history=("$BUILDDIR/gpu-nhc" fleet history -c "$NODE.conf") shape
	for shape in 'many nodes:1000:10000:' 'many nodes, JSON:1000:10000:--json' '3 nodes:3:3:'; do
		IFS=: read -r what few many option <<<"$shape"
		events_of 10000 "$few" >"$WORK/few" && events_of 100000 "$many" >"$WORK/many"
		compare "history, 100k / 10k, $what" '<12' \
			1 "${history[*]} $option $WORK/many" 3 "${history[*]} $option $WORK/few"
	done
	events_of 100000 10000 >"$WORK/many"
	peak_memory "history's peak memory, 100k events" 200 "${history[@]}" "$WORK/many"
}
