#include "accel/nvidia/nvml_session.h"

#include <string.h>

#include "accel/nvidia/driver_access.h"
#include "accel/nvidia/readers.h"
#include "base/proc_stat.h"

/* A session has stalled if it has not finished after so long, counted from the last GPU's start. */
#define STALL_PERCENT 40
#define LONGEST_STALL_MS 3000
#define WATCH_MS 100
#define CLOSE_MS 3000

struct nvml_session {
	struct nvml_sessions *all;
	struct child child;
	struct pci_set gpus;      /* that it can open */
	struct pci_set read_well; /* those that it is asked for again */
	struct pci_set queue;     /* asked for and not yet answered, in that order */
	char *driver_facts;       /* its first line; NULL while the library starts */
	struct deadline began;
	struct deadline progressed;
	int64_t open_files;
	bool relieved;      /* its queue has gone to other sessions as well */
	bool retired;       /* it fell behind, so its answers may be old, and it is asked no more */
	bool accounted_for; /* its end has been put down to a GPU */
};

static void ask(struct nvml_session *session, struct pci_address gpu)
{
	pci_set_add(&session->queue, gpu);
	child_tell(&session->child, &gpu, sizeof(gpu));
}

/* Unknown while it is not reading one. */
static struct pci_address being_read(const struct nvml_session *session)
{
	return session->driver_facts && session->queue.count ? session->queue.members[0]
							     : (struct pci_address){ 0 };
}

static void note_progress(struct nvml_session *session)
{
	struct nvml_sessions *all = session->all;

	session->progressed = deadline_in(0);

	const int64_t since_ms =
		session->began.at_ms > all->asked.at_ms ? session->began.at_ms : all->asked.at_ms;

	if (session->progressed.at_ms - since_ms > all->starting_ms)
		all->starting_ms = session->progressed.at_ms - since_ms;
}

static struct reader reader_of(const struct source *source, struct pci_address gpu)
{
	struct reader reader = nvml_gpu_reader(gpu);

	reader.source = source;
	return reader;
}

/* The library keeps a failure to start or to open, so only a new session can confirm one. */
static int take_answer(struct nvml_session *session, struct pci_address gpu, const char *line,
		       struct error *err)
{
	const struct source *source = session->all->source;
	const struct reader reader = reader_of(source, gpu);

	if (reader_merge(&reader, session->driver_facts, err) < 0 ||
	    reader_merge(&reader, line, err) < 0)
		return -1;
	pci_set_remove(&session->all->owed, gpu);
	if (fact_is(facts_find_gpu(source->facts, gpu)->health.access, ACCESS_OK))
		pci_set_add(&session->read_well, gpu);
	return 0;
}

static int take_line(void *context, char *line, size_t length UNUSED, struct error *err)
{
	struct nvml_session *session = context;
	const struct pci_address gpu = being_read(session);

	if (!session->driver_facts) {
		session->driver_facts = must_allocate(strdup(line));
		note_progress(session);
	}
	pci_set_remove(&session->queue, gpu);
	if (session->retired || !pci_set_has(&session->all->owed, gpu))
		return 0;
	return take_answer(session, gpu, line, err);
}

static void run_session(void *context, int out_fd)
{
	const struct nvml_session *session = context;

	nvml_serve(&(struct reader){ .source = session->all->source, .out_fd = out_fd },
		   &session->gpus);
}

static void open_session(struct nvml_sessions *all, const struct pci_set *gpus)
{
	const struct sysroot *root = all->source->root;
	struct nvml_session *session = must_allocate(malloc(sizeof(*session)));

	*session = (struct nvml_session){
		.all = all,
		.child = { .run = run_session,
			   .on_line = take_line,
			   .context = session,
			   .keep_fds = { root->fd, root->mirror ? root->mirror->fd : 0 },
			   .takes_requests = true },
		.gpus = *gpus,
		.began = deadline_in(0),
		.progressed = deadline_in(0),
	};
	*LIST_APPEND(all) = session;
	child_start(&session->child);
	for (size_t i = 0; i < gpus->count; i++)
		ask(session, gpus->members[i]);
}

