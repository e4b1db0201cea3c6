#!/usr/bin/env bats
# The config file, and baseline, which writes one.
# shellcheck disable=SC2154 # bats sets stderr
load ../lib/node

@test "each mistake gives the file, the line and the cause" {
	while IFS='|' read -r line cause; do
		configure '# a comment' '' "$line"
		check
		refused "$CONFIG:7: "
		contains "$stderr" "$cause"
	done <<-'END'
		gpu.cuont = 8|unknown key 'gpu.cuont'; did you mean 'gpu.count'?
		colour = red|unknown key 'colour'
		gpu.count = eight|bad value 'eight' for gpu.count
		gpu.count = 8 ; GPUs|expected a whole number
		gpu.count = -1|from 0 to 512
		gpu.count =|has no value
		gpu.count 8|expected 'key = value'
		mode = dry-run|expected enforce or observe
		ib.rate = 400G|without the unit
		pci.gpu_speed = 4|not a generation
		pci.gpu_width = 15|number of lanes
		kernel.taint_fail = off|letters of
		gpu.ignore = 5d:00.0|PCI addresses like
		ib.ports = mlx5_0:x|names like mlx5_0
		drain.limit = 200%|1% to 100%
		kernel.rules = rules.json|absolute path
		kernel.rules = /etc/%h.json|%n
		catalog.path = /bin:.|absolute folders
		state_dir = /twice|set twice
		[nodes n[1-3]|bad range
		[nodes n1|does not end with
		[nodes n[3-1]]|bad range
		[nodes n+]|unexpected '+'
		[gpu]|expected [nodes HOSTLIST]
	END
}

@test "a mistake in another node's section is a mistake here too" {
	configure '[nodes other]' 'gpu.cuont = 8'
	check
	refused "$CONFIG:6: unknown key"
}

@test "sections apply by host list, and later ones win" {
	configure 'gpu.count = 9' '[nodes login,n[01-09]]' 'gpu.count = 10' \
		'[nodes x1,n[1-3,7]]' 'gpu.count = 11' '[nodes n2]' 'gpu.count = 12'
	for expected in n4:9 n01:10 n1:11 n2:12; do
		nhc check --json --node "${expected%:*}"
		says "8 of the ${expected#*:} GPUs"
	done
}

@test "conf.d follows in order, each file outside any section, and [all] ends one" {
	mkdir "$BATS_TEST_TMPDIR/conf.d" && cd "$BATS_TEST_TMPDIR/conf.d"
	configure 'gpu.count = 9' '[nodes other]' 'gpu.count = 10'
	printf '%s\n' 'gpu.count = 11' '[nodes other]' >10-a.conf
	echo 'gpu.count = 12' | tee b.conf.rpmsave .b.conf >'b.conf~'
	check
	says '8 of the 11 GPUs'
	printf '%s\n' '[nodes other]' 'gpu.count = 13' '[ ALL ]' 'gpu.count = 14' >20-b.conf
	check
	says '8 of the 14 GPUs'
	echo 'check.gpu.xdi = off' >>20-b.conf
	check
	refused "$PWD/20-b.conf:5: no check matches"
}

@test "mode = observe, appended after a baseline, holds for every node" {
	"$BUILDDIR/gpu-nhc" baseline -c "$CONFIG" --node other >"$BATS_TEST_TMPDIR/baseline"
	configure "$(<"$BATS_TEST_TMPDIR/baseline")" 'mode = observe'
	nhc enforce --json
	same "$(report .enforcement.mode)" observe
}

@test "a short name matches a node that is known by its full one" {
	configure '[nodes n[1-2]]' 'gpu.count = 9' '[nodes n1.other.example]' 'gpu.count = 10'
	nhc enforce --observe --json --node n1.site.example
	says '8 of the 9 GPUs'
	nhc status --json
	same "$(report .node)" n1.site.example
}

@test "pause, clear and status refuse another node's name, unless the state directory is that node's" {
	sim inject xid 0 79
	for learned in no yes; do
		for command in status clear 'pause --for 1h'; do
			read -ra words <<<"$command"
			SLURMD_NODENAME=n1 nhc "${words[@]}" --node n2
			refused "$STATE"
		done
		[[ $learned == yes ]] || observe
	done
	same "$(open_faults) $(jq .pauses "$STATE/state.json")" 'gpu.xid null'
	SLURMD_NODENAME=login nhc clear
	same "$status $(open_faults)" '0 '
}

@test "on a host with no state yet, they take its own NodeName, in short too, and no other" {
	hash scontrol 2>/dev/null || skip "needs Slurm's clients"
	cd "$BATS_TEST_TMPDIR" && host=$(uname -n)
	printf '%s\n' ClusterName=x "SlurmctldHost=${host%%.*}(127.0.0.1)" \
		"NodeName=gpu07.site.example NodeHostname=${host%%.*} NodeAddr=127.0.0.1" >slurm.conf
	printf '%s\n' "state_dir = $STATE/%n" "slurm_conf = $PWD/slurm.conf" \
		"catalog.path = $(dirname "$(command -v scontrol)")" >"$CONFIG"
	nhc pause --for 1h --node gpu08
	refused 'holds no state of gpu08'
	nhc pause --for 1h --node gpu07
	same "$status $(ls "$STATE")" '0 gpu07.site.example'
}

@test "the node's name comes from Slurm's environment, and fills in %n" {
	mv "$NODE" "$BATS_TEST_TMPDIR/gpu07"
	echo "sysroot = $BATS_TEST_TMPDIR/%n" >"$CONFIG"
	SLURMD_NODENAME=gpu07 run -0 "$BUILDDIR/gpu-nhc" check -c "$CONFIG"
	same "${lines[0]}" 'gpu07: ok (8 GPUs, 8 RDMA ports)'
}

@test "a name that is not one node's is refused" {
	for name in 'n[1-3]' ../n1 '' -n1; do
		nhc check --node="$name"
		refused 'not the name of one node'
	done
}

@test "a config as people save it means the same" {
	printf '\xef\xbb\xbf# saved on Windows\r\n' | cat - "$CONFIG" >"$CONFIG.new"
	printf '\t[ Nodes  n1 ]  # ours\r\nMODE=Observe\r\n  GPU.Count\t=\t9' >>"$CONFIG.new"
	mv "$CONFIG.new" "$CONFIG"
	nhc enforce --json
	says '8 of the 9 GPUs'
	same "$(report .enforcement.mode)" observe
}

@test "a config that is missing, a folder, a pipe or UTF-16 is refused" {
	nhc check -c "$CONFIG.missing"
	refused 'No such file'
	nhc check -c "$NODE"
	refused 'not a regular file'
	mkfifo "$CONFIG.pipe"
	nhc check -c "$CONFIG.pipe"
	refused 'not a regular file'
	iconv -t UTF-16 "$CONFIG" >"$CONFIG.wide"
	nhc check -c "$CONFIG.wide"
	refused 'UTF-16'
}

@test "root refuses a config or a library that another user can replace" {
	needs_root
	chmod g+w "$CONFIG"
	check
	refused 'others can write'
	chmod g-w "$CONFIG"
	chown 4242 "$CONFIG"
	check
	refused 'belongs to uid 4242'
	chown 0 "$CONFIG"
	chmod o+w "$NODE"
	check
	refused 'gpu.nvml_library'
	[[ ! -e $NODE/nvml/calls ]]
}

@test "a site's catalogue changes an entry, and a mistake in it is refused" {
	catalog=$BATS_TEST_TMPDIR/catalog.json
	configure "catalog.file = $catalog"
	touch "$BATS_TEST_TMPDIR/slurm.conf"
	echo '{ "schema": 1, "entries": [{ "name": "sinfo_node", "tier": "probe" }] }' >"$catalog"
	nhc enforce --json
	finds 3 'unknown nhc.slurm'
	says 'sinfo_node is a probe command'
	sed -i s/probe/cheap/ "$catalog"
	check
	refused '"tier" is not free'
}

@test "the example config is valid" {
	install -m 644 "$SRCDIR/conf/gpu-nhc.conf.example" "$CONFIG"
	nhc check --json --sysroot "$NODE" --node gpu007
	finds 0
}

@test "baseline prints the present hardware, which then passes, and later faults fail" {
	sim inject port-slow 7 100
	sim inject nic-missing 6
	nhc baseline
	same "$status" 0
	same "$output" '[nodes n1]
gpu.count = 8
gpu.nvlink = 18
gpu.power_limit = 700
gpu.ecc_mode = on
pci.gpu_width = 16
pci.gpu_speed = 32
pci.nic_width = 16
pci.nic_speed = 32
ib.ports = mlx5_0 mlx5_1 mlx5_2 mlx5_3 mlx5_4 mlx5_5 mlx5_7
ib.rate = 400
ib.rate.mlx5_7 = 100
eth.ports = bond0 eth0 eth1 eth2
eth.speed.eth0 = 25
eth.speed.eth1 = 100
eth.speed.eth2 = 100
host.cpus = 4
host.memory = 2015G
host.numa_nodes = 2
gpu.driver_version = 580.105.08 # add the new one before an upgrade
gpu.firmware_version = 96.00.11.00.01 # add the new one before an upgrade
ib.firmware_version = 28.40.1000 # add the new one before an upgrade
[all]'
	configure "$output"
	check
	finds 0
	sim inject gpu-missing 0
	sim inject port-down 1
	check
	finds 1 'fail gpu.count' 'fail ib.state mlx5_1'
}

@test "baseline does not take an idle GPU's link speed, and warns of what looks wrong" {
	for gpu in {0..7}; do sim inject gpu-link-slow "$gpu"; done
	sim inject nvlink-down 2
	nhc baseline --json
	same "$status" 1
	same "$(report -c '.settings | [has("pci.gpu_speed", "gpu.nvlink", "gpu.count")]')" '[false,false,true]'
	contains "$stderr" 'gpu2 NVLink down'
}
