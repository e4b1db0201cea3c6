#!/usr/bin/env bats
# Ethernet: eth0, and bond0 over eth1 and eth2.
load ../lib/node
load ../lib/live
load ../lib/optics

NET=sys/class/net

@test "a port without a carrier warns, and fails once it has been up" {
	sim inject eth-down
	observe && finds 0 'warn eth.carrier eth0'
	sim repair eth-down
	learn
	sim inject eth-down
	observe && finds 1 'fail eth.carrier eth0'
	says 'no carrier' repair degraded
}

@test "a port that is switched off passes, unless it has been up" {
	write $NET/eth0/flags 0x1002
	rm "$NODE/$NET/eth0/carrier"
	observe && finds 0
	configure 'eth.ports = eth0'
	observe && finds 1 'fail eth.carrier eth0'
	says 'switched off' configure
}

@test "a port that vanishes fails until it is accepted, and one that is renamed does not" {
	learn
	mv "$NODE/$NET/eth0" "$NODE/$NET/mgmt0"
	observe && finds 0
	rm "$NODE/$NET/mgmt0"
	observe && finds 1 'fail eth.carrier mgmt0'
	nhc clear --accept mgmt0
	observe && finds 0
}

@test "virtual interfaces, virtual functions and the BMC's link come and go" {
	write $NET/veth1/carrier 1
	write sys/devices/usb1/1-1/net/usb0/carrier 1
	ln -s ../../devices/usb1/1-1/net/usb0 "$NODE/$NET/usb0"
	ln -s ../../../1-1 "$NODE/$NET/usb0/device"
	ln -s ../0000:10:06.0 "$NODE/$NET/eth0/device/physfn"
	learn
	same "$(report '[.inventory.interfaces[].name] | join(" ")')" 'bond0 eth1 eth2'
}

@test "eth.ports names what must be there, and the others are ignored" {
	configure 'eth.ports = bond0, eth9'
	sim inject eth-down
	observe_twice && finds 1 'fail eth.carrier eth9'
	configure 'eth.ports = bond0'
	observe && finds 0
}

@test "a speed below the known or the configured one fails, and an unknown one passes" {
	sim inject eth-slow
	check && finds 0
	configure 'eth.speed = 100' 'eth.speed.eth0 = 25'
	check && finds 1 'fail eth.speed eth0'
	says 'slow at 1 Gb/s, expected 25'
	configure
	sim repair eth-slow
	learn
	sim inject eth-slow
	check && finds 1 'fail eth.speed eth0'
	sim inject eth-slow 0 -1
	check && finds 0
}

@test "half duplex warns, and fails on a port that has done better" {
	sim inject eth-half-duplex
	observe && finds 0 'warn eth.speed eth0'
	sim repair eth-half-duplex
	learn
	sim inject eth-half-duplex
	observe && finds 1 'fail eth.speed eth0'
}

@test "a lowered MTU warns, and fails only against the config" {
	learn
	sim inject eth-mtu
	check && finds 0 'warn eth.mtu eth0'
	configure 'eth.mtu = 9000'
	check && finds 1 'fail eth.mtu eth0'
	configure 'eth.mtu = 9000' 'eth.mtu.eth0 = 1500'
	check && finds 0
}

@test "a bond that is up fails when it loses a member, and warns of one that it never had" {
	sim inject bond-member
	observe && finds 0 'warn eth.bond bond0'
	sim repair bond-member
	learn
	sim inject bond-member
	observe && finds 1 'fail eth.bond bond0'
	says 'has 1 of 2 members up, without eth2'
	sim repair bond-member
	write $NET/bond0/bonding/slaves eth1
	observe && finds 1 'fail eth.bond bond0'
}

@test "optics fail past the module's alarm limit, warn past its warning limit, and name the module" {
	module 1.2 1.1 | saved ethtool_dom.eth0
	check && finds 0
	same "$(report '.checks."eth.optics"')" ok
	module 1.2 0.15 | saved ethtool_dom.eth0
	check && finds 0 'warn eth.optics eth0'
	module 1.2 0.05 | saved ethtool_dom.eth0
	check && finds 1 'fail eth.optics eth0'
	says 'received power is 0.05 mW on lane 2, past its alarm limit of 0.1'
	same "$(report '.findings[0].serial')" OPTIC42
}

@test "a dark lane of a link that is up is unused" {
	module 1.2 0.0001 | saved ethtool_dom.eth0
	check && finds 0
}

@test "on a live node ethtool reads the modules, and a port without one is no trouble" {
	needs_root
	module 0.02 1.1 >"$BATS_TEST_TMPDIR/module.txt"
	tool ethtool "case \"\$*\" in
		'-m eth1') cat $BATS_TEST_TMPDIR/module.txt ;;
		-i*) printf 'driver: ice\nversion: 1.2\nfirmware-version: 4.50\n' ;;
		*) echo 'netlink error: Operation not supported' && exit 1 ;;
		esac"
	live check && finds 1 'fail eth.optics eth1'
	same "$(report -c '.inventory.interfaces[1] | [.name, .driver, .firmware]')" '["eth0","ice","4.50"]'
}

@test "a real veth pair is seen to lose its carrier" {
	local how=(--net --mount)
	((EUID == 0)) || how+=(--user --map-current-user --keep-caps)
	export PATH=$PATH:/usr/sbin:/sbin
	unshare "${how[@]}" sh -c 'ip link add near type veth peer name far && mount -t sysfs none /sys' ||
		skip 'no veth pair can be made here'
	printf '%s\n' "state_dir = $STATE" 'eth.ports = near' 'eth.mtu = 1500' 'drain.boot_grace = 0' >"$CONFIG"
	# shellcheck disable=SC2016 # for the inner shell
	run unshare "${how[@]}" sh -c 'mount -t sysfs none /sys
		ip link add near type veth peer name far && ip link set near up && ip link set far up
		"$@"; ip link set far down; "$@"' sh "$BUILDDIR/gpu-nhc" check --json -c "$CONFIG"
	same "$(report '.checks | ."eth.carrier" + " " + ."eth.speed"')" $'ok ok\nfail skipped'
}
