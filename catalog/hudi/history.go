package hudi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"strings"
	"sync"

	"github.com/slipway/slipway/catalog/internal/columns"
	"github.com/slipway/slipway/catalog/internal/metafile"
	"github.com/slipway/slipway/catalog/storage"
)

// A history is the archived timeline of table version 8 and later. It reads only
// the files that it is asked about.
type history struct {
	fs  storage.FS
	dir string

	mu        sync.Mutex
	unread    []string          // named FIRST_LAST_LEVEL.parquet
	completed map[string]string // nil before the first question
}

// completion returns the time when an archived instant was done. Like Hudi it takes
// one that it cannot find to have been done at once.
func (h *history) completion(ctx context.Context, time string) (string, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.completed == nil {
		if err := h.readManifest(ctx); err != nil {
			return "", err
		}
		h.completed = map[string]string{}
	}
	for i, name := range h.unread {
		if span := strings.Split(name, "_"); len(span) == 3 && span[0] <= time && time <= span[1] {
			if err := metafile.Use(ctx, h.fs, metafile.Join(h.dir, name), h.readInstants); err != nil {
				return "", err
			}
			h.unread[i] = ""
		}
	}
	return cmp.Or(h.completed[time], time), nil
}

func (h *history) readManifest(ctx context.Context) error {
	var version json.Number
	if err := readInstant(ctx, h.fs, metafile.Join(h.dir, "_version_"), &version); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var manifest struct {
		Files []struct {
			Name string `json:"fileName"`
		} `json:"files"`
	}
	err := readInstant(ctx, h.fs, metafile.Join(h.dir, "manifest_"+version.String()), &manifest)
	for _, file := range manifest.Files {
		h.unread = append(h.unread, file.Name)
	}
	return err
}

func (h *history) readInstants(file storage.File) error {
	var set columns.Set
	time, completed := set.Add("instantTime"), set.Add("completionTime")
	return set.Scan(file, func() error {
		h.completed[time.Text()] = completed.Text()
		return nil
	})
}
