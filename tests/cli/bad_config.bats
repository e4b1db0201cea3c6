#!/usr/bin/env bats
# A config that goes bad under a node which has had a good one.
# shellcheck disable=SC2154 # bats sets stderr
load ../lib/hooks

health() {
	ln -sf "$BUILDDIR/gpu-nhc" "$BATS_TEST_TMPDIR/gpu-nhc-healthcheck"
	run --separate-stderr "$BATS_TEST_TMPDIR/gpu-nhc-healthcheck" -c "$CONFIG" --node n1 --json
}

# still_refuses CAUSE: a job on the lost GPU.
still_refuses() {
	hook prolog 7 3
	same "$status" "$REFUSED" && contains "$stderr" 'BAD CONFIG, so n1 uses' && contains "$stderr" "$1"
}

@test "a bad line anywhere leaves the last good config in force; a typed command exits 2" {
	configure 'gpu.count = 9'
	hook prolog 6 0
	sim inject gpu-lost 3
	for mistake in 'gpu.cuont = 8' $'[nodes other]\ngpu.count = eight' '[nodes n[1-' 'check.gpu.xdi = off'; do
		configure "$mistake"
		still_refuses "$CONFIG:"
	done
	health
	finds 1 'fail gpu.lost gpu3' 'fail gpu.count' 'unknown nhc.'{config,slurm}
	same "$(report '[.enforcement.events[].event] | join(" ")')" bad_config
	health
	same "$(report '.enforcement.events | length')" 0
	grep -q 'check="nhc.config".* 2$' "$STATE/gpu-nhc.prom"
	for command in check enforce status clear; do
		nhc "$command"
		refused "no check matches 'gpu.xdi'"
	done
}

@test "so does a file that is emptied, cut short, gone or UTF-16, though it named the state directory" {
	hook prolog 6 0
	sim inject gpu-lost 3
	: >"$CONFIG"
	still_refuses 'is empty, and was not before'
	check
	refused 'is empty, and was not before'
	printf 'state_di' >"$CONFIG"
	still_refuses "expected 'key = value'"
	echo 'mode = enforce' | iconv -t UTF-16 >"$CONFIG"
	still_refuses UTF-16
	rm "$CONFIG"
	still_refuses 'No such file'
}

@test "and so does a table that the config names" {
	rules=$BATS_TEST_TMPDIR/rules.json
	echo '{ "schema": 1, "entries": [{ "name": "xid",
		"rules": [{ "codes": "999", "class": "reboot", "text": "ours" }] }] }' >"$rules"
	configure "kernel.rules = $rules"
	hook prolog 6 0
	sim inject xid 3 999
	echo '{ "schema": 1, "entries": [' >"$rules"
	still_refuses "$rules"
}

@test "mode = observe holds from the bad file and from the good one, but not from another node's section" {
	hook prolog 6 0
	sim inject gpu-lost 3
	configure 'gpu.cuont = 8' '[nodes other]' 'mode = observe'
	still_refuses gpu.cuont
	configure 'gpu.cuont = 8' '#mode = observe' 'mode = enforce # or observe'
	still_refuses gpu.cuont
	for switch in ' Mode = Observe' 'mode = "observe"' 'mode: observe' 'mode observe;'; do
		configure 'gpu.cuont = 8' 'mode = enforce' "$switch"
		hook prolog 7 3
		same "$status" 0
		contains "$stderr" 'in observe mode'
	done
	mkdir "$BATS_TEST_TMPDIR/conf.d"
	echo 'mode = observe' >"$BATS_TEST_TMPDIR/conf.d/mode.conf"
	configure
	hook prolog 7 3
	: >"$BATS_TEST_TMPDIR/conf.d/mode.conf"
	health
	same "$(report .enforcement.mode)" observe
	echo '# enforce, as by default' >"$BATS_TEST_TMPDIR/conf.d/mode.conf"
	health
	same "$(report .enforcement.mode)" enforce
}

@test "a file that another user can change cannot switch the node to observing" {
	needs_root
	hook prolog 6 0
	sim inject gpu-lost 3
	configure 'mode = observe'
	chmod o+w "$CONFIG"
	still_refuses 'others can write'
}

@test "a node that never had a good config passes over the mistakes in other nodes' sections" {
	sim inject gpu-lost 3
	configure '[nodes other]' 'gpu.cuont = 8' 'nonsense' '[all]' 'gpu.count = 8'
	still_refuses 'the rest of it'
}

@test "a file that has always been empty is no mistake" {
	mkdir "$BATS_TEST_TMPDIR/conf.d" && touch "$BATS_TEST_TMPDIR/conf.d/later.conf"
	learn
	learn
}
