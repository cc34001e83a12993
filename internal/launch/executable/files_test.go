package executable

import (
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/rehearse/rehearse/internal/launch/operator"
)

func TestFilesAreWrittenWithTheirVariables(t *testing.T) {
	l := script("cat ${FILES}/conf/app.yaml; echo ${WEBHOOK_PORT}")
	l.files = map[string]string{"conf/app.yaml": "${WEBHOOK_PORT}\n${NAMESPACE} $${literal}\n"}
	if lines := launch(t, l, operator.Wiring{Namespace: "run"}).lines(t, 3); lines[0] != lines[2] || lines[1] != "run ${literal}" {
		t.Errorf("got %q", lines)
	}
}

func TestFilesAtFixedPathsLeaveTheMachineAlone(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(os.WriteFile(dir+"/kept", []byte("kept\n"), 0o600), os.WriteFile(dir+"/hidden", []byte("old\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	l := script("cat kept " + dir + "/hidden /rehearse-test/a /var/run/shop/b; ls " + dir + "/certs | xargs")
	l.dir, l.webhookCertDir = dir, dir+"/certs"
	l.files = map[string]string{dir + "/hidden": "new\n", "/rehearse-test/a": "a\n", "/var/run/shop/b": "b\n"}
	if !CanImitatePod() {
		_, err := l.Launch(t.Context(), operator.Wiring{})
		wantError(t, err, "mount namespace", "${FILES}")
		return
	}
	running := launch(t, l, operator.Wiring{})
	if lines := running.lines(t, 5); !slices.Equal(lines, []string{"kept", "new", "a", "b", "ca.crt tls.crt tls.key"}) {
		t.Errorf("got %q", lines)
	}
	running.Kill()
	entries, _ := os.ReadDir(dir)
	if text, _ := os.ReadFile(dir + "/hidden"); string(text) != "old\n" || len(entries) != 2 {
		t.Errorf("the machine's folder has %v, and its file %q", entries, text)
	}
}
