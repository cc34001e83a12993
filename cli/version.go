package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/rehearse/rehearse/internal/app/driver"
)

// build describes how the running program was built.
func build() debug.BuildInfo {
	if info, found := debug.ReadBuildInfo(); found {
		return *info
	}
	return debug.BuildInfo{}
}

// programName is rehearse, or the name of a user's program that calls Main.
func programName() string {
	if build().Main.Path == driver.Module {
		return "rehearse"
	}
	return filepath.Base(os.Args[0])
}

func version() string {
	own := "rehearse " + driver.Version()
	if main := build().Main; main.Path != driver.Module {
		return fmt.Sprintf("%s %s, built with %s", programName(), cmp.Or(main.Version, "(devel)"), own)
	}
	return own
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  rehearse version",
		Args:    noArguments,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Printf("%s (%s, %s/%s)\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}
