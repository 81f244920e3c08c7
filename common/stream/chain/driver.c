#include "stream/chain/driver.h"

#include "stream/chain/mirror.h"
#include "stream/chain/relay.h"
#include "stream/encoding/reader.h"
#include "stream/encoding/writer.h"
#include "stream/unread.h"

static void insert_after(struct stage *stage, const struct stage_type *type)
{
	struct stage *added = stage_create(type);
	added->name = stage->name;
	added->next = stage->next;
	stage->next = added;
}

/* The stage that hands the source's own ids to one that imports them, or NULL. */
static struct stage *last_to_pass_ids(const struct stage *source)
{
	struct stage *stage = source->next;
	return source->type->read && stage && stage->passes_ids && stage->next &&
			       stage->next->imports_ids
		       ? stage
		       : NULL;
}

/* Input of these sizes repays a second thread. Following paths is much work for each byte. */
enum { LARGE_INPUT = 4 << 20, LARGE_INPUT_FOR_PATHS = 128 << 10 };

/* Adds the stages that do what pipes would. */
static void add_plumbing(struct stage *first)
{
	struct stage *last = first;
	while (last->next)
		last = last->next;
	if (!last->writes_report) {
		insert_after(last, &writer_stage);
		last->next->settings.text = last->settings.text;
	}
	struct stage *passing = last_to_pass_ids(first);
	if (first->type->read && first != last && !passing)
		insert_after(first, &mirror_stage);
	first->runs_ahead = first->next &&
			    first->stored_bytes >= (passing ? LARGE_INPUT_FOR_PATHS : LARGE_INPUT);
	if (first->runs_ahead)
		insert_after(passing ? passing : first, &relay_stage);
}

static struct stream_view *new_view(struct dictionary *dictionary)
{
	struct stream_view *view = NEW(struct stream_view);
	*view = (struct stream_view){ .dictionary = dictionary, .input = "standard input" };
	return view;
}

static void start_all(struct stage *first, struct stream_view *view, struct output *output)
{
	first->view = view;
	for (struct stage *stage = first; stage; stage = stage->next) {
		stage->output = output;
		stage_start(stage);
		if (stage->next)
			stage->next->view = new_view(stage->dictionary);
	}
}

static void free_view(struct stream_view *view)
{
	view_release(view);
	free(view);
}

/* Frees all but the first one's view. */
static int finish_all(struct stage *first, struct output *to_close)
{
	int status = 0;
	for (struct stage *stage = first; stage; stage = stage->next) {
		if (stage->type == &mirror_stage) /* makes room for a report's table */
			dictionary_reset(first->dictionary);
		stage_finish(stage);
		status = MAX(status, stage->status);
	}
	if (to_close)
		output_close(to_close);
	for (struct stage *stage = first, *next; stage; stage = next) {
		next = stage->next;
		if (stage->dictionary != stage->view->dictionary)
			dictionary_destroy(stage->dictionary);
		if (stage != first)
			free_view(stage->view);
		stage_destroy(stage);
	}
	return status;
}

static int drive_from_source(struct stage *source, struct arguments files, struct output *output,
			     struct dictionary *dictionary)
{
	struct stream_view *view = new_view(dictionary);
	start_all(source, view, output);
	diagnostics_program = source->name;
	source->type->read(source, files);
	int status = finish_all(source, output);
	free_view(view);
	return status;
}

static void announce_unread_parts(struct stream_reader *reader, const struct stage *first)
{
	reader->unread = stage_unread_parts(first);
	stream_reader_announce(reader);
}

static int drive_from_streams(struct stage *first, struct arguments files, struct output *output,
			      struct dictionary *dictionary)
{
	struct stream_reader *reader = stream_reader_open(files, dictionary);
	reader->allow_truncated = first->settings.allow_truncated;
	reader->allows_switch = !stage_asks_for_compact(first);
	reader->waiter = output;
	stream_reader_announce(reader);
	start_all(first, &reader->view, output);
	announce_unread_parts(reader, first);
	diagnostics_program = first->name;
	for (struct stream_item item; stream_read(reader, &item);) {
		/* By now the next program has started, and has said what it reads. */
		if (item.kind == ITEM_BEGIN && first->reads_only_times && !reader->unread)
			announce_unread_parts(reader, first);
		stage_take(first, &item);
	}
	int status = finish_all(first, output);
	stream_reader_close(reader);
	return status;
}

int drive_stages(struct stage *first, struct arguments files, struct output *output)
{
	struct dictionary *dictionary = dictionary_create();
	add_plumbing(first);
	int status = first->type->read ? drive_from_source(first, files, output, dictionary)
				       : drive_from_streams(first, files, output, dictionary);
	dictionary_destroy(dictionary);
	return status;
}

struct stage *source_open(struct output *output)
{
	static const struct stage_type plain_source = { .size = sizeof(struct stage) };
	struct stage *source = stage_create(&plain_source);
	add_plumbing(source);
	start_all(source, new_view(dictionary_create()), output);
	return source;
}

void source_close(struct stage *source)
{
	struct stream_view *view = source->view;
	finish_all(source, NULL);
	dictionary_destroy(view->dictionary);
	free_view(view);
}
