bin_PROGRAMS = gpu-nhc
gpu_nhc_SOURCES = \
	nhc/amend.c \
	nhc/baseline.c \
	nhc/catalog.c \
	nhc/check.c \
	nhc/clear.c \
	nhc/command.h \
	nhc/doctor.c \
	nhc/enforce.c \
	nhc/explain.c \
	nhc/gpus.c \
	nhc/job.c \
	nhc/job_text.c \
	nhc/main.c \
	nhc/output.c \
	nhc/pause.c \
	nhc/status.c \
	nhc/topo.c
gpu_nhc_LDADD = libcommon.a $(CORE_LIBS) $(CLI_LIBS)

install-exec-hook:
	cd $(DESTDIR)$(bindir) && rm -f gpu-nhc-healthcheck && $(LN_S) gpu-nhc gpu-nhc-healthcheck

uninstall-hook:
	rm -f $(DESTDIR)$(bindir)/gpu-nhc-healthcheck
