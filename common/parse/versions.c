/* The versions that tools print. */
#include <string.h>

#include "base/text.h"
#include "parse/format.h"

#define NUMBER "(?<version>\\d[\\w.+-]*)"

static struct {
	const char *starts;
	const char *detail;
	struct pattern pattern;
} versions[] = {
	{ "NVIDIA-SMI version", "versions.nvidia_smi", { ": " NUMBER } },
	{ "DRIVER version", "versions.nvidia_driver", { ": " NUMBER } },
	{ "KMD version", "versions.nvidia_driver", { ": " NUMBER } },
	{ "NVRM version:", "versions.nvidia_driver", { " (?<version>\\d{3}\\.[\\d.]+) " } },
	{ "CUDA Version", "versions.cuda_driver", { ": " NUMBER } },
	{ "CUDA version", "versions.cuda_driver", { ": " NUMBER } },
	{ "CUDA UMD version", "versions.cuda_driver", { ": " NUMBER } },
	{ "Cuda compilation tools", "versions.cuda", { ", V" NUMBER } },
	{ "AMDSMI Tool:", "versions.amd_smi", { "Tool: " NUMBER } },
	{ "AMDSMI Tool:", "versions.rocm", { "ROCm version: " NUMBER } },
	{ "AMDSMI Tool:", "versions.amdgpu", { "amdgpu version: " NUMBER } },
	{ "ROCM-SMI version:", "versions.rocm_smi", { ": " NUMBER } },
	{ "MLNX_OFED_LINUX-", "versions.ofed", { "-" NUMBER } },
	{ "OFED-", "versions.ofed", { "-" NUMBER } },
};

/* nvidia-smi -q has a line like these too, which must not end its parsing. */
static bool opens(const char *line)
{
	for (size_t i = 0; i < ARRAY_SIZE(versions); i++)
		if (line[0] == versions[i].starts[0] && text_after(line, versions[i].starts))
			return !text_after(line, "CUDA ");
	return false;
}

static bool read_line(struct parse_context *context, void *state UNUSED, char *line)
{
	bool found = false;

	for (size_t i = 0; i < ARRAY_SIZE(versions); i++) {
		if (text_after(line, versions[i].starts) &&
		    pattern_matches(&versions[i].pattern, line)) {
			facts_set_detail(context->facts, versions[i].detail,
					 pattern_capture(&versions[i].pattern, "version").text);
			found = context->recognised = true;
		}
	}
	return found;
}

const struct format versions_format = { "versions", 0, opens, read_line, NULL };

static bool read_torch(struct parse_context *context, void *state UNUSED, char *line)
{
	static struct pattern answer = { .source = NUMBER " (?<gpus>\\d+)",
					 .anchor = PATTERN_WHOLE };

	if (!pattern_matches(&answer, line))
		return false;
	facts_set_detail(context->facts, "versions.torch",
			 pattern_capture(&answer, "version").text);
	facts_set_detail(context->facts, "torch.gpus", pattern_capture(&answer, "gpus").text);
	return context->recognised = true;
}

const struct format torch_format = { "torch", 0, NULL, read_torch, NULL };
