package driver

import (
	"cmp"
	"os"
	"strconv"
	"strings"

	"github.com/rehearse/rehearse/internal/app/report"
)

// IndexVariable is what Kubernetes sets in each pod of an Indexed Job.
const IndexVariable = "JOB_COMPLETION_INDEX"

// ParseShard reads I/N, /N or N, which was given as the named option. IndexVariable, if set, replaces I.
func ParseShard(option, text string) (*report.Shard, error) {
	jobIndex := os.Getenv(IndexVariable)
	indexText, countText, hasSlash := strings.Cut(text, "/")
	if !hasSlash {
		indexText, countText = "", text
	}
	count, err := strconv.Atoi(countText)
	if err != nil || count < 1 {
		return nil, BadUsage("%s takes I/N, such as 0/3, and was given %q", option, text)
	}
	if indexText = cmp.Or(jobIndex, indexText); indexText == "" {
		return nil, BadUsage("%s %s has no index, and %s is not set; write I/%d", option, text, IndexVariable, count)
	}
	index, err := strconv.Atoi(indexText)
	if err != nil || index < 0 || index >= count {
		if jobIndex != "" {
			option = IndexVariable
		}
		return nil, BadUsage("the index in %s is %q, and must be from 0 to %d", option, indexText, count-1)
	}
	return &report.Shard{Index: index, Count: count}, nil
}
