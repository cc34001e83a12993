package proc

import (
	"slices"
	"time"
)

// tree follows a process group and its descendants.
type tree struct {
	table table
	group int
	// inTree has an answer for each process seen, so that unrelated ones are read only once.
	inTree  map[int]bool
	cpuTime map[int]time.Duration
	sampled time.Time
}

// newTree takes every process that exists now to be outside the tree.
func newTree(table table) *tree {
	t := &tree{table: table, inTree: map[int]bool{}, sampled: time.Now()}
	for _, id := range table.list() {
		t.inTree[id] = false
	}
	return t
}

// sample reports whether the tree has been busy since the last sample, and lists the process groups
// that descendants have made.
func (t *tree) sample() (busy bool, otherGroups []int) {
	var used time.Duration
	cpuTime := map[int]time.Duration{}
	for _, id := range t.members() {
		if row, found := t.table.process(id); found && row.group != t.group && !slices.Contains(otherGroups, row.group) {
			if leaderIsOurs, leaderExists := t.inTree[row.group]; leaderIsOurs || !leaderExists {
				otherGroups = append(otherGroups, row.group)
			}
		}
		for _, thread := range t.table.threads(id) {
			busy = busy || thread.runnable
			used += thread.cpuTime - t.cpuTime[thread.id]
			cpuTime[thread.id] = thread.cpuTime
		}
	}
	// An idle runtime still wakes for its timers, but for a small part of the time.
	busy = busy || used > max(time.Millisecond, min(time.Since(t.sampled)/10, 20*time.Millisecond))
	t.cpuTime, t.sampled = cpuTime, time.Now()
	return busy, otherGroups
}

func (t *tree) members() []int {
	ids := t.table.list()
	inTree := make(map[int]bool, len(ids))
	var belongs func(id int) bool
	belongs = func(id int) bool {
		answer, known := inTree[id]
		if !known {
			answer, known = t.inTree[id]
		}
		if !known {
			inTree[id] = false
			row, found := t.table.process(id)
			answer = found && (row.group == t.group || belongs(row.parent))
		}
		inTree[id] = answer
		return answer
	}
	ids = slices.DeleteFunc(ids, func(id int) bool { return !belongs(id) })
	t.inTree = inTree
	slices.Sort(ids)
	return ids
}
