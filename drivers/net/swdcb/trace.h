/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM swdcb

#if !defined(SWDCB_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define SWDCB_TRACE_H

#include <linux/netdevice.h>
#include <linux/tracepoint.h>

#include "counters.h"
#include "uapi/swdcb.h"

TRACE_DEFINE_ENUM(SWDCB_EVENT_STORM);
TRACE_DEFINE_ENUM(SWDCB_EVENT_RESTORED);
TRACE_DEFINE_ENUM(SWDCB_EVENT_ALARM_RATE);
TRACE_DEFINE_ENUM(SWDCB_EVENT_ALARM_TIME);
TRACE_DEFINE_ENUM(SWDCB_EVENT_MISMATCH);
TRACE_DEFINE_ENUM(SWDCB_RX_DISCARD);
TRACE_DEFINE_ENUM(SWDCB_RX_OVERRUN);
TRACE_DEFINE_ENUM(SWDCB_TX_DISCARD);
TRACE_DEFINE_ENUM(SWDCB_TX_STORM_DISCARD);

TRACE_EVENT(swdcb_pause,
	    TP_PROTO(const struct net_device *dev, u8 prio, u8 dir, u16 quanta),
	    TP_ARGS(dev, prio, dir, quanta),
	    TP_STRUCT__entry(__array(char, name, IFNAMSIZ)
			     __field(u8, prio)
			     __field(u8, dir)
			     __field(u16, quanta)),
	    TP_fast_assign(strscpy_pad(__entry->name, dev->name, IFNAMSIZ);
			   __entry->prio = prio;
			   __entry->dir = dir;
			   __entry->quanta = quanta;),
	    TP_printk("dev=%s prio=%u dir=%s quanta=%u", __entry->name, __entry->prio,
		      __entry->dir ? "tx" : "rx", __entry->quanta));

TRACE_EVENT(swdcb_event,
	    TP_PROTO(const struct net_device *dev, u8 prio, u8 dir, u8 event,
		     const u8 *mac),
	    TP_ARGS(dev, prio, dir, event, mac),
	    TP_STRUCT__entry(__array(char, name, IFNAMSIZ)
			     __field(u8, prio)
			     __field(u8, dir)
			     __field(u8, event)
			     __array(u8, mac, ETH_ALEN)),
	    TP_fast_assign(strscpy_pad(__entry->name, dev->name, IFNAMSIZ);
			   __entry->prio = prio;
			   __entry->dir = dir;
			   __entry->event = event;
			   memcpy(__entry->mac, mac, ETH_ALEN);),
	    TP_printk("dev=%s prio=%u dir=%s event=%s mac=%pM", __entry->name,
		      __entry->prio, __entry->dir ? "tx" : "rx",
		      __print_symbolic(__entry->event,
				       { SWDCB_EVENT_STORM, "storm" },
				       { SWDCB_EVENT_RESTORED, "restored" },
				       { SWDCB_EVENT_ALARM_RATE, "alarm-rate" },
				       { SWDCB_EVENT_ALARM_TIME, "alarm-time" },
				       { SWDCB_EVENT_MISMATCH, "mismatch" }),
		      __entry->mac));

TRACE_EVENT(swdcb_drop,
	    TP_PROTO(const struct net_device *dev, u8 prio, u8 why, u32 len),
	    TP_ARGS(dev, prio, why, len),
	    TP_STRUCT__entry(__array(char, name, IFNAMSIZ)
			     __field(u8, prio)
			     __field(u8, why)
			     __field(u32, len)),
	    TP_fast_assign(strscpy_pad(__entry->name, dev->name, IFNAMSIZ);
			   __entry->prio = prio;
			   __entry->why = why;
			   __entry->len = len;),
	    TP_printk("dev=%s prio=%u why=%s len=%u", __entry->name, __entry->prio,
		      __print_symbolic(__entry->why,
				       { SWDCB_RX_DISCARD, "rx-buffer" },
				       { SWDCB_RX_OVERRUN, "overrun" },
				       { SWDCB_TX_DISCARD, "tx-buffer" },
				       { SWDCB_TX_STORM_DISCARD, "storm" }),
		      __entry->len));

TRACE_EVENT(swdcb_mark,
	    TP_PROTO(const struct net_device *dev, u8 prio),
	    TP_ARGS(dev, prio),
	    TP_STRUCT__entry(__array(char, name, IFNAMSIZ)
			     __field(u8, prio)),
	    TP_fast_assign(strscpy_pad(__entry->name, dev->name, IFNAMSIZ);
			   __entry->prio = prio;),
	    TP_printk("dev=%s prio=%u", __entry->name, __entry->prio));

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
