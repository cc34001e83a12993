package controlplane

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/rehearse/rehearse/internal/base/cachedir"
	"github.com/rehearse/rehearse/internal/base/tool"
)

// These are a go.mod and a go.sum. Under those names they would make this folder another module.
// They ask for the versions that Rehearse itself uses, so that Go compiles shared packages once.
var (
	//go:embed module.mod
	moduleFile []byte
	//go:embed module.sum
	sumFile []byte
)

type program struct {
	name, mainPackage, linkerFlags, cost string
}

var (
	apiServer = program{
		name: "kube-apiserver", mainPackage: "k8s.io/kubernetes/cmd/kube-apiserver",
		linkerFlags: "-s -w -X k8s.io/component-base/version.gitVersion=" + Version, cost: "several minutes",
	}
	etcd = program{name: "etcd", mainPackage: "go.etcd.io/etcd/server/v3", linkerFlags: "-s -w", cost: "about a minute"}
)

// BuildEtcd returns the path of an etcd built from Go modules for this machine.
func BuildEtcd(ctx context.Context, progress io.Writer) (string, error) {
	return etcd.build(ctx, progress)
}

func (p program) build(ctx context.Context, progress io.Writer) (string, error) {
	dir, err := cachedir.Fill(ctx, entry(p.name), progress, func(dir string) error {
		defer tool.Announce(progress, fmt.Sprintf("building %s from Go modules, once; it takes %s", p.name, p.cost))()
		if err := errors.Join(
			os.WriteFile(filepath.Join(dir, "go.mod"), moduleFile, 0o644),
			os.WriteFile(filepath.Join(dir, "go.sum"), sumFile, 0o644),
		); err != nil {
			return err
		}
		// Given a folder, go build would call etcd "server".
		output := p.name
		if runtime.GOOS == "windows" {
			output += ".exe"
		}
		command := tool.Command(ctx, "go", "build", "-mod=readonly", "-buildvcs=false", "-ldflags", p.linkerFlags, "-o", output, p.mainPackage)
		command.Dir = dir
		command.Env = append(command.Environ(), "GOWORK=off", "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH)
		_, err := tool.Output(command)
		return err
	})
	if err != nil {
		return "", fmt.Errorf("building %s: %w", p.name, err)
	}
	return exec.LookPath(filepath.Join(dir, p.name))
}
