# SPDX-License-Identifier: GPL-2.0
# Reads one test's KTAP, with its exit status in rc, and prints a line "verdict name"
# for each result.

function verdict(word, text)
{
	print word, name ": " text
}

/^1\.\.[0-9]+/ {
	plans++
	planned += substr($1, 4)
	if ($1 == "1..0" && /# SKIP/) {
		skipped_all = 1
		verdict("skipped", substr($0, 6))
	}
}

/^not ok / {
	ran++
	failed++
	verdict("failed", substr($0, 8))
}

/^ok / {
	ran++
	verdict(/# SKIP/ ? "skipped" : "passed", substr($0, 4))
}

END {
	if (rc == "")
		verdict("failed", "did not finish")
	else if (rc == 124 || rc == 137)
		verdict("failed", "timed out")
	else if (!plans || ran != planned || (!ran && !skipped_all))
		verdict("failed", "planned " planned + 0 " results, gave " ran + 0 ", exit status " rc)
	else if (rc != 0 && rc != 4 && !failed)
		verdict("failed", "exit status " rc)
}
