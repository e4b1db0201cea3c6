check_PROGRAMS = tests/sim/nvml.so
tests_sim_nvml_so_SOURCES = tests/sim/knobs.c tests/sim/knobs.h tests/sim/nvml.c
tests_sim_nvml_so_CFLAGS = $(COMMON_CFLAGS) -fPIC -fvisibility=hidden
tests_sim_nvml_so_LDFLAGS = -shared
