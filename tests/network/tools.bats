#!/usr/bin/env bats
# The real ibstat and ibnetdiscover on ibsim's fabric, and ethtool and lldpctl on veth pairs.
load ../lib/explain

PATH=$PATH:/usr/sbin:/sbin

needs() {
	needs_root
	! ip -brief link | grep -v '^lo ' | grep -qw UP || skip 'needs a network namespace of its own'
	hash "$@" 2>/dev/null || skip "needs $*"
}

background() { "$@" &>>daemons.log 3>&- & echo $! >>pids; }
teardown() { [[ ! -e pids ]] || xargs kill <pids; }

# Four hosts on a switch; the last one's cable has one lane.
start_fabric() {
	local host
	{
		echo 'Switch 8 "leaf"'
		for host in 1 2 3 4; do printf '[%d]\t"gpu%d"[1]\tw=%d\n' "$host" "$host" $((host < 4 ? 4 : 1)); done
		for host in 1 2 3 4; do
			printf '\nHca 1 "gpu%d"\n[1]\t"leaf"[%d]\tw=%d\n' "$host" "$host" $((host < 4 ? 4 : 1))
		done
	} >fabric
	background ibsim --start --no-console fabric
	export SIM_HOST=gpu1
	wait_until 30 grep -q 'simulator ready' daemons.log
}

@test "ibstat shows a port that waits for a subnet manager, and then one that is active" {
	needs ibsim ibstat opensm
	start_fabric
	explain "$(ibsim-run ibstat 2>/dev/null)"
	says 'subnet manager'
	OSM_TMP_DIR=$PWD OSM_CACHE_DIR=$PWD ibsim-run opensm --once --log_file "$PWD/opensm.log" &>/dev/null
	explain "$(ibsim-run ibstat 2>/dev/null)"
	finds 0
	same "$(report '.checks["ib.state"]')" ok
}

@test "ibnetdiscover shows the narrow cable" {
	needs ibsim ibnetdiscover
	start_fabric
	explain "$(ibsim-run ibnetdiscover 2>/dev/null)"
	finds 0 'warn ib.fabric'
	says gpu4
}

@test "ethtool shows a link that is up, and one whose peer is down" {
	needs ethtool
	ip link add a0 type veth peer name a1 && ip link set a0 up && ip link set a1 up
	explain "$(ethtool a0 && echo '# ethtool -i a0' && ethtool -i a0 && echo '# ethtool -S a0' && ethtool -S a0)"
	finds 0
	same "$(report '.inventory.interfaces[] | "\(.name) \(.speed_mbps) \(.driver)"')" 'a0 10000 veth'
	ip link set a1 down
	explain "$(ethtool a0)"
	ip link delete a0
	says 'no carrier'
}

neighbours() { (($(lldpctl -u "$SOCKET" -f keyvalue | grep -c port.descr) == $1)); }

@test "lldpctl names the port at the other end, with one neighbour and with two" {
	needs lldpd lldpctl
	SOCKET=$(mktemp -u)
	ip link add b0 type veth peer name b1 && ip link set b0 up && ip link set b1 up
	# shellcheck disable=SC2016 # for the inner shell
	background unshare --mount sh -c 'mount -t tmpfs none /run && mkdir /run/lldpd && exec lldpd -d -u "$0" -O /dev/null' "$SOCKET"
	wait_until 30 neighbours 2
	explain "$(lldpctl -u "$SOCKET" -f json)"
	same "$(report '.inventory.interfaces | map("\(.name)-\(.switch_port)") | sort | join(" ")')" 'b0-b1 b1-b0'
	explain "$(lldpctl -u "$SOCKET" -f json b0)"
	ip link delete b0
	same "$(report '.inventory.interfaces[] | "\(.name) \(.switch) \(.switch_port)"')" "b0 $(uname -n) b1"
}
