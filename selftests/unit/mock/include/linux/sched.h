/* SPDX-License-Identifier: GPL-2.0 */
/* No thread runs the engine. */
#ifndef MOCK_LINUX_SCHED_H
#define MOCK_LINUX_SCHED_H

#define current	NULL

#endif
