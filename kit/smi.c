#include "smi.h"

#include <string.h>

#include "base/text.h"
#include "kit.h"

#define MOST_HEADINGS 16

static void add(struct smi *smi, struct pci_address gpu, const char *headings, const char *name,
		const char *text)
{
	struct smi_value *value = LIST_APPEND(smi);

	value->gpu = gpu;
	TEXT_FORMAT(value->name, "%s%s", headings, name);
	TEXT_COPY(value->text, text);
}

/* Cut "NAME : VALUE" in two. Returns NULL for a heading. */
static const char *cut_value(char *line)
{
	char *colon = strstr(line, " :");

	if (!colon)
		return NULL;
	*colon = '\0';
	return text_trim(colon + strlen(" :"));
}

/* The lines that the present one is indented under. */
struct outline {
	char headings[sizeof(((struct smi_value *)0)->name)];
	size_t indents[MOST_HEADINGS];
	size_t starts[MOST_HEADINGS];
	size_t depth;
};

static void read_line(struct smi *smi, struct pci_address gpu, struct outline *outline, char *line)
{
	const size_t indent = strspn(line, " ");
	const char *text = cut_value(line);
	const char *name = text_trim(line);

	while (outline->depth && outline->indents[outline->depth - 1] >= indent)
		outline->headings[outline->starts[--outline->depth]] = '\0';
	if (text)
		add(smi, indent ? gpu : (struct pci_address){ 0 }, outline->headings, name, text);
	if (indent && outline->depth < MOST_HEADINGS) {
		outline->indents[outline->depth] = indent;
		outline->starts[outline->depth++] = strlen(outline->headings);
		TEXT_APPEND(outline->headings, "%s/", name);
	}
}

static void read_query(struct smi *smi, char *text)
{
	struct outline outline = { .depth = 0 };
	struct pci_address gpu = { 0 };
	size_t access = 0;

	for (char *line; (line = strsep(&text, "\n"));) {
		struct pci_address pci;

		if (text_after(line, "GPU ") && pci_parse(text_trim(line + strlen("GPU ")), &pci)) {
			gpu = pci;
			access = smi->count;
			add(smi, gpu, "", "Access", "ok");
			continue;
		}
		if (gpu.known && strstr(line, ": GPU requires reset"))
			TEXT_COPY(smi->items[access].text, "needs_reset");
		if (gpu.known && strstr(line, ": GPU is lost"))
			TEXT_COPY(smi->items[access].text, "lost");
		if (line[strspn(line, " ")])
			read_line(smi, gpu, &outline, line);
	}
}

static struct pci_address find_uuid_in(const struct smi *smi, const char *line)
{
	LIST_EACH (value, smi)
		if (strcmp(value->name, "GPU UUID") == 0 && strstr(line, value->text))
			return value->gpu;
	return (struct pci_address){ 0 };
}

/* Under "GPU 0: NAME (UUID: ...)", lines like "Link 3: 26.5 GB/s" or "Link 3: CRC Errors: 0". */
static void read_nvlinks(struct smi *smi, char *text)
{
	struct pci_address gpu = { 0 };

	for (char *line; (line = strsep(&text, "\n"));) {
		line = text_trim(line);

		char *first = strchr(line, ':');
		char *last = strrchr(line, ':');

		if (text_after(line, "GPU ")) {
			gpu = find_uuid_in(smi, line);
		} else if (gpu.known && first && text_after(line, "Link ")) {
			*last = '\0';
			add(smi, gpu, "NVLink/", first == last ? "State" : text_trim(first + 1),
			    text_trim(last + 1));
		} else if (gpu.known && strcasestr(line, "all links are inactive")) {
			add(smi, gpu, "NVLink/", "State", "<inactive>");
		}
	}
}

/* Like "GPU-5eed..., 0, 9.0". */
static void read_table(struct smi *smi, char *text)
{
	static const char *const columns[] = { "index", "compute_cap" };

	for (char *line; (line = strsep(&text, "\n"));) {
		const struct pci_address gpu = find_uuid_in(smi, strsep(&line, ","));

		if (gpu.known)
			for (size_t i = 0; line && i < ARRAY_SIZE(columns); i++)
				add(smi, gpu, "Query/", columns[i], text_trim(strsep(&line, ",")));
	}
}

void smi_read(struct smi *smi, struct deadline deadline)
{
	static const struct {
		const char *argv[4];
		void (*read)(struct smi *smi, char *text);
	} others[] = {
		{ { "nvidia-smi", "nvlink", "-s" }, read_nvlinks },
		{ { "nvidia-smi", "nvlink", "-e" }, read_nvlinks },
		{ { "nvidia-smi", "--query-gpu=uuid,index,compute_cap", "--format=csv,noheader" },
		  read_table },
	};
	struct ran ran = kit_run_program(WORDS("nvidia-smi", "-q"), NULL, deadline);
	struct words said = { 0 };

	*smi = (struct smi){ .query = must_allocate(strdup(ran.text)) };
	read_query(smi, ran.text);
	free(ran.text);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		ran = kit_run_program(others[i].argv, NULL, deadline);
		words_add(&said, "$ nvidia-smi %s %s\n%s", others[i].argv[1], others[i].argv[2],
			  ran.text);
		others[i].read(smi, ran.text);
		free(ran.text);
	}
	smi->rest = words_join(&said, "\n");
	words_free(&said);
}

void smi_free(struct smi *smi)
{
	free(smi->query);
	free(smi->rest);
	LIST_FREE(smi);
}
