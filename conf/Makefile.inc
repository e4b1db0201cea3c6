TABLES = conf/catalog.json conf/counters.json conf/job-rules.json conf/kernel-rules.json conf/platforms.json

# The tables are for reference only, as they are compiled in. Installing never touches a site's
# config, and enables nothing.
dist_pkgdata_DATA = $(TABLES) conf/alerts.yml conf/gpu-nhc.conf.example conf/grafana-dashboard.json
dist_pkgdata_SCRIPTS = conf/notify-chat
pkgdata_DATA = conf/gpu-nhc.nhc conf/slurm.conf.example
dist_systemdunit_DATA = conf/gpu-nhc.timer
systemdunit_DATA = conf/gpu-nhc.service conf/gpu-nhc-watch.service
if HAVE_SLURM
pkgdata_DATA += conf/plugstack.conf.example
endif
completiondir = $(datadir)/bash-completion/completions
completion_DATA = conf/gpu-nhc

FILLED_IN = conf/gpu-nhc.nhc conf/gpu-nhc.service conf/gpu-nhc-watch.service \
	conf/plugstack.conf.example conf/slurm.conf.example
EXTRA_DIST += conf/completion.bash conf/embed conf/gpu-nhc.nhc.in conf/gpu-nhc.service.in \
	conf/gpu-nhc-watch.service.in conf/plugstack.conf.in conf/slurm.conf.in
CLEANFILES += conf/builtin.c conf/gpu-nhc $(FILLED_IN)

conf/builtin.c: conf/embed $(TABLES)
	$(AM_V_GEN)$(MKDIR_P) conf && \
	(cd $(srcdir) && $(SHELL) conf/embed $(TABLES)) >$@.new && mv $@.new $@

conf/gpu-nhc: conf/completion.bash
	$(AM_V_GEN)$(MKDIR_P) conf && cp $(srcdir)/conf/completion.bash $@ && chmod u+w $@

$(FILLED_IN): Makefile conf/gpu-nhc.nhc.in conf/gpu-nhc.service.in conf/gpu-nhc-watch.service.in \
		conf/plugstack.conf.in conf/slurm.conf.in
	$(AM_V_GEN)$(MKDIR_P) conf && name=$@ && \
	sed -e 's|[@]bindir@|$(bindir)|' -e 's|[@]spankdir@|$(spankdir)|' $(srcdir)/$${name%.example}.in >$@

install-data-local:
	$(MKDIR_P) $(DESTDIR)$(sysconfdir)/gpu-nhc/conf.d
