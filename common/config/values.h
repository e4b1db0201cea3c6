/* The syntax of config values. Private to config/. */
#pragma once

#include "config/config.h"

#define LIST_SEPARATORS ", \t"

struct assignment {
	const char *text;
	const char *node;
	void *member; /* of the type that the parser fills */
	int64_t least;
	int64_t most;
	const char *name; /* the end of a key that takes one */
};

typedef int value_parser(const struct assignment *a, struct error *err);

int parse_mode(const struct assignment *a, struct error *err);
int parse_path(const struct assignment *a, struct error *err);
int parse_search_path(const struct assignment *a, struct error *err);
int parse_integer(const struct assignment *a, struct error *err);
int parse_expectation(const struct assignment *a, struct error *err);
int parse_width(const struct assignment *a, struct error *err);
int parse_link_speed(const struct assignment *a, struct error *err);
int parse_rate(const struct assignment *a, struct error *err);
int parse_taint(const struct assignment *a, struct error *err);
int parse_addresses(const struct assignment *a, struct error *err);
int parse_ports(const struct assignment *a, struct error *err);
int parse_drain_limit(const struct assignment *a, struct error *err);
int parse_interfaces(const struct assignment *a, struct error *err);
int parse_memory(const struct assignment *a, struct error *err);
int parse_free_space(const struct assignment *a, struct error *err);
int parse_partition(const struct assignment *a, struct error *err);
int parse_script(const struct assignment *a, struct error *err);
int parse_script_deadline(const struct assignment *a, struct error *err);
int parse_timeout_verdict(const struct assignment *a, struct error *err);
int parse_yes_or_no(const struct assignment *a, struct error *err);
int parse_duration(const struct assignment *a, struct error *err);
int parse_check_mode(const struct assignment *a, struct error *err);
int parse_counter_limit(const struct assignment *a, struct error *err);

/* probe_values.c */
int parse_environment(const struct assignment *a, struct error *err);
int parse_size(const struct assignment *a, struct error *err);
int parse_bandwidth(const struct assignment *a, struct error *err);
int parse_percentage(const struct assignment *a, struct error *err);
int parse_interval(const struct assignment *a, struct error *err);
int parse_choice(const struct assignment *a, struct error *err); /* yes or no, as a fact */

/* requirements.c; `least` is the enum requirement_kind */
int parse_requirement(const struct assignment *a, struct error *err);

/* host_values.c */
int parse_swap(const struct assignment *a, struct error *err);
int parse_load(const struct assignment *a, struct error *err);
int parse_versions(const struct assignment *a, struct error *err);
int parse_pkeys(const struct assignment *a, struct error *err);

/* Parse "NIC" or "NIC:PORT" into the name that findings use, where port 1 goes unsaid. */
bool parse_port_name(const char *text, size_t length, struct named_setting *port);

/* From "0%" to "100%". */
bool read_percent(const char *text, int64_t *percent);

/* Like "500M", "1.5G" or "2T". */
bool read_size_kib(const char *text, int64_t *kib);

/* The words of a list, separated by one space. */
int join_words(char words[PATH_MAX], const char *text, struct error *err);
