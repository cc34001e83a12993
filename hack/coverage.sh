#!/usr/bin/env bash
# usage: hack/coverage.sh FILE
# Sums a coverage profile by layer, without generated code.
set -euo pipefail
cd "$(dirname "$0")/.."

# Each test binary lists a block anew, and it is covered if any of them ran it.
awk -v module="$(go list -m)/" '
	NR > 1 && $1 !~ /zz_generated|\/(generated|hack)\// { size[$1] = $2; if ($3 > 0) ran[$1] = 1 }
	END {
		for (block in size) {
			parts = split(substr(block, length(module) + 1), path, "/")
			layer = parts == 1 ? "." : path[1] == "internal" ? "internal/" path[2] : path[1]
			all[layer] += size[block]; total += size[block]
			if (block in ran) { covered[layer] += size[block]; sum += size[block] }
		}
		row = "%-20s %6d statements %5.1f%%\n"
		for (layer in all) if (all[layer]) printf row, layer, all[layer], 100 * covered[layer] / all[layer] | "sort"
		close("sort")
		printf row, "total", total, 100 * sum / total
	}' "$1"
