package eventlog

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/catalog/storage"
)

// A logFile is one of a log's files.
type logFile struct {
	name      string
	index     int // in a rolling log
	compacted bool
	last      bool // Spark may still be writing it
}

// eachFile calls read with each file of a log, in order.
func eachFile(ctx context.Context, fsys storage.FS, location string, read func(logFile, io.Reader) error) error {
	single, errOpen := fsys.Open(ctx, location)
	if errOpen == nil {
		defer single.Close()
		return at(location, readSingle(single, strings.HasSuffix(strings.ToLower(location), ".zip"), read))
	}
	entries, err := fsys.List(ctx, location)
	if err != nil || len(entries) == 0 && errors.Is(errOpen, fs.ErrNotExist) {
		return errOpen
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	files, err := choose(names)
	if err != nil {
		return at(location, err)
	}
	folder := strings.TrimSuffix(location, "/") + "/"
	if strings.HasPrefix(files[0].name, "eventlog_v2_") {
		return eachFile(ctx, fsys, folder+files[0].name, read)
	}
	for _, file := range files {
		f, err := fsys.Open(ctx, folder+file.name)
		if err != nil {
			return err
		}
		if err := errors.Join(read(file, contentOf(f)), f.Close()); err != nil {
			return at(folder+file.name, err)
		}
	}
	return nil
}

func readSingle(f storage.File, zipped bool, read func(logFile, io.Reader) error) error {
	if !zipped {
		return read(logFile{last: true}, contentOf(f))
	}
	archive, err := zip.NewReader(contentOf(f), f.Size())
	if err != nil {
		return damaged(err)
	}
	var names []string
	for _, entry := range archive.File {
		if !strings.HasSuffix(entry.Name, "/") {
			names = append(names, entry.Name)
		}
	}
	files, err := choose(names)
	if err != nil {
		return err
	}
	for _, file := range files {
		content, err := archive.Open(file.name)
		if err != nil {
			return damaged(err)
		}
		if err := errors.Join(read(file, content), content.Close()); err != nil {
			return at(file.name, err)
		}
	}
	return nil
}

func at(place string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", place, err)
	}
	return nil
}

var rollingName = regexp.MustCompile(`^events_(\d{1,9})_`)

// choose returns the files to read among those of a folder or a zip. A compacted file
// stands for all before it.
func choose(names []string) ([]logFile, error) {
	var (
		rolling, others []logFile
		folders         = map[string]bool{}
		closed          bool
	)
	for _, name := range names {
		base := path.Base(name)
		if m := rollingName.FindStringSubmatch(base); m != nil {
			folders[path.Dir(name)] = true
			index, _ := strconv.Atoi(m[1])
			rolling = append(rolling, logFile{name: name, index: index, compacted: strings.HasSuffix(base, ".compact")})
		} else if strings.HasPrefix(base, "appstatus_") {
			closed = !strings.HasSuffix(base, ".inprogress")
		} else if !strings.HasPrefix(base, ".") {
			others = append(others, logFile{name: name, last: true})
		}
	}
	switch {
	case rolling == nil && others == nil:
		return nil, errors.New("it holds no event log")
	case len(folders) > 1:
		return nil, fmt.Errorf("it holds the logs of %d applications or attempts: unpack it, and name one", len(folders))
	case rolling == nil && len(others) > 1:
		return nil, fmt.Errorf("it holds %d files: name one application's log, such as %s", len(others), others[0].name)
	case rolling == nil:
		return others, nil
	}
	slices.SortFunc(rolling, func(a, b logFile) int { return cmp.Or(a.index-b.index, cmp.Compare(a.name, b.name)) })
	first, next := 0, 1
	for i, file := range rolling {
		if file.compacted {
			first, next = i, file.index
		}
	}
	rolling = rolling[first:]
	for i, file := range rolling {
		if file.index != next+i {
			return nil, fmt.Errorf("%w: %s stands where file %d of the rolling log belongs", ErrCorrupt, file.name, next+i)
		}
	}
	rolling[len(rolling)-1].last = !closed
	return rolling, nil
}
