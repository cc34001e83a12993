//go:build acceptance

package acceptance

import (
	"os"
	"strings"
	"testing"
)

// The greeting is in the name of the child, so each case shows that its own settings reached the process.
func TestInitOnEachLayout(t *testing.T) {
	t.Parallel()
	for greeting, layOut := range map[string]func(w *workspace, bundle string){
		"hello": func(w *workspace, bundle string) { w.write("deploy/install.yaml", bundle) },
		"patched": func(w *workspace, bundle string) {
			w.write("deploy/base/all.yaml", bundle)
			w.write("deploy/base/kustomization.yaml", "resources: [all.yaml]")
			w.write("deploy/default/kustomization.yaml", `resources: [../base, ../../crds]
namePrefix: my-
patches: [{path: settings.yaml}]`)
			w.write("deploy/default/settings.yaml", `apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: memos-system}
data: {config.json: '{"greeting": "patched", "listen": ":8443"}'}`)
			w.write("crds/kustomization.yaml", "resources: [memos.yaml]")
		},
		"templated": func(w *workspace, bundle string) {
			w.write("charts/memos/Chart.yaml", "{apiVersion: v2, name: memos, version: 1.0.0}")
			w.write("charts/memos/values.yaml", "greeting: templated")
			w.write("charts/memos/templates/all.yaml", strings.NewReplacer("hello", "{{ .Values.greeting }}", "memos-system", "{{ .Release.Namespace }}").Replace(bundle))
		},
	} {
		t.Run(greeting, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t, "memos")
			w.write("go.mod", "module example.com/memos\n\ngo 1.26\n")
			layOut(w, w.read("install.yaml"))
			w.must(os.Remove(w.path("install.yaml")))

			w.contains(w.do("rehearse", "init"), "ok    the Memo shopping is created")
			w.contains(w.read("rehearse.yaml"), "./cmd/memos", "${FILES}/settings/config.json", "127.0.0.1:${WEBHOOK_PORT}")
			child := "configmap/shopping-" + greeting
			w.contains(w.read("scenarios/lifecycle.yaml"), "object: "+child+", ownedBy: memo.memos.example.com/shopping", "expectGone: "+child)
			w.passes(1, "scenarios", "--clock", "real")

			w.replace("rehearse.yaml", `"`+greeting+`\"`, `"other\"`)
			w.contains(w.rehearse(1, "run", "scenarios").errors(), child)
		})
	}
}
