# shellcheck shell=bash
# Kernel logs of 100 MB, as dmesg prints them.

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
