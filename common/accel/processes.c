/* Whose the processes on a GPU are. In doubt a process is somebody else's, and left alone. */
#include <string.h>

#include "accel/accel.h"
#include "accel/nvidia/nvml_session.h"
#include "base/text.h"
#include "read/process.h"
#include "state/job_store.h"

/* It runs as the user whom it serves, and outlives that user's jobs. */
#define MPS_SERVER "nvidia-cuda-mps"
/* An idle GPU's own use lies well below this. */
#define NOTABLE_MIB 1024

struct process_scan {
	const struct source *source;
	const struct gpu *gpu;
	struct job_records running;
	struct facts part;
	bool memory_has_owner;
};

static bool is_this_job(const struct process_scan *scan, int64_t id)
{
	return scan->source->job && scan->source->job->id == id;
}

/* `uid` is absent for any user's. */
static bool another_job_has_gpu(const struct process_scan *scan, struct fact uid)
{
	LIST_EACH (other, &scan->running)
		if (!is_this_job(scan, other->job.id) &&
		    (!fact_measured(uid) || uid.value == other->job.uid) &&
		    pci_set_has(&other->devices.gpus, scan->gpu->pci))
			return true;
	return false;
}

static bool another_job_runs(const struct process_scan *scan, int64_t id, int64_t uid)
{
	LIST_EACH (other, &scan->running)
		if (other->job.id == id && other->job.uid == uid)
			return !is_this_job(scan, id);
	return false;
}

static bool job_has_ended(const struct process_scan *scan, int64_t id, int64_t uid)
{
	struct job_record record;
	struct error ignored;
	const bool ended = job_store_read(scan->source->config->state_dir, SHELF_ENDED, id, &record,
					  &ignored) == 0 &&
			   record.job.uid == uid;

	job_record_free(&record);
	return ended;
}

/* For a process that names no job, as when Slurm uses no cgroups and its environment was cleared.
 */
static bool can_only_be_of_job(const struct job *job, const struct process *process)
{
	return process->uid >= FIRST_USER && strcmp(process->name, MPS_SERVER) != 0 &&
	       fact_measured(job->start_ticks) && process->start_ticks >= job->start_ticks.value;
}

static enum holder_kind classify(const struct process_scan *scan, const struct process *process)
{
	const struct job *job = scan->source->job;
	const struct fact claim = process_claimed_job(process, scan->source->config->state_dir);
	const bool claims = fact_measured(claim);

	if (claims ? another_job_runs(scan, claim.value, process->uid)
		   : another_job_has_gpu(scan, fact_of(process->uid)))
		return HOLDER_OTHER;

	const bool of_job = job && process->uid == job->uid &&
			    (claims ? claim.value == job->id : can_only_be_of_job(job, process));

	if (job && job->stage == JOB_WATCHED)
		return of_job ? HOLDER_OWN : HOLDER_OTHER;
	if (process->fate != PROCESS_LIVES)
		return process->fate == PROCESS_STUCK ? HOLDER_UNKILLABLE : HOLDER_EXITING;
	return of_job || (claims && job_has_ended(scan, claim.value, process->uid)) ? HOLDER_LEFT
										    : HOLDER_OTHER;
}

static void add_holder(struct process_scan *scan, const struct process *process,
		       enum holder_kind kind, int64_t memory_mib)
{
	struct holder *holder = LIST_APPEND(&scan->part.holders);

	*holder = (struct holder){ scan->gpu->pci, process->pid, process->start_ticks,
				   memory_mib,     kind,         "" };
	if (kind == HOLDER_OWN)
		TEXT_COPY(holder->name, process->name);
}

/* An open file can keep memory that was exported to it, and the driver lists no such process. The
 * system's daemons always have the devices open. */
