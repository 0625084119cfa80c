# SPDX-License-Identifier: GPL-2.0
# From /proc/meminfo and /proc/zoneinfo, two numbers of bytes: what vmalloc holds,
# as both drivers' rings are; and all else that is neither free nor a program's
# or a file's. Counting from what is free misses no allocator.

/^MemTotal:/ { rest += $2 }
/^(MemFree|Buffers|Cached|AnonPages):/ { rest -= $2 }
/^VmallocUsed:/ { rings = $2 }
# Free pages on the CPUs' own lists, of 4 KiB each
$1 == "count:" { rest -= 4 * $2 }
END { printf "%.0f %.0f\n", rings * 1024, (rest - rings) * 1024 }
