# SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note
---
name: weir
protocol: genetlink-legacy
version: 1
uapi-header: uapi/weir.h
c-family-name: weir-genl-name
c-version-name: weir-genl-version
max-by-define: true

doc: |
  The settings of a weir device that RDMA netlink cannot carry: congestion
  control, recovery from loss, spraying, and the default traffic class.

  The rp- and np- parameters have mlx5's names and units. RP is DCQCN's reaction
  point, the sender, which cuts its rate when a congestion notification packet
  (CNP) arrives. NP is the notification point, the receiver, which answers an
  ECN mark with a CNP. Alpha is the sender's estimate of congestion.

definitions:
  -
    name: profile
    type: enum
    doc: >-
      A congestion control algorithm, together with values for its parameters.
      Only the variants of DCQCN have a number.
    entries:
      -
        name: auto
        doc: Adapts to the path's rate and round trip. This is the default.
      -
        name: paper
        doc: The rules and values of the DCQCN paper.
      -
        name: connectx
        doc: The rules and values that NVIDIA documents for its NICs.
      -
        name: other
        doc: >-
          Read-only. An algorithm that is not DCQCN. It has no scale, and no
          rp- parameter but rp-prios.

attribute-sets:
  -
    name: weir
    name-prefix: weir-a-
    enum-name: weir-attr
    doc: A device and its settings.
    attributes:
      -
        name: device
        type: string
        doc: The name of the RDMA device.
        checks:
          max-len: 63
      -
        name: ifindex
        type: u32
        doc: >-
          Read-only. The index of the device's netdev. It is absent if the
          netdev is not in the caller's namespace.
      -
        name: profile
        type: u32
        enum: profile
        doc: >-
          The profile's number. Setting it sets scale to 1, and loads
          np-min-time-between-cnps, every param, and every rp- parameter but
          rp-prios. The request's other settings apply after that, whatever
          their order.
      -
        name: scale
        type: u32
        doc: >-
          A factor that divides the parameters' rates and multiplies their
          times, for a slow model of a fast network. The parameters are still
          set and returned unscaled.
        checks:
          min: 1
          max: 10000
      -
        name: selective
        type: u32
        doc: 1 for selective recovery from loss, or 0 for go-back-N.
        checks:
          max: 1
      -
        name: rp-prios
        type: u32
        doc: >-
          The priorities that slow down for a CNP, as a mask in which bit N is
          priority N.
        checks:
          max: 255
      -
        name: np-prios
        type: u32
        doc: >-
          The priorities that answer an ECN mark with a CNP, as a mask in which
          bit N is priority N.
        checks:
          max: 255
      -
        name: rp-dce-tcp-g
        type: u32
        doc: >-
          The share of alpha that is kept in each period, in units of 1/1024.
          This is 1 - g in the DCQCN paper.
        checks:
          max: 1023
      -
        name: rp-dce-tcp-rtt
        type: u32
        doc: The period at which alpha is updated, in microseconds.
        checks:
          min: 1
          max: 131071
      -
        name: rp-initial-alpha-value
        type: u32
        doc: Alpha at the first CNP, in units of 1/1024.
        checks:
          min: 1
          max: 1024
      -
        name: rp-rate-to-set-on-first-cnp
        type: u32
        doc: >-
          The rate that the first cut starts from, in Mb/s. With 0, the profile
          chooses it.
        checks:
          max: 4000000
      -
        name: rp-gd
        type: u32
        doc: >-
          The base-2 logarithm of alpha's divisor in a cut. With 10, a cut
          takes the share alpha of the rate. With 11, it takes half as much.
        checks:
          min: 10
          max: 11
      -
        name: rp-min-dec-fac
        type: u32
        doc: The least share of the rate that a cut leaves, in per cent.
        checks:
          max: 100
      -
        name: rp-min-rate
        type: u32
        doc: >-
          The rate below which no cut goes, in Mb/s. Even with 0, no cut goes
          below one packet in 100 ms.
        checks:
          max: 4000000
      -
        name: rp-max-rate
        type: u32
        doc: >-
          The rate at which a QP stops being paced, in Mb/s, or 0 for the
          netdev's speed. It is not a cap.
        checks:
          max: 4000000
      -
        name: rp-rate-reduce-monitor-period
        type: u32
        doc: The least time between two cuts, in microseconds.
      -
        name: rp-clamp-tgt-rate
        type: u32
        doc: >-
          With 1, every cut sets the target rate to the rate before the cut.
          With 0, only the first cut after a byte stage does.
        checks:
          max: 1
      -
        name: rp-clamp-tgt-rate-ati
        type: u32
        doc: >-
          With 1, the first cut after a timer stage also sets the target rate
          to the rate before the cut.
        checks:
          max: 1
      -
        name: rp-time-reset
        type: u32
        doc: The length of a timer stage of rate increase, in microseconds.
        checks:
          min: 1
          max: 131071
      -
        name: rp-byte-reset
        type: u32
        doc: >-
          The length of a byte stage of rate increase, in units of 64 bytes, or
          0 for no byte stages.
        checks:
          max: 1048576
      -
        name: rp-threshold
        type: u32
        doc: The length of fast recovery, in stages.
        checks:
          max: 31
      -
        name: rp-ai-rate
        type: u32
        doc: The step of additive increase, in Mb/s.
        checks:
          max: 131071
      -
        name: rp-hai-rate
        type: u32
        doc: The step of hyper increase, in Mb/s.
        checks:
          max: 4000000
      -
        name: np-min-time-between-cnps
        type: u32
        doc: The least time between two CNPs of one QP, in microseconds.
        checks:
          max: 4095
      -
        name: np-cnp-dscp
        type: u32
        doc: The DSCP of CNPs.
        checks:
          max: 63
      -
        name: np-cnp-prio
        type: u32
        doc: The skb priority of CNPs, if np-cnp-prio-mode is 1.
        checks:
          max: 7
      -
        name: np-cnp-prio-mode
        type: u32
        doc: >-
          With 1, CNPs have the priority np-cnp-prio. With 0, they have the
          priority that their DSCP maps to.
        checks:
          max: 1
      -
        name: traffic-class
        type: u32
        doc: >-
          The traffic class of programs that set none, as the whole byte, which
          is four times the DSCP. Its two ECN bits are ignored. It applies when
          a QP's path is set or an address handle is made, so connections that
          exist keep their class.
        checks:
          max: 255
      -
        name: profile-name
        type: string
        doc: >-
          The profile's name. Setting it does what setting profile does, but
          can choose any profile that profile-get lists. A request cannot have
          both.
        checks:
          max-len: 31
      -
        name: param
        type: nest
        nested-attributes: param
        multi-attr: true
        doc: One of the parameters that the profile has of its own.
      -
        name: spray
        type: u32
        doc: >-
          With 1, each RC QP spreads its packets over many UDP source ports,
          and so over a fabric's paths. The default is 0.
        checks:
          max: 1
  -
    name: param
    name-prefix: weir-a-param-
    enum-name: weir-param-attr
    doc: A parameter that an algorithm defines. A request needs name and value.
    attributes:
      -
        name: name
        type: string
        doc: The parameter's name, which should end with its unit.
        checks:
          max-len: 31
      -
        name: value
        type: u32
        doc: The device's value. It is absent from the reply to profile-get.
      -
        name: default-value
        type: u32
        doc: Read-only. The value that choosing the profile loads.
      -
        name: min-value
        type: u32
        doc: Read-only. The least value that may be set.
      -
        name: max-value
        type: u32
        doc: Read-only. The greatest value that may be set.

