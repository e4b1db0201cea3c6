#include "state/pauses.h"

#include "base/text.h"
#include "base/words.h"

struct paused_checks pauses_in_force(const struct pauses *pauses)
{
	struct paused_checks paused;

	paused.globs[0] = '\0';
	LIST_EACH (pause, pauses)
		if (!pause->ended)
			TEXT_APPEND(paused.globs, "%s%s", paused.globs[0] ? " " : "",
				    pause->checks);
	return paused;
}

bool pause_is_among(const struct pause *pause, const struct paused_checks *paused)
{
	struct words patterns = { 0 };
	bool all = true;

	words_split(&patterns, pause->checks, " ");
	LIST_EACH (pattern, &patterns)
		all &= text_has_word(paused->globs, " ", *pattern);
	words_free(&patterns);
	return all;
}

void pauses_expire(struct pauses *pauses, int64_t now, struct fact uptime_s)
{
	LIST_EACH (pause, pauses)
		pause->ended |= now >= pause->until ||
				(fact_measured(uptime_s) && fact_measured(pause->until_s) &&
				 uptime_s.value >= pause->until_s.value);
}

void pauses_after_reboot(struct pauses *pauses, int64_t now, struct fact uptime_s)
{
	LIST_REMOVE_IF(pause, pauses, pause->ended);
	LIST_EACH (pause, pauses) {
		const int64_t left = pause->until - (now > pause->since ? now : pause->since);

		pause->until_s =
			fact_measured(uptime_s) ? fact_of(uptime_s.value + left) : uptime_s;
		pause->first_record = 0;
	}
}

static bool was_logged_in(const struct pause *pause, const struct log_event *event)
{
	if (!fact_measured(event->sequence) || event->sequence.value < pause->first_record)
		return false;
	if (fact_measured(pause->after_record))
		return event->sequence.value < pause->after_record.value;
	return !pause->ended || event->time_s.value < pause->until_s.value;
}

bool pauses_cover_event(const struct pauses *pauses, const struct log_event *event)
{
	LIST_EACH (pause, pauses)
		if (text_matches_glob(pause->checks, event->verdict.check) &&
		    was_logged_in(pause, event))
			return true;
	return false;
}
