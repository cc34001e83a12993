package scenario

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// IsZero reports whether the reply is the route's ordinary success.
func (r Reply) IsZero() bool {
	return r.Status == 0 && r.Headers == nil && r.JSON == nil && r.Body == "" &&
		r.Accept == nil && r.Break == "" && r.Lag == nil && r.Retention == nil && !r.HasOutput()
}

// HasOutput reports whether the reply has a field that only a pod's has.
func (r Reply) HasOutput() bool { return r.Stdout != "" || r.Stderr != "" || r.ExitCode != nil }

// Fails reports whether the reply has the status or the exit code of a failure.
func (r Reply) Fails() bool {
	return r.Status >= http.StatusBadRequest || r.ExitCode != nil && *r.ExitCode != 0
}

// Accepts reports whether a call that gets the reply takes effect.
func (r Reply) Accepts() bool {
	if r.Accept != nil {
		return *r.Accept
	}
	return !r.Fails()
}

// Validate says why no mock could give the reply.
func (r Reply) Validate() error {
	switch {
	case r.Status != 0 && (r.Status < 200 || r.Status > 599):
		return fmt.Errorf("status takes an HTTP status from 200 to 599, not %d", r.Status)
	case !slices.Contains([]Break{"", BreakDrop, BreakHang, BreakCut}, r.Break):
		return fmt.Errorf("break takes drop, hang or cut, not %q", r.Break)
	case r.JSON != nil && r.Body != "":
		return errors.New("a reply has json or body, not both")
	case r.JSON != nil && r.Stdout != "":
		return errors.New("a reply has json or stdout, not both")
	case r.ExitCode != nil && (*r.ExitCode < 0 || *r.ExitCode > 255):
		return fmt.Errorf("exitCode takes a number from 0 to 255, not %d", *r.ExitCode)
	case r.Lag != nil && *r.Lag < 0, r.Retention != nil && *r.Retention < 0:
		return errors.New("lag and retention cannot be negative")
	}
	for _, name := range slices.Sorted(maps.Keys(r.Headers)) {
		if !httpguts.ValidHeaderFieldName(name) {
			return fmt.Errorf("%q cannot name a header", name)
		}
	}
	_, err := json.Marshal(r.JSON)
	return err
}

// List returns the replies in turn, or the ordinary success if none is spelt. A status or headers
// beside reply or replies are their defaults. source is the map that holds them.
func (f RepliesFile) List(source *yamlfile.Node, mistakes *yamlfile.Mistakes) []Reply {
	files, nodes := f.Replies, source.Get("replies").Each()
	if f.Reply != nil {
		files, nodes = []ReplyFile{*f.Reply}, []*yamlfile.Node{source.Get("reply")}
	}
	inPlace := Reply(f.ReplyFile)
	inPlace.Status, inPlace.Headers = 0, nil
	if f.Reply != nil && f.Replies != nil || files != nil && !inPlace.IsZero() {
		mistakes.Add(source.Locate(source.At, "replies"), "give the reply in one way: in place, under reply, or under replies")
	}
	if files == nil {
		files, nodes = []ReplyFile{f.ReplyFile}, []*yamlfile.Node{source}
	}
	replies := make([]Reply, len(files))
	for i, file := range files {
		replies[i] = Reply(file)
		replies[i].Status = cmp.Or(file.Status, f.Status)
		if file.Headers == nil {
			replies[i].Headers = f.Headers
		}
		mistakes.Include(nodes[i].At, replies[i].Validate())
	}
	return replies
}

// Reply is one answer of a mock. The zero Reply is the route's ordinary success.
type Reply struct {
	Status  int               `json:",omitempty"`
	Headers map[string]string `json:",omitempty"`
	JSON    any               `json:",omitempty"`
	Body    string            `json:",omitempty"`
	// Accept says whether the call takes effect. Nil means that it does when Status is below 400.
	Accept *bool `json:",omitempty"`
	// Break spoils the connection once the call has been accepted or refused.
	Break Break `json:",omitempty"`
	// Lag is how late a mail mock's events appear, and Retention when they expire.
	Lag       *time.Duration `json:",omitempty"`
	Retention *time.Duration `json:",omitempty"`
	// Stdout, or JSON, is what a command in a pod prints, or the pod's log. A command whose ExitCode is
	// not 0 takes no effect, unless Accept says so.
	Stdout   string `json:",omitempty"`
	Stderr   string `json:",omitempty"`
	ExitCode *int   `json:",omitempty"`
}

// Break is a way for a mock's connection to fail.
type Break string

// The breaks: close with no reply, never reply, or end in the middle of the body.
const (
	BreakDrop Break = "drop"
	BreakHang Break = "hang"
	BreakCut  Break = "cut"
)
