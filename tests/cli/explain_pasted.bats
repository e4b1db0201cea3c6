#!/usr/bin/env bats
# explain on text from many hosts and boots, in the wrappers and shapes that people give it.
load ../lib/explain
load ../lib/smi

LOST='Unable to determine the device handle for GPU0000:5D:00.0: Unknown Error'
SOUND='GPU 0: NVIDIA H100 80GB HBM3 (UUID: GPU-1)'
RULE=---------------

fell() { echo "NVRM: Xid (PCI:0000:$1:00): 79, GPU has fallen off the bus."; }
on_nodes() { same "$(report '[.findings[] | "\(.status) \(.check) \(.node)"] | join(", ")')" "$1"; }

# entry HOST BOOT TRANSPORT MESSAGE_AS_JSON
entry() { echo "{\"__CURSOR\":\"s=$(printf %0400d 0)\",\"_HOSTNAME\":\"$1\",\"_BOOT_ID\":\"$2\",\"_TRANSPORT\":\"$3\",\"SYSLOG_IDENTIFIER\":\"kernel\",\"MESSAGE\":$4}"; }

@test "wrappers come off before any parser" {
	faulty=$(smi_header 1 && smi_gpu 5D | sed '/Pending/s/No/Yes/')
	# shellcheck disable=SC2016 # Markdown's backticks
	for edit in 's/^/> /' 's/^/> > n1: /' 's/^/ 3: /' 's/^/[1,3]<stdout>:/' 's/.*/- `&`/' 's/^/master: /' \
		'1s/^/```text\n/; $s/$/\n```/' "1s/^/$RULE\nn1\n$RULE\n/"; do
		explain "$(sed "$edit" <<<"$faulty")"
		same "$edit $(report -c '[.findings[].check, .input.unread_lines]')" "$edit [\"gpu.remap_pending\",0]"
	done
}

@test "each host is judged apart, and its findings carry its name" {
	explain "$(printf '%s\n' "n1: $LOST" "n2: $SOUND" "n3: $LOST" 'n4: bash: nvidia-smi: command not found')"
	on_nodes 'fail gpu.lost n1, fail gpu.lost n3, unknown input.unread n4'
	same "$(report -c '.nodes[1]')" '{"node":"n2","status":"ok"}'
	printf '%s\n' $RULE 'n[1-2] (2)' $RULE "$LOST" $RULE n3 $RULE "$SOUND" >blocks
	explain_files blocks
	on_nodes 'fail gpu.lost n1, fail gpu.lost n2'
	explain "Mar  4 09:00:00 a.example kernel: $(fell 13)
Mar  4 09:00:00 b kernel: eth0: link up
Mar  4 09:00:01 c kernel: $(fell 13)"
	on_nodes 'fail gpu.xid a, fail gpu.xid c'
	explain "$(printf '%s\n' "0: $SOUND" "1: $LOST")"
	on_nodes 'fail gpu.lost task 1'
	for host in n{1..300}; do echo "$host: $LOST"; done >many
	run -1 "$BUILDDIR/gpu-nhc" explain -c empty.conf many
	contains "${lines[1]}" 'n[1-300]: gpu lost'
	run -2 "$BUILDDIR/gpu-nhc" topo -c empty.conf many
	contains "$output" 'the text is from 300 hosts'
}

@test "the journal's JSON is read, and only the kernel's own entries count" {
	explain "$(entry a 1 kernel "\"$(fell 13)\"" && entry b 1 syslog "\"$(fell 13)\"" &&
		entry c 1 kernel "[$(fell 13 | od -An -v -tu1 | xargs | tr ' ' ,)]")"
	on_nodes 'fail gpu.xid a, fail gpu.xid c'
	explain "$(entry a 1 kernel "\"$(fell 13)\"" | head -c -12)"
	finds 1 'fail gpu.xid gpu'
}

@test "GPUs that fell off in different boots do not blame their switch" {
	printf '0000:%s:00.0 PCI bridge [0604]: Bridge [1000:c010]\n\tBus: primary=%s, secondary=%s, subordinate=%s\n' \
		00 00 01 04 01 01 03 03 >pci
	printf '%s\n' '0000:01:01.0 PCI bridge [0604]: Bridge [1000:c010]' $'\tBus: primary=01, secondary=04, subordinate=04' >>pci
	printf '0000:%s:00.0 3D controller [0302]: NVIDIA Corporation Device [10de:26b9]\n' 03 04 >>pci
	while IFS='|' read -r wanted between second; do
		printf '%s\n' "[  500.000000] $(fell 03)" "$between" "[  $second.000000] $(fell 04)" >log
		explain_files log pci
		same "$between $second $(report '[.findings[].check] | join(" ")')" "$between $second $wanted"
	done <<-'END'
		pci.switch||501
		gpu.xid gpu.xid||100
		gpu.xid gpu.xid|[    0.000000] Linux version 6.1.0|900
		gpu.xid gpu.xid|-- Boot 0123 --|900
	END
	{ entry a 1 kernel "\"$(fell 03)\"" && entry a 2 kernel "\"$(fell 04)\""; } >log
	explain_files log pci
	on_nodes 'fail gpu.xid a, fail gpu.xid a'
}

