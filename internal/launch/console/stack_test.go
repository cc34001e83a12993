package console

import "testing"

func TestStackFramesAreToldFromMessages(t *testing.T) {
	const frames = `goroutine 71 [running]:
main.(*controller).sync(0xc000123, {0x1a2b, 0x3?}, ...)
	/src/main.go:41 +0x1d
panic({0x1d4e0a0?, 0x33e4f10?})
	k8s.io/apimachinery/pkg/util/wait.Until(...)
created by main.main in goroutine 1
sigs.k8s.io/controller-runtime/pkg/internal/controller.(*Controller[...]).Start.func2.2
	/go/pkg/mod/sigs.k8s.io/controller-runtime@v0.22.1/pkg/internal/controller/controller.go:296
 >
	at io.example.Reconciler.run(Reconciler.java:12)
  File "/app/main.py", line 3, in run`
	const messages = `panic: runtime error: index out of range
E0102 15:04:05.000000       1 controller.go:1] "Unhandled Error"
{"level":"error","stacktrace":"main.run\n\t/src/main.go:4"}
client.Get(foo) failed (try 2)
main.go:41: no such object
  at most 3 retries are left
retrying`
	if got := WithoutStack(messages + "\n" + frames); got != messages {
		t.Errorf("got:\n%s", got)
	}
}
