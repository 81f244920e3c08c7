#include "output/table/sole_event.h"

void require_sole_event(char **event, const struct stream_view *view, context_id context)
{
	const struct dictionary *dictionary = view->dictionary;
	struct text name = name_text(dictionary, context_of(dictionary, context)->event);
	if (!*event)
		*event = text_copy(name);
	else if (!text_is(name, *event))
		stream_fail(view,
			    "the events %s and %s cannot be added up; keep one, as in: "
			    "sp-select 'event=%s'",
			    *event, name.at, *event);
}
