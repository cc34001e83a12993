package nodeimage

import (
	"os"
	"strings"
	"testing"
)

func TestTheNodeHasTheFilesOfTheKindThatWeImport(t *testing.T) {
	required, err := os.ReadFile("../../../../go.mod")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(required), strings.Replace(kindModule, "@", " ", 1)+"\n") {
		t.Errorf("go.mod does not require %s", kindModule)
	}
}
