#!/usr/bin/env bats
# The dashboard on the real Prometheus, and the example notify.command on a webhook of our own.
load ../lib/node

servers=()
serve() {
	"$@" >/dev/null 2>>"$BATS_TEST_TMPDIR/servers.log" 3>&- &
	servers+=($!)
}
teardown() { ((${#servers[@]} == 0)) || { kill "${servers[@]}" && wait "${servers[@]}"; } || true; }

query() {
	curl --silent --noproxy '*' --fail "http://127.0.0.1:$port/api/v1/query" --data-urlencode "query=$1" |
		gojq -r '[.data.result[] | [(.metric | .instance, .check, .device, .counter | values), .value[1]] | join(" ")] | sort | join(", ")'
}

# panel TITLE [INSTANCES]: what it shows.
panel() {
	# shellcheck disable=SC2016 # for jq
	query "$(gojq -r --arg title "$1" --arg nodes "${2:-.*}" \
		'.panels[] | select(.title == $title).targets[].expr | gsub("\\$instance"; $nodes)' "$SRCDIR/conf/grafana-dashboard.json")"
}

# edit NODE SERIES VALUE: what would take a Slurm or a load test, in the file of a real run.
edit() {
	{ grep -vF -- "$2 " "$1/gpu-nhc.prom" && echo "$2 $3"; } | sort -s -k1,1 >edited && mv edited "$1/gpu-nhc.prom"
}

@test "each panel of the dashboard shows what two nodes report, through the real Prometheus" {
	hash prometheus prometheus-node-exporter curl 2>/dev/null || skip 'needs Prometheus, node_exporter and curl'
	cd "$BATS_TEST_TMPDIR" && mkdir good bad
	observe && cp "$STATE/gpu-nhc.prom" good
	sim inject ecc 3 && observe && cp "$STATE/gpu-nhc.prom" bad
	edit good gpu_nhc_last_run_timestamp_seconds $((EPOCHSECONDS - 3600))
	edit good gpu_nhc_drain_limit_reached 1
	edit bad gpu_nhc_run_duration_seconds 50
	edit bad gpu_nhc_held 1
	edit bad gpu_nhc_drained 1
	edit bad 'gpu_nhc_test_figure{figure="tflop_s",device="gpu3"}' 410
	edit bad 'gpu_nhc_test_figure{figure="power_w",device="gpu3"}' 300
	edit bad 'gpu_nhc_sweep_bus_bytes_per_second{engine="nccl"}' 9000

	port=$((20000 + RANDOM % 10000))
	printf '%s\n' 'global: {scrape_interval: 250ms}' 'scrape_configs: [{job_name: node, static_configs: [' \
		"{targets: ['127.0.0.1:$((port + 1))'], labels: {instance: good}}," \
		"{targets: ['127.0.0.1:$((port + 2))'], labels: {instance: bad}}]}]" >prometheus.yml
	for node in good bad; do
		serve prometheus-node-exporter --web.listen-address="127.0.0.1:$((port + ${#servers[@]} + 1))" \
			--collector.disable-defaults --collector.textfile --collector.textfile.directory="$node"
	done
	serve prometheus --config.file=prometheus.yml --storage.tsdb.path=data --web.listen-address="127.0.0.1:$port"
	# shellcheck disable=SC2053 # a pattern
	shows() { [[ $(panel "$1") == $2 ]]; }
	wait_until 60 shows Nodes 2
	edit bad gpu_nhc_drains_total 1
	edit bad 'gpu_nhc_device_events_total{counter="symbol_error",device="mlx5_2",pci="0000:4e:00.0"}' 9
	wait_until 30 shows 'Most drains in 28 days' 'bad 1'
	wait_until 30 shows 'Rising counters, last hour' 'bad mlx5_2 symbol_error [6-9]*'

	same "$(gojq -r '.panels[].title | select(test("Most|Rising") | not)' "$SRCDIR/conf/grafana-dashboard.json" |
		while read -r title; do echo "$title: $(panel "$title")"; done)" 'Nodes: 2
Failing: 1
Drained: 1
In service with a fault: 1
Held: 1
Silent: 1
Findings: bad gpu.ecc gpu3 3
Drained nodes: 1
Nodes that fail each check: gpu.ecc 1
Longest health run: 50
Slowest GPUs in their last test: bad gpu3 410
Slowest nodes in their last sweep: bad 9000'
	same "$(panel Nodes good) $(panel Failing good) $(panel Findings good)" '1 0 '
}

@test "notify-chat posts each event as inert text, and what a webhook has refused comes again" {
	hash curl jq python3 2>/dev/null || skip 'needs curl, jq and python3'
	cd "$BATS_TEST_TMPDIR"
	install -m 755 "$SRCDIR/conf/notify-chat" .
	# shellcheck disable=SC2016 # the script's own words
	printf '%s\n' '#!/bin/sh' 'echo '\''``` <!channel> & "@all" $(id)'\' 'exit 1' | install /dev/stdin noisy
	serve "$SRCDIR/tests/network/webhook" .
	wait_until 30 test -s url
	configure "notify.command = $PWD/notify-chat $PWD/url" "site.script.noisy = $PWD/noisy"
	posts() { gojq -r '.text | gsub("[0-9-]+T[0-9:]+Z"; "TIME")' posts; }

	observe_twice
	same "$(posts)" "\`\`\`
TIME observe mode: would drain n1: gpu-nhc: noisy ''' &lt;!channel&gt; &amp; \"@all\" \$(id) [degraded]
\`\`\`"

	rm posts && touch down
	sim inject ecc 3 && observe
	# shellcheck disable=SC2154 # bats sets it
	contains "$stderr" 'notify.command failed: it exited with 22: curl: (22) The requested URL returned error: 503'
	[[ $stderr != *secret* && ! -e posts ]]
	rm down && observe
	contains "$(posts)" 'gpu3 ECC error, 1 uncorrectable (0000:5d:00.0); reset GPU; 1 more (serial 1650000000042)'

	run -1 ./notify-chat noisy </dev/null
	same "$output" 'noisy holds no URL'
}
