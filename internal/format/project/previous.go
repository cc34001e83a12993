package project

import (
	"maps"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// Release names a published version of a controller's program.
type Release struct {
	// Package is empty for the controller's own.
	Package, Version string
}

// previous reads what a controller's previous names: another entry, or else a release.
func (r *reader) previous(p *Project, c *Controller, text string) {
	if c.Source.Get("previous") == nil {
		return
	}
	at := c.Source.Locate(c.At, "previous")
	text = r.settled(at, text)
	path, version, published := strings.Cut(text, "@")
	if !published {
		path, version = "", text
	}
	switch {
	case text == c.Name:
		r.Add(at, "previous names the release before this one, and not %s itself", c.Name)
	case p.Controllers[text] != nil:
		c.Previous = p.Controllers[text]
	case !published && !semver.IsValid(text):
		r.Add(at, "previous takes another controller, a version such as v1.2.3, or PACKAGE@VERSION: %s",
			yamlfile.Unknown("controller", text, slices.DeleteFunc(slices.Sorted(maps.Keys(p.Controllers)), func(name string) bool { return name == c.Name })))
	case published && (path == "" || version == "" || strings.ContainsAny(path[:1], "-./") || strings.Contains(path, "...")):
		r.Add(at, "previous takes one published main package, such as example.com/shop/cmd@v1.2.3, not %q", text)
	case c.Go == nil:
		r.Add(at, "previous takes a version only beside go; declare that release as a controller of its own, and name it here")
	default:
		c.PreviousRelease = &Release{Package: path, Version: version}
	}
}
