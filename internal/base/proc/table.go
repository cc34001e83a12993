package proc

import (
	"fmt"
	"maps"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
)

// table is the system's process table. A process may end between any two calls.
type table interface {
	// list reads the table again, and returns every process id.
	list() []int
	process(id int) (row process, found bool)
	threads(id int) []thread
}

type process struct{ parent, group int }

// thread is a whole process where the system does not show threads.
type thread struct {
	id int
	// runnable says that it is on a CPU, or waits for one or for a disk.
	runnable bool
	// cpuTime includes the time spent waiting for a CPU, where the system counts that.
	cpuTime time.Duration
}

func systemTable() table {
	if fs, err := procfs.NewDefaultFS(); err == nil && runtime.GOOS == "linux" {
		return procTable{fs}
	}
	return psTable{}
}

// procTable reads Linux's /proc.
type procTable struct{ fs procfs.FS }

func (t procTable) list() (ids []int) {
	all, _ := t.fs.AllProcs()
	for _, one := range all {
		ids = append(ids, one.PID)
	}
	return ids
}

func (t procTable) process(id int) (process, bool) {
	one, err := t.fs.Proc(id)
	if err != nil {
		return process{}, false
	}
	stat, err := one.Stat()
	return process{parent: stat.PPID, group: stat.PGRP}, err == nil
}

func (t procTable) threads(id int) (threads []thread) {
	tasks, _ := t.fs.AllThreads(id)
	for _, task := range tasks {
		stat, err := task.Stat()
		if err != nil {
			continue
		}
		cpuTime := time.Duration(stat.CPUTime() * float64(time.Second))
		if exact, err := task.Schedstat(); err == nil && exact.RunningNanoseconds > 0 {
			cpuTime = time.Duration(exact.RunningNanoseconds + exact.WaitingNanoseconds)
		}
		threads = append(threads, thread{id: task.PID, runnable: stat.State == "R" || stat.State == "D", cpuTime: cpuTime})
	}
	return threads
}

// psTable holds the last output of ps, for systems with no /proc, such as macOS.
type psTable map[int]psRow

type psRow struct {
	process
	thread
}

func (t psTable) list() []int {
	output, _ := exec.Command("ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid=", "-o", "state=", "-o", "time=").Output()
	clear(t)
	for line := range strings.Lines(string(output)) {
		var row psRow
		var state, clock string
		if _, err := fmt.Sscan(line, &row.id, &row.parent, &row.group, &state, &clock); err != nil {
			continue
		}
		for part := range strings.SplitSeq(clock, ":") {
			seconds, _ := strconv.ParseFloat(part, 64)
			row.cpuTime = row.cpuTime*60 + time.Duration(seconds*float64(time.Second))
		}
		row.runnable = strings.ContainsAny(state[:1], "RUD")
		t[row.id] = row
	}
	return slices.Collect(maps.Keys(t))
}

func (t psTable) process(id int) (process, bool) {
	row, found := t[id]
	return row.process, found
}

func (t psTable) threads(id int) []thread { return []thread{t[id].thread} }
