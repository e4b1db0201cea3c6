#!/usr/bin/env bats
# The clock, power, temperature and ECC counts that the GPU test reads of a GPU under load.
load ../lib/node

setup_file() {
	local kind
	for kind in h100 mi300x; do
		NODE=$BATS_FILE_TMPDIR/$kind sim create "$BUILDDIR/tests/sim/nvml.so" "$kind"
	done
}

setup() { :; }

# use KIND
use() {
	cp -a "$BATS_FILE_TMPDIR/$1" "$NODE"
	configure "gpu."{cuda,hip}"_library = $NODE/libnvidia-ml.so.1"
}

# Of each GPU, in PCI order.
samples() {
	report '.probe.gpus[] | [.passed, .clock_mhz, .power_w, .power_limit_w, .temperature_c, .ecc_corrected,
		.ecc_uncorrected] | map(. // "-" | tostring) | join(" ")'
}

@test "what NVML fails to give, or gives invalid, is left out, and the test passes" {
	use h100
	for knob in sm_clock power_mw power_limit_mw; do
		sim set 1 "$knob" 'error 999'
		sim set 2 "$knob" 4294967295
		sim set 3 "$knob" 0
	done
	sim set 4 ecc_corrected 'error 3'
	sim set 5 new_calls 'error 13'
	nhc probe cuda --json
	finds 0
	same "$(samples | uniq -c | xargs -L1)" "$(printf '%s\n' '1 true 1980 650 700 34 0 0' '3 true - - - 34 0 0' \
		'1 true 1980 650 700 34 - 0' '3 true 1980 650 700 34 0 0')"
}

@test "each of AMD's kinds is read from the files that it has" {
	use mi300x
	mapfile -t monitors < <(dirname "$NODE"/sys/bus/pci/devices/*/hwmon/*/freq1_input)
	# A Radeon without ECC, the second die of an MI250, a newer driver's counters, and invalid values.
	rm -r "${monitors[1]}"/{power1_input,../../ras/umc_err_count} && echo 700000000 >"${monitors[1]}/power1_average"
	rm "${monitors[2]}/power1_input" && echo 0 | tee "${monitors[2]}"/power1_{average,cap}
	mv "${monitors[3]}"/../../ras/{umc_err_count,aca_umc}
	echo 4294967295 | tee "${monitors[4]}"/{freq1,power1}_input
	nhc probe cuda --json
	finds 0
	same "$(samples | head -n 5)" "$(printf 'true %s\n' '2100 690 750 41 0 0' '2100 700 750 41 - -' '2100 - - 41 0 0' \
		'2100 690 750 41 0 0' '- - 750 41 0 0')"
}
