#include "output/export/labels.h"

#include "base/limits.h"

void list_labels(label_list *labels, const struct dictionary *dictionary, fields_id fields,
		 const char *prefix)
{
	struct field all[LIMIT_FIELDS];
	size_t count = fields_list(dictionary, fields, all);
	labels->count = 0;
	for (size_t i = 0; i < count; i++) {
		struct text name = key_text(dictionary, all[i].key);
		if (text_take_prefix(&name, prefix))
			ARRAY_PUSH(*labels,
				   (struct label){ name, name_text(dictionary, all[i].value) });
	}
}
