#!/usr/bin/env bats
# What fleet probe makes of more nodes than a test's Slurm can have, and of bad ones. A stand-in srun
# replays, with changes, what one simulated node's step has really printed.
# shellcheck disable=SC2016,SC2030,SC2031 # code for the tools' shell; each test is a subshell
load ../lib/node
load ../lib/live

STEP=$BATS_FILE_TMPDIR/step.json
PAGE=$BATS_TEST_TMPDIR/page.html

setup_file() {
	# shellcheck disable=SC2034 # configure uses STATE
	local NODE=$BATS_FILE_TMPDIR/node STATE=$BATS_FILE_TMPDIR/state CONFIG=$BATS_FILE_TMPDIR/conf
	sim create "$BUILDDIR/tests/sim/nvml.so" && sim tools && rm "$NODE"/bin/*_perf
	configure "gpu.cuda_library = $NODE/libnvidia-ml.so.1" "probe.path = $NODE/bin" 'ib.ports = mlx5_0 mlx5_1 mlx5_2'
	set -o pipefail
	"$BUILDDIR/gpu-nhc" fleet probe --step -c "$CONFIG" --node n1 n1 |
		gojq 'del(.gpus[]?.distances, .gpus[]?.counters, .inventory.nics[]?.counters, .inventory.interfaces)' >"$STEP"
}

setup() {
	cd "$BATS_TEST_TMPDIR" && touch slurm.conf
	printf '%s\n' "catalog.path = $TOOLS" "slurm_conf = $PWD/slurm.conf" >"$CONFIG"
	tool sinfo "seq -f 'n%g|idle|gpu|up|gpu:8|none' 300"
	tool scancel "touch $PWD/cancelled"
	tool srun "for node; do :; done; test ! -e $PWD/\$node || exec cat $PWD/\$node; exec cat $STEP"
}

# changed NODE FILTER
changed() { gojq "$2" "$STEP" >"$1"; }
slower() { changed "$1" "(.probe.gpus[]? | select(.device | test(\"$2\")).tflop_s) *= $3"; }
remarks() { report '.findings[] | [.status, .check, .nodes // empty, .device // empty] | join(" ")'; }

@test "the table of many nodes has a row for each outlier, and the page has every node" {
	slower n7 gpu3 0.85 && slower n90 gpu 0.5 && slower n8 gpu 0.95
	changed n20 '(.probe.gpus[]? | select(.device == "gpu1").temperature_c) += 20'
	changed n30 '(.inventory.nics[]? | select(.name == "mlx5_1").rate_mbps) = 200000 |
		(.probe.transfers[]? | select(.from == "mlx5_1" or .to == "mlx5_1").write_gbit_s) = 190'
	changed n40 'del(.inventory.nics[7]?)'
	nhc fleet probe 'n[1-120],n999' --html "$PAGE"
	same "$status" 1
	same "$(sed -n '/^NODE/,/^median/p' <<<"$output" | awk '{ print $1, $2, $3 }' | xargs)" \
		'NODE STATUS TFLOP/S n30 fail 620 n90 fail 310* n7 warn 527* n20 warn 620 n40 warn 620 115 nodes ok median - 620'
	same "$(sed -n '/^NODE/,$p' <<<"$output" | awk 'length > 80')" ''
	contains "$output" "n90: gpu0 compute rate is 310 TFLOP/s, and the fleet's 620; 7 more of its GPUs stand out"
	contains "$output" "n30: mlx5_1 RDMA write is 190 Gb/s"
	contains "$output" 'n40: has active ports 7x400; most of its kind have 8x400'
	same "$(grep -c '<div id="node' "$PAGE") $(grep -c '<tr><td>gpu' "$PAGE") $(grep -c '<circle' "$PAGE")" '121 960 11'
	run -1 grep -Ei '<(script|link|img)|src=|url\(|href="[^#]' "$PAGE"
}

@test "a place that is slower in every node is no outlier, and two nodes are not compared" {
	for node in n1 n2 n3; do slower $node gpu5 0.7; done
	slower n4 gpu5 0.4
	nhc fleet probe 'n[1-4]' --json
	same "$(remarks) $(report -c '.nodes[3].gpus[5].outliers')" 'fail fleet.outlier n4 gpu5 ["tflop_s"]'
	nhc fleet probe 'n[4-5]' --json
	same "$status $(report '[.figures[].compared] | any')" '0 false'
}

@test "a node that sends too little is unknown, and what nodes send stays text" {
	changed n1 'select(.stage != "after")'
	head -c 900 "$STEP" >n2
	: >n3
	sed 's/"tflop_s": 620/"tflop_s": -1/' "$STEP" >n4
	sed 's/"stage": "cuda"/"stage": /' "$STEP" >n5
	changed n6 '"<i>\"\u001b&" as $bad | (.gpus[]? | .serial, .model, .slot, .firmware) = $bad |
		.machine.product_serial = $bad | .driver_version = $bad | .probe.engine = $bad |
		.findings = [{check: $bad, status: "warn", device: $bad, message: $bad}]'
	sed 's/^  "stage.*/&\nsrun: job 5 queued/; 1i from a TaskProlog' "$STEP" >n7
	changed n8 'select(.stage != "sweep" or .begins)'
	nhc fleet probe 'n[1-8]' --json --html "$PAGE"
	same "$status $(report '[.nodes[].status] | join(" ")')" '3 unknown unknown unknown unknown unknown warn ok unknown'
	contains "$(report '.findings[].message')" 'did not finish its tests'
	contains "$(report '.findings[].message')" 'probe sweep gave no result: it crashed'
	[[ -e cancelled ]]
	contains "$(<"$PAGE")" '<td>&#60;i&#62;&#34;?&#38;'
	run -1 grep -e '<i>' -e $'\e' "$PAGE"
}

@test "a node without perftest says that its rails were not tested, and one GPU is not swept" {
	cp -a "$BATS_FILE_TMPDIR/node" "$NODE"
	gpus=("$NODE"/nvml/0*) && gpus=("${gpus[@]##*/}")
	configure "gpu.cuda_library = $NODE/libnvidia-ml.so.1" "catalog.path = $TOOLS" "gpu.ignore = ${gpus[*]:1}"
	rm slurm.conf
	nhc fleet probe --step n1
	same "$(report .stage | uniq | xargs)" 'before cuda rdma after'
	contains "$(report 'select(.stage == "rdma").findings[] | "\(.status) \(.message)"')" 'warn the rails were not tested: ib_'
}

@test "it has a progress line on a terminal, and refuses bad options before any job" {
	run script -qec "$BUILDDIR/gpu-nhc fleet probe -c $CONFIG 'n[1-3]' --at-once 2" /dev/null
	contains "$output" '2 of 3 nodes done, 0 under load'
	tool srun "touch $PWD/ran"
	echo mine >"$PAGE"
	nhc fleet probe n1 --html "$PAGE"
	refused 'File exists'
	nhc fleet probe n1 --for 10
	refused 'expected a time'
	nhc fleet probe n1 --at-once 0
	refused 'expected a number'
	SLURM_JOB_ID=5 nhc fleet probe n1 --reservation new
	refused 'this is job 5'
	nhc fleet probe --step n2
	refused 'this is n1, and not n2'
	[[ ! -e ran && $(<"$PAGE") == mine ]]
}
