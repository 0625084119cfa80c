# SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note
---
name: swdcb
protocol: genetlink-legacy
version: 1
uapi-header: uapi/swdcb.h
c-family-name: swdcb-genl-name
c-version-name: swdcb-genl-version
max-by-define: true

doc: |
  The settings of a swdcb port that DCB netlink cannot carry: rates, thresholds
  for PFC and ECN, the watchdog and alarms. The family also reports pause storms
  and alarms as events.

definitions:
  -
    name: stall-off
    type: const
    value: 0
    doc: The stall-timeout with which the port never stops sending pauses.
  -
    name: stall-auto
    type: const
    value: 0xffff
    doc: The stall-timeout that stands for each priority's detection time.
  -
    name: state
    type: flags
    enum-name:
    doc: The state of one priority of a port.
    entries:
      -
        name: paused
        doc: The neighbour pauses this port.
      -
        name: pausing
        doc: This port pauses the neighbour.
      -
        name: storm
        doc: The watchdog has fired on pauses that the port received.
      -
        name: stuck
        doc: The watchdog has fired on pauses that the port sent.
  -
    name: action
    type: enum
    doc: >-
      What the watchdog does while a priority is paused in a storm. The watchdog
      also fires if the port has paused its neighbour for the detection time
      while its buffer has not drained. With drop and forward, the port then
      stops sending pauses.
    entries:
      -
        name: "off"
        doc: The watchdog does not run.
      -
        name: drop
        doc: Drop the packets that wait, and those that arrive.
      -
        name: forward
        doc: Ignore the pause, and send the packets.
      -
        name: alert
        doc: Only report the storm.
  -
    name: event
    type: enum
    doc: >-
      What an event reports. The alarms and mismatch are repeated for each
      second in which they hold.
    entries:
      -
        name: storm
        doc: The watchdog has fired.
      -
        name: restored
        doc: The storm has ended, and the watchdog has stopped acting.
      -
        name: alarm-rate
        doc: There were more than alarm-rate pause frames in a second.
      -
        name: alarm-time
        doc: The priority was paused for alarm-time in a second.
      -
        name: mismatch
        doc: >-
          A pause came for a priority without PFC, so the two ends of the link
          are set differently.
  -
    name: dir
    type: enum
    doc: The direction of the pause frames that an event is about.
    entries:
      -
        name: rx
        doc: The port received them.
      -
        name: tx
        doc: The port sent them.

