/* The names under which our programs are installed. */
#pragma once

#define HEALTHCHECK_FILE "gpu-nhc-healthcheck"
#define PLUGIN_FILE "spank_gpu_nhc.so"
#define WORKER_FILE "gpu-nhc-job"
