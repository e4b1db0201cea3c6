#!/usr/bin/env bats
# The product as a site gets it: built from the distributed sources, installed under a prefix,
# and enabled with the installed snippets alone.
load ../lib/slurm

@test "installed under a prefix, it does the main job with no arguments anywhere" {
	prefix=$CLUSTER/opt
	unset MAKEFLAGS
	mapfile -t slurm < <("$BUILDDIR/config.status" --config | grep -o -- "--with-slurm=[^' ]*")
	make -s -C "$BUILDDIR" distdir distdir="$PWD/source"
	(cd source && autoreconf -i && ./configure -q --prefix="$prefix" "${slurm[@]}" CFLAGS=-O0 &&
		make -s -j2 && make -s install DESTDIR="$PWD/../staged") >build.log 2>&1 || { cat build.log && false; }
	same "$(cd staged && find . ! -type d | sed "s|^\.$prefix/||" | LC_ALL=C sort | xargs)" \
		"$(echo bin/gpu-nhc{,-healthcheck} lib/slurm/spank_gpu_nhc.so libexec/gpu-nhc/gpu-nhc-job \
			share/gpu-nhc/{catalog.json,counters.json,gpu-nhc.conf.example,kernel-rules.json,platforms.json} \
			share/gpu-nhc/{plugstack,slurm}.conf.example)"
	mv "staged$prefix" "$prefix"
	cp "$CLUSTER/gpu-nhc.conf" "$prefix/etc/gpu-nhc"
	cp "$prefix/share/gpu-nhc/plugstack.conf.example" "$CLUSTER/plugstack.conf"

	simnode inject n1 gpu-lost 1
	submit --gres=gpu:1
	ran_on n2
	drained n1 'gpu-nhc: gpu1 lost'

	enable_health_program "$(sed -n 's/^HealthCheckProgram=//p' "$prefix/share/gpu-nhc/slurm.conf.example")" 2
	simnode repair n1 gpu-lost 1
	wait_until 60 node_is n1 idle
}
