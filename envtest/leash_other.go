//go:build !unix

package envtest

// leash does nothing here: the servers share the console, and so its Ctrl-C.
type leash struct{}

func newLeash(string) (*leash, error) { return &leash{}, nil }

func (*leash) attach(binary string) (string, error) { return binary, nil }

func (*leash) pull() {}