operations:
  enum-name: weir-cmd
  list:
    -
      name: cc-get
      doc: >-
        Get the settings of one device, or dump those of every device that the
        caller's namespace can see.
      attribute-set: weir
      do:
        request:
          attributes:
            - device
        reply: &cc-get-reply
          attributes:
            - device
            - ifindex
            - profile
            - scale
            - selective
            - rp-prios
            - np-prios
            - rp-dce-tcp-g
            - rp-dce-tcp-rtt
            - rp-initial-alpha-value
            - rp-rate-to-set-on-first-cnp
            - rp-gd
            - rp-min-dec-fac
            - rp-min-rate
            - rp-max-rate
            - rp-rate-reduce-monitor-period
            - rp-clamp-tgt-rate
            - rp-clamp-tgt-rate-ati
            - rp-time-reset
            - rp-byte-reset
            - rp-threshold
            - rp-ai-rate
            - rp-hai-rate
            - np-min-time-between-cnps
            - np-cnp-dscp
            - np-cnp-prio
            - np-cnp-prio-mode
            - traffic-class
            - profile-name
            - param
            - spray
      dump:
        reply: *cc-get-reply
    -
      name: cc-set
      doc: >-
        Change all the settings in the request, or none of them. Running QPs
        follow the new congestion settings at once. The caller needs
        CAP_NET_ADMIN over the namespace of the device's netdev. The driver
        checks that itself, so the operation has no permission flag.
      attribute-set: weir
      do:
        request:
          attributes:
            - device
            - profile
            - scale
            - selective
            - rp-prios
            - np-prios
            - rp-dce-tcp-g
            - rp-dce-tcp-rtt
            - rp-initial-alpha-value
            - rp-rate-to-set-on-first-cnp
            - rp-gd
            - rp-min-dec-fac
            - rp-min-rate
            - rp-max-rate
            - rp-rate-reduce-monitor-period
            - rp-clamp-tgt-rate
            - rp-clamp-tgt-rate-ati
            - rp-time-reset
            - rp-byte-reset
            - rp-threshold
            - rp-ai-rate
            - rp-hai-rate
            - np-min-time-between-cnps
            - np-cnp-dscp
            - np-cnp-prio
            - np-cnp-prio-mode
            - traffic-class
            - profile-name
            - param
            - spray
    -
      name: profile-get
      doc: >-
        Dump the profiles that a device can choose: the built-in ones, and
        those of the modules that are loaded.
      attribute-set: weir
      dump:
        reply:
          attributes:
            - profile
            - profile-name
            - param
