package executable

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// process is a row of the system's process table.
type process struct{ parent, group int }

// thread is what one thread, or where threads are not shown one process, is up to.
type thread struct {
	id int
	// runnable says that it is on a processor, or waits for one or for a disk.
	runnable bool
	// spent is how long it has been on a processor or waiting for one.
	spent time.Duration
}

// processTable is the system's view of its processes.
type processTable interface {
	// list takes a new look, and returns every process id.
	list() []int
	process(id int) (row process, found bool)
	threads(id int) []thread
}

// family follows a process group and its descendants.
type family struct {
	table processTable
	group int
	// related says of each process seen whether it belongs, so that strangers are read only once.
	related  map[int]bool
	spent    map[int]time.Duration
	surveyed time.Time
}

func newFamily() *family {
	if _, err := os.Stat("/proc/self/task"); err == nil {
		return newFamilyIn(procFS{})
	}
	return newFamilyIn(&psTable{})
}

func newFamilyIn(table processTable) *family {
	f := &family{table: table, related: map[int]bool{}, surveyed: time.Now()}
	for _, id := range table.list() {
		f.related[id] = false
	}
	return f
}

// survey reports whether the family has been busy since the last survey, and lists the process
// groups that members have made for themselves.
func (f *family) survey() (busy bool, breakaway []int) {
	var used time.Duration
	spent := map[int]time.Duration{}
	for _, id := range f.members() {
		if row, found := f.table.process(id); found && row.group != f.group && !slices.Contains(breakaway, row.group) {
			if leaderIsOurs, leaderLives := f.related[row.group]; leaderIsOurs || !leaderLives {
				breakaway = append(breakaway, row.group)
			}
		}
		for _, thread := range f.table.threads(id) {
			busy = busy || thread.runnable
			used += thread.spent - f.spent[thread.id]
			spent[thread.id] = thread.spent
		}
	}
	// An idle runtime still wakes for its timers, but for a small part of the time.
	busy = busy || used > max(time.Millisecond, min(time.Since(f.surveyed)/10, 20*time.Millisecond))
	f.spent, f.surveyed = spent, time.Now()
	return busy, breakaway
}

func (f *family) members() []int {
	ids := f.table.list()
	related := make(map[int]bool, len(ids))
	var belongs func(id int) bool
	belongs = func(id int) bool {
		answer, known := related[id]
		if !known {
			answer, known = f.related[id]
		}
		if !known {
			related[id] = false
			row, found := f.table.process(id)
			answer = found && (row.group == f.group || belongs(row.parent))
		}
		related[id] = answer
		return answer
	}
	ids = slices.DeleteFunc(ids, func(id int) bool { return !belongs(id) })
	f.related = related
	slices.Sort(ids)
	return ids
}

// procFS reads Linux's /proc.
type procFS struct{}

func (procFS) list() []int { return numbersIn("/proc") }

func (procFS) process(id int) (process, bool) {
	fields := statFields(fmt.Sprintf("/proc/%d/stat", id))
	if fields == nil {
		return process{}, false
	}
	return process{parent: number(fields[1]), group: number(fields[2])}, true
}

func (procFS) threads(id int) []thread {
	const tick = 10 * time.Millisecond
	var threads []thread
	for _, task := range numbersIn(fmt.Sprintf("/proc/%d/task", id)) {
		dir := fmt.Sprintf("/proc/%d/task/%d/", id, task)
		fields := statFields(dir + "stat")
		if fields == nil {
			continue
		}
		spent := time.Duration(number(fields[11])+number(fields[12])) * tick
		// Where the kernel keeps them, these are exact and include the time spent waiting.
		text, _ := os.ReadFile(dir + "schedstat")
		var running, waiting int64
		if _, err := fmt.Sscan(string(text), &running, &waiting); err == nil && running > 0 {
			spent = time.Duration(running + waiting)
		}
		threads = append(threads, thread{id: task, runnable: fields[0] == "R" || fields[0] == "D", spent: spent})
	}
	return threads
}

// statFields returns the fields of a stat file from the state on, or nil if the process is gone.
func statFields(path string) []string {
	text, _ := os.ReadFile(path)
	fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
	if len(fields) < 13 {
		return nil
	}
	return fields
}

func numbersIn(dir string) []int {
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer func() { _ = folder.Close() }()
	names, _ := folder.Readdirnames(-1)
	var numbers []int
	for _, name := range names {
		if n := number(name); n > 0 {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

// psTable asks ps, on systems with no /proc.
type psTable struct{ rows map[int][]string }

func (t *psTable) list() []int {
	output, _ := exec.Command("ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid=", "-o", "state=", "-o", "time=").Output()
	t.rows = map[int][]string{}
	var ids []int
	for line := range strings.Lines(string(output)) {
		if fields := strings.Fields(line); len(fields) == 5 {
			ids, t.rows[number(fields[0])] = append(ids, number(fields[0])), fields
		}
	}
	return ids
}

func (t *psTable) process(id int) (process, bool) {
	fields, found := t.rows[id]
	if !found {
		return process{}, false
	}
	return process{parent: number(fields[1]), group: number(fields[2])}, true
}

func (t *psTable) threads(id int) []thread {
	fields, found := t.rows[id]
	if !found {
		return nil
	}
	var seconds float64
	for part := range strings.SplitSeq(fields[4], ":") {
		value, _ := strconv.ParseFloat(part, 64)
		seconds = seconds*60 + value
	}
	return []thread{{id: id, runnable: strings.ContainsAny(fields[3][:1], "RUD"), spent: time.Duration(seconds * float64(time.Second))}}
}
