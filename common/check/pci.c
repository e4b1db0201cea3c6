/* PCIe links. Healthy cloud GPUs run below what both ends support, so without a config or an
 * earlier, better reading a slow link only warns. */
#include "base/text.h"
#include "check/judge.h"

#define BUSY_PERCENT 50
#define SLOWEST_BUSY_STATE 2 /* P2 */

struct spelling {
	char text[32];
};

static struct spelling spell_width(int64_t lanes)
{
	struct spelling out;

	TEXT_FORMAT(out.text, "x%lld", (long long)lanes);
	return out;
}

static struct spelling spell_speed(int64_t mts)
{
	struct spelling out;

	TEXT_FORMAT(out.text, "%g GT/s", (double)mts / 1000);
	return out;
}

/* Width or speed. */
struct measure {
	const char *what;
	struct spelling (*spell)(int64_t value);
	bool may_idle; /* the device lowers it to save power */
	struct fact now;
	struct fact device_most;
	struct fact port_most;
	struct fact configured;
	struct fact known;
};

static void judge_measure(const struct judge *judge, const struct link *link,
			  const struct measure *m)
{
	if (!judge_has(judge, m->now, m->what))
		return;

	/* A card that replaced a better one is held to its own maximum. */
	const struct fact known = fact_or(fact_min(m->known, m->device_most), m->known);
	const struct fact expected = fact_or(m->configured, known);
	const struct fact possible = fact_min(m->device_most, m->port_most);
	const bool below_expected = fact_measured(expected) && m->now.value < expected.value;
	const bool below_possible = !fact_measured(m->configured) && fact_measured(possible) &&
				    m->now.value < possible.value;

	if (!below_expected && !below_possible) {
		judge_pass(judge);
		return;
	}
	/* No verdict at all: a pass would close the fault of a link that is slow under load. */
	if (m->may_idle)
		return;

	const struct spelling now = m->spell(m->now.value);
	struct finding *finding =
		below_expected ? judge_fail(judge, "PCIe link is %s, expected %s", now.text,
					    m->spell(expected.value).text)
			       : judge_warn(judge, "PCIe link is %s, both ends support %s",
					    now.text, m->spell(possible.value).text);

	if (link->serves.count > 1 || !pci_set_has(&link->serves, link->pci))
		finding->affects = link->serves;
}

/* The GPU whose link, or whose card's link, this is; or NULL. */
static const struct gpu *gpu_of(const struct link *link, const struct facts *facts)
{
	if (link->kind == DEVICE_GPU)
		return facts_find_gpu(facts, link->pci);
	LIST_EACH (gpu, &facts->gpus)
		if (link->inside_gpu && pci_set_has(&link->serves, gpu->pci))
			return gpu;
	return NULL;
}

static const struct vendor *vendor_of_link(const struct link *link, const struct facts *facts)
{
	const struct gpu *gpu = gpu_of(link, facts);

	return vendor_of(gpu ? gpu->vendor : fact_absent());
}

static bool is_internal(const struct link *link, const struct facts *facts)
{
	return link->kind == DEVICE_GPU && vendor_of_link(link, facts)->has_internal_link;
}

static struct fact configured_for(const struct link *link, const struct facts *facts,
				  struct fact gpu, struct fact nic)
{
	if (link->kind == DEVICE_SWITCH)
		return vendor_of_link(link, facts)->has_internal_link ? gpu : fact_absent();
	return link->kind == DEVICE_GPU ? gpu : nic;
}

static bool is_busy(const struct gpu *gpu)
{
	const struct gpu_health *health = &gpu->health;

	if (figure_known(&gpu->figures, FIGURE_UPLOAD_RATE))
		return true;
	return fact_measured(health->utilization) && health->utilization.value >= BUSY_PERCENT &&
	       (!gpu_vendor(gpu)->has_pstates ||
		(fact_measured(health->performance_state) &&
		 health->performance_state.value <= SLOWEST_BUSY_STATE));
}

static bool serves_busy_gpu(const struct link *link, const struct facts *facts)
{
	LIST_EACH (gpu, &facts->gpus)
		if (pci_set_has(&link->serves, gpu->pci) && is_busy(gpu))
			return true;
	return false;
}

void check_pci_width(const struct judge *judge, const struct link *link)
{
	const struct config *config = judge->evidence->config;
	const struct facts *facts = judge->evidence->facts;
	const struct known_device *known =
		inventory_find_link(&judge->evidence->earlier->inventory, link->pci);
	const struct gpu *gpu = gpu_of(link, facts);
	const struct measure width = {
		.what = "the PCIe link's width",
		.spell = spell_width,
		.now = link->width,
		.device_most = link->device_width,
		.port_most = link->port_width,
		.configured = configured_for(link, facts, config->gpu_width, config->nic_width),
		.known = known ? known->width : fact_absent(),
		.may_idle = gpu && gpu->narrows_when_idle && !serves_busy_gpu(link, facts),
	};

	if (!is_internal(link, facts))
		judge_measure(judge, link, &width);
}

void check_pci_speed(const struct judge *judge, const struct link *link)
{
	const struct config *config = judge->evidence->config;
	const struct facts *facts = judge->evidence->facts;
	const struct known_device *known =
		inventory_find_link(&judge->evidence->earlier->inventory, link->pci);
	const struct measure speed = {
		.what = "the PCIe link's speed",
		.spell = spell_speed,
		.now = link->speed_mts,
		.device_most = link->device_speed_mts,
		.port_most = link->port_speed_mts,
		.configured =
			configured_for(link, facts, config->gpu_speed_mts, config->nic_speed_mts),
		.known = known ? known->speed_mts : fact_absent(),
		.may_idle = (link->kind == DEVICE_GPU || link->inside_gpu) &&
			    !vendor_of_link(link, facts)->keeps_link_speed &&
			    !serves_busy_gpu(link, facts),
	};

	if (!is_internal(link, facts))
		judge_measure(judge, link, &speed);
}
