# A machine with the host's /usr, and the devices that `equip` makes GPUs and a NIC of.
load qemu

# The guest sees them, and the BMC, only once a test has loaded their drivers.
make_disks() {
	truncate -s 16M "$VM/ext4" && mkfs.ext4 -q "$VM/ext4" &&
		truncate -s 300M "$VM/xfs" && mkfs.xfs -q "$VM/xfs"
}

boot() {
	make_root
	cp -a /etc/{alternatives,ld.so.cache,libibverbs.d,mke2fs.conf} "$VM/root/etc"
	install "$SRCDIR/tests/vm/equip" "$VM/root/opt"
	echo 'int main(void) { return *(volatile int *)0; }' | cc -x c -o "$VM/root/opt/crash" -
	pack "$VM/root" .
	make_disks || return
	# shellcheck disable=SC2046 # each gives two words
	start_machine -cpu Skylake-Server -m 1024 -global ICH9-LPC.acpi-pci-hotplug-with-bridge-support=off \
		$(shared usr /usr ,readonly=on) $(shared kernel "$KERNEL" ,readonly=on) \
		-device pcie-root-port,id=port0,chassis=1,addr=0x10 -device e1000e,id=gpu0,bus=port0,romfile= \
		-device pcie-root-port,id=port1,chassis=2,addr=0x11 -device e1000e,id=gpu1,bus=port1,romfile= \
		-device ipmi-bmc-sim,id=bmc -device isa-ipmi-kcs,bmc=bmc \
		-drive "if=none,id=ext4,format=raw,cache=unsafe,file=$VM/ext4" \
		-device nvme,id=disk,drive=ext4,serial=S1,addr=0x12 \
		-drive "if=none,id=xfs,format=raw,cache=unsafe,file=$VM/xfs" -device virtio-blk-pci,drive=xfs,addr=0x13 &&
		guest equip
}
