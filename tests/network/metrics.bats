#!/usr/bin/env bats
# The metrics, through the real node_exporter and promtool.
load ../lib/node

needs_prometheus() { hash promtool prometheus-node-exporter curl 2>/dev/null || skip 'needs promtool, node_exporter and curl'; }
teardown() { [[ -z ${exporter:-} ]] || kill "$exporter"; }

scrape() { curl --silent --noproxy '*' --retry 30 --retry-delay 1 --retry-connrefused "http://127.0.0.1:$port/metrics"; }
value() { awk -v series="$1" 'index($0, series " ") == 1 { print $NF }' <<<"$scraped"; }

@test "node_exporter serves each health run's file through a link, hostile names and all" {
	needs_prometheus
	cp -a "$NODE/sys/class/net/eth0" "$NODE/sys/class/net/"$'e"\\\e\n\xff'
	mkdir "$BATS_TEST_TMPDIR/textfiles" && ln -sr "$STATE/gpu-nhc.prom" "$BATS_TEST_TMPDIR/textfiles"
	port=$((20000 + RANDOM % 10000))
	prometheus-node-exporter --web.listen-address="127.0.0.1:$port" --collector.disable-defaults \
		--collector.textfile --collector.textfile.directory="$BATS_TEST_TMPDIR/textfiles" 2>/dev/null 3>&- &
	exporter=$!

	observe && scraped=$(scrape)
	promtool check metrics <"$STATE/gpu-nhc.prom"
	same "$(value node_textfile_scrape_error) $(value gpu_nhc_status) $(value gpu_nhc_drain_limit_reached)" '0 0 0'
	contains "$scraped" 'device="e\"\\???"'
	same "$(value 'gpu_nhc_device_events_total{counter="symbol_error",device="mlx5_2",pci="0000:4e:00.0"}')" 3
	awk -v now="$EPOCHSECONDS" -v at="$(value gpu_nhc_last_run_timestamp_seconds)" \
		-v took="$(value gpu_nhc_run_duration_seconds)" 'BEGIN { exit !(now - at < 60 && took > 0 && took < 45) }'

	inode=$(stat -c %i "$STATE/gpu-nhc.prom")
	sim inject ecc 3 && observe && scraped=$(scrape)
	same "$(value gpu_nhc_status) $(value 'gpu_nhc_check_status{check="gpu.ecc",device="gpu3",pci="0000:5d:00.0"}')" '3 3'
	same "$(value 'gpu_nhc_check_status{check="gpu.ecc",device="gpu2",pci="0000:4d:00.0"}')" 0
	[[ $(stat -c %i "$STATE/gpu-nhc.prom") != "$inode" ]]
}

@test "every series of the alert rules and of the manual exists, and the manual has them all" {
	observe
	names() { grep -oh 'gpu_nhc_[a-z_]*' "$@" | grep -vx gpu_nhc_drained | sort -u; }
	same "$(names "$SRCDIR/docs/metrics.md" "$SRCDIR/conf/alerts.yml")" "$(names "$STATE/gpu-nhc.prom")"
	same "$(names "$SRCDIR/docs/metrics.md")" "$(names "$STATE/gpu-nhc.prom")"
}

@test "each alert fires when it should, and not before" {
	needs_prometheus
	promtool test rules "$SRCDIR/tests/network/alerts.yml"
}
