bin_PROGRAMS = gpu-nhc
gpu_nhc_SOURCES = \
	nhc/acceptance/acceptance.h \
	nhc/acceptance/html.c \
	nhc/acceptance/html.h \
	nhc/acceptance/json.c \
	nhc/acceptance/launch.c \
	nhc/acceptance/outliers.c \
	nhc/acceptance/page.c \
	nhc/acceptance/plot.c \
	nhc/acceptance/results.c \
	nhc/acceptance/run.c \
	nhc/acceptance/step.c \
	nhc/acceptance/table.c \
	nhc/amend.c \
	nhc/baseline.c \
	nhc/catalog.c \
	nhc/check.c \
	nhc/clear.c \
	nhc/command.h \
	nhc/config.c \
	nhc/config_check.c \
	nhc/config_check.h \
	nhc/doctor.c \
	nhc/enforce.c \
	nhc/explain.c \
	nhc/fleet.c \
	nhc/fleet/allocation.c \
	nhc/fleet/allocation.h \
	nhc/fleet/baseline.c \
	nhc/fleet/compare.c \
	nhc/fleet/drain.c \
	nhc/fleet/figures.c \
	nhc/fleet/fleet.h \
	nhc/fleet/gather.c \
	nhc/fleet/history.c \
	nhc/fleet/history.h \
	nhc/fleet/history_jobs.c \
	nhc/fleet/history_json.c \
	nhc/fleet/history_parts.c \
	nhc/fleet/history_text.c \
	nhc/fleet/majority.c \
	nhc/fleet/majority.h \
	nhc/fleet/members.c \
	nhc/fleet/rail_group.c \
	nhc/fleet/rail_group.h \
	nhc/fleet/rank.c \
	nhc/fleet/rank.h \
	nhc/fleet/rank_step.c \
	nhc/fleet/remarks.c \
	nhc/fleet/reports.c \
	nhc/fleet/status.c \
	nhc/fleet/summary.c \
	nhc/fleet/sweep.c \
	nhc/fleet/worklist.c \
	nhc/fleet/worklist.h \
	nhc/fleet/worklist_commands.c \
	nhc/fleet/worklist_table.c \
	nhc/gpus.c \
	nhc/import/arguments.c \
	nhc/import/checks.c \
	nhc/import/files.c \
	nhc/import/hardware.c \
	nhc/import/import.h \
	nhc/import/line.c \
	nhc/import/match.c \
	nhc/import/match.h \
	nhc/import/merge.c \
	nhc/import/nhc_conf.c \
	nhc/import/print.c \
	nhc/import/programs.c \
	nhc/import/scripts.c \
	nhc/import/sections.c \
	nhc/import/shell_words.c \
	nhc/import/shell_words.h \
	nhc/import/translate.h \
	nhc/import/variables.c \
	nhc/import_nhc.c \
	nhc/job.c \
	nhc/job_text.c \
	nhc/main.c \
	nhc/node_name.c \
	nhc/node_name.h \
	nhc/options.c \
	nhc/options.h \
	nhc/output.c \
	nhc/pause.c \
	nhc/probe.c \
	nhc/self.c \
	nhc/status.c \
	nhc/ticket/archive.c \
	nhc/ticket/attachments.c \
	nhc/ticket/summary.c \
	nhc/ticket/ticket.h \
	nhc/topo.c \
	nhc/watch.c
nodist_gpu_nhc_SOURCES = nhc/train_step.c
gpu_nhc_LDADD = libcommon.a $(CORE_LIBS) $(CLI_LIBS)

EXTRA_DIST += common/load/train_step.py
CLEANFILES += nhc/train_step.c

nhc/train_step.c: conf/embed common/load/train_step.py
	$(AM_V_GEN)$(MKDIR_P) nhc && \
	(cd $(srcdir) && $(SHELL) conf/embed common/load/train_step.py) >$@.new && mv $@.new $@

install-exec-hook:
	cd $(DESTDIR)$(bindir) && rm -f gpu-nhc-healthcheck && $(LN_S) gpu-nhc gpu-nhc-healthcheck

uninstall-hook:
	rm -f $(DESTDIR)$(bindir)/gpu-nhc-healthcheck
