#include "state/job_store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "config/usual_paths.h"
#include "state/document.h"

#define MOST_RECORDS 5000
/* A hook may search once for each process on a GPU. */
#define MOST_SEARCHED 500
#define PRUNE_EVERY_S 3600
#define PRUNE_STAMP "pruned"
#define JOBS_FOLDER "jobs"
/* No job has this id. */
#define PRUNING_LOCK 0

static const char *const shelf_folders[] = { JOBS_FOLDER "/running", JOBS_FOLDER "/ended" };

struct place {
	char folder[PATH_MAX];
	char name[32];
	char path[PATH_MAX];
};

struct shelved {
	int64_t id;
	int64_t written;
};

struct shelf_list {
	LIST_OF(struct shelved);
};

static struct place place_in(const char *state_dir, const char *folder, int64_t id,
			     const char *ending)
{
	struct place place;

	TEXT_FORMAT(place.folder, "%s/%s", state_dir, folder);
	TEXT_FORMAT(place.name, "%lld%s", (long long)id, ending);
	TEXT_FORMAT(place.path, "%s/%s", place.folder, place.name);
	return place;
}

static struct place place_of(const char *state_dir, enum shelf shelf, int64_t id)
{
	return place_in(state_dir, shelf_folders[shelf], id, ".json");
}

static struct place place_of_notice(const char *state_dir, int64_t id)
{
	return place_in(state_dir, NOTICES_FOLDER, id, "");
}

static struct place place_of_restart_mark(const char *state_dir, int64_t id)
{
	return place_in(state_dir, NOTICES_FOLDER, id, RESTARTED_ENDING);
}

static void drop_notices(const char *state_dir, int64_t id)
{
	unlink(place_of_notice(state_dir, id).path);
	unlink(place_of_restart_mark(state_dir, id).path);
}

/* Each job has its own, as hundreds may start at once. */
static int lock(const char *state_dir, int64_t id, struct error *err)
{
	return document_lock_part(place_in(state_dir, JOBS_FOLDER, 0, "").folder, id, err);
}

int job_store_read(const char *state_dir, enum shelf shelf, int64_t id, struct job_record *record,
		   struct error *err)
{
	const struct place place = place_of(state_dir, shelf, id);
	json_t *document = document_read(place.folder, place.name, err);
	int rc = document ? 0 : -1;

	*record = (struct job_record){ .refused = false };
	if (document && job_record_from_json(record, document, err) < 0) {
		job_record_free(record);
		*record = (struct job_record){ .refused = false };
		rc = error_prefix(err, "%s", place.path);
	}
	json_decref(document);
	return rc;
}

static int put(const struct place *place, const char *text, const struct file_manner *manner,
	       struct error *err)
{
	if (file_make_folders(place->folder, err) < 0)
		return -1;
	return file_replace(place->folder, place->name, text, manner, err);
}

/* Needs the lock. The old files go first, so that none can outlive a full disk. */
static int save(const char *state_dir, const struct job_record *record, struct error *err)
{
	const int64_t id = record->job.id;
	const struct place own =
		place_of(state_dir, record->ended ? SHELF_ENDED : SHELF_RUNNING, id);
	const struct file_manner manner = { .mode = 0600, .reader = (uid_t)record->job.uid };
	json_t *document = job_record_to_json(record);
	char *text = must_allocate(json_dumps(document, JSON_COMPACT));

	unlink(place_of(state_dir, record->ended ? SHELF_RUNNING : SHELF_ENDED, id).path);
	if (record->ended)
		drop_notices(state_dir, id);

	const int rc = put(&own, text, &manner, err);

	free(text);
	json_decref(document);
	return rc;
}

