// Package inputs knows the files that a command reads, so that nothing it writes replaces one.
package inputs

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/app/suite"
	"github.com/rehearse/rehearse/internal/format/project"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// Files is a set of files, which it knows by whatever link or spelling leads to them.
type Files struct {
	all   []fs.FileInfo
	tried map[string]bool
}

// Named returns the files at some paths.
func Named(paths ...string) *Files {
	f := &Files{tried: map[string]bool{}}
	f.add(paths...)
	return f
}

// Of returns the files of a suite that was loaded from some paths: its scenarios, chosen or not, its
// project files, and whatever those name, such as a manifest or a controller's script.
func Of(paths []string, loaded *suite.Suite) *Files {
	f := Named()
	for _, path := range paths {
		files, _, _ := yamlfile.Files(nil, path) // Loading has listed them already.
		// The rest of a folder, such as an earlier report, is passed over by the loader.
		f.add(slices.DeleteFunc(files, func(file string) bool { return !LooksLikeOne(file) })...)
	}
	for _, story := range loaded.Scenarios {
		f.addMentioned(story.Source, filepath.Dir(story.At.File))
		if group := loaded.GroupOf(story); group.ProjectFile != "" {
			// A controller runs in its project's folder.
			f.addMentioned(story.Source.Get("env"), filepath.Dir(group.ProjectFile))
			f.addMentioned(story.Source.Get("args"), filepath.Dir(group.ProjectFile))
		}
	}
	for _, group := range loaded.Groups {
		if declared, err := project.Load(group.ProjectFile); err == nil {
			f.add(group.ProjectFile)
			for _, controller := range declared.Controllers {
				f.addMentioned(controller.Source, declared.Dir)
			}
		}
	}
	return f
}

func (f *Files) add(paths ...string) {
	for _, path := range paths {
		if f.tried[path] {
			continue
		}
		f.tried[path] = true
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			f.all = append(f.all, info)
		}
	}
}

// addMentioned adds each file that a value below node names, alone or as a word of a command.
func (f *Files) addMentioned(node *yamlfile.Node, folder string) {
	node.Walk("", func(key string, node *yamlfile.Node) {
		if node.Kind != yamlfile.Scalar || key == "name" || key == "description" || key == "because" {
			return
		}
		words := strings.FieldsFunc(node.Text, func(r rune) bool { return strings.ContainsRune(" \t\n=,;<\"'", r) })
		for _, path := range append(words, node.Text) {
			if !filepath.IsAbs(path) {
				path = filepath.Join(folder, path)
			}
			f.add(path)
		}
	})
}

// Has reports whether a path leads to one of the files.
func (f *Files) Has(path string) bool {
	info, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(f.all, func(file fs.FileInfo) bool { return os.SameFile(file, info) })
}

var inputSigns = regexp.MustCompile(`(?m)(^|[{,])[ \t-]*["']?(apiVersion["']?\s*:|kind["']?\s*:\s*["']?[A-Z]|steps["']?\s*:)`)

// LooksLikeOne reports whether a file was written as a scenario, a project file or a manifest, even
// one with mistakes. A shell's pattern can put such a file after a flag, where nothing reads it.
func LooksLikeOne(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	content, err := yamlfile.ReadFile(nil, path, yamlfile.Generated)
	return err == nil && inputSigns.Match(yamlfile.UTF8(content))
}
