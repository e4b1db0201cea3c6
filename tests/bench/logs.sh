# shellcheck shell=bash
# Logs of 100 MB: the kernel's as dmesg prints it, and a job's.

# kernel_log_of XID_EVERY: one line in so many is an Xid, and the rest is a node's usual chatter.
kernel_log_of() {
	awk -v every="$1" 'BEGIN {
		kinds = split("audit: type=1400 audit(1700000000.123:%d): apparmor=\"STATUS\" operation=\"profile_load\" name=\"job\"|" \
			"Lustre: scratch-OST%04d-osc: Connection restored to 192.0.2.17@o2ib (at 192.0.2.17@o2ib)|" \
			"mlx5_core 0000:14:00.0 ib%d: Link up|" \
			"EXT4-fs (nvme0n1p%d): mounted filesystem with ordered data mode. Quota mode: none.|" \
			"python3[%d]: segfault at 8 ip 00007f3a1c2b4d10 sp 00007ffd3c9e8a40 error 4 in libc.so.6|" \
			"nvidia-uvm: Loaded the UVM driver, major device number %d.|" \
			"docker0: port %d(veth1a2b3c4) entered forwarding state|" \
			"perf: interrupt took too long (%d > 2500), lowering kernel.perf_event_max_sample_rate to 79000", usual, "|")
		xid = "NVRM: Xid (PCI:0000:%d:00): 13, pid=%d, name=train, Graphics SM Warp Exception on (GPC 1, TPC 0, SM 0): Out Of Range Address"
		for (n = 1; size < 100e6; n++) {
			text = n % every ? sprintf(usual[n % kinds + 1], n % 9973) : sprintf(xid, 10 + n % 8, n)
			line = sprintf("[%12.6f] %s", n / 7, text)
			size += length(line) + 1
			print line
		}
	}'
}

# job_log_of RANKS: as `srun -l` gathers it from PyTorch with NCCL_DEBUG=INFO, on hosts of 8 GPUs.
# Rank 517 uses an illegal address, and all the others time out.
job_log_of() {
	awk -v ranks="$1" '
	function say(rank, text,    line) { line = sprintf("%4d: %s", rank, text); size += length(line) + 1; print line }
	function nccl(rank, text) { say(rank, sprintf("gpu%03d:%d:%d [%d] NCCL INFO %s", rank / 8, 7000 + rank, 9000 + rank, rank % 8, text)) }
	BEGIN {
		for (r = 0; r < ranks; r++) {
			nccl(r, sprintf("Bootstrap : Using eth0:10.0.0.%d<0>", r / 8))
			nccl(r, sprintf("NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_1:1/IB [RO]; OOB eth0:10.0.0.%d<0>", r / 8))
			for (c = 0; c < 128; c++)
				nccl(r, sprintf("Channel %02d/0 : %d[%d] -> %d[%d] [send] via NET/IB/%d/GDRDMA", c % 32, r, r % 8, (r + 8) % ranks, r % 8, c % 8))
			nccl(r, sprintf("ncclCommInitRank comm 0x55d0c0de rank %d nranks %d cudaDev %d nvmlDev %d busId %d000 commId 0x1f - Init COMPLETE", r, ranks, r % 8, r % 8, 10 + r % 8))
		}
		for (step = 1; size < 99e6; step++)
			for (r = 0; r < ranks; r++)
				if (step % 4 == 0)
					say(r, sprintf("{\"step\": %d, \"loss\": %.4f, \"grad_norm\": %.3f, \"learning_rate\": 0.0003, \"epoch\": 0.01}", step, 9 / step, r / 999))
				else if (step % 4 == 1)
					say(r, sprintf("[rank%d]: iteration %d/50000 | consumed samples: %d | elapsed time per iteration (ms): 812.4 | lm loss: %.6E |", r, step, step * 2048, 9 / step))
				else
					say(r, sprintf("2026-03-04 09:%02d:%02d,%03d INFO [trainer.py:412] step %d loss %.4f tokens/s %d memory 61.2 GiB", step / 60, step % 60, r % 1000, step, 9 / step, 9000 + r))
		for (r = 0; r < ranks; r++) {
			say(r, sprintf("[rank%d]:[E304 %s ProcessGroupNCCL.cpp:616] [Rank %d] %s", r, r == 517 ? "09:40:00.100200300" : "09:50:00.100200300", r,
				r == 517 ? "Process group watchdog thread terminated with exception: CUDA error: an illegal memory access was encountered" \
				: "Watchdog caught collective operation timeout: WorkNCCL(SeqNum=88, OpType=ALLREDUCE) ran for 600012 milliseconds before timing out."))
			for (c = 0; c < 8; c++)
				say(r, sprintf("frame #%d: c10d::ProcessGroupNCCL::watchdogHandler() + 0x1d2 (0x7f3a1c2b4d10 in /opt/torch/lib/libtorch_cuda.so)", c))
		}
		for (r = 0; r < ranks; r += 8) printf "srun: error: gpu%03d: tasks %d-%d: Aborted\n", r / 8, r, r + 7
	}'
}
