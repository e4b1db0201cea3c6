#include "load/builtin/collective.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "load/runner.h"
#include "read/reader.h"

enum news { NEWS_UNDER_WAY, NEWS_VERSION, NEWS_SIZE, NEWS_COPY, NEWS_END };

static const char *const news_names[] = { "under_way", "version", "size", "copy", "end", NULL };

struct message {
	enum news news;
	enum load_end end;
	int64_t from, to, link_rank, bytes, kb_s;
	char text[MESSAGE_SIZE];
};

static const struct field message_fields[] = {
	NAMED_FIELD(struct message, news, "news", FIELD_ENUM, news_names),
	NAMED_FIELD(struct message, end, "end", FIELD_ENUM, load_end_names),
	FIELD(struct message, from, "from", FIELD_INTEGER),
	FIELD(struct message, to, "to", FIELD_INTEGER),
	FIELD(struct message, link_rank, "link_rank", FIELD_INTEGER),
	FIELD(struct message, bytes, "bytes", FIELD_INTEGER),
	FIELD(struct message, kb_s, "kb_s", FIELD_INTEGER),
	FIELD(struct message, text, "text", FIELD_TEXT),
	{ 0 },
};

static void send_message(const struct collective *collective, struct message message,
			 const char *text)
{
	TEXT_COPY(message.text, text);
	reader_send_document(collective->out_fd,
			     codec_encode(json_object(), message_fields, &message));
}

void collective_send_size(const struct collective *collective, size_t bytes, double busbw)
{
	send_message(collective,
		     (struct message){ NEWS_SIZE, .bytes = (int64_t)bytes,
				       .kb_s = (int64_t)(busbw * 1e6) },
		     "");
}

void collective_send_copy(const struct collective *collective, const struct peer_copy *copy)
{
	send_message(collective,
		     (struct message){ NEWS_COPY, copy->measured.end, (int64_t)copy->from,
				       (int64_t)copy->to, copy->link_rank, copy->measured.bytes,
				       (int64_t)(copy->measured.figure * 1e6) },
		     copy->measured.why);
}

void collective_send_version(const struct collective *collective, const char *version)
{
	send_message(collective, (struct message){ NEWS_VERSION }, version);
}

void collective_send_end(const struct collective *collective, const struct measurement *end)
{
	send_message(collective, (struct message){ NEWS_END, end->end }, end->why);
}

/* A driver that hangs while it opens the GPUs has hung on one of them. */
void collective_serve(const struct collective_load *load, const struct load_request *request,
		      int out_fd)
{
	struct collective collective = { request, .out_fd = out_fd, .context = load->context };

	send_message(&collective, (struct message){ NEWS_UNDER_WAY }, "");
	if (sessions_open(collective.sessions, &collective.driver, request, load->variables))
		load->run(&collective);
	collective_send_end(&collective, &collective.driver.trouble);
}

/* The figure is that of the largest size, or of the slowest copy. */
static struct measurement sum_up(const struct load_result *result, struct measurement end)
{
	if (end.end != LOAD_OK)
		return end;
	LIST_EACH (size, &result->sizes)
		end = (struct measurement){ LOAD_OK, size->busbw, size->bytes };
	LIST_EACH (copy, &result->copies)
		if (!end.bytes || copy->measured.end > end.end ||
		    (end.end == LOAD_OK && copy->measured.figure < end.figure))
			end = copy->measured;
	return end.bytes ? end : measurement_without_figure(LOAD_NOT_RUN, "measured nothing");
}

int collective_take_line(struct load_result *result, const char *line, struct error *err)
{
	json_t *document = json_loads(line, 0, NULL);
	struct message message = { 0 };
	const int rc = json_is_object(document)
			       ? codec_decode(document, message_fields, &message, err)
			       : error_set(err, "sent a bad line");
	struct measurement measured = { message.end, (double)message.kb_s / 1e6, message.bytes };

	json_decref(document);
	TEXT_COPY(measured.why, message.text);
	if (rc < 0)
		return -1;
	if (message.news == NEWS_UNDER_WAY)
		result->measured = measurement_without_figure(LOAD_HUNG, "gave no answer");
	if (message.news == NEWS_VERSION)
		TEXT_COPY(result->version, message.text);
	if (message.news == NEWS_SIZE)
		*LIST_APPEND(&result->sizes) =
			(struct collective_row){ message.bytes, measured.figure };
	if (message.news == NEWS_COPY)
		*LIST_APPEND(&result->copies) =
			(struct peer_copy){ (size_t)message.from, (size_t)message.to,
					    message.link_rank, measured };
	if (message.news == NEWS_END)
		result->measured = sum_up(result, measured);
	return 0;
}

struct assignment {
	const struct collective_load *load;
	const struct load_request *request;
	struct load_result *result;
};

static void run_child(void *context, int out_fd)
{
	const struct assignment *assignment = context;

	collective_serve(assignment->load, assignment->request, out_fd);
}

static int take_line(void *context, char *line, size_t length UNUSED, struct error *err)
{
	return collective_take_line(((const struct assignment *)context)->result, line, err);
}

void collective_measure(const struct collective_load *load, const struct load_request *request,
			struct load_result *result)
{
	const struct source *source = request->source;
	struct child child = { run_child,
			       take_line,
			       &(struct assignment){ load, request, result },
			       { source->root->fd },
			       .grace_ms = LOAD_GRACE_MS };

	result->measured.end = LOAD_HUNG;
	loads_run(source, &child, NULL, 1, deadline_in(source->config->probe.deadline_s * 1000));
	if (result->measured.end == LOAD_HUNG || child.end == CHILD_STUCK)
		result->measured = load_cut_short(&child, true);
}

bool collective_fit(struct collective *collective, size_t wanted, size_t *bytes)
{
	*bytes = wanted;
	for (size_t i = 0; i < collective->request->count; i++) {
		size_t room = 0;

		if (!session_select(&collective->sessions[i]) ||
		    !session_room(&collective->sessions[i], &room))
			return false;
		if (*bytes > room / 2)
			*bytes = (size_t)1 << (63 - __builtin_clzll(room / 2));
	}
	*bytes -= *bytes % QUAD_BYTES;
	return true;
}

int collective_find(const struct load_request *request, struct error *err)
{
	for (size_t i = 1; i < request->count; i++)
		if (gpu_vendor(request->gpus[i]) != gpu_vendor(request->gpus[0]))
			return error_set(err, "the GPUs are from different vendors");
	return driver_find(request->source, request->gpus[0], err);
}
