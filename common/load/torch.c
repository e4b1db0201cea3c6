/* The engine that runs train_step.py, and reads what it says. */
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/pattern.h"
#include "base/text.h"
#include "config/data_file.h"
#include "load/engine.h"
#include "load/tool.h"

#define PYTHON "python3"
#define PYTORCH_SOURCE "install PyTorch, and set probe.path to the folder of its python3"
#define MARK "gpu-nhc-train "

extern const char builtin_train_step[];

struct listener {
	const struct load_request *request;
	struct load_result *result;
	struct note unavailable;
};

static int find(const struct load_request *request, struct error *err)
{
	char path[PATH_MAX];

	return tool_find(request->source, PYTHON, PYTORCH_SOURCE, path, err);
}

static void take_result(struct training_result *result, const json_t *said)
{
	const char *digest = data_file_string(said, "digest");
	const char *error = data_file_string(said, "error");

	*result = (struct training_result){
		.end = digest ? LOAD_OK : LOAD_ERROR,
		.started = true,
		.finite = json_is_true(json_object_get(said, "finite")),
		.first_loss = json_number_value(json_object_get(said, "first_loss")),
		.last_loss = json_number_value(json_object_get(said, "last_loss")),
		.tokens_per_s = json_number_value(json_object_get(said, "tokens_per_s")),
	};
	TEXT_COPY(result->digest, digest ? digest : "");
	TEXT_COPY(result->error, error ? error : "");
}

static int take_line(void *context, char *line, size_t length UNUSED, struct error *err UNUSED)
{
	struct listener *listener = context;
	struct training_results *trainings = &listener->result->trainings;
	const char *mark = strstr(line, MARK);
	json_t *said = mark ? json_loads(mark + strlen(MARK), 0, NULL) : NULL;
	const json_t *gpu = json_object_get(said, "gpu");
	const size_t index = (size_t)json_integer_value(gpu);

	if (data_file_string(said, "unavailable"))
		TEXT_COPY(listener->unavailable.text, data_file_string(said, "unavailable"));
	if (data_file_string(said, "version"))
		TEXT_COPY(listener->result->version, data_file_string(said, "version"));
	if (gpu && index < trainings->count) {
		take_result(&trainings->items[index], said);
		if (listener->request->on_turn)
			listener->request->on_turn(index, trainings->count);
	}
	json_decref(said);
	return 0;
}

/* Says how a training ended that gave no result. */
static void explain_end(struct training_result *training, const struct tool_run *tool)
{
	static struct pattern of_setup = { "out of memory|no kernel image|determinis|driver" };

	if (!training->started) {
		TEXT_COPY(training->error, "the run ended before its turn");
		return;
	}
	if (!training->error[0]) {
		TEXT_COPY(training->error, tool_trouble(tool).text);
		if (tool->child.end == CHILD_STUCK)
			training->end = LOAD_STUCK;
		else if (tool->child.end == CHILD_TIMED_OUT)
			training->end = LOAD_HUNG;
	}
	if (training->end != LOAD_STUCK && pattern_matches(&of_setup, training->error))
		training->end = LOAD_NOT_RUN;
}

static void run_script(const struct load_request *request, int script_fd,
		       struct load_result *result)
{
	const struct probe_settings *settings = &request->source->config->probe;
	struct listener listener = { request, result };
	struct tool_run tool = { .entry = "python_stdin",
				 .on_line = take_line,
				 .context = &listener,
				 .input_fd = script_fd };

	words_split(&tool.argv, PYTHON " -", " ");
	words_add(&tool.argv, "%zu", request->count);
	words_add(&tool.argv, "%lld", (long long)settings->train_tokens);
	load_show_gpus(request->source->facts, request->gpus, request->count, &tool.variables);
	/* cuBLAS is deterministic only with a workspace of its own. */
	words_add(&tool.variables, "CUBLAS_WORKSPACE_CONFIG=:4096:8");
	tools_run_together(&tool, 1, request->source,
			   settings->deadline_s * (int64_t)(1 + request->count / 4));
	LIST_EACH (training, &result->trainings)
		if (training->end != LOAD_OK)
			explain_end(training, &tool);
	if (result->trainings.items[0].started) {
		result->measured = (struct measurement){ LOAD_OK };
	} else if (listener.unavailable.text[0]) {
		result->measured = measurement_without_figure(LOAD_NOT_RUN, "%.110s",
							      listener.unavailable.text);
		result->advice = PYTORCH_SOURCE;
	} else {
		result->measured = measurement_without_figure(LOAD_NOT_RUN, PYTHON " %s",
							      tool_trouble(&tool).text);
	}
	tool_free(&tool);
}

static void measure(const struct load_request *request, struct load_result *result)
{
	struct error err;
	const int script_fd = file_in_memory(builtin_train_step, &err);

	do
		*LIST_APPEND(&result->trainings) = (struct training_result){ LOAD_NOT_RUN };
	while (result->trainings.count < request->count);
	if (script_fd < 0) {
		result->measured = measurement_without_figure(LOAD_NOT_RUN, "%s", err.text);
	} else {
		run_script(request, script_fd, result);
		close(script_fd);
	}
	if (result->measured.end != LOAD_OK)
		TEXT_FORMAT(result->trainings.items[0].error, "%s%s%s", result->measured.why,
			    result->advice ? "; " : "", result->advice ? result->advice : "");
}

const struct load_engine torch_engine = { "torch", find, measure };
