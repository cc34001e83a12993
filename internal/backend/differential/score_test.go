//go:build envtest

package differential

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// totals counts the behaviours on which each fake agrees with the real server.
type totals struct {
	total int
	ours  [replies + 1]int
	// callable counts the behaviours that are wholly calls of controller-runtime's client.
	callable             int
	oursCallable, theirs [replies + 1]int
}

func (s *totals) add(b *behaviour, result trial, theirs []answer, unsupported bool) {
	count := func(counts []int, answers []answer) {
		for depth := range depth(len(counts)) {
			if difference(b.steps, result.real, answers, depth) == "" {
				counts[depth]++
			}
		}
	}
	s.total++
	count(s.ours[:], result.fake)
	if !unsupported {
		s.callable++
		count(s.oursCallable[:], result.fake)
		count(s.theirs[:], theirs)
	}
}

func (s *totals) table() string {
	share := func(count, of int) string { return fmt.Sprintf("%d (%.1f%%)", count, 100*float64(count)/float64(of)) }
	row := func(name string, of int, counts []int) string {
		return fmt.Sprintf("| %s | %d | %s | %s |\n", name, of, share(counts[outcomes], of), share(counts[replies], of))
	}
	return "| | Behaviours | Same outcomes | Same replies |\n|---|---|---|---|\n" +
		row("Rehearse, whole suite", s.total, s.ours[:]) +
		row("Rehearse, client calls only", s.callable, s.oursCallable[:]) +
		row("controller-runtime's fake, client calls only", s.callable, s.theirs[:])
}

// checkDocs keeps the figures and the list in the manual true.
func (s *totals) checkDocs(t *testing.T, all []*behaviour) {
	const (
		page  = "../../../docs/fidelity.md"
		begin = "<!-- measured: go test -tags envtest ./internal/backend/differential -update -->\n"
		end   = "<!-- end of measured -->\n"
	)
	if s.total != len(all) {
		t.Fatalf("only %d of %d behaviours were measured", s.total, len(all))
	}
	measured := s.table() + "\n## Known differences\n\n| Behaviour | On the fake |\n|---|---|\n"
	for _, b := range all {
		if b.differs != "" {
			measured += fmt.Sprintf("| %s | %s |\n", b.name, b.differs)
		}
	}
	content, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(content), begin)
	written, after, _ := strings.Cut(rest, end)
	if *update {
		err = os.WriteFile(page, []byte(before+begin+measured+end+after), 0o644)
	} else if diff := cmp.Diff(written, measured); diff != "" {
		err = fmt.Errorf("%s is stale; run this test with -update\n%s", page, diff)
	}
	if err != nil {
		t.Error(err)
	}
}
