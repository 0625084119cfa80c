# SPDX-License-Identifier: GPL-2.0
# Reads /proc/meminfo and /proc/zoneinfo, and prints two numbers of bytes. The first is
# what vmalloc holds, which includes the rings of weir and of rxe. The second is all
# other memory that is not free and belongs to no program or file. Subtracting from the
# total misses no allocator.

/^MemTotal:/ { rest += $2 }
/^(MemFree|Buffers|Cached|AnonPages):/ { rest -= $2 }
/^VmallocUsed:/ { rings = $2 }
# Free pages on the CPUs' own lists, of 4 KiB each
$1 == "count:" { rest -= 4 * $2 }
END { printf "%.0f %.0f\n", rings * 1024, (rest - rings) * 1024 }