static void visit_for_open_files(void *context, const struct process *process)
{
	struct process_scan *scan = context;
	const struct job *job = scan->source->job;
	char device[64];
	char pid[16];

	if ((process->uid < FIRST_USER && !(job && job->uid == process->uid)) ||
	    nvml_sessions_include(scan->source->sessions, process->pid) ||
	    !process_has_open(process, "*/dev/nvidia* */dev/kfd */dev/dri/*"))
		return;

	const enum holder_kind kind = classify(scan, process);

	TEXT_FORMAT(pid, "%d", (int)process->pid);
	TEXT_FORMAT(device, "*%s%lld", gpu_vendor(scan->gpu)->device_file,
		    (long long)scan->gpu->minor.value);
	if (kind != HOLDER_OTHER && !fact_measured(tallies_get(&scan->gpu->health.processes, pid)))
		add_holder(scan, process, kind, 0);
	scan->memory_has_owner |= kind != HOLDER_OTHER ||
				  (process->uid >= FIRST_USER && process_has_open(process, device));
}

/* Of a GPU with a live process, or of a divided one, only what the driver books to ended ones. */
static int64_t find_unowned_memory(struct process_scan *scan)
{
	const struct gpu *gpu = scan->gpu;
	const struct job *job = scan->source->job;
	bool deserted = fact_true(gpu->health.processes_listed) && !gpu_may_be_divided(gpu);
	int64_t mib = 0;

	LIST_EACH (holder, &scan->part.holders) {
		mib += holder->kind == HOLDER_ENDED ? holder->memory_mib : 0;
		deserted &= holder->kind == HOLDER_ENDED;
	}
	if (deserted && gpu->health.memory_used_mib.value >= NOTABLE_MIB)
		mib = gpu->health.memory_used_mib.value;
	if (!mib || (job && job->stage == JOB_WATCHED) || another_job_has_gpu(scan, fact_absent()))
		return 0;
	scan->memory_has_owner = false;
	process_each(visit_for_open_files, scan);
	return scan->memory_has_owner ? 0 : mib;
}

static void read_gpu(struct process_scan *scan)
{
	const struct tallies *listed = &scan->gpu->health.processes;

	for (size_t i = 0; i < listed->count; i++) {
		struct process process = { .pid = (pid_t)strtol(listed->items[i].name, NULL, 10) };
		const bool lives = process_read(process.pid, &process);

		add_holder(scan, &process, lives ? classify(scan, &process) : HOLDER_ENDED,
			   listed->items[i].value.value);
	}

	const struct fact unowned_mib = fact_of(find_unowned_memory(scan));
	struct gpu_health *health = &facts_add_gpu(&scan->part, scan->gpu->pci)->health;

	health->unowned_mib = unowned_mib;
	health->holders_read = fact_of(true);
}

bool gpu_processes_are_due(const struct source *source, const struct gpu *gpu)
{
	return gpu->pci.known && fact_measured(gpu->health.processes_listed) &&
	       gpu->health.holders_read.state == FACT_ABSENT &&
	       source_wants_holders(source, gpu->pci);
}

static void read_holders(const struct reader *reader)
{
	const struct source *source = reader->source;
	struct process_scan scan = { .source = source };

	job_store_list_running(source->config->state_dir, source->facts->host.boot_id,
			       &scan.running);
	LIST_EACH (gpu, &source->facts->gpus) {
		scan.gpu = gpu;
		if (gpu_processes_are_due(source, gpu)) {
			read_gpu(&scan);
			reader_send(reader, &scan.part);
		}
	}
	job_records_free(&scan.running);
}

static void holders_missed(const struct reader *reader, const struct reader_trouble *trouble)
{
	LIST_EACH (gpu, &reader->source->facts->gpus)
		if (gpu_processes_are_due(reader->source, gpu))
			gpu->health.holders_read = fact_unreadable();
	facts_note(reader->source->facts, "the GPUs' processes: %s", trouble->why.text);
}

struct reader gpu_processes_reader(void)
{
	return (struct reader){ .name = "holders",
				.read = read_holders,
				.missed = holders_missed,
				.from_no_file = true,
				.asks_nvml = true };
}
