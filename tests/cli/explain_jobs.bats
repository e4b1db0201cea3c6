#!/usr/bin/env bats
# explain on a job's log: who failed first, and whose fault it was.
load ../lib/explain
load ../lib/smi

ECC='RuntimeError: CUDA error: uncorrectable ECC error encountered'
OOM='torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.'
RETRIES='transport/net_ib.cc:2 NCCL WARN NET/IB: Got completion from peer 192.0.2.1<5> with status=12 opcode=0 len=0'

# Rank R runs on host n(R/2), on the GPU at bus 1(R%2).
starts() {
	for rank in {0..5}; do
		echo "n$((rank / 2)):7$rank:8$rank [$((rank % 2))] NCCL INFO comm 0x1 rank $rank nranks 6" \
			"cudaDev $((rank % 2)) nvmlDev 0 busId 1$((rank % 2))000 commId 0x2 - Init COMPLETE"
	done
}

time_out() { printf '[rank%d]:[E304 09:20:00.000000000 ProcessGroupNCCL.cpp:1] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=8)\n' "$@"; }

# blames 'EXIT_STATUS CAUSE RANK NODE WAITED'
blames() { same "$status $(report '.job | "\(.cause) \(.rank) \(.node) \(.waited)"')" "$1"; }

@test "each library's errors point to the hardware, the network or the program, or cannot be told" {
	while IFS='|' read -r wanted line; do
		explain "[rank2]: $line"
		same "$line: $(report '"\(.status) \(.job.cause) \(.job.rank)"')" "$line: $wanted 2"
	done <<-END
		fail hardware|$ECC
		fail hardware|CUDA_ERROR_NVLINK_UNCORRECTABLE: at step 9
		fail hardware|HW Exception by GPU node-3 (Agent handle: 0x1) reason :ECC
		fail hardware|x.py:9: UserWarning: CUDA initialization: Error 802: system not yet initialized
		fail hardware|pynvml.NVMLError_GpuIsLost: GPU is lost
		fail network|NET/IB : Got completion with error 12, opcode 1, len 0, vendor err 129
		fail network|NCCL WARN NET/OFI Request 0x7f completed with error. RC: 5. Error: 15
		fail network|NCCL WARN NET/IB : mlx5_1:1 Got async event : port error
		fail network|[n1:77:0:77] ib_mlx5_log.c:1 Transport retry count exceeded on mlx5_2:1/IB (synd 0x15)
		fail network|MPIDI_OFI_handle_cq_error(9): OFI poll failed (ofi_events.c:9:Input/output error - UNDELIVERABLE)
		fail network|MPIDI_OFI_handle_cq_error(9): OFI poll failed (ofi_events.c:9:transport retry counter exceeded)
		warn program|$OOM
		warn program|RuntimeError: HIP out of memory. Tried to allocate 1.00 GiB
		warn program|NCCL WARN Cuda failure 700 'an illegal memory access was encountered'
		warn program|Memory access fault by GPU node-4 (Agent handle: 0x1) on address (nil). Reason: Unknown.
		warn program|RuntimeError: CUDA error: device-side assert triggered
		warn program|NCCL WARN Duplicate GPU detected : rank 2 and rank 0 both on CUDA device 1b000
		warn program|KeyError: 'loss'
		unknown unknown|RuntimeError: CUDA error: unspecified launch failure
		unknown unknown|RuntimeError: HIP error: something that nobody has seen
		unknown unknown|HW Exception by GPU node-1 (Agent handle: 0x1) reason :GPU Hang
		unknown unknown|NCCL WARN Failed to bind NVLink SHARP (NVLS) Multicast memory of size 2 : CUDA error 401
		unknown unknown|NCCL WARN nvmlDeviceGetHandleByIndex(3) failed: Unknown Error
		unknown unknown|:0:rocdevice.cpp:1: 2 us: Callback: Queue 0x7f aborting with error : HSA_STATUS_ERROR: x
		unknown unknown|MPIDI_OFI_handle_cq_error(9): OFI poll failed (ofi_events.c:9:Input/output error - CANCELED)
		unknown unknown|OSError: [Errno 116] Stale file handle
		unknown unknown|torch.distributed.DistStoreError: Timed out after 601 seconds waiting for clients.
		unknown unknown|RuntimeError: NCCL communicator was aborted on rank 2.
	END
}

