noinst_PROGRAMS = kit/gpu-kit
kit_gpu_kit_SOURCES = \
	kit/compare.c \
	kit/kit.h \
	kit/main.c \
	kit/pairs.c \
	kit/pairs.h \
	kit/program.c \
	kit/smi.c \
	kit/smi.h \
	kit/timing.c
kit_gpu_kit_LDADD = libcommon.a $(CORE_LIBS) $(CLI_LIBS)

EXTRA_DIST += kit/pack kit/run tests/kit/nvidia-smi
CLEANFILES += gpu-kit.tar.gz

.PHONY: gpu-kit
gpu-kit: all
	$(AM_V_GEN)$(srcdir)/kit/pack gpu-kit.tar.gz gpu-nhc gpu-nhc-job kit/gpu-kit
	@echo 'Copy $(abs_top_builddir)/gpu-kit.tar.gz; there: tar -xzf gpu-kit.tar.gz && gpu-kit/run'