static void list_folder(const char *path, struct shelf_list *list)
{
	DIR *folder = opendir(path);
	struct stat status;
	int64_t id = 0;

	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (text_leading_integer(entry->d_name, &id) &&
		    strcmp(entry->d_name + strspn(entry->d_name, "0123456789"), ".json") == 0 &&
		    fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
			*LIST_APPEND(list) = (struct shelved){ id, status.st_mtime };
	closedir(folder);
}

static void list_shelf(const char *state_dir, enum shelf shelf, struct shelf_list *list)
{
	list_folder(place_of(state_dir, shelf, 0).folder, list);
}

static bool is_running(const struct job_record *record, const char *boot_id)
{
	return !record->refused && strcmp(record->boot_id, boot_id) == 0;
}

void job_store_list_running(const char *state_dir, const char *boot_id, struct job_records *running)
{
	struct shelf_list list = { 0 };
	struct job_record record;
	struct error ignored;

	list_shelf(state_dir, SHELF_RUNNING, &list);
	LIST_EACH (entry, &list) {
		if (job_store_read(state_dir, SHELF_RUNNING, entry->id, &record, &ignored) == 0 &&
		    is_running(&record, boot_id))
			*LIST_APPEND(running) = record;
		else
			job_record_free(&record);
	}
	LIST_FREE(&list);
}

void job_records_free(struct job_records *records)
{
	LIST_EACH (record, records)
		job_record_free(record);
	LIST_FREE(records);
}

static void add_shared(struct job_record *record, void *gpus)
{
	const struct pci_set *wanted = gpus;

	for (size_t i = 0; i < wanted->count; i++)
		if (pci_set_has(&record->devices.gpus, wanted->members[i]))
			pci_set_add(&record->shared, wanted->members[i]);
}

/* `known` is the record as it was read, without the lock. */
static void mark_shared_in(const char *state_dir, struct job_record *known,
			   const struct pci_set *gpus)
{
	const size_t before = known->shared.count;
	struct job_record latest;
	struct error ignored;

	add_shared(known, (void *)gpus);
	if (known->shared.count == before)
		return;
	job_store_update(state_dir, known->job.id, &latest, add_shared, (void *)gpus, &ignored);
	job_record_free(&latest);
}

/* Each job saves its record before it looks, so of any two at least one sees the other. */
static void mark_shared(const char *state_dir, struct job_record *record)
{
	struct job_records running = { 0 };

	job_store_list_running(state_dir, record->boot_id, &running);
	LIST_EACH (other, &running) {
		if (other->job.id == record->job.id)
			continue;
		mark_shared_in(state_dir, other, &record->devices.gpus);
		mark_shared_in(state_dir, record, &other->devices.gpus);
	}
	job_records_free(&running);
}

int job_store_start(const char *state_dir, struct job_record *record, const char *notice,
		    struct error *err)
{
	const struct place place = place_of_notice(state_dir, record->job.id);
	const struct place mark = place_of_restart_mark(state_dir, record->job.id);
	const struct file_manner for_root = { .mode = 0600 };
	const int lock_fd = lock(state_dir, record->job.id, err);

	if (lock_fd < 0)
		return -1;
	drop_notices(state_dir, record->job.id);
	unlink(place_of(state_dir, SHELF_RUNNING, record->job.id).path);

	int rc = save(state_dir, record, err);

	if (rc == 0 && notice[0])
		rc = put(&place, notice, &for_root, err);
	if (rc == 0 && record->job.restarts)
		rc = put(&mark, "", &for_root, err);
	close(lock_fd);
	if (record->devices.gpus.count && !record->refused)
		mark_shared(state_dir, record);
	return rc;
}

int job_store_update(const char *state_dir, int64_t id, struct job_record *record,
		     void (*change)(struct job_record *record, void *context), void *context,
		     struct error *err)
{
	const int lock_fd = lock(state_dir, id, err);
	struct error why = { 0 };
	int rc = lock_fd < 0 ? -1 : 0;

	if (job_store_read(state_dir, SHELF_RUNNING, id, record, &why) < 0 && why.code == ENOTSUP)
		rc = error_set(err, "%s", why.text);
	change(record, context);
	if (rc == 0 && record->job.id == id)
		rc = save(state_dir, record, err);
	if (lock_fd >= 0)
		close(lock_fd);
	return rc;
}

bool job_store_take_notice(const char *state_dir, int64_t id, struct note *notice)
{
	const struct place place = place_of_notice(state_dir, id);
	struct error ignored;
	struct note raw = { "" };
	const int fd = file_open_regular(place.path, &ignored);

	if (fd < 0)
		return false;

	const bool taken = unlink(place.path) == 0 && read(fd, raw.text, sizeof(raw.text) - 1) > 0;

	close(fd);
	TEXT_COPY(notice->text, raw.text);
	return taken;
}

struct closing {
	int64_t started;
	const char *why;
};

static void close_record(struct job_record *record, void *context)
{
	const struct closing *closing = context;

	/* Otherwise a new job has taken the id meanwhile. */
	if (record->started != closing->started)
		return;
	record->ended = time(NULL);
	notes_add(&record->notes, closing->why);
}

void job_store_close_abandoned(const char *state_dir, const char *boot_id, int64_t idle_at)
{
	struct shelf_list list = { 0 };
	struct job_record record;
	struct error ignored;

	list_shelf(state_dir, SHELF_RUNNING, &list);
	LIST_EACH (entry, &list) {
		const int rc =
			job_store_read(state_dir, SHELF_RUNNING, entry->id, &record, &ignored);
		const bool rebooted = strcmp(record.boot_id, boot_id) != 0;
		struct closing closing = { record.started,
					   rebooted ? "the node rebooted before the job's epilog"
						    : "the job's epilog left no record" };

		job_record_free(&record);
		if (rc == 0 && (rebooted || entry->written < idle_at))
			job_store_update(state_dir, entry->id, &record, close_record, &closing,
					 &ignored);
		job_record_free(&record);
	}
	LIST_FREE(&list);
}

static int newest_first(const void *a, const void *b)
{
	const struct shelved *first = a;
	const struct shelved *second = b;

	return (first->written < second->written) - (first->written > second->written);
}

static struct fact find_sluid_on(const char *state_dir, enum shelf shelf, const char *sluid)
{
	struct shelf_list list = { 0 };
	struct fact id = fact_absent();
	struct job_record record;
	struct error ignored;

	list_shelf(state_dir, shelf, &list);
	LIST_SORT(&list, newest_first);
	for (size_t i = 0; i < list.count && i < MOST_SEARCHED && !fact_measured(id); i++) {
		if (job_store_read(state_dir, shelf, list.items[i].id, &record, &ignored) == 0 &&
		    strcmp(record.sluid, sluid) == 0)
			id = fact_of(record.job.id);
		job_record_free(&record);
	}
	LIST_FREE(&list);
	return id;
}

struct fact job_store_find_sluid(const char *state_dir, const char *sluid)
{
	const struct fact running = find_sluid_on(state_dir, SHELF_RUNNING, sluid);

	return fact_measured(running) ? running : find_sluid_on(state_dir, SHELF_ENDED, sluid);
}

static void let_read(const char *path, uid_t reader)
{
	struct error ignored;
	const int fd = file_open_regular(path, &ignored);

	if (fd < 0)
		return;
	file_let_read(fd, reader);
	close(fd);
}

void job_store_take_back_copies(const char *state_dir)
{
	struct shelf_list list = { 0 };
	struct stat status;

	list_folder(place_in(state_dir, JOBS_FOLDER, 0, "").folder, &list);
	LIST_EACH (entry, &list) {
		const struct place copy = place_in(state_dir, JOBS_FOLDER, entry->id, ".json");

		/* It goes first, as it may be what fills the disk. */
		if (lstat(copy.path, &status) < 0 || unlink(copy.path) < 0)
			continue;
		let_read(place_of(state_dir, SHELF_RUNNING, entry->id).path, status.st_uid);
		let_read(place_of(state_dir, SHELF_ENDED, entry->id).path, status.st_uid);
	}
	LIST_FREE(&list);
}

static void delete_old(const char *state_dir, int64_t before)
{
	struct shelf_list list = { 0 };

	list_shelf(state_dir, SHELF_ENDED, &list);
	LIST_SORT(&list, newest_first);
	for (size_t i = 0; i < list.count; i++)
		if (i >= MOST_RECORDS || list.items[i].written <= before)
			unlink(place_of(state_dir, SHELF_ENDED, list.items[i].id).path);
	LIST_FREE(&list);
}

static bool pruning_is_due(const char *folder, int64_t now, int64_t keep_s)
{
	char path[PATH_MAX];
	struct stat stamp;

	TEXT_FORMAT(path, "%s/" PRUNE_STAMP, folder);
	if (stat(path, &stamp) < 0)
		return access(folder, F_OK) == 0;
	return now < stamp.st_mtime ||
	       now - stamp.st_mtime >= (keep_s < PRUNE_EVERY_S ? keep_s : PRUNE_EVERY_S);
}

void job_store_prune(const char *state_dir, int64_t keep_s)
{
	const struct place jobs = place_in(state_dir, JOBS_FOLDER, 0, "");
	const int64_t now = time(NULL);
	struct error ignored;
	const int lock_fd = pruning_is_due(jobs.folder, now, keep_s)
				    ? lock(state_dir, PRUNING_LOCK, &ignored)
				    : -1;

	if (lock_fd < 0)
		return;
	job_store_take_back_copies(state_dir);
	delete_old(state_dir, now - keep_s);
	file_replace(jobs.folder, PRUNE_STAMP, "", &(struct file_manner){ .mode = 0644 }, &ignored);
	close(lock_fd);
}
