#!/usr/bin/env bats
# explain on the output of nccl-tests, rccl-tests and perftest.
load ../lib/explain

HEADER='#  size count type redop root time algbw busbw #wrong time algbw busbw #wrong'

# ranks HOST...: so many of each as RANKS says.
ranks() {
	local host local_rank rank=0
	for host; do
		for ((local_rank = 0; local_rank < ${RANKS:-8}; local_rank++, rank++)); do
			echo "#  Rank $rank Group 0 Pid 99 on $host device $local_rank [0x1$local_rank] NVIDIA H100 80GB HBM3"
		done
	done
}

opening() { echo '# Collective test starting: all_reduce_perf' && echo '# nThread 1 nGpus 8 minBytes 8 maxBytes 1073741824 step: 2(factor)' && ranks "$@"; }

# table BUSBW [WRONG]: at 1G, after a small size that drags the average down.
table() {
	echo "$HEADER"
	echo '  8 2 float sum -1 30.1 0.00 0.00 0 30.2 0.00 0.00 0'
	echo "  1073741824 268435456 float sum -1 4000.5 260.00 $1 ${2:-0} 4000.1 260.00 $1 0"
	echo '# Out of bounds values : 0 OK'
	echo '# Avg bus bandwidth    : 12.5'
}

figures() { report '.runs[] | [.ranks, (.hosts | length), .rows, .busbw_gb_s] | join(" ")'; }

@test "the largest size is judged, and not the footer's average" {
	explain "$(opening a && table 470.25)"
	finds 0
	same "$(figures)" '8 1 2 470.25'
	explain "$(opening a && table 140.00)"
	finds 1 'fail probe.sweep'
	survives_pasting "$(opening a && table 140.00)"
}

@test "no floor applies where NVLink was switched off, for that run alone" {
	explain "$(opening a && echo 'a:7:8 [0] NCCL INFO NCCL_P2P_LEVEL set by environment to LOC' && table 20.00)"
	finds 0
	explain "$(echo '$ NCCL_P2P_DISABLE=1 all_reduce_perf' && opening a && table 20.00 && opening a && table 21.00)"
	finds 1 'fail probe.sweep'
	says '21.0 GB/s'
}

@test "wrong values fail although the footer says OK" {
	explain "$(opening a && table 470.00 3)"
	finds 1 'fail probe.sweep'
	says wrong
}

@test "columns come from the header: no root and an error column, or more columns" {
	explain "$(opening a && echo '# size count type redop time algbw busbw error time algbw busbw error' &&
		echo ' 1073741824 268435456 float sum 4000 260.00 455.50 5e-07 4000 260.00 455.50 5e-07' && table 0 | tail -n 2)"
	same "$status $(figures)" '0 8 1 1 455.5'
	explain "$(opening a && echo "$HEADER timestamp" &&
		echo ' 1073741824 268435456 float sum -1 4000 260.00 455.50 0 4000 260.00 455.50 0 2026-01-02 03:04:05' && table 0 | tail -n 2)"
	same "$status $(figures)" '0 8 1 1 455.5'
}

@test "a launcher's labels, a log line inside a row, and lost line ends change nothing" {
	for edit in 's/^/[1,0]<stdout>:/' 's/^/ 0: /' \
		's/ -1 4000.5/ -1a:99:99 [0] NCCL INFO Connected all rings\n 4000.5/'; do
		explain "$({ opening a b && table 470.25; } | sed "$edit")"
		same "$edit $status $(figures)" "$edit 0 16 2 2 470.25"
	done
	explain "$({ opening a b && table 470.25; } | tr '\n' ' ')"
	same "$status $(figures)" '0 16 2 2 470.25'
}

@test "a new header ends an unfinished row" {
	explain "$(opening a && echo "${HEADER/\#wrong time/#wrong a b c d e f g h time}" &&
		echo " 8 2 float sum -1 $(seq -s ' ' 12)" && echo "$HEADER" && seq -s ' ' 5000 && table 470.25)"
	same "$status $(figures)" '0 8 1 2 470.25'
}

