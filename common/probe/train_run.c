#include "probe/train_run.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "config/data_file.h"
#include "load/tool.h"
#include "probe/progress.h"

#define MARK "gpu-nhc-train "

extern const char builtin_train_step[];

struct listener {
	struct probe_run *run;
	struct training_result *results;
	size_t count;
	struct note unavailable;
};

static void take_result(struct training_result *result, const json_t *said)
{
	const char *digest = data_file_string(said, "digest");
	const char *error = data_file_string(said, "error");

	*result = (struct training_result){
		.started = true,
		.done = digest != NULL,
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
	const char *mark = strstr(line, MARK);
	json_t *said = mark ? json_loads(mark + strlen(MARK), 0, NULL) : NULL;
	const json_t *gpu = json_object_get(said, "gpu");
	const size_t index = (size_t)json_integer_value(gpu);

	if (data_file_string(said, "unavailable"))
		TEXT_COPY(listener->unavailable.text, data_file_string(said, "unavailable"));
	if (data_file_string(said, "version"))
		json_object_set(listener->run->figures, "torch_version",
				json_object_get(said, "version"));
	if (gpu && index < listener->count) {
		take_result(&listener->results[index], said);
		progress_say("train: device %zu of %zu", index + 1, listener->count);
	}
	json_decref(said);
	return 0;
}

int training_run(struct probe_run *run, struct gpu *const *gpus, size_t count,
		 struct training_result *results, struct error *err)
{
	const struct probe_settings *settings = &run->setup->config.probe;
	struct listener listener = { run, results, count ? count : 1 };
	struct tool_run tool = { .entry = "python_stdin",
				 .on_line = take_line,
				 .context = &listener,
				 .input_fd = file_in_memory(builtin_train_step, err) };

	if (tool.input_fd < 0)
		return -1;
	memset(results, 0, listener.count * sizeof(*results));
	words_split(&tool.argv, PYTHON " -", " ");
	words_add(&tool.argv, "%zu", count);
	words_add(&tool.argv, "%lld", (long long)settings->train_tokens);
	load_show_gpus(&run->look.survey.facts, gpus, count, &tool.variables);
	/* cuBLAS is deterministic only with a workspace of its own. */
	words_add(&tool.variables, "CUBLAS_WORKSPACE_CONFIG=:4096:8");
	progress_say("train: loading PyTorch");
	tools_run_together(&tool, 1, &run->setup->source,
			   settings->deadline_s * (int64_t)(1 + count / 4));
	close(tool.input_fd);
	run->stuck = tool.child.end == CHILD_STUCK;
	for (size_t i = 0; i < listener.count; i++) {
		if (results[i].started && !results[i].done && !results[i].error[0]) {
			TEXT_COPY(results[i].error, tool_trouble(&tool).text);
			results[i].stuck = run->stuck;
		}
		if (!results[i].started)
			TEXT_COPY(results[i].error, "the run ended before its turn");
	}
	if (listener.unavailable.text[0])
		error_set(err, "%.110s; " PYTORCH_SOURCE, listener.unavailable.text);
	else
		error_set(err, PYTHON " %s", tool_trouble(&tool).text);
	tool_free(&tool);
	return results[0].started ? 0 : -1;
}
