/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A script is a settings file parsed into statements. Parsing checks only the syntax, and
 * does not depend on which devices exist.
 */
#ifndef WEIRCTL_SETTINGS_SCRIPT_H
#define WEIRCTL_SETTINGS_SCRIPT_H

#include "qos.h"
#include "source.h"
#include "tables.h"

enum verb {
	VERB_PFC = GROUP_PFC,
	VERB_ETS = GROUP_ETS,
	VERB_MAXRATE = GROUP_MAXRATE,
	VERB_BUFFER = GROUP_BUFFER,
	VERB_APP = NR_GROUPS,
	VERB_QOS,
	VERB_PORT,
	VERB_CC,
	VERB_LINK,
	NR_VERBS
};

/* The arguments of "link add". An MTU or an address that was not given is all zeros. */
struct link_request {
	enum kind kind;
	const char *netdev;
	struct link_state state;
};

struct statement {
	struct statement *next;
	enum verb verb;
	char **words;
	struct args args;	/* at the word after the verb */
	const char *dev;
	struct link_request link;
	struct change shared_buffer;	/* of a "port set" */

	/* Set by parts_find() */
	char base[RDMA_NAME_SIZE];
	bool waits;
};

struct script {
	struct source source;
	struct statement *first;
};

static inline bool makes_port(const struct statement *statement)
{
	return statement->verb == VERB_LINK && statement->link.kind == KIND_PORT;
}

/* On an error, exits with the line number. */
void script_read(struct script *script, const char *path);
void script_free(struct script *script);

/*
 * Applies a statement other than "link add" to @state. The DSCP map settings of a "qos
 * set" are only collected in @qos, for qos_edit_map() to apply later.
 */
void statement_edit(const struct statement *statement, struct qos_changes *qos,
		    struct state *state);

#endif
