package main

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/rehearse/rehearse/internal/report"
)

// indexVariable is what Kubernetes sets in each pod of an Indexed Job.
const indexVariable = "JOB_COMPLETION_INDEX"

// parseShard reads I/N, /N or N. A jobIndex that is not empty takes the place of I.
func parseShard(text, jobIndex string) (*report.Shard, error) {
	indexText, countText, hasSlash := strings.Cut(text, "/")
	if !hasSlash {
		indexText, countText = "", text
	}
	count, err := strconv.Atoi(countText)
	if err != nil || count < 1 {
		return nil, badUsage("--shard takes I/N, such as 0/3, and was given %q", text)
	}
	if indexText = cmp.Or(jobIndex, indexText); indexText == "" {
		return nil, badUsage("--shard %s has no index, and %s is not set; write I/%d", text, indexVariable, count)
	}
	index, err := strconv.Atoi(indexText)
	if err != nil || index < 0 || index >= count {
		from := "--shard"
		if jobIndex != "" {
			from = indexVariable
		}
		return nil, badUsage("the index in %s is %q, and must be from 0 to %d", from, indexText, count-1)
	}
	return &report.Shard{Index: index, Count: count}, nil
}
