#!/usr/bin/env bats
# explain, on small inputs in each spelling.
load ../lib/explain
load ../lib/smi

XID='NVRM: Xid (PCI:0000:5d:00): 79, pid=1, name=a.out, GPU has fallen off the bus.'

# explain_edited SED_SCRIPT: two GPUs, of which the second is edited.
explain_edited() { explain "$(smi_header 2 && smi_gpu 13 && smi_gpu 5D | sed "$1")"; }

# smi_xml ELEMENTS
smi_xml() {
	printf '%s\n' '<?xml version="1.0" ?>' '<!DOCTYPE nvidia_smi_log SYSTEM "nvsmi.dtd">' \
		'<nvidia_smi_log><attached_gpus>1</attached_gpus>' '<gpu id="00000008:06:00.0">' "$1" \
		'</gpu>' '</nvidia_smi_log>'
}

@test "an Xid is found behind every kind of prefix" {
	while IFS= read -r prefix; do
		explain "${prefix%|}$XID"
		finds 1 'fail gpu.xid gpu'
		same "$(report '.findings[0].pci')" 0000:5d:00.0
	done <<-'END'
		|
		[   81.000417] |
		<4>[   81.000417] |
		[   81.000417] [ T3001] |
		[   81.000417 <    0.000020>] |
		[  +0.000020] |
		[Dec25 09:15] |
		[Fri Dec 25 09:15:00 2026] |
		[Fr Dez 25 09:15:00 2026] |
		2026-12-25T09:15:00,000417+01:00 |
		kern  :warn  : [   81.000417] |
		kern  :warn  : 2026-12-25T09:15:00,000417+01:00 |
		Dec 25 09:15:00 gpu01 kernel: |
		12月 25 09:15:00 gpu01 kernel: |
		Dec 25 09:15:00 gpu01 kern.warn kernel: [   81.000417] |
		2026-12-25T09:15:00.000417+01:00 gpu01 kernel: [   81.000417] |
		[   81.000417] gpu01 kernel: |
		1798186500.000417 gpu01 kernel: |
		4,912,81000417,-,caller=T3001;|
		gpu01: [Fri Dec 25 09:15:00 2026] |
		/var/log/kern.log.1:77:Dec 25 09:15:00 gpu01 kernel: |
		    MESSAGE=|
		{"__REALTIME_TIMESTAMP":"1798186500000417","MESSAGE":"|
	END
}

@test "the old spelling, MIG instances and other domains are read" {
	explain 'NVRM: Xid (0000:01:00): 48, old
NVRM: Xid (PCI:0008:01:00 GPU-I:03 GPU-CI:00): 95, pid=5, Uncontained'
	same "$(report '[.findings[].pci] | join(" ")')" '0000:01:00.0 0008:01:00.0'
}

@test "a line that is not the kernel's, or that only quotes an Xid, is no fault" {
	explain "Dec 25 09:15:00 gpu01 mallory[77]: $XID
Dec 25 09:15:00 gpu01 mallory: kernel: $XID
user  :warn  : [   81.000417] $XID
12,5,81000417,-;$XID
[   81.000417] audit: name=$XID
[   82.000417] NVRM: Xid (PCI:0000:5d:00): 45, Ch 01 caused by previous Xid 79"
	finds 0 'warn gpu.xid gpu'
	contains "$(report '.notes[]')" '4 lines were ignored'
}

@test "a message over three lines is joined, with or without a prefix on each" {
	for prefix in '           ' 'Dec 25 09:15:00 gpu01 kernel: '; do
		explain "[ 9.000001] NVRM: The NVIDIA GPU 0000:5d:00.0
${prefix}NVRM: (PCI ID: 10de:2330) installed in this system has
${prefix}NVRM: fallen off the bus and is not responding to commands."
		finds 1 'fail kernel.log gpu'
	done
	explain '[ 9.000001] NVRM: The NVIDIA GPU 0000:5d:00.0
NVRM: installed in this system is not supported by this driver.'
	finds 0
}

@test "a saved log needs no confirming" {
	explain '[ 9.000001] NVRM: GPU 0000:5d:00.0: RmInitAdapter failed! (0x62:0x40:1)'
	finds 1 'fail kernel.log gpu'
}

@test "a flood of different warnings cannot hide a fault" {
	explain "$(seq -f 'NVRM: Xid (PCI:0000:13:00): %g, noise' 1000 3000 && echo "$XID")"
	same "$status $(report '.findings[0].message')" '1 Xid 79, fell off the bus'
}

@test "healthy nvidia-smi -q passes, with its GPUs" {
	explain_edited ''
	finds 0
	same "$(report -c '.gpus[1] | [.index, .pci, .temperature_c]')" '[1,"0000:5d:00.0",41]'
}

@test "each fault in nvidia-smi -q is found on its GPU" {
	while IFS='|' read -r edit check; do
		explain_edited "$edit"
		finds 1 "fail $check gpu1"
	done <<-'END'
		/Recovery Action/s/None/Drain and Reset/|gpu.recovery
		s/GPU Recovery Action.*/GPU Reset Status\nReset Required : Yes/|gpu.recovery
		s/: Disabled/: [GPU requires reset]/|gpu.recovery
		s/: 41 C/: GPU is lost/|gpu.lost
		/Power Brake/s/Not //|gpu.slowdown
		s/Clocks Event/Clocks Throttle/; /HW Slowdown/s/Not //|gpu.slowdown
		s/DRAM Uncorrectable  : 0/SRAM Uncorrectable SEC-DED : 1/|gpu.ecc
		s/DRAM Uncorrectable  : 0/Double Bit\nTotal : 2/|gpu.ecc
		/SRAM Threshold/s/No/Yes/|gpu.sram
		/Pending/s/No/Yes/|gpu.remap_pending
		/Remapping Failure/s/No/Yes/|gpu.remap_failed
		s/Remapped Rows/Retired Pages\nSingle Bit ECC : 40\nDouble Bit ECC : 30/|gpu.retired_pages
		s/: 46 C/: -2 C/|gpu.temperature
		s/GPU T.Limit Temp.*/GPU Slowdown Temp : 40 C/|gpu.temperature
		s/Completed/In Progress/|gpu.fabric
		s/Success/Timeout/|gpu.fabric
	END
}

@test "a narrow link in nvidia-smi -q warns, and a slow one only under load" {
	explain_edited '/Current/s/16x/8x/'
	finds 0 'warn pci.width gpu1'
	explain_edited 's/: 0 %/: 97 %/'
	finds 0 'warn pci.speed gpu1'
	says '2.5 GT/s, both ends support 32 GT/s'
	explain "$(smi_xml '<link_widths><max_link_width>16x</max_link_width>
		<current_link_width>4x</current_link_width></link_widths>')"
	finds 0 'warn pci.width gpu0'
}

@test "a field that nvidia-smi could not read is unknown, if a check needs it" {
	explain_edited 's/: 41 C/: Unknown Error/; s/SW Power Cap.*/Fan Speed : Unknown Error/'
	finds 3 'unknown gpu.temperature gpu1'
}

@test "pasting does not change the verdict" {
	faulty=$(smi_header 1 && smi_gpu 5D | sed '/Pending/s/No/Yes/')
	for mangle in 's/$/\r/' '1s/^/\xef\xbb\xbf/' 's/^ *//' 's/^/\t/' 's/  */ /g' 's/ /\xc2\xa0/g' \
		's/Yes/\x1b[1;31m&\x1b[0m/' '1i root@gpu01:~# nvidia-smi -q' G; do
		explain "$(sed "$mangle" <<<"$faulty")"
		finds 1 'fail gpu.remap_pending gpu0'
	done
	explain "$(tr '\n' '\r' <<<"$faulty")"
	finds 1 'fail gpu.remap_pending gpu0'
}

@test "the outputs of several nvidia-smi -q -d are judged together" {
	{ smi_header 1 && smi_gpu 5D | sed -n '1p; /ECC Errors/,/SRAM Threshold/p'; } >ecc.txt
	{ smi_header 1 && smi_gpu 5D | sed -n '1p; /Clocks Event/,/Power Brake/{/Brake/s/Not //;p}'; } >clocks.txt
	explain_files ecc.txt
	finds 0
	same "$(report '.checks | [."gpu.ecc", ."gpu.slowdown"] | join(" ")')" 'ok skipped'
	explain_files ecc.txt clocks.txt
	finds 1 'fail gpu.slowdown gpu0'
}

@test "an excerpt is judged, and claims no index or address that it does not show" {
	explain "$(smi_gpu 5D | sed -n '/Remapped Rows/,/Failure/{s/Occurred : No/Occurred : Yes/;p}')"
	finds 1 'fail gpu.remap_failed gpu'
	same "$(report -c '[.findings[0].pci, .gpus[0].index]')" '[null,null]'
	explain "$(smi_header 8 && smi_gpu 5D)"
	finds 0
	same "$(report '.notes[]')" "the text shows 1 of the node's 8 GPUs"
}

@test "a process's name is not taken for a reading" {
	explain_edited 's/Processes.*/Processes\nName : GPU is lost\nGPU Recovery Action : Reboot/'
	finds 0
	explain "$(smi_xml '<processes><process_info><process_name>GPU is lost</process_name></process_info></processes>')"
	finds 0
}

@test "nvidia-smi's own complaints are judged" {
	explain 'Failed to initialize NVML: Driver/library version mismatch'
	finds 1 'fail gpu.driver'
	explain "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver."
	finds 1 'fail gpu.driver'
	explain 'Failed to initialize NVML: Unknown Error'
	finds 3 'unknown gpu.driver'
	for gpu in 'GPU 0000:5D:00.0' 'GPU0000:5D:00.0' 'GPU3: 0000:5D:00.0'; do
		explain "Unable to determine the device handle for $gpu: Unknown Error"
		same "$status $(report '.findings[] | .check + " " + .pci')" '1 gpu.lost 0000:5d:00.0'
	done
}

@test "each fault in the XML form is found" {
	explain "$(smi_xml '<ecc_errors><volatile><dram_uncorrectable>0</dram_uncorrectable></volatile>
		<aggregate><dram_uncorrectable>3</dram_uncorrectable></aggregate></ecc_errors>')"
	finds 0
	while IFS='|' read -r elements check; do
		explain "$(smi_xml "$elements")"
		finds 1 "fail $check gpu0"
	done <<-'END'
		<gpu_recovery_action>Reboot</gpu_recovery_action>|gpu.recovery
		<volatile><sram_uncorrectable_secded>1</sram_uncorrectable_secded></volatile>|gpu.ecc
		<volatile><double_bit><total>1</total></double_bit></volatile>|gpu.ecc
		<remapped_rows><remapped_row_pending>Yes</remapped_row_pending></remapped_rows>|gpu.remap_pending
		<remapped_rows><remapped_row_failure>Yes</remapped_row_failure></remapped_rows>|gpu.remap_failed
		<retired_pages><pending_retirement>Yes</pending_retirement></retired_pages>|gpu.retired_pages
		<clocks_event_reasons><clocks_event_reason_hw_slowdown>Active</clocks_event_reason_hw_slowdown></clocks_event_reasons>|gpu.slowdown
		<gpu_temp>95 C</gpu_temp><gpu_temp_slow_threshold>92 C</gpu_temp_slow_threshold>|gpu.temperature
		<fabric><state>Not Started</state></fabric>|gpu.fabric
	END
	same "$(report '.findings[0].pci')" 0008:06:00.0
}

@test "XML that is cut short is judged so far, and malformed XML is refused" {
	explain "$(smi_xml '<unrepairable_memory>Yes</unrepairable_memory>' | head -n 5)"
	finds 1 'fail gpu.remap_failed gpu0'
	contains "$(report '.notes[]')" 'truncated'
	explain "$(smi_xml '<a></b>')"
	refused 'standard input:5: bad XML: mismatched tag'
}

@test "several files are one node" {
	smi_node >smi.txt
	echo "$XID" >dmesg.txt
	explain_files smi.txt dmesg.txt
	finds 1 'fail gpu.xid gpu3'
}

@test "what is not recognised is never ok" {
	for text in '' 'hello: world' '[2026-12-25T09:15:00.123] slurmd started' 'Serial Number: 12'; do
		explain "$text"
		refused 'is not recognised; explain reads kernel logs'
	done
	explain "$(smi_header 8)"
	refused 'before it shows any GPU'
	explain_files missing.txt
	refused 'cannot open missing.txt'
	head -c 9M /dev/zero | tr '\0' x >long.txt
	explain_files long.txt
	refused 'long.txt:1: the line is longer than 8 MiB'
}

@test "the power limit and the ECC mode are read from CSV, and from below a heading of their own" {
	printf '%s\n' 'gpu.power_limit = 300' 'gpu.ecc_mode = on' >empty.conf
	explain $'pci.bus_id, ecc.mode.current, enforced.power.limit [W]\n00000000:13:00.0, Disabled, 250.00 W'
	same "$(report '.findings[].message')" $'power limit is 250 W, expected 300\nECC is off, expected on'
	explain "$(smi_header 1 && smi_gpu 13 && printf '%s\n' '    GPU Power Readings' '        GPU Ceiling Power Limit' \
		'            Current Power Limit : 250.00 W' '    Module Power Readings' '        Current Power Limit : 900.00 W')"
	says 'power limit is 250 W, expected 300'
}
