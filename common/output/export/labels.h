/* Picks the labels out of a sample's or frame's added fields. */
#pragma once

#include "stream/fields.h"

struct label {
	struct text name, value;
};

typedef ARRAY(struct label) label_list;

/* Lists the fields whose key starts with `prefix`, in order and without it. */
void list_labels(label_list *labels, const struct dictionary *dictionary, fields_id fields,
		 const char *prefix);
