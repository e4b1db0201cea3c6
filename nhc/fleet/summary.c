/* From one node's JSON report to what is compared between nodes. The report may be anyone's text.
 */
#include <string.h>

#include "base/text.h"
#include "config/data_file.h"
#include "fleet.h"
#include "report/baseline_json.h"

static const char *text_of(const json_t *object, const char *key)
{
	const char *text = data_file_string(object, key);

	return text ? text : "";
}

static int64_t number_of(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static int by_text(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* Like "28.39/28.40"; or with `counted`, "1x200+7x400". Frees `values`. */
static void set_trait(char trait[TRAIT_SIZE], struct words *values, bool counted)
{
	char raw[TRAIT_SIZE] = "";

	LIST_SORT(values, by_text);
	for (size_t first = 0, end = 1; first < values->count; first = end++) {
		while (end < values->count && strcmp(values->items[first], values->items[end]) == 0)
			end++;
		if (counted)
			TEXT_APPEND(raw, "%s%zux%s", raw[0] ? "+" : "", end - first,
				    values->items[first]);
		else if (values->items[first][0])
			TEXT_APPEND(raw, "%s%s", raw[0] ? "/" : "", values->items[first]);
	}
	text_copy(trait, TRAIT_SIZE, raw);
	words_free(values);
}

static void take_settings(struct member *member, json_t *settings)
{
	char key[sizeof("eth.speed.") + DEVICE_NAME_SIZE];
	char value[PATH_MAX];

	for (void *at = json_object_iter(settings); at; at = json_object_iter_next(settings, at)) {
		TEXT_COPY(key, json_object_iter_key(at));
		TEXT_COPY(value, text_of(settings, json_object_iter_key(at)));
		if (value[0] && text_matches_glob(BASELINE_KEYS, key))
			json_object_set_new(member->settings, key, json_string(value));
	}
}

static bool is_active(const json_t *nic)
{
	return strcmp(text_of(nic, "state"), "active") == 0;
}

static struct device device_of(const json_t *nic)
{
	struct port port = { .number = number_of(nic, "port") };

	TEXT_COPY(port.nic, text_of(nic, "name"));
	pci_parse(text_of(nic, "pci"), &port.pci);
	return port_device(&port);
}

static bool is_near(const json_t *gpu, const char *nic)
{
	const json_t *nics = json_object_get(gpu, "nics");

	for (size_t i = 0; i < json_array_size(nics) && i < MOST_DEVICES; i++)
		if (strcmp(text_of(json_array_get(nics, i), "name"), nic) == 0)
			return true;
	return false;
}

/* A NIC with one port does not name it. */
int64_t rail_port(const struct rail *rail)
{
	return rail->nic.port ? rail->nic.port : 1;
}

/* A GPU that is set aside is no job's, and so has no ordinal. */
static void add_rail(struct member *member, const json_t *gpus, const json_t *nic)
{
	int64_t ordinal = 0;

	for (size_t i = 0; i < json_array_size(gpus) && i < MOST_DEVICES; i++) {
		const json_t *gpu = json_array_get(gpus, i);

		if (json_is_true(json_object_get(gpu, "set_aside")))
			continue;
		if (is_near(gpu, text_of(nic, "name"))) {
			struct rail *rail = LIST_APPEND(&member->rails);

			*rail = (struct rail){ ordinal, device_of(nic),
					       .rate_mbps = number_of(nic, "rate_mbps") };
			TEXT_COPY(rail->hca, text_of(nic, "name"));
			return;
		}
		ordinal++;
	}
}

static void summarise_gpus(struct member *member, const json_t *gpus)
{
	struct words models = { 0 };
	struct words firmware = { 0 };
	int64_t present = 0;

	for (size_t i = 0; i < json_array_size(gpus) && i < MOST_DEVICES; i++) {
		const json_t *gpu = json_array_get(gpus, i);

		/* One that is only expected has no model. */
		if (!text_of(gpu, "model")[0])
			continue;
		present++;
		words_add(&models, "%s", text_of(gpu, "model"));
		words_add(&firmware, "%s", text_of(gpu, "firmware"));
	}
	set_trait(member->model, &models, false);
	set_trait(member->traits[TRAIT_GPU_FIRMWARE], &firmware, false);
	TEXT_FORMAT(member->traits[TRAIT_GPUS], "%lld", (long long)present);
}

static void summarise_nics(struct member *member, const json_t *nics, const json_t *gpus)
{
	struct words rates = { 0 };
	struct words firmware = { 0 };
	for (size_t i = 0; i < json_array_size(nics) && i < MOST_DEVICES; i++) {
		const json_t *nic = json_array_get(nics, i);

		words_add(&firmware, "%s", text_of(nic, "firmware"));
		if (!is_active(nic))
			continue;
		words_add(&rates, "%g", (double)number_of(nic, "rate_mbps") / 1000);
		add_rail(member, gpus, nic);
	}
	set_trait(member->traits[TRAIT_PORTS], &rates, true);
	set_trait(member->traits[TRAIT_NIC_FIRMWARE], &firmware, false);
}

static int index_or_zero(const char *const *names, const char *name)
{
	return text_index(names, name) < 0 ? 0 : text_index(names, name);
}

static void take_finding(struct member *member, const json_t *object)
{
	struct finding *finding = LIST_APPEND(&member->findings);

	TEXT_COPY(finding->check, text_of(object, "check"));
	TEXT_COPY(finding->message, text_of(object, "message"));
	TEXT_COPY(finding->device.name, text_of(object, "device"));
	pci_parse(text_of(object, "pci"), &finding->device.pci);
	finding->device.kind = finding->device.name[0] ? DEVICE_HOST : DEVICE_NODE;
	finding->status = (enum status)index_or_zero(status_names, text_of(object, "status"));
	finding->action = (enum action)index_or_zero(action_names, text_of(object, "action"));
	finding->severity =
		(enum severity)index_or_zero(severity_names, text_of(object, "severity"));
}

void member_summarise(struct member *member, const json_t *report)
{
	const json_t *inventory = json_object_get(report, "inventory");
	const json_t *findings = json_object_get(report, "findings");
	const json_t *gpus = json_object_get(report, "gpus");
	const char *driver = text_of(report, "driver_version");

	json_decref(member->settings);
	member->settings = must_allocate(json_object());
	member->findings.count = member->rails.count = 0;
	member->reported = true;
	member->status = (enum status)index_or_zero(status_names, text_of(report, "status"));
	TEXT_COPY(member->traits[TRAIT_DRIVER],
		  driver[0] ? driver : text_of(json_object_get(inventory, "versions"), "amdgpu"));
	summarise_gpus(member, gpus);
	summarise_nics(member, json_object_get(inventory, "nics"), gpus);
	take_settings(member, json_object_get(report, "settings"));
	for (size_t i = 0; i < json_array_size(findings) && i < MOST_LOG_EVENTS; i++)
		take_finding(member, json_array_get(findings, i));
}