@test "rccl-tests' colons, longer addresses and marks on wrong figures are understood" {
	rccl() {
		echo '# nThreads: 1 nGpus: 8 nRanks: 1 minBytes: 8 maxBytes: 1073741824 step: 2(factor)'
		echo 'rccl-tests: Version develop:0123abc'
		ranks a | sed 's/ Group 0//; s/\[0x\(..\)\].*/[0000:\1:00.0] AMD Instinct MI300X/'
	}
	explain "$(rccl && table 318.50)"
	same "$status $(figures) $(report '.runs[].model')" '0 8 1 2 318.5 AMD Instinct MI300X'
	explain "$(rccl && table 318.50 '5*')"
	finds 1 'fail probe.sweep'
}

@test "the JSON of nccl-tests is judged like its table" {
	as_json() {
		jq -n --argjson busbw "$1" --argjson wrong "$2" '{ alg_bw: 260, bus_bw: $busbw, nwrong: $wrong } as $half | {
			nccl_version: 22800, args: ["./build/all_reduce_perf"],
			config: { maximum_bytes: 1073741824, devices: [range(8) |
				{ rank: ., hostname: "a", device_info: "NVIDIA H100 80GB HBM3" }] },
			results: [{ size: 1073741824, out_of_place: $half, in_place: $half }],
			out_of_bounds: { count: 0, okay: true } }'
	}
	explain "$(as_json 470.25 0)"
	same "$status $(figures) $(report '.runs[].test')" '0 8 1 1 470.25 all_reduce'
	for result in '140 0' '470 3'; do
		explain "$(as_json "${result% *}" "${result#* }")"
		finds 1 'fail probe.sweep'
	done
}

@test "a run that is cut short, a launcher's error and a lack of memory are unknown" {
	for text in "$(opening a b)" 'srun: error: Unable to create step for job 7: More processors requested than permitted' \
		"$(opening a && echo "a: Test CUDA failure common.cu:9 'out of memory'")"; do
		explain "$text"
		same "$status $(report .status)" '3 unknown'
	done
}

timeouts() {
	local rank
	echo "$1:99:99 [0] NCCL INFO Bootstrap : Using eth0:$3<0>"
	for rank in 0 1; do
		echo "$1:99:10$rank [$rank] transport/net_ib.cc:9 NCCL WARN NET/IB: Got completion from peer $2<4000> with status=12 opcode=0 len=0 vendor err 129 (Recv) localGid ::ffff:$3 remoteGids::ffff:$2 hca mlx5_$rank"
	done
}

@test "timeouts in both directions single out neither host, and name the HCAs" {
	explain "$(RANKS=2 opening a b && timeouts a 192.0.2.2 192.0.2.1 && timeouts b 192.0.2.1 192.0.2.2)"
	same "$status" 1
	says 'status 12'
	contains "$output" 'both directions'
	contains "$output" mlx5_1
}

transfer() {
	printf '%s\n' '   RDMA_Write BW Test' ' Dual-port : OFF   Device : mlx5_2' \
		" #bytes #iterations BW peak[$1/sec] BW average[$1/sec] MsgRate[Mpps]" "${@:2}"
}

@test "perftest's figure is the largest size's, in either unit" {
	explain "$(transfer Gb ' 2 5000 0.08 0.07 4.4' ' 65536 5000 392.10 391.50 0.74')"
	same "$status $(report '.runs[].gbit_s')" '0 391.5'
	explain "$(transfer MB ' 65536 5000 11920.93 11920.93 0.19')"
	same "$(report '.runs[].gbit_s')" 100
}

@test "perftest's failed completion fails, and a server that was not there is unknown" {
	explain "$(transfer Gb ' Completion with error at client' ' Failed status 12: wr_id 0 syndrom 0x81')"
	same "$status" 1
	says 'status 12'
	explain "Couldn't connect to 192.0.2.7:18515"
	same "$status" 3
}