@test "an error that has a rule of its own gets that rule's advice, and its neighbours do not" {
	explain 'NCCL WARN Failed to bind NVLink SHARP (NVLS) Multicast memory of size 2 : CUDA error 401'
	contains "$(report .job.advice)" NCCL_NVLS_ENABLE=0
	explain 'NCCL WARN nvmlDeviceGetHandleByIndex(3) failed: Unknown Error'
	contains "$(report .job.advice)" CUDA_VISIBLE_DEVICES
	explain "[rank1]:     handle = pynvml.nvmlDeviceGetHandleByIndex(3)
[rank1]: KeyError: 'loss'"
	blames '0 program 1 null 0'
}

@test "UCX's heading names the host" {
	explain '[n7:77   :0:77] ib_mlx5_log.c:1 Transport retry count exceeded on mlx5_2:1/IB (synd 0x15)'
	blames '1 network null n7 0'
}

@test "the rank that failed is told from those that waited, wherever its line stands" {
	explain "$(starts && time_out 0 1 2 && echo "[rank3]: $ECC" && time_out 4 5)"
	blames '1 hardware 3 n1 5'
	same "$(report -c '.findings[] | [.check, .node, .pci, .action]')" '["job.log","n1","0000:11:00.0","reset_gpu"]'
	survives_pasting "$(starts && time_out 0 && echo "[rank3]: $ECC")"
	explain "$(starts && echo "[rank0]: $OOM" && echo "[rank5]: $ECC")"
	blames '1 hardware 5 n2 0'
	explain "[rank1]: 2026-03-04 09:00:09 $OOM
[rank4]: 2026-03-04 09:00:01 $OOM"
	blames '0 program 4 null 0'
}

@test "a timeout alone is unknown, and names the rank that said nothing" {
	explain "$(starts && time_out 0 1 2 3 5)"
	blames '3 unknown 0 n0 4'
	same "$(report -c '.job.silent | [.count, .rank, .node]')" '[1,4,"n2"]'
	explain "$(time_out 1 && echo '[rank1]: RuntimeError: the step failed')"
	blames '3 unknown 1 null 0'
	explain "$(time_out 1 && echo 'RuntimeError: the engine is dead')"
	blames '3 unknown 1 null 0'
}

@test "the peers of a dead rank do not blame the network, unless it failed well before" {
	explain "$(starts && echo "n0:70:80 [0] $RETRIES" && echo "[rank3]: $OOM")"
	finds 0 'warn job.log'
	blames '0 program 3 n1 1'
	explain "$(starts && echo "[rank3]: 2026-03-04 09:05:00 $OOM" && echo "[2026-03-04 09:00:00] n2:75:85 [1] $RETRIES")"
	finds 1 'fail probe.rdma'
	blames '1 network 5 n2 0'
}

@test "the host comes from a label, srun or torchrun, and torchrun's root cause is not believed" {
	explain "n7: [rank9]: $ECC"
	blames '1 hardware 9 n7 0'
	explain " 9: [rank9]: $ECC
srun: error: n4: tasks 8-9,11: Exited with exit code 1"
	blames '1 hardware 9 n4 0'
	explain "[rank1]: $ECC
torch.distributed.elastic.multiprocessing.errors.ChildFailedError:
srun: error: n4: task 1: Exited with exit code 1"
	blames '1 hardware 1 null 0'
	explain '[default0]:RuntimeError: [gloo/transport/tcp/pair.cc:1] Connection closed by peer [192.0.2.1]:9
[default1]:ValueError: no such column
  host      : n3
  rank      : 5 (local_rank: 1)
Root Cause (first observed failure):
  host      : n3
  rank      : 4 (local_rank: 0)'
	blames '0 program 5 n3 1'
}

