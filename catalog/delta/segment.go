package delta

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/slipway/slipway/catalog"
	"github.com/slipway/slipway/catalog/internal/metafile"
	"github.com/slipway/slipway/catalog/storage"
)

// A segment is the part of the log that makes up a version: a checkpoint, if there
// is one, and the commits after it.
type segment struct {
	dir          string
	version      int64
	checkpoint   []string // its parts' locations
	checkpointAt int64    // -1 without one

	hasChecksum bool // for the version
	commitsKept int  // in the whole log
}

func (s segment) file(version int64, extension string) string {
	return metafile.Join(s.dir, fmt.Sprintf("%020d.%s", version, extension))
}

func (s segment) commits() int { return int(s.version - s.checkpointAt) }

// String names the segment's files, for an error whose cause may be in any of them.
func (s segment) String() string {
	switch {
	case s.commits() == 0:
		return s.checkpoint[0]
	case s.version == 0:
		return s.file(0, "json")
	case s.checkpoint == nil:
		return s.file(s.version, "json") + " and the commits before it"
	}
	return s.file(s.version, "json") + " and the commits back to " + s.checkpoint[0]
}

// Files that sum up several commits are not matched: the commits say the same.
var logName = regexp.MustCompile(`^(\d{20})\.(json|crc|checkpoint(?:\.parquet|\.\d{10}\.(\d{10})\.parquet|\.[^.]+\.(?:json|parquet)))$`)

// A checkpointID tells apart the checkpoints that writers may leave for one version.
type checkpointID struct {
	version int64
	parts   int
	name    string // of one that has no parts
}

func listLog(ctx context.Context, fsys storage.FS, dir string) (segment, error) {
	s := segment{dir: dir, version: -1, checkpointAt: -1}
	entries, err := metafile.List(ctx, fsys, dir)
	if err != nil {
		return s, err
	}
	commits, checksums, checkpoints := map[int64]bool{}, map[int64]bool{}, map[checkpointID][]string{}
	empty := ""
	for _, entry := range entries {
		m := logName.FindStringSubmatch(entry.Name)
		if m == nil || entry.IsDir {
			continue
		}
		version, err := strconv.ParseInt(m[1], 10, 64)
		if err != nil {
			return s, metafile.Corrupt("%s: %w", metafile.Join(dir, entry.Name), err)
		}
		switch {
		case m[2] == "json":
			commits[version] = true
		case m[2] == "crc":
			checksums[version] = entry.Size > 0
			continue
		case entry.Size == 0: // a writer that dies can leave an empty checkpoint
			empty = max(empty, entry.Name)
		default:
			id := checkpointID{version, 1, entry.Name}
			if m[3] != "" {
				id.parts, _ = strconv.Atoi(m[3])
				id.name = ""
			}
			checkpoints[id] = append(checkpoints[id], metafile.Join(dir, entry.Name))
		}
		s.version = max(s.version, version)
	}
	if s.version < 0 {
		return s, fmt.Errorf("%w: no commit in %s", catalog.ErrNotFound, dir)
	}
	s.choose(checkpoints)
	s.hasChecksum, s.commitsKept = checksums[s.version], len(commits)
	for version := s.version; version > s.checkpointAt; version-- {
		if !commits[version] {
			cause := "no whole checkpoint covers it"
			if empty != "" {
				cause += ": " + empty + " is empty"
			}
			return s, metafile.Corrupt("the log's versions are not contiguous: %s is missing, and %s", s.file(version, "json"), cause)
		}
	}
	return s, nil
}

// choose takes the newest checkpoint that has all its parts.
func (s *segment) choose(checkpoints map[checkpointID][]string) {
	for id, parts := range checkpoints {
		slices.Sort(parts)
		if len(parts) == id.parts && (id.version > s.checkpointAt || id.version == s.checkpointAt && parts[0] > s.checkpoint[0]) {
			s.checkpoint, s.checkpointAt = parts, id.version
		}
	}
}
