//go:build acceptance && operators

package acceptance

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const jobset = "sigs.k8s.io/jobset@v0.10.1"

// publicOperator is tried as a copy of its Go module.
type publicOperator struct {
	name, module string
	// sharesBuild has it built with JobSet's versions of their common dependencies, which saves minutes.
	sharesBuild bool
	// children are parts of the expectations that init must come to.
	children []string
	// passing is part of the name of a scenario that passes, once the project file has the added lines.
	passing, added string
	// prepare writes what its scenarios in testdata/operators need.
	prepare func(*workspace)
}

var publicOperators = []publicOperator{
	{
		name: "sealed-secrets", module: "github.com/bitnami-labs/sealed-secrets@v0.32.2", children: []string{"object: secret/"}, passing: "SealedSecret",
		added: "    previous: v0.32.1\n", prepare: writeSealed,
	},
	{
		name: "jobset", module: jobset, children: []string{"object: service/"}, passing: "JobSet",
		// Making its own certificates at every start would take most of the time.
		prepare: func(w *workspace) { w.replace("rehearse.yaml", "enable: true", "enable: false") },
	},
	{
		name: "kuberay", module: "github.com/ray-project/kuberay/ray-operator@v1.5.0", children: []string{"object: service/", "object: pod/"}, passing: "RayCluster",
		added: "    replicas: 2\n",
	},
	{
		name: "agent-sandbox", module: "sigs.k8s.io/agent-sandbox@v0.1.0", sharesBuild: true, children: []string{"object: pod/", "object: sandbox."}, passing: "the Sandbox ",
		added: "    allow: [{check: rbac, verbs: [create], because: its role lacks update on finalizers}]\n",
	},
	{
		name: "rabbitmq", module: "github.com/rabbitmq/cluster-operator/v2@v2.17.0", sharesBuild: true, children: []string{"object: statefulset/"}, passing: "RabbitmqCluster",
		added: `mocks:
  pods:
    exec:
      configure: {command: "bash -c *"}
      skipChecks: {command: "sh -c cat *", stdout: "true"}
`,
	},
}

var page = flag.String("page", "", "the `FILE` to write the table of findings to, if every operator was tried and passed")

func TestPublicOperators(t *testing.T) {
	tables := make([]findingsTable, len(publicOperators))
	t.Run("each", func(t *testing.T) {
		for i, op := range publicOperators {
			t.Run(op.name, func(t *testing.T) {
				w := op.initialized(t)
				w.contains(w.read("scenarios/lifecycle.yaml"), op.children...)
				w.write("rehearse.yaml", w.read("rehearse.yaml")+op.added)
				w.passes(1, "scenarios", "--name", op.passing)
				op.addScenarios(w)

				findings, quick := tables[i].explore(w, op)
				// Explorations are timed, and so go one at a time. Replays on envtest mostly wait.
				t.Parallel()
				tables[i].label(w, op, findings, quick)
			})
		}
	})
	complete := !slices.ContainsFunc(tables, func(table findingsTable) bool { return table.section == "" })
	if t.Log(markdown(tables)); *page != "" && !t.Failed() && complete {
		newWorkspace(t, "").write(*page, markdown(tables))
	}
}

// initialized returns a copy of the operator in which init has run.
func (op publicOperator) initialized(t testing.TB) *workspace {
	w := newWorkspace(t, "")
	w.must(os.CopyFS(w.dir, os.DirFS(w.download(op.module))))
	if op.sharesBuild {
		w.useVersionsOf(jobset)
	}
	w.do("rehearse", "init")
	return w
}

// addScenarios puts its scenarios from testdata/operators in the folder explored.
func (op publicOperator) addScenarios(w *workspace) {
	if op.prepare != nil {
		op.prepare(w)
	}
	w.write("explored/all.yaml", w.read(filepath.Join(checkout, "acceptance/testdata/operators", op.name+".yaml")))
}

// download returns the folder of a module.
func (w *workspace) download(module string) string {
	w.Helper()
	var found struct{ Dir string }
	printed := w.do("go", "mod", "download", "-C", w.TempDir(), "-json", module)
	w.must(json.Unmarshal([]byte(printed[max(strings.Index(printed, "{"), 0):]), &found))
	return found.Dir
}

// useVersionsOf pins dependencies through a Go workspace, and so changes no file of the operator's.
func (w *workspace) useVersionsOf(module string) {
	w.Helper()
	var pinned struct {
		Require []struct{ Path, Version string }
	}
	w.must(json.Unmarshal([]byte(w.do("go", "mod", "edit", "-json", filepath.Join(w.download(module), "go.mod"))), &pinned))
	text := fmt.Sprintf("go 1.26\nuse %q\n", w.dir)
	for _, required := range pinned.Require {
		text += fmt.Sprintf("replace %[1]s => %[1]s %s\n", required.Path, required.Version)
	}
	file := filepath.Join(w.TempDir(), "go.work")
	w.write(file, text)
	w.env = append(w.env, "GOWORK="+file)
}
