dist_doc_DATA = README.md CHANGELOG.md \
	docs/acceptance.md \
	docs/architecture.md docs/catalogue.md docs/chassis.md docs/checks.md docs/commands.md \
	docs/compatibility.md docs/fleet-history.md docs/fleet-status.md \
	docs/config.md docs/counters.md docs/draining.md docs/explain.md docs/fleet.md docs/glossary.md \
	docs/gpu-kit.md docs/install.md \
	docs/jobs.md docs/kernel-log.md docs/lbnl-nhc.md docs/load-tests.md docs/metrics.md docs/performance.md \
	docs/platforms.md docs/plugin.md docs/probes.md docs/procedures.md docs/roll-out.md docs/runbook.md \
	docs/running-jobs.md docs/site-scripts.md docs/your-job.md
man_MANS = gpu-nhc.8 gpu-nhc-healthcheck.8 gpu-nhc.conf.5 spank_gpu_nhc.8
EXTRA_DIST += build-aux/markdown-to-man.awk
CLEANFILES += $(man_MANS)

TO_MAN = $(AWK) -f $(srcdir)/build-aux/markdown-to-man.awk -v file=$@ -v version=$(VERSION) -v pages='$(docdir)'

$(man_MANS): build-aux/markdown-to-man.awk Makefile

gpu-nhc.8: docs/commands.md
	$(AM_V_GEN)$(TO_MAN) -v summary='keep Slurm jobs off broken GPU nodes' \
		-v synopsis='`gpu-nhc` COMMAND [OPTION]...' $(srcdir)/docs/commands.md >$@

gpu-nhc-healthcheck.8:
	$(AM_V_GEN)echo '.so man8/gpu-nhc.8' >$@

gpu-nhc.conf.5: docs/config.md
	$(AM_V_GEN)$(TO_MAN) -v summary='what gpu-nhc expects of a node, and what it may do' \
		-v synopsis='`$(sysconfdir)/gpu-nhc/gpu-nhc.conf`' $(srcdir)/docs/config.md >$@

spank_gpu_nhc.8: docs/plugin.md
	$(AM_V_GEN)$(TO_MAN) -v summary='Slurm plugin that checks the GPUs of each job' \
		-v synopsis='`required spank_gpu_nhc.so` [ARGUMENT]...' $(srcdir)/docs/plugin.md >$@
