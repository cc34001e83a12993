package fault_test

import (
	"os"
	"strings"
	"testing"

	"github.com/rehearse/rehearse/internal/engine/fault"
)

func TestEveryFaultIsWholeAndInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/faults.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, kind := range fault.All {
		if onWatch := kind.OnArm != nil || kind.OnAct != nil; onWatch == (kind.OnCall != nil) {
			t.Errorf("%s must act either on calls or on watches", kind.Name)
		}
		if kind.OnWatch() != kind.Name.OnWatch() {
			t.Errorf("Action.OnWatch is wrong about %s", kind.Name)
		}
		if !strings.Contains(string(manual), "| `"+string(kind.Name)+"` |") {
			t.Errorf("docs/faults.md has no row for %s", kind.Name)
		}
	}
}