@test "a later healthy reading does not erase a bad one" {
	explain "$(printf 'Fabric\n State : %s\n' 'In Progress' Completed)"
	finds 1 'fail gpu.fabric gpu'
	explain "$(smi_gpu 5D | sed 's/: 46 C/: -2 C/' && smi_gpu 5D)"
	finds 1 'fail gpu.temperature gpu'
	explain "$(printf "CA 'mlx5_0'\nPort 1:\nState: %s\nLink layer: InfiniBand\n" Initializing Active)"
	same "$(report '.findings[0].check')" ib.state
	explain "$(printf 'Failed to initialize NVML: %s\n' 'Driver/library version mismatch' 'Unknown Error')"
	finds 1 'fail gpu.driver'
}

@test "a table is read with any separator and case, and a rule in it is no GPU" {
	table=$'gpu_bus_id, remapped_rows.pending, remapped_rows.failure\n---, ---, ---\n00000000:13:00.0, 0, 0\n00000000:5D:00.0, 0, 1'
	for edit in '' 's/, /;/g' 's/, /\t/g' 's/, /   /g' 's/, / | /g; s/.*/| & |/' '1s/.*/\U&/' 's/, /","/g; s/.*/"&"/'; do
		explain "[   12.000001] eth0: link up
$(sed "$edit" <<<"$table")"
		same "$edit $(report -c '[.findings[].pci, (.gpus | length)]')" "$edit [\"0000:5d:00.0\",2]"
	done
}

@test "what was not read is counted, and an error in it warns" {
	explain "$(printf '%s\n' '$ nvidia-smi -L' "$SOUND" '' 'uptime: 3 days')"
	finds 0
	same "$(report '.notes[]')" '1 of 2 lines was not read; the first is line 4'
	explain "$(printf '%s\n' "$SOUND" '[ERROR] the flux capacitor is cold')"
	finds 0 'warn input.unread'
}

@test "nvidia-smi's rows need no banner, and only a row of errors fails" {
	first='|   1  NVIDIA A100-SXM...  On   | 00000000:5D:00.0 Off |                    0 |'
	explain "$first
|ERR!   38C    P0    ERR! / 400W |      0MiB / 81920MiB |      0%      Default |"
	finds 0
	explain "$first
|ERR!  ERR! ERR!    ERR! / ERR! |      0MiB / 81920MiB |    ERR!      Default |"
	finds 1 'fail gpu.lost gpu1'
}

@test "the fabric manager's log and its unit's status are judged" {
	error='[Mar 04 2026 09:00:00] [ERROR] [tid 9] detected NVSwitch fatal error 24007 on fid 0 on NVSwitch pci bus id 00000000:86:00.0 physical id 3 port 1'
	explain "$error"
	finds 1 'fail gpu.sxid nvswitch'
	same "$(report -c '[.findings[0].pci, .checks."gpu.xid"]')" '["0000:86:00.0","skipped"]'
	explain "${error/fatal/non-fatal}"
	finds 0 'warn gpu.sxid nvswitch'
	unit='* nvidia-fabricmanager.service - NVIDIA fabric manager service'
	failed='Mar 04 09:00:00 n1 systemd[1]: Failed to start NVIDIA fabric manager service.'
	explain "$unit"$'\n   Active: failed (Result: exit-code)'
	finds 1 'fail gpu.fabric'
	explain "$unit"$'\n   Active: active (running)\n'"$failed"
	finds 0
	explain "$SOUND"$'\n'"$failed"
	on_nodes 'fail gpu.fabric n1'
	explain "${SOUND/H100 80GB HBM3/L40S}"$'\n'"$failed"
	finds 0
}

@test "a lack of memory for JSON is called that" {
	[[ $(ldd "$BUILDDIR/gpu-nhc") != *asan* ]] || skip 'the sanitizer needs more address space'
	{ echo '[' && yes '{},' | head -n 1500000 | paste -d '' - - - - - - - - - - && echo '{}]'; } >large.json
	run --separate-stderr prlimit --as=150000000 "$BUILDDIR/gpu-nhc" explain -c empty.conf large.json
	refused 'out of memory'
}
