package explore

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
)

func TestTheManualListsEveryVariation(t *testing.T) {
	manual, err := os.ReadFile("../../docs/explore.md")
	if err != nil {
		t.Fatal(err)
	}
	_, tier, _ := strings.Cut(string(manual), "| Variation |")
	tier, _, _ = strings.Cut(tier, "\n\n")
	var listed, names []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z-]+)` ").FindAllStringSubmatch(tier, -1) {
		listed = append(listed, row[1])
	}
	for _, v := range variations {
		names = append(names, v.name)
	}
	if !slices.Equal(listed, names) || len(sets.New(names...)) != len(names) {
		t.Errorf("the manual lists %v, and the table, whose names must be unique, has %v", listed, names)
	}
}
