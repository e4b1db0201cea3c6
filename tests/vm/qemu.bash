# One virtual machine for the test file, with Debian's kernel and the programs as they were built.
# Whoever loads this defines `boot`.
load ../lib/report

PATH=$PATH:/usr/sbin:/sbin
VM=$BATS_FILE_TMPDIR
KERNEL=${VM_KERNEL:-$BUILDDIR/vm-kernel}

# The guest's files, in $VM/root, but for /usr.
make_root() {
	local root=$VM/root module count=10
	mkdir -p "$root"/{dev,etc,kernel,modules,opt,proc,run,share,sys,tmp,usr,var}
	for folder in bin sbin lib lib64; do ln -s "usr/$folder" "$root/$folder"; done
	install "$(command -v busybox)" "$SRCDIR/tests/vm/init" "$root"
	install "$BUILDDIR"/{gpu-nhc,gpu-nhc-job,tests/sim/nvml.so} "$root/opt"
	for module in $(modprobe --dirname "$KERNEL" --set-version "$(basename "$KERNEL"/lib/modules/*)" \
		--show-depends --all virtio_pci 9pnet_virtio 9p | awk '$1 == "insmod" && !seen[$2]++ { print $2 }'); do
		xz --decompress --stdout --force "$module" >"$root/modules/$count"
		count=$((count + 1))
	done
}

# pack FOLDER FIND_ARGUMENT...: add files to the initramfs.
pack() { (cd "$1" && find "${@:2}" | cpio --quiet --create --format=newc --owner=0:0) >>"$VM/initramfs"; }

shared() { echo "-virtfs local,path=$2,mount_tag=$1,security_model=none,multidevs=remap${3:-}"; }

# start_machine QEMU_OPTION...: it has no network. Emulated, as CI may have no KVM, and machine checks
# cannot be injected alike under every hypervisor.
start_machine() {
	mkdir "$VM/share" && mkfifo "$VM"/{line,monitor}.{in,out}
	# shellcheck disable=SC2046 # it gives two words
	qemu-system-x86_64 -accel tcg -M q35 -smp 2 -nodefaults -nic none -display none -no-reboot \
		-kernel "$KERNEL/vmlinuz" -initrd "$VM/initramfs" \
		-append 'console=ttyS0 quiet panic=-1 printk.devkmsg=on' \
		-serial "file:$VM/console" -serial "pipe:$VM/line" -monitor "pipe:$VM/monitor" \
		$(shared share "$VM/share") "$@" &>"$VM/qemu.log" 3>&- &
	echo $! >"$VM/pid"
	same "$(answer)" ready
}

# The guest's next line, unless it dies or stays silent.
answer() {
	local line
	for _ in {1..150}; do
		read -r -t 2 line <>"$VM/line.out" && echo "$line" && return 0
		kill -0 "$(<"$VM/pid")" || break
	done
	return 1
}

show_console() { grep -v TCG "$VM/qemu.log" || true; tail -n 60 "$VM/console"; }

# guest SHELL_CODE: with its output and exit status.
guest() {
	local name=${EPOCHREALTIME//[^0-9]/} code
	echo "$*" >"$VM/share/$name"
	echo "$name" 1<>"$VM/line.in"
	code=$(answer) || { show_console >&2; return 1; }
	cat "$VM/share/$name.out" && cat "$VM/share/$name.err" >&2
	return "$code"
}

monitor() { echo "$*" 1<>"$VM/monitor.in"; }

# await SHELL_CODE: until it succeeds in the guest.
await() { guest "for _ in {1..150}; do if $1; then exit; fi; sleep 0.2; done; exit 1"; }

setup_file() { boot || { show_console && return 1; }; }
teardown_file() { kill "$(<"$VM/pid")"; }