attribute-sets:
  -
    name: swdcb
    name-prefix: swdcb-a-
    enum-name: swdcb-attr
    doc: A port, its settings and its events.
    attributes:
      -
        name: ifindex
        type: u32
        doc: The index of the port's netdev, in the caller's namespace.
      -
        name: ifname
        type: string
        doc: Read-only. The name of the port's netdev.
      -
        name: rate
        type: u32
        doc: >-
          The rate at which the port sends, in kb/s, or 0 for no limit. It
          counts each frame's preamble, FCS and gap.
      -
        name: rx-rate
        type: u32
        doc: >-
          The rate at which the host takes packets from the port, in kb/s, or 0
          for no limit. It imitates a slow receiver.
      -
        name: delay
        type: u32
        doc: >-
          The link's one-way delay, in microseconds. It sizes the headroom, and
          delays no packet.
        checks:
          max: 1000000
      -
        name: boundary
        type: u32
        doc: >-
          With 1, the port neither sends nor obeys pauses, and every priority
          marks with ECN. This is meant for a link between data centres.
        checks:
          max: 1
      -
        name: roce-rate
        type: u32
        doc: >-
          The rate at which RoCE may leave by the port, in kb/s, or 0 for no
          limit.
      -
        name: speed
        type: u32
        doc: >-
          Read-only. The speed at which pause quanta are timed, in kb/s. It is
          the port's rate, or else the lower device's speed, or else 10 Gb/s.
      -
        name: headroom
        type: u32
        doc: >-
          The room above xoff for what still arrives after the port has sent a
          pause, in bytes. Setting 0 makes it follow the speed and the delay.
        checks:
          max: 1073741824
      -
        name: prio
        type: nest
        nested-attributes: prio
        multi-attr: true
        doc: >-
          One priority. A reply has all eight, and a request has one for each
          priority that it changes.
      -
        name: event
        type: u32
        enum: event
        doc: Read-only. What the event reports.
      -
        name: event-prio
        type: u32
        doc: Read-only. The priority that the event is about, from 0 to 7.
      -
        name: event-dir
        type: u32
        enum: dir
        doc: Read-only. Whether the port received or sent the pause frames.
      -
        name: event-mac
        type: binary
        display-hint: mac
        doc: Read-only. The Ethernet address of the pause frames' sender.
        checks:
          exact-len: 6
      -
        name: derived
        type: u32
        doc: >-
          Read-only. A mask with the bit (1 << attribute) for headroom, if that
          is set to 0.
      -
        name: stall-timeout
        type: u32
        doc: >-
          How long the port may pause its neighbour while its buffer does not
          drain, in milliseconds, or stall-off or stall-auto. It is the same
          setting as ethtool's tunable pfc-prevention-tout.
        checks:
          max: 65535
      -
        name: shared-buffer
        type: u32
        doc: >-
          The size of the namespace's shared buffer, in bytes, or 0 if the port
          has its own buffers. Setting a size makes the port draw on the shared
          buffer, and resizes it for all ports that do.
        checks:
          max: 268435456
      -
        name: reserve
        type: u32
        doc: The bytes that each queue has beside the shared buffer.
        checks:
          max: 268435456
      -
        name: shared-used
        type: u32
        doc: >-
          Read-only. The bytes that all ports have in the shared buffer. Only a
          port that draws on it returns this.
      -
        name: shared-peak
        type: u32
        doc: >-
          Read-only. The most that shared-used has been. Only a port that draws
          on the shared buffer returns this.
      -
        name: clear-peaks
        type: flag
        doc: >-
          Starts the port's peaks again from the present use, and also
          shared-peak if the port draws on the shared buffer.
  -
    name: prio
    name-prefix: swdcb-a-prio-
    enum-name: swdcb-prio-attr
    doc: The settings and the state of one priority.
    attributes:
      -
        name: index
        type: u32
        doc: The priority. Every nest must have it.
        checks:
          max: 7
      -
        name: xoff
        type: u32
        doc: >-
          The use of the buffer at which the port pauses its neighbour, in
          bytes. It must not exceed the buffer. Setting 0 makes it follow 70 %
          of the buffer. With a shared buffer, it may be up to 256 MiB and is a
          bound on the dynamic threshold, and 0 sets no bound.
      -
        name: xon
        type: u32
        doc: >-
          The use of the buffer at which the port lets its neighbour resume, in
          bytes. It must be below xoff. Setting 0 makes it follow 50 % of the
          buffer, or with a shared buffer, the dynamic threshold.
      -
        name: ecn
        type: u32
        doc: >-
          With 1, a long queue marks packets with ECN. A boundary port marks,
          and returns 1, even if this is set to 0.
        checks:
          max: 1
      -
        name: kmin
        type: u32
        doc: >-
          The length of the queue above which marking starts, in bytes. It must
          not exceed kmax. Setting 0 makes it follow 20 % of the buffer.
      -
        name: kmax
        type: u32
        doc: >-
          The length of the queue above which every packet is marked, in bytes.
          It must not exceed the buffer, or with a shared buffer, 256 MiB.
          Setting 0 makes it follow 60 % of the priority's buffer.
      -
        name: pmax
        type: u32
        doc: The same setting as pmax-ppm, in per cent. A reply rounds it up.
        checks:
          max: 100
      -
        name: watchdog
        type: u32
        enum: action
        doc: What the watchdog does about a pause storm.
      -
        name: detect
        type: u32
        doc: >-
          How long packets must wait behind an unbroken pause before the
          watchdog fires, in milliseconds.
        checks:
          min: 1
          max: 60000
      -
        name: restore
        type: u32
        doc: >-
          How long there must be no pause before a storm is over, in
          milliseconds.
        checks:
          min: 1
          max: 60000
      -
        name: alarm-rate
        type: u32
        doc: >-
          The number of pause frames in a second above which an alarm is
          raised, or 0 for no alarm.
      -
        name: alarm-time
        type: u32
        doc: >-
          The time paused in a second at which an alarm is raised, in
          milliseconds, or 0 for no alarm.
        checks:
          max: 1000
      -
        name: pfc
        type: u32
        doc: >-
          Read-only. 1 if the priority sends and obeys pauses, or else 0. It is
          set through DCB netlink, and is always 0 on a boundary port.
      -
        name: buffer
        type: u32
        doc: >-
          Read-only. The size of the priority's buffer, in bytes. It is set
          through DCB netlink.
      -
        name: queued
        type: u32
        doc: Read-only. The bytes that wait to leave by this port.
      -
        name: held
        type: u32
        doc: >-
          Read-only. The bytes that came in by this port, and still wait at any
          port or on their way up the stack.
      -
        name: state
        type: u32
        enum: state
        doc: Read-only. Who pauses whom, and whether the watchdog has fired.
      -
        name: pmax-ppm
        type: u32
        doc: >-
          The chance of a mark when the queue is kmax long, in millionths. The
          chance rises to this from 0 at kmin. If a nest also has pmax, this
          attribute overrides it.
        checks:
          max: 1000000
      -
        name: derived
        type: u32
        doc: >-
          Read-only. A mask with the bit (1 << attribute) for each of xoff, xon,
          kmin, kmax and ecn that is set to 0 but is returned with another
          value. To bring such a setting back later, set it to 0.
      -
        name: alpha
        type: u32
        doc: >-
          With a shared buffer, the multiple of its free bytes that the priority
          may take, in millionths.
        checks:
          min: 1
          max: 128000000
      -
        name: queued-peak
        type: u32
        doc: Read-only. The most that queued has been.
      -
        name: held-peak
        type: u32
        doc: Read-only. The most that held has been.

operations:
  enum-name: swdcb-cmd
  list:
    -
      name: get
      doc: >-
        Get the settings in force and the state of one port, or dump those of
        every port in the caller's namespace.
      attribute-set: swdcb
      do:
        request:
          attributes:
            - ifindex
        reply: &get-reply
          attributes:
            - ifindex
            - ifname
            - rate
            - rx-rate
            - delay
            - boundary
            - roce-rate
            - speed
            - headroom
            - prio
            - derived
            - stall-timeout
            - shared-buffer
            - reserve
            - shared-used
            - shared-peak
      dump:
        reply: *get-reply
    -
      name: set
      doc: Change all the settings in the request, or none of them.
      attribute-set: swdcb
      flags: [uns-admin-perm]
      do:
        request:
          attributes:
            - ifindex
            - rate
            - rx-rate
            - delay
            - boundary
            - roce-rate
            - headroom
            - prio
            - stall-timeout
            - shared-buffer
            - reserve
            - clear-peaks
    -
      name: event
      doc: A pause storm, an alarm or a mismatch on one priority of a port.
      attribute-set: swdcb
      mcgrp: events
      event:
        attributes:
          - ifindex
          - ifname
          - event
          - event-prio
          - event-dir
          - event-mac

mcast-groups:
  list:
    -
      # The events of the ports in the listener's namespace. Anyone may listen.
      name: events
      c-define-name: swdcb-genl-events
