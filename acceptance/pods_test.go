//go:build acceptance

package acceptance

import (
	"strings"
	"testing"
)

func TestExecAndLogsAreMocked(t *testing.T) {
	w := clockedWorkspace(t, "broker")
	w.passes(5, "scenarios")
	for _, result := range w.rehearse(0, "run", "scenarios/protocols.yaml").Results {
		if result.Clock != "virtual" {
			t.Errorf("an exec cost the run its clock, which is %s", result.Clock)
		}
	}
	w.passes(2, "--clock", "real", "scenarios/protocols.yaml")

	// A client that falls back to SPDY needs only create.
	w.replace("role.yaml", "verbs: [get, create]", "verbs: [create]")
	w.passes(2, "scenarios/protocols.yaml")
	w.replace("role.yaml", "resources: [pods/exec]", "resources: [pods/attach]")
	w.contains(w.rehearse(1, "run", "scenarios/join.yaml").errors(), "rbac: ", "exec")
}

func TestASuggestedMockAnswersTheExec(t *testing.T) {
	w := clockedWorkspace(t, "broker")
	project, _, _ := strings.Cut(w.read("rehearse.yaml"), "    exec:\n")
	w.write("rehearse.yaml", project)
	found := w.rehearse(1, "run", "scenarios/join.yaml").errors()
	w.contains(found, `"broker-ctl join --if-absent a"`, "in the project file: ")
	w.write("secret.yaml", w.read("scenarios/join.yaml")+"given: [{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {password: --if-absent}}]\n")
	if text := w.rehearse(1, "run", "secret.yaml").text; strings.Contains(text, "--if-absent") || !strings.Contains(text, "broker-ctl join") {
		t.Errorf("want the command with its secret masked:\n%s", text)
	}
	_, suggestion, _ := strings.Cut(found, "in the project file: ")
	suggestion, _, _ = strings.Cut(suggestion, "\n")
	w.write("rehearse.yaml", project+"  "+strings.Replace(suggestion, `stdout: ""`, "stdout: member-a", 1)+"\n")
	w.passes(1, "scenarios/join.yaml")
}

func TestExploreFindsAnExecRepeatedAfterACrash(t *testing.T) {
	w := clockedWorkspace(t, "broker")
	w.rehearse(0, "explore", "scenarios/join.yaml")

	w.replace("rehearse.yaml", "JOIN: once", "JOIN: again")
	w.passes(1, "scenarios/join.yaml")
	explored := w.rehearse(1, "explore", "scenarios/join.yaml")
	w.contains(explored.errors(), "effects: under the fault, join of mock broker took effect twice")
	w.contains(explored.text, "crash before the patch of pod/a", "broker join accepted again")
}

func TestAWebhookThatNobodyServesIsReportedWithTheCure(t *testing.T) {
	w := clockedWorkspace(t, "broker")
	w.write("webhook.yaml", `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: broker}
webhooks:
  - name: broker.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {name: broker, namespace: system, path: /validate}}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
`)
	w.replace("rehearse.yaml", "env: {JOIN: once}", `env: {PORT: "${WEBHOOK_PORT}"}`+"\n    webhooks: [webhook.yaml]")
	for _, flags := range [][]string{nil, {"--clock", "real"}} {
		w.contains(w.rehearse(3, append([]string{"run", "scenarios/join.yaml"}, flags...)...).text, "webhook server does not answer", "If they are off by default")
	}
}
