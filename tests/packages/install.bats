#!/usr/bin/env bats
# make check-packages: the Debian packages and the RPMs, installed, enabled and removed.
load ../lib/installed

PACKAGES=$BUILDDIR/packages

before_start() { [[ -n ${IN_OVERLAY:-} ]]; }
release() { sinfo --version | grep -Eo '[0-9]+\.[0-9]+' | head -n 1; }
slurm_settings() { find /etc/slurm /etc/systemd/system -exec stat -c '%n %Y' {} +; }

# installs COMMAND...
installs() {
	local before
	before=$(slurm_settings)
	"$@"
	same "$(slurm_settings)" "$before"
	does_the_main_job "/usr/lib/gpu-nhc/slurm-$(release)/plugstack.conf" /usr/share/gpu-nhc /etc/gpu-nhc
	run -0 gpu-nhc doctor --node n1
}

# Though the link and HealthCheckProgram still name what has gone.
slurm_still_works() {
	[[ ! -e /usr/bin/gpu-nhc && -L $CLUSTER/plugstack.conf.d/gpu-nhc.conf ]]
	stop_daemon n1 && start_daemon n1 slurmd -D -N n1
	same "$(timeout 60 srun --nodelist=n1 --gres=gpu:1 echo ran)" ran
	wait_until 30 node_is n1 idle
}

@test "the Debian packages" {
	installs dpkg --install "$PACKAGES"/gpu-nhc{,-spank-"$(release)"}_*.deb
	dpkg --remove gpu-nhc "gpu-nhc-spank-$(release)"
	slurm_still_works
}

@test "the RPMs" {
	rpm=(rpm --nodeps --dbpath /var/tmp/rpm)
	installs "${rpm[@]}" --install "$PACKAGES"/gpu-nhc{,-spank-"$(release)"}-[0-9].*.rpm
	"${rpm[@]}" --erase gpu-nhc "gpu-nhc-spank-$(release)"
	slurm_still_works
}

@test "every file of the plugin's package is named for its release, so that two fit side by side" {
	files=$(dpkg-deb --fsys-tarfile "$PACKAGES/gpu-nhc-spank-$(release)"_*.deb | tar --list | grep -v '/$')
	contains "$files" spank_gpu_nhc.so
	run ! grep -vF -- "-$(release)/" <<<"$files"
}

@test "with the plugin alone, as on a login node, jobs are submitted and run" {
	dpkg --install "$PACKAGES/gpu-nhc-spank-$(release)"_*.deb
	echo "include /usr/lib/gpu-nhc/slurm-$(release)/plugstack.conf" >"$CLUSTER/plugstack.conf"
	same "$(timeout 60 srun --gpu-check=deep --gres=gpu:1 echo ran)" ran
}
