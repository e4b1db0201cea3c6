#!/usr/bin/env bats
# The catalogue of commands, and the facts that its entries give.
# shellcheck disable=SC2030,SC2031,SC2154 # each test is a subshell, and bats sets stderr
load ../lib/node
load ../lib/live

PERF=(all_reduce_perf -b 8 -e 1024 -f 2 -g 8 -n 20 -w 5 -c 1)

catalog() {
	printf '%s\n' "catalog.path = $TOOLS:/usr/bin:/bin" "${SETTING:-}" >"$CONFIG"
	nhc catalog "$@"
}

allows() { catalog verify -- "${@:2}" && same "$status ${output% *}" "0 $1"; }
denies() { catalog verify -- "$@" && same "$status $*" "1 $*"; }

@test "the usual command line of each free entry is one of its own forms" {
	catalog list --json
	same "$(report '[.entries[] | select(.tier == "probe")] | length')" 13
	mapfile -t entries < <(report -c '.entries[] | select(.run)')
	same "${#entries[@]}" 50
	for entry in "${entries[@]}"; do
		mapfile -t argv < <(jq -r '.run[] | sub("%s"; "eth0")' <<<"$entry")
		allows "$(jq -r .name <<<"$entry")" "${argv[@]}"
	done
}

@test "optional and repeated arguments match" {
	allows all_reduce_perf "/opt/nccl-tests/${PERF[0]}" "${PERF[@]:1}"
	allows srun_all_reduce_perf srun --mpi=pmix -N 2 --ntasks-per-node=1 "${PERF[@]}"
	allows mpirun_all_reduce_perf mpirun -np 2 -H a:1,b:1 --bind-to none "${PERF[@]}"
	allows mpirun_all_reduce_perf mpirun -np 2 -H a:1 --bind-to none --allow-run-as-root \
		-x NCCL_DEBUG=INFO -x NCCL_ALGO=Ring "${PERF[@]}"
	for peer in '' -R n2 '-R 10.0.0.2'; do
		# shellcheck disable=SC2086 # none, one or two arguments
		allows ib_write_bw ib_write_bw -d mlx5_0 -i 1 -s 65536 -n 100 -p 18515 -F --report_gbits $peer
	done
	allows python_stdin python3 - 8 4096
	allows amd_smi_metric amd-smi metric --throttle
}

@test "nothing slips through" {
	denies nvidia-smi $'-q\n'
	denies 'nvidia-smi -q'
	denies ethtool '-m eth0'
	denies ethtool 'eth0 speed'
	denies ethtool -s eth0
	denies ethtool ''
	denies cat /sys/class/net/../../../etc/shadow
	denies cat /sys/class/net/eth0/..
	denies cat /etc/os-releaseX
	denies cat /etc/os-release /etc/shadow
	denies python3 -c 'import os'
	denies mpirun -np 2 -H a:1 --bind-to none -x LD_PRELOAD=x "${PERF[@]}"
	denies ib_read_bw -d mlx5_0 -i 1 -s 1 -n 1 -p 1 -F --report_gbits --help
}

@test "run takes an entry, an entry and a device, or a command line" {
	catalog run uname
	same "$status $output" "0 $(uname -r)"
	catalog run -- uname -m
	same "$output" "$(uname -m)"
	catalog run sysfs_read lo
	same "$output" "$(</sys/class/net/lo/operstate)"
	catalog run which no-such-program
	same "$status" 1
	catalog run ethtool
	refused 'needs a name'
	catalog run sysfs_read ..
	refused 'match no form'
	catalog run -- rm -rf x
	refused 'match no entry'
}

@test "a probe and a change to Slurm are refused" {
	tool all_reduce_perf "touch $TOOLS/ran"
	tool scontrol "touch $TOOLS/ran"
	catalog run -- "${PERF[@]}"
	refused 'is a probe command'
	catalog run all_reduce_perf
	refused 'is a probe command'
	catalog run -- scontrol requeue 7
	refused 'is a control command'
	nhc check --with all_reduce_perf
	refused 'no such read-only entry'
	[[ ! -e $TOOLS/ran ]]
}

