package specs_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/ginkgo/v2"

	"github.com/rehearse/rehearse"
	"github.com/rehearse/rehearse/controllers/builtin"
	"github.com/rehearse/rehearse/specs"
)

func TestSpecsSayWhenNothingRan(t *testing.T) {
	const fileVariable, strictVariable = "REHEARSE_TEST_FILE", "REHEARSE_TEST_STRICT"
	if file := os.Getenv(fileVariable); file != "" {
		suite := rehearse.Suite{Paths: []string{file}, Controllers: builtin.Controllers(), Strict: os.Getenv(strictVariable) == "true"}
		runner, err := suite.Open(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		defer runner.Close()
		ginkgo.Describe("Scenarios", func() { specs.Run(runner) })
		ginkgo.RunSpecs(t, "Child")
		return
	}
	const scenario = "---\napiVersion: rehearse/v1\nkind: Scenario\nname: on %s\ncontroller: foo\nbackends: [%[1]s]\nsteps: [{wait: 1s}]\n"
	for _, tc := range []struct {
		second              string
		strict, says, fails bool
	}{{"envtest", false, true, false}, {"envtest", true, true, true}, {"fake", true, false, false}} {
		file := filepath.Join(t.TempDir(), "s.yaml")
		if err := os.WriteFile(file, []byte(fmt.Sprintf(scenario, "kind")+fmt.Sprintf(scenario, tc.second)), 0o600); err != nil {
			t.Fatal(err)
		}
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), fileVariable+"="+file, fmt.Sprint(strictVariable, "=", tc.strict))
		if output, err := child.CombinedOutput(); (err != nil) != tc.fails || strings.Contains(string(output), "nothing ran") != tc.says {
			t.Errorf("%+v: got %v:\n%s", tc, err, output)
		}
	}
}
