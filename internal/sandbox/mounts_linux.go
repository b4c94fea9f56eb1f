//go:build amd64 || arm64

package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	privateHome = "/home/sandbox"
	// tmpfsBytes caps each of /tmp, /dev/shm and the private home directory.
	tmpfsBytes = 512 << 20
)

var (
	// systemPaths contain programs and their runtime dependencies. The rest of /etc is not mounted.
	systemPaths = []string{
		"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/home/linuxbrew/.linuxbrew",
		"/etc/alternatives", "/etc/ld.so.cache", "/etc/passwd", "/etc/group", "/etc/hosts", "/etc/ssl/openssl.cnf",
	}
	networkPaths = []string{"/etc/resolv.conf", "/etc/nsswitch.conf", "/etc/ssl/certs", "/etc/pki/tls/certs", "/etc/pki/ca-trust"}
	// operatorPaths are under systemPaths, but contain the operator's configuration and projects.
	operatorPaths = []string{"/usr/src", "/usr/local/src", "/usr/local/etc", "/usr/local/var"}
	systemPATH    = []string{"/usr/local/bin", "/usr/bin", "/bin", "/usr/local/sbin", "/usr/sbin", "/sbin"}
)

// mount is the bubblewrap options that precede one destination path.
type mount struct {
	options []string
	// source, if set, is passed after options as a descriptor, which another command cannot replace by a symlink.
	source *os.File
	// exposesHost means that the mount exposes the host's files at the same path.
	exposesHost bool
	// remountReadOnly makes the mount read-only after the mounts under it are created.
	remountReadOnly bool
}

// mountPlan is the file system and the environment of one command.
type mountPlan struct {
	workspace string
	mounts    map[string]mount
	env       []string
	openFiles []*os.File
	// emptyFile is the path of the file that is mounted over hidden files.
	emptyFile string
	// hiddenPaths is the sorted list of the secret files and directories.
	hiddenPaths []string
	// secrets has the state of each masked path before the command started, or nil if it did not exist.
	secrets map[string]fs.FileInfo
	// privateModules lists the directories of the Go module cache that are not public.
	privateModules []string
}

func newMountPlan(ctx context.Context, command Command) (_ *mountPlan, err error) {
	tmpfs := mount{options: []string{"--size", strconv.Itoa(tmpfsBytes), "--tmpfs"}}
	p := &mountPlan{secrets: map[string]fs.FileInfo{}, mounts: map[string]mount{
		"/proc": {options: []string{"--proc"}, remountReadOnly: true},
		"/dev":  {options: []string{"--dev"}, remountReadOnly: true},
		"/tmp":  tmpfs, "/dev/shm": tmpfs, privateHome: tmpfs,
	}}
	defer func() {
		if err != nil {
			p.close()
		}
	}()
	if command.Dir != "" {
		p.workspace, err = resolvePath(command.Dir)
		if err != nil {
			return nil, fmt.Errorf("open the workspace: %w", err)
		}
		if p.workspace == "/" {
			return nil, errors.New("the workspace cannot be /; use a project directory")
		}
		p.mounts[p.workspace] = mount{options: []string{"--bind", p.workspace}, exposesHost: true}
	}
	if command.Cache != "" {
		if err := os.MkdirAll(command.Cache, 0o700); err != nil {
			return nil, fmt.Errorf("create the build cache %s: %w", command.Cache, err)
		}
		p.mounts[privateHome+"/.cache"] = mount{options: []string{"--bind", command.Cache}}
	}
	p.bindReadOnly(systemPaths...)
	p.env = []string{"HOME=" + privateHome, "TMPDIR=/tmp", "LANG=C.UTF-8", "TERM=dumb", "NO_COLOR=1", "CI=true",
		// A .pyc file would be stale after an edit that keeps the size within the same second.
		"PYTHONDONTWRITEBYTECODE=1", "npm_config_update_notifier=false"}
	if command.Network {
		p.bindReadOnly(networkPaths...)
	} else {
		p.env = append(p.env, "GOPROXY=off")
	}
	p.addToolchains()
	p.env = append(p.env, command.Env...)
	return p, p.protectPaths(ctx, command)
}

// bindReadOnly mounts each of paths that exists and is not yet visible.
func (p *mountPlan) bindReadOnly(paths ...string) {
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil && !p.isVisible(path) {
			p.mounts[path] = mount{options: []string{"--ro-bind", path}, exposesHost: true}
		}
	}
}

// isVisible reports whether the nearest mount at or above path exposes the host's file.
func (p *mountPlan) isVisible(path string) bool {
	for ; path != "/"; path = filepath.Dir(path) {
		if m, ok := p.mounts[path]; ok {
			return m.exposesHost
		}
	}
	return false
}

// buildArgs returns the plan as bubblewrap arguments, and files with the descriptors that they refer to appended.
func (p *mountPlan) buildArgs(files []*os.File) ([]string, []*os.File) {
	var args, remountArgs []string
	for _, path := range slices.Sorted(maps.Keys(p.mounts)) { // A directory sorts before its entries.
		m := p.mounts[path]
		args = append(args, m.options...)
		if m.source != nil {
			files = append(files, m.source)
			args = append(args, strconv.Itoa(2+len(files)))
		}
		args = append(args, path)
		if m.remountReadOnly {
			remountArgs = append(remountArgs, "--remount-ro", path)
		}
	}
	args = append(append(args, remountArgs...), "--remount-ro", "/", "--chdir", cmp.Or(p.workspace, "/tmp"))
	for _, pair := range p.env {
		name, value, _ := strings.Cut(pair, "=")
		args = append(args, "--setenv", name, value)
	}
	return args, files
}

func (p *mountPlan) close() {
	closeAll(p.openFiles...)
	if p.emptyFile != "" {
		_ = os.Remove(p.emptyFile) // At worst an empty file is left.
	}
}

// resolvePath returns the absolute path with symlinks resolved.
func resolvePath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// isWithin reports whether path is dir or a descendant of it. It is false if dir is empty.
func isWithin(dir, path string) bool {
	return dir != "" && (path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/"))
}

func isWithinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return isWithin(dir, path) })
}

// getHomeDir returns the operator's resolved home directory, or "" if there is none.
func getHomeDir() string {
	home, err := os.UserHomeDir()
	if err == nil {
		home, _ = resolvePath(home)
	}
	return home
}