@test "other text in a job's log does not make it ok" {
	for text in "$(smi_node)" '[   12.000001] eth0: link up' 'GPU 0: NVIDIA H200 (UUID: GPU-1)' \
		$'pid, process_name\n7, python' $'name, memory.total\nNVIDIA H200, 143771 MiB'; do
		explain "$text
$ECC, at step 3"
		finds 1 'fail job.log'
	done
	explain "[Wed Mar  4 09:00:00 2026] $ECC"
	finds 1 'fail job.log'
	explain "[   12.000001] audit: name=\"$ECC\""
	finds 0
	explain "$(smi_node && echo 'srun: error: n1: task 0: Exited with exit code 1')"
	finds 3 'unknown job.log'
	explain '[rank0]: step 1 loss 2.5'
	finds 3 'unknown job.log'
}

@test "a date or the word kernel within a program's line does not make it the kernel's" {
	explain 'MPICH ERROR [Rank 130] [job id 7.0] [Wed Mar  4 09:00:00 2026] [nid0012] - Abort(1): Fatal error in PMPI_Wait'
	blames '3 unknown 130 nid0012 0'
	explain "RuntimeError: in the fused kernel: uncorrectable ECC error encountered"
	finds 1 'fail job.log'
	for text in 'solver stopped [Wed Mar  4 09:00:00 2026] FATAL no convergence' \
		'[worker 3] [  12.000001] ERROR in step 9' 'ERROR: [Wed Mar  4 09:00:00 2026] no input' \
		'Failed to launch the kernel: 9'; do
		explain "$(smi_node && echo "$text")"
		finds 0 'warn input.unread'
	done
	for heading in 'old/dmesg.txt:17:[   12.000001]' 'messages-1:Mar  4 09:00:00 n1 kernel:' '<6>[   12.000001]' \
		'Wed 2026-03-04 09:00:00 UTC n1 kernel:' '1772614800.000001 n1 kernel:' 'Mar  4 09:00:00 n1 kern.err kernel:'; do
		explain "$heading usb 1-1: Failed to suspend"
		same "$heading $status $(report '"\(.status) \(.input.unread_lines)"')" "$heading 0 ok 0"
	done
}

@test "a quote that is cut says so" {
	explain "$ECC $(seq -s ' ' 100)"
	[[ $(report .job.quote) == "$ECC 1 2 "*... ]]
	explain "$ECC"
	same "$(report .job.quote)" "$ECC"
}

@test "our own line in a hung job's output names the host, where the ranks only time out" {
	told='slurmstepd-n1: error: gpu-nhc: on n2 during this job: gpu1 Xid 79, fell off the bus (0000:23:00.0).'
	explain "$(echo "$told The hardware is to blame, not you. If the job hangs, cancel it." && time_out 0 1)"
	blames '1 hardware null n2 2'
	explain "$(echo "$told Your program is to blame; the GPU is healthy." && time_out 0 1)"
	same "$status" 3
}

@test "a job may have a file for each rank" {
	echo 'step 1' >0.log
	printf '%s\n' 'step 1' "[rank1]: $OOM" >1.log
	explain_files 0.log 1.log
	same "$status $(report -c '.job | [.file, .line]')" '0 ["1.log",2]'
}

@test "nothing is lost in a long log, and 1,024 ranks take one screen" {
	chatter() { seq -f '2026-03-04 09:00:00 INFO step %g' 500; }
	explain "$(chatter && smi_gpu 5D | sed -n '/Remapped Rows/,/Failure/{s/Occurred : No/Occurred : Yes/;p}' &&
		chatter && echo '2026-03-04 09:00:00 INFO NVRM: Xid (PCI:0000:13:00): 79, gone' &&
		chatter && echo "2026-03-04 09:00:00 INFO $OOM")"
	finds 1 'fail gpu.xid gpu' 'fail gpu.remap_failed gpu' 'warn job.log'
	same "$(report .input.unread_lines)" 1500
	{ time_out {1..1023} && echo "[rank0]: $ECC"; } >job.log
	run -1 "$BUILDDIR/gpu-nhc" explain -c empty.conf job.log
	contains "$output" '1023 only timed out'
	((${#lines[@]} < 20))
}
