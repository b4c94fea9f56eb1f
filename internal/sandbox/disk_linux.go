//go:build amd64 || arm64

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// minAvailableBytes is the free space below which a command's failure is attributed to the disk.
	minAvailableBytes = 16 << 20
	// lowSpaceScanInterval is the pause between scans of a volume that is nearly full.
	lowSpaceScanInterval = 250 * time.Millisecond
	// unknownBytes exceeds every limit.
	unknownBytes = math.MaxInt64 / 4
)

// volume is a file system that a command can write to.
//
// Free space cannot distinguish a command's writes from another program's, so the limit needs two measurements
// to agree: the bytes that the command's processes have written, which include pipes and deleted files,
// and the size of the changed files in dirs, which includes other programs' files.
type volume struct {
	device uint64
	dirs   []string
	// initialBytes and lowestBytes are the available space at the start and at its minimum.
	initialBytes, lowestBytes int64
	limitBytes                int64
	// nextScanBytes is the write count below which the changed files cannot yet exceed limitBytes.
	nextScanBytes int64
	lastScan      time.Time
}

// diskMonitor enforces Limits.DiskBytes.
type diskMonitor struct {
	volumes     []*volume
	hiddenPaths []string
	start       time.Time
}

func newDiskMonitor(dirs, hiddenPaths []string, maxBytes int64) *diskMonitor {
	const timestampResolution = 20 * time.Millisecond
	m := &diskMonitor{hiddenPaths: hiddenPaths, start: time.Now().Add(-timestampResolution)}
	for _, dir := range dirs {
		info, err := os.Stat(dir)
		if err != nil {
			continue // The command has no such directory.
		}
		device, available := rawStat(info).Dev, readAvailableBytes(dir)
		if i := slices.IndexFunc(m.volumes, func(v *volume) bool { return v.device == device }); i >= 0 {
			m.volumes[i].dirs = append(m.volumes[i].dirs, dir)
			continue
		}
		m.volumes = append(m.volumes, &volume{
			device: device, dirs: []string{dir}, initialBytes: available, lowestBytes: available, limitBytes: min(maxBytes, available/2),
		})
	}
	return m
}

// checkLimit returns an error if the command whose procfs is at procDir must be stopped.
func (m *diskMonitor) checkLimit(ctx context.Context, procDir string) error {
	for _, v := range m.volumes {
		written, available := readWrittenBytes(procDir), readAvailableBytes(v.dirs[0])
		v.lowestBytes = min(v.lowestBytes, available)
		lowSpace := available < v.initialBytes/8
		scanDue := written > max(v.limitBytes, v.nextScanBytes) && written < unknownBytes
		if !scanDue && (!lowSpace && written < unknownBytes || time.Since(v.lastScan) < lowSpaceScanInterval) {
			continue
		}
		stored := m.measureChangedFiles(ctx, v) + measureUnlinkedFiles(procDir, v.device)
		v.nextScanBytes, v.lastScan = written+v.limitBytes-stored, time.Now()
		switch {
		case min(written, stored) > v.limitBytes:
			return limitError(DiskLimit)
		case lowSpace && max(written, stored) > v.limitBytes:
			// A hostile command can evade either measurement. It is stopped, but the cause is not attributed to it.
			return v.newFullError(available)
		}
	}
	return nil
}

// checkFull returns ErrDiskFull if a lack of space that the command did not cause can explain its failure.
func (m *diskMonitor) checkFull(exceededLimit Limit) error {
	for _, v := range m.volumes {
		available := min(v.lowestBytes, readAvailableBytes(v.dirs[0]))
		if v.initialBytes < minAvailableBytes || exceededLimit == "" && available < minAvailableBytes {
			return v.newFullError(available)
		}
	}
	return nil
}

func (v *volume) newFullError(availableBytes int64) error {
	return fmt.Errorf("%w: the file system of %s had %d MB available; free some space", ErrDiskFull, v.dirs[0], availableBytes>>20)
}

// measureChangedFiles returns the allocated size of the files in v.dirs that changed since the command started.
func (m *diskMonitor) measureChangedFiles(ctx context.Context, v *volume) (total int64) {
	linked := map[inodeID]bool{}
	for _, dir := range v.dirs {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, walkErr error) error {
			if entry == nil || ctx.Err() != nil || total > v.limitBytes {
				return filepath.SkipAll
			}
			if entry.IsDir() && slices.Contains(m.hiddenPaths, path) {
				return filepath.SkipDir
			}
			info, err := entry.Info()
			switch {
			case errors.Is(err, fs.ErrNotExist), errors.Is(walkErr, fs.ErrNotExist):
			case err == nil && (time.Unix(rawStat(info).Ctim.Unix()).Before(m.start) || linked[getInodeID(info)]):
			case err != nil || walkErr != nil: // The command has made it unreadable.
				total = unknownBytes
			default:
				total += getAllocatedBytes(info)
				if !info.IsDir() && rawStat(info).Nlink > 1 {
					linked[getInodeID(info)] = true
				}
			}
			return nil
		})
	}
	return total
}

// measureUnlinkedFiles returns the allocated size of the deleted files on device that the processes in procDir hold open.
func measureUnlinkedFiles(procDir string, device uint64) (total int64) {
	descriptors, _ := filepath.Glob(filepath.Join(procDir, "[0-9]*/fd/*"))
	seen := map[inodeID]bool{}
	for _, path := range descriptors {
		if info, err := os.Stat(path); err == nil && rawStat(info).Dev == device && rawStat(info).Nlink == 0 && !seen[getInodeID(info)] {
			seen[getInodeID(info)] = true
			total += getAllocatedBytes(info)
		}
	}
	return total
}

// readWrittenBytes sums the write counters of the processes in procDir, which include those of reaped children.
// It returns unknownBytes if the kernel has no I/O accounting.
func readWrittenBytes(procDir string) (total int64) {
	counters, _ := filepath.Glob(filepath.Join(procDir, "[0-9]*/io"))
	if len(counters) == 0 && !pathExists("/proc/self/io") {
		return unknownBytes
	}
	for _, path := range counters {
		// wchar misses writes through mmap, and write_bytes misses tmpfs.
		fields := readProcFields(path)
		total += max(fields["wchar"], fields["write_bytes"])
	}
	return total
}

func getAllocatedBytes(info fs.FileInfo) int64 { return rawStat(info).Blocks * 512 }

// readAvailableBytes returns the free space of dir's file system: 0 if it has no free inode, and unknownBytes if it reports no size.
func readAvailableBytes(dir string) int64 {
	var stat unix.Statfs_t
	switch err := unix.Statfs(dir, &stat); {
	case err != nil || stat.Blocks == 0:
		return unknownBytes
	case stat.Files > 0 && stat.Ffree == 0:
		return 0
	}
	return int64(stat.Bavail) * stat.Bsize
}
