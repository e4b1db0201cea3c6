/* The faults and the kinds of job that a test cluster does not easily bring together. */
#include "policy/hit.h"

#include "base/text.h"
#include "report/job_words.h"
#include "unit.h"

static struct pci_address address(const char *text)
{
	struct pci_address pci;

	assert_true(pci_parse(text, &pci));
	return pci;
}

static struct job_record job_with_gpus(int count)
{
	struct job_record record = { .job.has_gpus = true };

	pci_set_add(&record.devices.gpus, address("0000:10:00.0"));
	if (count > 1)
		pci_set_add(&record.devices.gpus, address("0000:11:00.0"));
	pci_set_add(&record.devices.nics, address("0000:20:00.0"));
	return record;
}

static struct fault broken(const char *check, enum device_kind kind, const char *pci)
{
	struct fault fault = { .finding = { .status = STATUS_FAIL,
					    .severity = SEVERITY_BROKEN,
					    .device = { .kind = kind, .pci = address(pci) } } };

	TEXT_COPY(fault.finding.check, check);
	return fault;
}

static bool hits(struct job_record record, struct fault fault)
{
	const struct faults faults = { &fault, 1, 1 };

	hit_enter(&record, &faults);

	const bool hit = hit_find(&record, &faults) != NULL;

	job_record_free(&record);
	return hit;
}

static void only_a_device_that_the_job_needs_hits_it(void **state UNUSED)
{
	const struct fault nic = broken("ib.state", DEVICE_NIC, "0000:20:00.0");
	const struct fault nvswitch = broken("gpu.xid", DEVICE_NVSWITCH, "0000:30:00.0");
	struct fault pcie_switch = broken("pci.aer", DEVICE_SWITCH, "0000:0f:00.0");
	struct job_record wide = job_with_gpus(1);

	wide.job.multi_node = true;
	assert_false(hits(job_with_gpus(2), nic));
	assert_true(hits(wide, nic));
	assert_false(hits(job_with_gpus(1), nvswitch));
	assert_true(hits(job_with_gpus(2), nvswitch));
	pci_set_add(&pcie_switch.finding.affects, address("0000:11:00.0"));
	assert_false(hits(job_with_gpus(1), pcie_switch));
	assert_true(hits(job_with_gpus(2), pcie_switch));
}

static void a_reset_a_leftover_a_probe_and_a_fault_that_is_clearing_hit_nobody(void **state UNUSED)
{
	const struct fault lost = broken("gpu.lost", DEVICE_GPU, "0000:10:00.0");
	struct fault in_reset = lost;
	struct fault clearing = lost;

	in_reset.brief_since_s = fact_of(100);
	clearing.dormant = true;
	assert_true(hits(job_with_gpus(1), lost));
	assert_false(hits(job_with_gpus(1), in_reset));
	assert_false(hits(job_with_gpus(1), clearing));
	assert_false(hits(job_with_gpus(1), broken(GPU_TEST_CHECK, DEVICE_GPU, "0000:10:00.0")));
	assert_false(hits(job_with_gpus(1), broken(LEFTOVERS_CHECK, DEVICE_GPU, "0000:10:00.0")));
}

static void a_second_device_is_news_and_a_second_symptom_is_not(void **state UNUSED)
{
	struct fault all[] = { broken("gpu.xid", DEVICE_GPU, "0000:10:00.0"),
			       broken("gpu.lost", DEVICE_GPU, "0000:10:00.0"),
			       broken("gpu.ecc", DEVICE_GPU, "0000:11:00.0") };
	struct job_record record = job_with_gpus(2);

	for (size_t count = 1; count <= ARRAY_SIZE(all); count++) {
		const struct faults faults = { all, count, count };

		hit_enter(&record, &faults);
		assert_int_equal(hit_find_unreported(&record, &faults) != NULL, count != 2);
		hit_mark_reported(&record, &faults, true);
		assert_null(hit_find_unreported(&record, &faults));
	}
	job_record_free(&record);
}

static void a_crontab_is_only_signalled_and_a_job_in_doubt_only_told(void **state UNUSED)
{
	const struct job_traits cron = { .may_requeue = true, .is_cron = true };
	struct job_record record = job_with_gpus(1);

	for (int kind = RESPONSE_REQUEUE; response_names[kind]; kind++) {
		record.job.response.kind = (enum response_kind)kind;
		record.devices.doubt[0] = '\0';
		assert_int_equal(hit_obstacle(&record, &cron),
				 kind == RESPONSE_SIGNAL ? OBSTACLE_NONE : OBSTACLE_CRON);
		TEXT_COPY(record.devices.doubt, "gres.conf cannot be read");
		assert_int_equal(hit_obstacle(&record, &(struct job_traits){ .may_requeue = true }),
				 OBSTACLE_DOUBT);
	}
}

static void a_prologs_move_is_not_counted_and_any_move_ends_a_fault(void **state UNUSED)
{
	char comment[1024] = "ticket 7 ";

	TEXT_APPEND(comment, "%s", job_words_remark(REMARK_MOVED, 0, "n1", "gpu0 lost").text);
	TEXT_APPEND(comment, "%s", job_words_remark(REMARK_FAULT, 0, "n20", "gpu0 lost").text);
	assert_true(job_words_ends_in_fault(comment));
	assert_true(job_words_names_fault_on(comment, "n20"));
	assert_false(job_words_names_fault_on(comment, "n2"));
	assert_int_equal(job_words_count_moves(comment), 0);
	TEXT_APPEND(comment, "%s", job_words_remark(REMARK_MOVED_RUNNING, 1, "n20", "x").text);
	assert_false(job_words_ends_in_fault(comment));
	assert_int_equal(job_words_count_moves(comment), 1);
}

RUN_TESTS(cmocka_unit_test(only_a_device_that_the_job_needs_hits_it),
	  cmocka_unit_test(a_reset_a_leftover_a_probe_and_a_fault_that_is_clearing_hit_nobody),
	  cmocka_unit_test(a_second_device_is_news_and_a_second_symptom_is_not),
	  cmocka_unit_test(a_crontab_is_only_signalled_and_a_job_in_doubt_only_told),
	  cmocka_unit_test(a_prologs_move_is_not_counted_and_any_move_ends_a_fault))
