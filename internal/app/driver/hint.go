package driver

import (
	"debug/buildinfo"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/rehearse/rehearse/internal/format/project"
)

// clockHint names the first of the tasks' controllers that would have the virtual clock if its entry had
// `go`. It is empty if there is none. The controllers have been built.
func (d *Driver) clockHint(on *target, tasks []*Task) string {
	if d.config.RealClock || !on.backend.Traits().InMemory {
		return ""
	}
	projects := map[string]*project.Project{"": nil}
	seen := map[*project.Controller]bool{nil: true}
	for _, task := range tasks {
		file := task.group.ProjectFile
		if _, read := projects[file]; !read {
			projects[file], _ = project.Load(file) // The suite has reported its mistakes.
		}
		if projects[file] == nil {
			continue
		}
		for _, name := range task.Scenario.Controllers {
			entry := projects[file].Controllers[task.group.Operators[name].Name]
			if !seen[entry] && entry.Go == nil && isGoProgram(entry, projects[file].Dir) {
				return fmt.Sprintf("%v: hint: %q is a Go program; name its main package with `go:` to run it on the virtual clock", entry.At, entry.Name)
			}
			seen[entry] = true
		}
	}
	return ""
}

func isGoProgram(entry *project.Controller, dir string) bool {
	isGo := func(command []string, verb string) bool {
		return len(command) > 1 && filepath.Base(command[0]) == "go" && command[1] == verb
	}
	if isGo(entry.Build, "build") || isGo(entry.Command, "run") {
		return true
	}
	if len(entry.Command) == 0 {
		return false
	}
	program := entry.Command[0]
	if strings.ContainsRune(program, '/') && !filepath.IsAbs(program) {
		program = filepath.Join(dir, program)
	}
	path, err := exec.LookPath(program)
	if err == nil {
		_, err = buildinfo.ReadFile(path)
	}
	return err == nil
}
