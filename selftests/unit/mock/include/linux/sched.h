/* SPDX-License-Identifier: GPL-2.0 */
/* The engine runs in a thread that has posted nothing. */
#ifndef MOCK_LINUX_SCHED_H
#define MOCK_LINUX_SCHED_H

#define current	((const void *)1)

#endif
