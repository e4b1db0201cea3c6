pkglibexec_PROGRAMS = gpu-nhc-job
gpu_nhc_job_SOURCES = spank/job_cgroup.c spank/job_cgroup.h spank/worker.c spank/worker.h
gpu_nhc_job_LDADD = libcommon.a $(CORE_LIBS)

EXTRA_DIST += spank/plugin.map

plugin_sources = \
	spank/hooks.h \
	spank/job.c \
	spank/job_cgroup.c \
	spank/job_cgroup.h \
	spank/launch.c \
	spank/launch.h \
	spank/option.c \
	spank/plugin.c \
	spank/step.c \
	common/base/deadline.c \
	common/base/error.c \
	common/base/hostlist.c \
	common/base/path_walk.c \
	common/base/text.c \
	common/base/trust.c \
	common/config/files.c \
	common/config/plugin_arguments.c \
	common/config/salvage.c \
	common/config/syntax.c \
	common/model/check_level.c \
	common/model/response.c
# Slurm's own processes load it, so it gets no sanitizers.
plugin_cflags = $(COMMON_CFLAGS) -fPIC
plugin_ldflags = $(LINKER_FLAGS) -shared -Wl,-z,now -Wl,--version-script=$(srcdir)/spank/plugin.map

# Built as a program, so that one loadable file needs no libtool.
if HAVE_SLURM
spank_PROGRAMS = spank_gpu_nhc.so
spank_gpu_nhc_so_SOURCES = $(plugin_sources)
spank_gpu_nhc_so_CPPFLAGS = $(AM_CPPFLAGS) $(SLURM_CPPFLAGS)
spank_gpu_nhc_so_CFLAGS = $(plugin_cflags)
spank_gpu_nhc_so_LDFLAGS = $(plugin_ldflags)
spank_gpu_nhc_so_LDADD =
EXTRA_spank_gpu_nhc_so_DEPENDENCIES = spank/plugin.map
endif
