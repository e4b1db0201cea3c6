# A machine with the host's /usr, and the devices that `equip` makes GPUs and a NIC of.
load qemu

boot() {
	make_root
	cp -a /etc/{alternatives,ld.so.cache,libibverbs.d,mke2fs.conf} "$VM/root/etc"
	install "$SRCDIR/tests/vm/equip" "$VM/root/opt"
	echo 'int main(void) { return *(volatile int *)0; }' | cc -x c -o "$VM/root/opt/crash" -
	pack "$VM/root" .
	# shellcheck disable=SC2046 # each gives two words
	start_machine -cpu Skylake-Server -m 1024 -global ICH9-LPC.acpi-pci-hotplug-with-bridge-support=off \
		$(shared usr /usr ,readonly=on) $(shared kernel "$KERNEL" ,readonly=on) \
		-device pcie-root-port,id=port0,chassis=1,addr=0x10 -device e1000e,id=gpu0,bus=port0,romfile= \
		-device pcie-root-port,id=port1,chassis=2,addr=0x11 -device e1000e,id=gpu1,bus=port1,romfile= &&
		guest equip
}
