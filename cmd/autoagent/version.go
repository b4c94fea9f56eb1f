package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

func init() { registerCommands("", newVersionCommand) }

// buildInfo identifies this build.
type buildInfo struct {
	// Version is a tag, or else a pseudo-version with the commit's time and hash.
	// It is "(devel)" only for a build without VCS information.
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func readBuildInfo() buildInfo {
	b := buildInfo{Version: "(devel)", Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok {
		b.Version = cmp.Or(info.Main.Version, b.Version)
	}
	return b
}

func (b buildInfo) String() string { return fmt.Sprintf("%s %s %s", b.Version, b.Go, b.Platform) }

func newVersionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Show which build this is",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			info := readBuildInfo()
			return a.printResult(info, "autoagent version %s", info)
		},
	}
}
