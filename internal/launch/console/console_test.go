package console

import (
	"testing"

	"github.com/rehearse/rehearse/internal/history"
)

func TestErrorsAndPanicsAreToldFromOtherLines(t *testing.T) {
	for line, want := range map[string]string{
		`E0102 15:04:05.000000       1 controller.go:1] "Unhandled Error"`:        "error",
		`{"level":"error","msg":"Reconciler error"}`:                              "error",
		"2026-01-02T15:04:05Z\t\x1b[31mERROR\x1b[0m\tReconciler error":            "error",
		`time="2026-01-02" level=error msg=x`:                                     "error",
		`ERROR:root:no`:                                                           "error",
		`I0102 15:04:05.000000       1 main.go:1] "no ERROR, and no panic: fine"`: "",
		`{"level":"info","state":"ERROR"}`:                                        "",
		`panic: runtime error: index out of range`:                                "panic",
		`fatal error: concurrent map writes`:                                      "panic",
		"2026-01-02T15:04:05Z\tINFO\tObserved a panic in reconciler: boom":        "panic",
		`2026/01/02 15:04:05 http: panic serving 127.0.0.1:1: boom`:               "panic",
		`thread 'tokio-runtime-worker' panicked at src/main.rs:1:1:`:              "panic",
	} {
		got := ""
		printed := &Output{
			Log: func(line history.Log) {
				if line.Error && got == "" {
					got = "error"
				}
			},
			Mark: func(history.Mark) { got = "panic" },
		}
		_, _ = printed.Stream().Write([]byte(line + "\r\n"))
		if printed.Flush(); got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}
