#!/usr/bin/env bats
# Error counters by their rise. The simulated node's counters are not zero to begin with.
load ../lib/node

PORT=sys/class/infiniband/mlx5_2/ports/1
DIMM=sys/devices/system/edac/mc/mc0/dimm1

@test "a first reading is the baseline, however high" {
	for fault in symbol-errors port-flaps pcie-replays aer-storm dimm-errors eth-crc eth-flaps; do
		sim inject "$fault" 2
	done
	observe && finds 0
	observe && finds 0
}

@test "each counter fails on its rise, and names its part" {
	learn
	for fault in symbol-errors port-flaps pcie-replays nvlink-errors aer-storm dimm-errors eth-crc eth-flaps; do
		sim inject "$fault" 2
	done
	observe
	finds 1 'fail pci.replays gpu2' 'fail gpu.nvlink_errors gpu2' 'fail pci.aer switch' \
		'fail ib.errors mlx5_2' 'fail ib.flaps mlx5_2' 'fail eth.errors eth0' \
		'fail host.edac mc0/dimm1' 'warn eth.flaps eth0'
	same "$(report '[.findings[].severity // empty] | unique[]')" degraded
	same "$(report -c '.findings[2].affects')" '["0000:4d:00.0","0000:4e:00.0"]'
	same "$(report '.findings[3] | .message, .serial')" $'symbol errors: 497 within 60 min\nMT000002'
	same "$(report '.findings[6].slot')" CPU0_DIMM_A1
}

@test "a few errors pass, more warn, and they add up over runs" {
	learn
	write $PORT/counters/symbol_error 4
	observe && finds 0
	write $PORT/counters/symbol_error 70
	sim wait 300
	observe && finds 0 'warn ib.errors mlx5_2'
	write $PORT/counters/symbol_error 130
	sim wait 300
	observe && finds 1 'fail ib.errors mlx5_2'
	says 'symbol errors: 127'
}

@test "errors that are spread over hours do not add up" {
	learn
	for count in 100 200 300; do
		sim wait 3600
		write $PORT/counters/symbol_error $count
		observe && finds 0 'warn ib.errors mlx5_2'
	done
	sim wait 864000
	write $PORT/counters/symbol_error 2000
	observe && finds 0
}

@test "a rate stays open until a quiet window has passed" {
	learn
	sim inject symbol-errors 2
	observe
	sim wait 3500
	observe && finds 1 'fail ib.errors mlx5_2'
	sim wait 100
	observe && finds 0
}

@test "errors that were acknowledged do not count again" {
	learn
	sim inject symbol-errors 2
	observe
	nhc clear
	sim inject symbol-errors 2 501
	observe && finds 0
}

@test "one flap warns, and flaps while the node boots are none" {
	learn
	sim inject port-flaps 2 2
	observe && finds 0 'warn ib.flaps mlx5_2'
	sim reboot
	observe
	sim inject port-flaps 2 9
	observe && finds 0
}

@test "a counter that was reset starts again" {
	sim inject symbol-errors 2 9000
	learn
	sim inject symbol-errors 2 200
	observe && finds 0
	sim inject symbol-errors 2 400
	observe && finds 1 'fail ib.errors mlx5_2'
}

@test "a new part has a clean history" {
	learn
	sim inject gpu-replaced 2
	sim inject pcie-replays 2
	observe && finds 0
}

@test "a saturated counter warns that it is blind, and a wider one does not" {
	write $PORT/counters/excessive_buffer_overrun_errors 15
	write $PORT/counters/symbol_error 70000
	observe && finds 0 'warn ib.errors mlx5_2'
	says 'cannot detect buffer overruns'
}

@test "congestion, drops and a port without counters are no fault, and retries only warn" {
	learn
	write $PORT/counters/port_xmit_wait 4000000000
	write $PORT/counters/port_xmit_discards 60000
	write $PORT/hw_counters/np_cnp_sent 9000000
	write $PORT/counters/symbol_error 'N/A (no PMA)'
	write sys/class/net/eth0/statistics/rx_dropped 90000000
	observe && finds 0
	write $PORT/hw_counters/local_ack_timeout_err 9000000
	observe && finds 0 'warn ib.errors mlx5_2'
}

@test "a port that ib.ports leaves out is not counted" {
	configure 'ib.ports = mlx5_0'
	learn
	sim inject symbol-errors 2
	observe && finds 0
}

@test "corrected GPU errors only ever warn" {
	learn
	sim set 2 ecc_corrected 90000000
	observe && finds 0 'warn gpu.ecc gpu2'
}

@test "an older driver's NVLink counters are read link by link" {
	sim set 2 nvlink_recoveries 'error 3'
	sim set 2 older_nvlink_recoveries 5
	learn
	sim set 2 older_nvlink_recoveries 50
	observe && finds 1 'fail gpu.nvlink_errors gpu2'
}

@test "uncorrectable counts start from zero, are broken, and count once" {
	sim inject dimm-uncorrectable
	sim inject aer-fatal 2
	observe
	finds 1 'fail pci.aer switch' 'fail host.edac mc0/dimm1'
	says 'fatal PCIe errors: 1' reboot broken
	same "$(report -c '.findings[0].affects')" '["0000:4d:00.0"]'
	contains "$(report '.findings[1].message')" 'on CPU0_DIMM_A1'
	nhc clear
	observe && finds 0 'warn pci.aer switch' 'warn host.edac mc0/dimm1'
}

@test "a fatal error that only the root port counted fails" {
	write sys/bus/pci/devices/0000:40:01.0/aer_rootport_total_err_fatal 1
	check && finds 1 'fail pci.aer switch'
}

@test "a controller's totals are not added to its DIMMs', but stand in for them" {
	write "$DIMM/../ue_count" 3
	check && finds 0
	rm -r "$NODE/$DIMM/../dimm0" "${NODE:?}/$DIMM"
	check && finds 1 'fail host.edac mc0'
}

@test "machine checks in the log add up over runs, but not those from before the first" {
	storm() { for _ in $(seq "$1"); do sim log 'mce: [Hardware Error]: Machine check events logged'; done; }
	echo '{ "schema": 1, "entries": [ { "name": "logged_mce", "fail": 4 } ] }' >"$BATS_TEST_TMPDIR/counters.json"
	configure "counters.rules = $BATS_TEST_TMPDIR/counters.json"
	storm 5
	observe && finds 0 'warn host.mce'
	storm 3
	observe && finds 0 'warn host.mce'
	observe && finds 0
	storm 1
	observe && finds 1 'fail host.mce'
}

@test "a site can count what we do not, and its mistakes are named" {
	rules() { echo "{ \"schema\": 1, \"entries\": [ { \"name\": \"VL15_dropped\", $1 } ] }" >"$BATS_TEST_TMPDIR/counters.json"; }
	configure "counters.rules = $BATS_TEST_TMPDIR/counters.json"
	rules '"check": "ib.errors", "text": "dropped packets", "fail": 5'
	write $PORT/counters/VL15_dropped 0
	learn
	write $PORT/counters/VL15_dropped 5
	observe && finds 1 'fail ib.errors mlx5_2'
	rules '"check": "gpu.lost", "text": "x"'
	check && refused 'VL15_dropped: "check" is not one that reads counters'
	rules '"check": "ib.errors", "text": "x", "fial": 5'
	check && refused fial
}
