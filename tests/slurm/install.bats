#!/usr/bin/env bats
# The product as a site gets it: built from the distributed sources, installed under a prefix,
# and enabled with the installed snippets alone.
load ../lib/installed

@test "installed under a prefix, it does the main job with no arguments anywhere" {
	prefix=$CLUSTER/opt
	unset MAKEFLAGS
	mapfile -t slurm < <("$BUILDDIR/config.status" --config | grep -o -- "--with-slurm=[^' ]*")
	make -s -C "$BUILDDIR" distdir distdir="$PWD/source"
	(cd source && autoreconf -i && ./configure -q --prefix="$prefix" "${slurm[@]}" CFLAGS=-O0 &&
		make -s -j2 && make -s install DESTDIR="$PWD/../staged") >build.log 2>&1 || { cat build.log && false; }
	same "$(cd staged && find . ! -type d ! -name '*.md' | sed "s|^\.$prefix/||" | LC_ALL=C sort | xargs)" \
		"$(echo bin/gpu-nhc{,-healthcheck} lib/slurm/spank_gpu_nhc.so lib/systemd/system/gpu-nhc{-watch.service,.service,.timer} \
			libexec/gpu-nhc/gpu-nhc-job share/bash-completion/completions/gpu-nhc \
			share/gpu-nhc/{alerts.yml,catalog.json,counters.json,gpu-nhc.{conf.example,nhc}} \
			share/gpu-nhc/{grafana-dashboard.json,{job,kernel}-rules.json,notify-chat} \
			share/gpu-nhc/{platforms.json,{plugstack,slurm}.conf.example} \
			share/man/{man5/gpu-nhc.conf.5,man8/{gpu-nhc{-healthcheck,},spank_gpu_nhc}.8})"
	same "$(cd "staged$prefix/share/doc/gpu-nhc" && echo [a-z]*.md | sed 's/ *README.md//')" "$(cd "$SRCDIR/docs" && echo *.md)"
	mv "staged$prefix" "$prefix"
	does_the_main_job "$prefix"/share/gpu-nhc{/plugstack.conf.example,} "$prefix/etc/gpu-nhc"
}