static void read_apart(struct nvml_sessions *all, const struct pci_set *gpus)
{
	for (size_t i = 0; i < gpus->count; i++)
		if (pci_set_has(&all->owed, gpus->members[i]))
			open_session(all, &(struct pci_set){ 1, { gpus->members[i] } });
}

static bool ask_last_reader(const struct nvml_sessions *all, struct pci_address gpu)
{
	bool asked = false;

	LIST_EACH (each, all) {
		struct nvml_session *session = *each;

		if (pci_set_has(&session->read_well, gpu) && session->child.running &&
		    !session->retired) {
			ask(session, gpu);
			asked = true;
		}
		pci_set_remove(&session->read_well, gpu);
	}
	return asked;
}

static bool may_be_opened(const struct source *source, struct pci_address gpu)
{
	const struct reader reader = reader_of(source, gpu);
	struct reader_trouble trouble = { 0 };

	if (reader_answer_for(&reader))
		return false;
	if (!driver_awaits_persistenced(source, facts_find_gpu(source->facts, gpu)))
		return true;
	error_set(&trouble.why,
		  "in a confidential machine, nvidia-persistenced must start it first");
	reader_miss(&reader, &trouble);
	return false;
}

void nvml_sessions_ask(struct nvml_sessions *sessions, const struct source *source,
		       const struct pci_set *gpus)
{
	struct pci_set unopened = { 0 };

	sessions->source = source;
	sessions->asked = deadline_in(0);
	sessions->starting_ms = 0;
	for (size_t i = 0; i < gpus->count; i++) {
		if (!may_be_opened(source, gpus->members[i]))
			continue;
		pci_set_add(&sessions->owed, gpus->members[i]);
		if (!ask_last_reader(sessions, gpus->members[i]))
			pci_set_add(&unopened, gpus->members[i]);
	}
	LIST_EACH (session, sessions) {
		(*session)->progressed = sessions->asked;
		(*session)->relieved = false;
	}
	/* A stuck session that no GPU could be blamed for must not be followed by another. */
	if (state_stuck_reader(source->earlier, NVML_READER))
		read_apart(sessions, &unopened);
	else if (unopened.count)
		open_session(sessions, &unopened);
}

/* The GPU that is to blame if the session hangs or dies now; unknown if it may be any of several.
 */
static struct pci_address suspect_of(const struct nvml_session *session)
{
	return session->gpus.count == 1 ? session->gpus.members[0] : being_read(session);
}

static bool owes(const struct nvml_session *session)
{
	bool any = false;

	for (size_t i = 0; i < session->queue.count; i++)
		any |= pci_set_has(&session->all->owed, session->queue.members[i]);
	return any && !session->retired;
}

/* The session has ended, or is stuck, without an answer for this GPU. */
static void give_up_on(struct nvml_session *session, struct pci_address gpu)
{
	struct nvml_sessions *all = session->all;
	const struct reader reader = reader_of(all->source, gpu);
	struct reader_trouble trouble = { 0 };

	reader_account_for(all->source, reader.name, &session->child, &trouble);
	session->accounted_for = true;
	if (pci_set_has(&all->owed, gpu))
		reader_miss(&reader, &trouble);
	pci_set_remove(&all->owed, gpu);
}

static void relieve(struct nvml_session *session)
{
	struct pci_set waiting = session->queue;

	pci_set_remove(&waiting, being_read(session));
	if (!session->relieved && session->gpus.count > 1)
		read_apart(session->all, &waiting);
	session->relieved = true;
}

/* While the library starts, each GPU that has come up shows as one more open file. */
static void supervise(struct nvml_session *session, int64_t stall_ms)
{
	if (!session->child.running) {
		if (suspect_of(session).known)
			give_up_on(session, suspect_of(session));
		relieve(session);
		session->retired = true;
		return;
	}

	const int64_t open_files =
		session->driver_facts ? 0 : process_open_files(session->child.pid);

	if (open_files > session->open_files) {
		session->open_files = open_files;
		note_progress(session);
	}
	if (deadline_in(0).at_ms - session->progressed.at_ms >= stall_ms)
		relieve(session);
}

