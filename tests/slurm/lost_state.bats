#!/usr/bin/env bats
# Drains of which the reason is all that is left.
load ../lib/slurm

lose_state() { rm -r "$CLUSTER/state/$1"; }
health_thrice() { health_twice "$1" && health "$1"; }

@test "in the same boot, an event's drain stays, whether or not the log still has it" {
	simnode inject n1 xid 3 119
	simnode inject n2 xid 3 119
	simnode inject n3 gpu-lost 1
	simnode inject n3 sxid
	for node in n1 n2 n3; do
		health "$node"
		simnode wait "$node" 4000
		lose_state "$node"
	done
	echo '6,500,90000000000,-;much later' >"$CLUSTER/nodes/n2/dev/kmsg"
	simnode repair n3 gpu-lost 1
	scontrol update nodename=n3 state=drain reason='gpu-nhc: gpu1 lost by the driver (0000:23:00.0); reboot; 1 more'
	for node in n1 n2 n3; do
		health_thrice "$node"
		drained "$node" 'gpu-nhc: gpu'
	done
	simnode repair n1 xid
	health_thrice n1
	in_service n1
	nhc clear n2
	health_twice n2
	in_service n2
}

@test "a reboot is no repair, and a rate must be quiet for its window" {
	learn n2
	simnode inject n1 xid 3 64
	simnode inject n2 symbol-errors 3 50000
	for node in n1 n2; do
		health "$node"
		drained "$node" 'gpu-nhc: '
		simnode repair "$node" xid
		lose_state "$node"
		health_thrice "$node"
		drained "$node" 'gpu-nhc: '
	done
	scontrol update nodename=n3 state=drain reason="gpu-nhc: memory#0x11 Uncorrectable ECC in the BMC's log, record 0x2a; repair"
	health_thrice n3
	drained n3 'gpu-nhc: memory#0x11'
	write_config 'counter.symbol_error.window = 1s'
	sleep 1
	health_twice n2
	in_service n2
}

@test "a site script's words are never taken for marks" {
	for words in 'kernel : reboot needed' 'md0 [degraded] : reboot issued' 'x [held: back after a reboot]' \
		'x [reboot asked] [until probe sweep passes]'; do
		script says "echo '$words'" "[[ ! -e $PWD/broken ]]"
		write_config "site.script.ours = $CLUSTER/bin/says" 'drain.degraded_runs = 1' "$(with_system_tools)"
		touch broken
		health n1
		same "$(node_reason n1 | sed 's/\. \[/ [/')" "gpu-nhc: ours $words [degraded]"
		rm broken
		lose_state n1
		health_twice n1
		in_service n1
	done
}

@test "a NIC that had no name without its driver is known by its address once it works" {
	simnode inject n1 platform-nic-unbound 2
	health_twice n1
	drained n1 'gpu-nhc: nic has no driver, though 7 of 8 identical NICs work (0000:4e:00.0); reboot'
	lose_state n1
	simnode repair n1 nic-missing 2
	health_thrice n1
	in_service n1
}
