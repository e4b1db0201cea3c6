#!/usr/bin/env bats
# The GPU kit as it is packed, on the simulated node beside a stand-in nvidia-smi.
# shellcheck disable=SC2154 # bats sets stderr
load ../lib/kit

# smi_says BUS SED_COMMAND...: within that GPU's part of nvidia-smi -q.
smi_says() {
	local command
	for command in "${@:2}"; do echo "/^GPU 00000000:$1/,/^\$/ { $command }"; done >>"$SMI_EDIT"
}

@test "the kit is small, and has none of NVIDIA's libraries" {
	(($(du -sm "$KIT" | cut -f1) < 50))
	run ! grep -iE 'nvidia|cuda' <(tar -tzf "$KIT.tar.gz")
}

@test "with no difference it says so, times the prolog, probes, and leaves a snapshot that replays" {
	kit --loads test,sweep,nccl,train --nccl "$NODE/libnvidia-ml.so.1"
	same "$status $stderr" '0 '
	[[ $output =~ ([0-9]+)\ same,\ 0\ differ,\ 0\ on\ one\ side ]]
	((BASH_REMATCH[1] > 8 * 45))
	for label in 'prolog, 1 GPU' 'prolog, 8 GPUs' 'nvidia-smi -q'; do [[ $output =~ $label\ +[0-9.]+\ ms ]]; done
	for line in 'GPU test: 8 GPUs in ' 'Sweep: the built-in kernel: right' 'Sweep: 8 GPUs reach ' 'NCCL: a rank on each GPU: right'; do
		contains "$(rows passed)" "$line"
	done
	contains "$(rows 'not run')" "No module named 'torch'"
	contains "$(whole_report | tr -s ' ')" 'same 0000:5d:00.0 ecc_corrected 1234 | 1234 in 2 lines'
	contains "$(whole_report | sed -n "/first prolog's record/,/^==/p")" 0000:13:00.0
	same "$(grep -vcE '^(-q|nvlink -[se]|--query-gpu=.*)$' "$BATS_TEST_TMPDIR/smi_calls")" 0
	mkdir sent && tar -xzf gpu-kit-report-*.tar.gz -C sent
	run --separate-stderr "$BUILDDIR/gpu-nhc" check --json --sysroot sent/*/snapshot
	finds 0
	same "$(report '[.gpus[].temperature_c] | add')" $((8 * 34))
}

@test "it names each value that is planted in nvidia-smi, and has no pair that cannot differ" {
	sim set 3 retirement_pending 0
	sim set 3 nvlink_failed 0
	sim set 3 process $$
	sim set 3 capability 100
	for knob in nvlink_{symbol_errors,rx_errors,integrity,effective}; do sim set 3 "$knob" 0; done
	smi_says 5D 's/: Default/: Prohibited/' 's/(Name +:).*/\1 NVIDIA H200/' 's/(UUID +: .*)3$/\1f/' 's/(Serial Number +:).*/\1 7/' \
		's/(VBIOS Version +:).*/\1 97/' 's/: Enabled/: Off/; s/: Disabled/: Enabled/' 's/: No$/: Yes/' \
		's/: Not Active/: Active/' 's/(Action +:) None/\1 Reset/' 's/: 0 us/: 3000000 us/' 's/: P0/: P8/' \
		's/: (-?)([0-9]+)( C| %| MiB|x|)$/: \11\2\3/' 's/: Completed/: In Progress/' 's/: Success/: Timeout/' \
		's/: Healthy/: Unhealthy/; s/: Full/: Degraded/; s/: False/: True/' \
		's/: 700.00 W/: 500.00 W/' 's/(Bit ECC +:) N.A/\1 4/' 's/(Blacklist +:) N.A/\1 Yes/' \
		's/(Processes) +: None/\1\n        Process ID : 1\n            Used GPU Memory : 5 MiB\n        Process ID : 2/'
	smi_says 93 's/: P0/: GPU requires reset/'
	printf '%s\n' 's/^(GPU 3: .*)3\)/\1f)/' '/^GPU 3/,/^GPU 4/ { s/Errors: /&1/; s/7: 26.*/7: <inactive>/ }' \
		'/^GPU 3/,/^GPU 4/ s/(Link 0: )CRC.*/&\n\1Link recovery failed events: 2/' \
		'/^GPU 3/,/^GPU 4/ s/(Link 1: )CRC.*/&\n\1Symbol Errors: 2\n\1Rx Errors: 2/' \
		'/^GPU 3/,/^GPU 4/ s/(Link 2: )CRC.*/&\n\1Local link integrity Errors: 2\n\1Effective Errors: 2/' \
		's/3, 3, 9.0/f, 4, 8.0/' 's/580.105/575.105/; s/: 13.0/: 12.9/; s/(GPUs +:) 8/\1 9/' >>"$SMI_EDIT"
	kit --no-probes
	same "$status" 1
	same "$(rows DIFFERS | grep -v '(parser)' | cut -d' ' -f2 | sort -u)" \
		"$(sed -n 's/^\t{ "\([a-z_]*\)".*/\1/p' "$SRCDIR/kit/pairs.c" | sort -u)"
	same "$(rows DIFFERS | cut -d' ' -f1 | uniq | xargs)" 'driver 0000:5d:00.0 0000:93:00.0'
	same "$(rows DIFFERS | grep -c ' & 0x')" 7
	contains "$(rows DIFFERS)" '0000:5d:00.0 temperature 34 | 134 C'
}

