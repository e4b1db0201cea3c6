#!/usr/bin/env bats
# Input that is huge, deep or hostile.
# shellcheck disable=SC2154 # bats sets stderr
load ../lib/node

explain() { run --separate-stderr timeout 60 "$BUILDDIR/gpu-nhc" explain -c "$CONFIG" "$@"; }
repeated() { yes "$2" | head -n "$1" | tr -d "${3:-}"; }

@test "a line of 7 MB is read, and one past 8 MiB is refused" {
	explain <(repeated 7000000 x '\n' && printf '\n[1.000000] NVRM: Xid (PCI:0000:13:00): 79, gone\n')
	same "$status" 1
	explain /dev/zero
	refused 'the line is longer than 8 MiB'
}

@test "more than 512 devices of a kind, and nesting past the limit, are refused" {
	explain <(for bus in {1..600}; do printf 'GPU %08X:01:00.0\n    Product Name : A\n' "$bus"; done)
	refused 512
	explain <(echo '<nvidia_smi_log>' && repeated 100000 '<gpu>')
	refused 'bad XML'
	explain <(repeated 100000 '[' '\n')
	refused 'not recognised'
}

@test "a table, a snapshot's facts or a state past 32 MiB is not read" {
	learn
	truncate -s 33M "$BATS_TEST_TMPDIR/table" "$STATE/state.json"
	observe
	finds 0 'warn nhc.state'
	says 'larger than 32 MiB'
	configure "kernel.rules = $BATS_TEST_TMPDIR/table" && check
	refused 'larger than 32 MiB'
	configure && mv "$BATS_TEST_TMPDIR/table" "$NODE/facts.json" && check
	refused 'larger than 32 MiB'
}

# Processor time in milliseconds, which a busy machine leaves alone.
cost() {
	local TIMEFORMAT='%3U %3S'
	{ time "$BUILDDIR/gpu-nhc" explain -c "$CONFIG" "$1" &>/dev/null || true; } 2>&1 |
		awk '{ printf "%d", ($1 + $2) * 1000 }'
}

@test "eight times the input takes about eight times as long, as lines or as one line" {
	cd "$BATS_TEST_TMPDIR"
	while IFS='|' read -r opening piece; do
		for joined in '' '\n'; do
			for count in 4000 32000; do
				{ echo "$opening" && seq -f "$piece" "$count" | tr -d "$joined"; } >"input.$count"
			done
			small=$(cost input.4000) large=$(cost input.32000)
			((large < 24 * small + 300)) || same "$piece: $small ms, then $large ms" linear
		done
	done <<-'END'
		[1.000000] boot|[2.000000] NVRM: Xid (PCI:0000:13:00): %g, pid=1 
		# nThread 1 nGpus 1|h%g:1:1 [0] NCCL INFO Bootstrap : Using eth0:192.0.2.1<0> 
		# size count type redop root time algbw busbw #wrong time algbw busbw #wrong| %g 2 float sum -1 1 1 1 0 1 1 1 0 
		# nThread 1 nGpus 1|# Rank %g Group 0 Pid 1 on h device 0 [0x1] GPU 
		NIC statistics:|     counter_%g: 1
		# Topology file: generated on Monday|[%g] "H-01"[1](1) # "a" lid 1 4xNDR
		GPU 00000000:13:00.0|    Name %g : 1
		{|"key%g": {"a": [1]},
		CA 'mlx5_0'|Port %g:
	END
}

is_plain() { ! LC_ALL=C grep -a '[^ -~]' <<<"$1"; }

@test "control codes and bad UTF-8 from devices, scripts and logs stay text everywhere" {
	hostile=$'A\e[2J\a\rgpu-nhc: forged\xff\xc2\x9b"\\'
	sim set 1 model "$hostile" && sim set 1 serial "$hostile" && sim inject ecc 1
	write sys/class/infiniband/mlx5_0/fw_ver "$hostile"
	write sys/devices/system/edac/mc/mc0/dimm1/dimm_label "$hostile"
	cp -a "$NODE"/sys/class/net/{eth0,"e${hostile:1:6}"}
	sim log "NVRM: Xid (PCI:0000:13:00): 79, name=$hostile"
	printf '#!/bin/bash\necho %q; exit 1\n' "$hostile" | install /dev/stdin "$BATS_TEST_TMPDIR/script"
	configure "site.script.own = $BATS_TEST_TMPDIR/script" 'drain.degraded_runs = 1'
	for command in 'enforce --observe' check status gpus topo baseline; do
		read -ra words <<<"$command"
		nhc "${words[@]}"
		is_plain "$output$stderr"
		run ! grep '^gpu-nhc: forged' <<<"$output$stderr"
		nhc "${words[@]}" --json
		same "$(report '[.. | strings, (objects | keys[]) | select(test("[^ -~]"))] | length')" 0
	done
	check
	contains "$(report '.gpus[1].model')" 'A?[2J??gpu-nhc: forged???"'
	explain "$BATS_TEST_TMPDIR/$hostile"
	is_plain "$stderr"
}

@test "so it does in syslog" {
	needs_root
	unshare --mount true || skip 'no mount namespace can be made here'
	cd "$BATS_TEST_TMPDIR"
	printf '#!/bin/bash\necho %q; exit 1\n' $'A\e[2J\aforged\xff %s%n' | install /dev/stdin script
	configure "site.script.own = $PWD/script" 'drain.degraded_runs = 1'
	# A /dev of its own, with a socket in the place of the machine's syslog.
	mkdir dev && touch dev/null
	unshare --mount sh -ec 'mount --bind /dev/null dev/null; mount --rbind dev /dev; exec "$@"' sh \
		/usr/bin/python3 - "$BUILDDIR/gpu-nhc" enforce --observe -c "$CONFIG" --node n1 <<-'END'
		import socket, subprocess, sys
		log = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
		log.bind("/dev/log")
		subprocess.run(sys.argv[1:], timeout=60)
		log.sendto(b"end", "/dev/log")
		open("syslog", "wb").write(b"\n".join(iter(lambda: log.recv(4096), b"end")))
	END
	is_plain "$(<syslog)"
	contains "$(<syslog)" 'A?[2J?forged? %s%n'
}