@test "as root, a program in a place that others can write is refused" {
	needs_root
	tool lscpu "touch $TOOLS/ran"
	chmod o+w "$TOOLS"
	catalog run lscpu
	refused 'others can write'
	[[ ! -e $TOOLS/ran ]]
}

@test "another user's lldpctl runs only if it is theirs to run, and then not as root" {
	needs_root
	TOOLS=$(mktemp -d)
	chmod 755 "$TOOLS"
	tool lldpctl 'id -ru'
	chown 65534 "$TOOLS/lldpctl"
	catalog run lldpctl
	local refusal=$stderr
	chmod u+s "$TOOLS/lldpctl"
	catalog run lldpctl
	rm -r "$TOOLS"
	contains "$refusal" 'belongs to uid 65534'
	same "$output" 65534
}

@test "a site's entry can be run, and reaches the inventory" {
	tool bmc-version 'echo 7.10'
	echo '{ "schema": 1, "entries": [ { "name": "bmc", "tier": "free", "forms": [["bmc-version"]],
		"run": ["bmc-version"], "detail": "versions.bmc" } ] }' >"$BATS_TEST_TMPDIR/catalog.json"
	SETTING="catalog.file = $BATS_TEST_TMPDIR/catalog.json"
	catalog run bmc
	same "$output" 7.10
	live check --with bmc
	same "$(report .inventory.versions.bmc)" 7.10
	sed -i 's/"detail"/"format"/' "$BATS_TEST_TMPDIR/catalog.json"
	catalog list
	refused 'no format is named versions.bmc'
}

@test "versions are read once a boot, and the costly entries only when they are asked for" {
	for name in ibnetdiscover python3 ofed_info; do
		tool $name "echo $name >>$BATS_TEST_TMPDIR/runs; echo 2.9.1+cu130 8; echo MLNX_OFED_LINUX-24.10-1.1.4.0:"
	done
	tool lldpctl 'echo "{\"lldp\": {\"interface\": {\"eth0\": {\"chassis\": {\"leaf7\": {}},
		\"port\": {\"id\": {\"type\": \"ifname\", \"value\": \"swp3\"}}}}}}"'
	SETTING='drain.boot_grace = 0'
	for _ in first second; do
		live enforce --observe
		same "$(report -c '.inventory | [.versions.ofed, .versions.nvidia_driver, .versions.cuda_driver, .host.kernel]')" \
			"[\"24.10-1.1.4.0\",\"580.105.08\",\"13.0\",\"$(uname -r)\"]"
		same "$(report -c '.inventory.interfaces[1] | [.switch, .switch_port]')" '["leaf7","swp3"]'
	done
	same "$(<"$BATS_TEST_TMPDIR/runs")" ofed_info
	sed -i 's/"boot_id":"/&earlier/' "$STATE/versions.json"
	live check --with python_torch_check
	same "$(xargs <"$BATS_TEST_TMPDIR/runs")" 'ofed_info python3 ofed_info'
	same "$(report -c '.inventory | [.versions.torch, .torch.gpus]')" '["2.9.1+cu130","8"]'
}

@test "the small entries reach the inventory when they are asked for, and an absent tool is noted" {
	tool squeue 'case $* in *-w*) echo 41; echo 42 ;; *) printf "RUNNING\nPENDING\nRUNNING\n" ;; esac'
	tool sinfo 'echo 2/1/0/3'
	for name in cat ls which uptime; do ln -s "$(command -v $name)" "$TOOLS/$name"; done
	live check --with=sinfo --with=squeue --with=squeue_node --with=sysfs_read.eth0 --with=ls_net \
		--with=ls_sysfs --with=which.ls --with=uptime --with=numactl
	same "$(report -c '.inventory | [.slurm.nodes, .slurm.queue, .jobs.n1, .listings.net, .ports.mlx5_3]')" \
		'["2/1/0/3","2 RUNNING, 1 PENDING","41 42","bond0 eth0 eth1 eth2 lo","1"]'
	same "$(report .inventory.programs.ls)" "$TOOLS/ls"
	contains "$(report .inventory.host.uptime)" 'load average'
	contains "$(report '.notes[]')" 'numactl was skipped: numactl is not in catalog.path'
}