@test "it names what is planted in NVML, and a value that NVML fails to give" {
	sim set 1 remap_failed 1
	sim set 2 clock_reasons 128
	sim set 6 memory_temperature 'error 999'
	kit --no-probes
	same "$status" 1
	same "$(rows DIFFERS)" "$(printf '%s\n' '0000:23:00.0 remap_failed 1 | No' \
		'0000:4d:00.0 slowdown & 0x80 1 | Not Active' '0000:cd:00.0 memory_temperature unreadable | 38 C')"
	contains "$output" 'Check and snapshot: FAILED'
	contains "$output" 'NOT CLEAN'
}

@test "a value that moves may lie between the two readings, or just outside" {
	smi_says 13 's/(GPU Current Temp +:) 34/\1 36/' 's/(Since Reset +:) 150/\1 CALL00/'
	kit --no-probes
	same "$status $(rows DIFFERS)" '0 '
	contains "$(whole_report | tr -s ' ')" 'pcie_replays 150 | 100, then 200'
	smi_says 23 's/(GPU Current Temp +:) 34/\1 37/'
	kit --no-probes
	contains "$(rows DIFFERS)" '0000:23:00.0 temperature 34 | 37 C'
}

@test "a value on one side only is listed, and a GPU on one side only differs" {
	smi_says 13 '/SRAM Threshold/d' 's/(Module Id +:).*/\1 N\/A/'
	sim set 1 unrepairable 'error 3'
	kit --no-probes
	same "$status $(rows 'only gpu-nhc')" $'0 0000:13:00.0 module 8 | -\n0000:13:00.0 sram_threshold 0 | -'
	same "$(rows 'only nvidia-smi')" '0000:23:00.0 unrepairable - | No'
	echo 's/^GPU 00000000:DD/GPU 00000000:EE/' >"$SMI_EDIT"
	kit --no-probes
	same "$status $(rows DIFFERS)" $'1 0000:ee:00.0 the GPU not read | listed\n0000:dd:00.0 the GPU read | not listed'
}

# The parser takes this key under any heading, and so agrees with a wrong reading of NVML.
@test "where our own parser would hide a difference, both are named" {
	sim set 0 temperature 50
	smi_says 13 's/^    Fabric/    Board\n        GPU Current Temp : 50 C\n&/' 's/: 53 C/: 37 C/'
	kit --no-probes
	same "$(rows DIFFERS)" $'0000:13:00.0 temperature 50 | 34 C\n0000:13:00.0 temperature (parser) 50 | 34 C'
}

@test "a GPU that is to be drained and reset reads so on every side" {
	sim set 0 recovery 4
	smi_says 13 's/(Action +:) None/\1 Drain and Reset/'
	kit --no-probes
	same "$(rows DIFFERS)" ''
	contains "$(whole_report)" '4 | Drain and Reset'
}

@test "no probe runs beside work, even work whose process cannot be seen" {
	for work in "process $$" "memory_used $((500 << 20))" 'utilization 30'; do
		read -r knob value <<<"$work"
		sim set 4 "$knob" "$value"
		kit
		same "$(rows 'not run' | grep -c ': 0000:93:00.0 may be in use$')" 8
		rm "$NODE/nvml/0000:93:00.0/$knob"
	done
	run ! grep -q context "$NODE/nvml/calls"
}

@test "a probe that fails is reported" {
	sim set 2 cuda_miscalculates 1
	kit --loads test
	same "$status" 1
	contains "$(rows FAILED)" 'GPU test: '
}

@test "without NVML or without nvidia-smi nothing is called the same, and there is still a snapshot" {
	echo d >"$SMI_EDIT"
	kit
	same "$status" 2
	contains "$output" 'NOT COMPARED: nvidia-smi lists no GPU'
	[[ -s $(echo gpu-kit-report-*Z)/snapshot/facts.json ]]
	: >"$SMI_EDIT"
	: >"$NODE/libnvidia-ml.so.1"
	kit
	same "$status" 2
	contains "$output" 'NOT COMPARED: NVML cannot be loaded'
}

@test "a bad option leaves nothing behind" {
	kit --nvml /nonexistent
	same "$status $(ls)" '2 '
	contains "$stderr" '/nonexistent: No such file'
	for options in '--loads test,tset' '--loads repeat' '--repeat 0' '--burn 10' '--limit 0s'; do
		# shellcheck disable=SC2086 # two words
		kit $options
		same "$options $status $(ls)" "$options 2 "
	done
}

@test "it needs no root, and no library of the machine" {
	needs_root
	local place
	place=$(mktemp -d /tmp/gpu-nhc.XXXXXX)
	cp -a "$KIT" "$NODE" "$SMI_EDIT" "$place" && chown -R 65534 "$place" && cd "$place"
	# shellcheck disable=SC2034 # kit reads it
	AS=(setpriv --reuid=65534 --regid=65534 --clear-groups env LD_DEBUG=libs "LD_DEBUG_OUTPUT=$place/loads")
	KIT=$place/gpu-kit NODE=$place/node SMI_EDIT=$place/edit.sed kit --loads test
	# Of each process that ran one of the kit's programs, from then on.
	loaded=$(grep -l "$place/gpu-kit/bin/" loads.* | xargs sed -s -n "\|$place/gpu-kit/lib/|,\$ s/.*calling init: //p" | sort -u)
	cd / && rm -r "$place"
	same "$status" 0
	contains "$output" 'without root'
	contains "$(rows passed)" 'GPU test: 8 GPUs'
	contains "$loaded" "$place/gpu-kit/lib/libc.so.6"
	same "$(grep -v "^$place/" <<<"$loaded")" ''
}