static bool needs_attention(void *context)
{
	const struct nvml_sessions *all = context;

	LIST_EACH (session, all)
		if (!(*session)->child.running && owes(*session))
			return true;
	return !all->owed.count;
}

/* A session that is stuck while it starts answers for the GPUs that were not read without it: the
 * later readers of such a GPU only wait for the first, and can be killed. */
static void abandon_the_rest(struct nvml_sessions *all)
{
	const struct pci_set unread = all->owed;

	LIST_EACH (session, all)
		if (owes(*session))
			child_kill(&(*session)->child);
	children_reap();
	LIST_EACH (each, all) {
		struct nvml_session *session = *each;

		if (session->retired)
			continue;
		if (pci_set_has(&unread, being_read(session)))
			give_up_on(session, being_read(session));
		for (size_t i = 0; !session->driver_facts && i < session->queue.count; i++)
			if (pci_set_has(&unread, session->queue.members[i]))
				give_up_on(session, session->queue.members[i]);
	}
	for (size_t i = 0; i < all->owed.count; i++) {
		const struct reader reader = reader_of(all->source, all->owed.members[i]);
		struct reader_trouble trouble = { 0 };

		error_set(&trouble.why, "no time was left to read it");
		reader_miss(&reader, &trouble);
	}
	all->owed.count = 0;
}

int64_t nvml_sessions_await(struct nvml_sessions *sessions, struct deadline deadline,
			    struct deadline latest)
{
	const int64_t stall_ms = deadline_left(
		deadline_within(deadline_share(deadline, STALL_PERCENT), LONGEST_STALL_MS));
	struct deadline moved = deadline;

	while (sessions->owed.count && deadline_left(moved) &&
	       children_attend(needs_attention, sessions, deadline_within(moved, WATCH_MS))) {
		/* By index, as the list may grow. */
		for (size_t i = 0; i < sessions->count; i++)
			if (owes(sessions->items[i]))
				supervise(sessions->items[i], stall_ms);
		moved = deadline_extend(deadline, sessions->starting_ms, latest);
	}
	if (sessions->owed.count)
		abandon_the_rest(sessions);
	LIST_EACH (session, sessions)
		(*session)->retired |= (*session)->queue.count > 0;
	return moved.at_ms - deadline.at_ms;
}

bool nvml_sessions_include(const struct nvml_sessions *sessions, pid_t pid)
{
	LIST_EACH (session, sessions)
		if ((*session)->child.running && (*session)->child.pid == pid)
			return true;
	return false;
}

static bool is_busy(const struct nvml_session *session)
{
	return !session->driver_facts || session->queue.count;
}

static bool idle_ones_have_ended(void *context)
{
	const struct nvml_sessions *all = context;

	LIST_EACH (session, all)
		if ((*session)->child.running && !is_busy(*session))
			return false;
	return true;
}

void nvml_sessions_close(struct nvml_sessions *sessions, const struct source *source)
{
	if (!sessions->count)
		return;
	LIST_EACH (session, sessions)
		child_hang_up(&(*session)->child);
	children_attend(idle_ones_have_ended, sessions, deadline_in(CLOSE_MS));
	LIST_EACH (session, sessions)
		child_kill(&(*session)->child);
	children_reap();
	LIST_EACH (each, sessions) {
		struct nvml_session *session = *each;
		const struct reader suspect = nvml_gpu_reader(suspect_of(session));
		struct reader_trouble ignored;

		if (!session->accounted_for)
			reader_account_for(source, suspect.gpu.known ? suspect.name : NVML_READER,
					   &session->child, &ignored);
		free(session->driver_facts);
		free(session);
	}
	LIST_FREE(sessions);
}
