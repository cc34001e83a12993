package compat

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestExitCodesAreKept(t *testing.T) {
	t.Parallel()
	dir := copyOf(t, inputs)
	for args, code := range map[string]int{
		"version":                                     0,
		"--version":                                   0,
		"completion bash":                             0,
		"completion zsh":                              0,
		"completion fish":                             0,
		"lint findings.yaml":                          0,
		"run choices.yaml":                            0,
		"run choices.yaml --shard 8/9":                0,
		"explore choices.yaml --name first":           0,
		"run findings.yaml --name warns":              0,
		"run findings.yaml --name warns --strict":     1,
		"run findings.yaml":                           1,
		"rehearse":                                    2,
		"run":                                         2,
		"run absent.yaml":                             2,
		"run choices.yaml --no-such-flag":             2,
		"run choices.yaml --tag absent":               2,
		"run choices.yaml --backend absent":           2,
		"run mistaken.yaml":                           2,
		"lint mistaken.yaml":                          2,
		"explore mistaken.yaml":                       2,
		"report choices.yaml":                         2,
		"serve":                                       2,
		"init":                                        2,
		"run unbuildable":                             3,
		"run unstartable":                             3,
		"run choices.yaml --timeout 1ns":              3,
		"run findings.yaml unstartable":               3,
		"run mistaken.yaml findings.yaml unstartable": 2,
	} {
		t.Run(args, func(t *testing.T) { in(dir, strings.Fields(args)...).exits(t, code) })
	}
}

func TestASignalGivesNoVerdict(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		dir := copyOf(t, inputs)
		process := in(dir, "run", "silent").prepare(t)
		check(process.Start())
		ended := make(chan error, 1)
		go func() { ended <- process.Wait() }()
		for started := false; !started; {
			select {
			case err := <-ended:
				t.Fatalf("it ended before the signal: %v", err)
			case <-time.After(10 * time.Millisecond):
				_, err := os.Stat(filepath.Join(dir, "silent/started"))
				started = err == nil
			}
		}
		check(process.Process.Signal(signal))
		if err := <-ended; process.ProcessState.ExitCode() != 3 {
			t.Errorf("%v: want exit code 3, got %v", signal, err)
		}
	}
}

// The help does not say which flags can be repeated, or take a list with commas.
func TestFlagsThatTakeSeveralValuesAreKept(t *testing.T) {
	t.Parallel()
	for args, want := range map[string][]string{
		"--name first --name third": {"first", "third"},
		"--tag a,b":                 {"first", "second"},
		"--tag a --tag c":           {"first", "third"},
		"--skip-tag a,b":            {"third"},
		"--skip-tag a --skip-tag c": {"second"},
		"--controller foo=foo-runtime,mailgun=mailgun-tutorial":              {"first", "second", "third"},
		"--controller foo=foo-runtime --controller mailgun=mailgun-tutorial": {"first", "second", "third"},
	} {
		t.Run(args, func(t *testing.T) {
			var got []string
			for _, result := range decodeJSON[report]([]byte(in(inputs, strings.Fields("run choices.yaml --json - "+args)...).exits(t, 0).stdout)).Results {
				got = append(got, result.Scenario)
			}
			if !slices.Equal(got, want) {
				t.Errorf("want %q, got %q", want, got)
			}
		})
	}
}
