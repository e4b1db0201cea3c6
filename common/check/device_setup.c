/* How the config says that the GPUs and NICs are set up. Without its key, each check is skipped. */
#include "check/judge.h"

static struct fact if_known(const char *text)
{
	return text[0] ? fact_of(true) : fact_absent();
}

static void judge_version(const struct judge *judge, const char *what, const char *version,
			  const char *patterns)
{
	if (!judge_has_expected(judge, patterns[0], if_known(version), what))
		return;
	if (requirement_matches(patterns, version))
		judge_pass(judge);
	else
		judge_fail(judge, "%s is %s, expected %s", what, version, patterns);
}

void check_gpu_driver_version(const struct judge *judge)
{
	judge_version(judge, "GPU driver", facts_driver_version(judge->evidence->facts),
		      config_text_for_name(&judge->evidence->config->driver_versions, ""));
}

void check_gpu_firmware_version(const struct judge *judge, const struct gpu *gpu)
{
	judge_version(judge, "firmware", gpu->firmware,
		      config_text_for_name(&judge->evidence->config->gpu_firmware_versions, ""));
}

void check_ib_firmware_version(const struct judge *judge, const struct port *port)
{
	const struct config *config = judge->evidence->config;
	const bool judged = port_is_watched(config, port) && !fact_true(port->manages_switches);

	judge_version(judge, "firmware", port->firmware,
		      judged ? config_text_for_name(&config->nic_firmware_versions, port->nic)
			     : "");
}

void check_gpu_power_limit(const struct judge *judge, const struct gpu *gpu)
{
	const struct fact expected = judge->evidence->config->gpu_power_limit_w;
	const struct fact limit = gpu->health.power_limit_w;

	if (!judge_has_expected(judge, fact_measured(expected), limit, "the power limit"))
		return;
	if (limit.value == expected.value)
		judge_pass(judge);
	else
		judge_fail(judge, "power limit is %lld W, expected %lld", (long long)limit.value,
			   (long long)expected.value);
}

void check_gpu_ecc_mode(const struct judge *judge, const struct gpu *gpu)
{
	const struct fact expected = judge->evidence->config->gpu_ecc_mode;
	const struct fact mode = gpu->health.ecc_mode;

	if (!judge_has_expected(judge, fact_measured(expected), mode, "the ECC mode"))
		return;
	if (mode.value == expected.value)
		judge_pass(judge);
	else
		judge_fail(judge, "ECC is %s, expected %s", mode.value ? "on" : "off",
			   expected.value ? "on" : "off");
}

void check_ib_pkey(const struct judge *judge, const struct port *port)
{
	const struct config *config = judge->evidence->config;
	const char *wanted = config_text_for_name(&config->ib_pkeys, judge->device.name);

	if (!judge_has_expected(judge, wanted[0] && port_is_watched(config, port), port->pkeys_read,
				"the partition keys"))
		return;

	const int64_t lacking = port_lacking_pkey(port, wanted);

	if (lacking)
		judge_fail(judge, "lacks the partition key 0x%04llx, and has %s",
			   (long long)lacking, port->pkeys[0] ? port->pkeys : "none");
	else
		judge_pass(judge);
}
