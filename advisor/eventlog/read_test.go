package eventlog_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/slipway/slipway/advisor/eventlog"
	"github.com/slipway/slipway/catalog/storage"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sample(t testing.TB, name string) []byte {
	t.Helper()
	packed, err := os.ReadFile("testdata/" + name + ".gz")
	must(t, err)
	r, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	text, err := io.ReadAll(r)
	must(t, err)
	return text
}

func save(t *testing.T, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, data, 0o600))
	return path
}

func read(t *testing.T, location string) *eventlog.Run {
	t.Helper()
	run, err := eventlog.Read(t.Context(), storage.Local{}, location)
	must(t, err)
	return run
}

func Example() {
	run, err := eventlog.Read(context.Background(), storage.Local{}, "testdata/spark-4.1.gz")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("Spark %s: %+v\n", run.Version, run.Tasks)
	for _, step := range run.Timeline {
		fmt.Println(step.Elapsed, step.Phase)
	}
	// Output:
	// Spark 4.1.2: {Succeeded:16 Failed:2 Killed:0}
	// 0s application start
	// 2.229s executors ready
	// 15.625s query planned
	// 18.668s first job
	// 19.105s first task
	// 32.732s finished
}

func TestPlansOfEachRelease(t *testing.T) {
	for _, name := range []string{"spark-2.4.gz", "spark-4.1.gz"} {
		run := read(t, "testdata/"+name)
		if len(run.Joins) != 1 || run.Joins[0].Type != "Inner" || run.Joins[0].LeftBytes < 10*run.Joins[0].RightBytes || run.Joins[0].RightBytes == 0 {
			t.Errorf("%s has the joins %+v", name, run.Joins)
		}
		if s := run.Scans; len(s) != 2 || s[0].Pruned || s[0].Files != 4 || s[0].Rows != 4000 || s[0].Kept != 2000 || !s[1].Pruned || s[1].Files != 1 {
			t.Errorf("%s has the scans %+v", name, s)
		}
	}
}

func TestSameLogInOtherForms(t *testing.T) {
	text := sample(t, "spark-4.1")
	want := read(t, save(t, "log", text))
	eachLine := func(retell func(line []byte) []byte) string {
		var all []byte
		for line := range bytes.Lines(text) {
			all = append(all, retell(bytes.Clone(line))...)
		}
		return save(t, "log", all)
	}
	rolling, archive := t.TempDir(), new(bytes.Buffer)
	zipper, lines := zip.NewWriter(archive), slices.Collect(bytes.Lines(text))
	for i, part := range slices.Collect(slices.Chunk(lines, len(lines)/11)) {
		name := fmt.Sprintf("events_%d_app", i+1)
		must(t, os.WriteFile(filepath.Join(rolling, name), bytes.Join(part, nil), 0o600))
		must(t, os.WriteFile(filepath.Join(rolling, "."+name+".crc"), []byte("crc"), 0o600))
		entry, _ := zipper.Create("eventlog_v2_app/" + name)
		_, _ = entry.Write(bytes.Join(part, nil))
	}
	must(t, zipper.Close())
	for form, location := range map[string]string{
		"with a BOM":                  save(t, "log", append([]byte("\ufeff"), text...)),
		"without its last line break": save(t, "log", bytes.TrimSpace(text)),
		"alone in a folder":           filepath.Dir(save(t, "log", text)),
		"rolling":                     rolling,
		"downloaded":                  save(t, "eventLogs-app.zip", archive.Bytes()),
		"from Windows":                eachLine(func(line []byte) []byte { return append(bytes.TrimSpace(line), "\r\n\r\n"...) }),
		"with a vendor's events": eachLine(func(line []byte) []byte {
			return append(line, `{"Event":"com.example.TaskEnd","Task Info":[1],"Stage ID":"x"}`+"\n{}\n"...)
		}),
		"with sorted keys": eachLine(func(line []byte) []byte {
			var event map[string]json.RawMessage
			must(t, json.Unmarshal(line, &event))
			spaced, _ := json.MarshalIndent(event, "", "")
			return append(bytes.ReplaceAll(spaced, []byte("\n"), []byte(" ")), '\n')
		}),
	} {
		if diff := cmp.Diff(want, read(t, location)); diff != "" {
			t.Errorf("%s: %s", form, diff)
		}
	}

	must(t, os.Rename(filepath.Join(rolling, "events_2_app"), filepath.Join(rolling, "events_1_app.compact")))
	if _, err := eventlog.Read(t.Context(), storage.Local{}, rolling); !errors.Is(err, eventlog.ErrCorrupt) || !strings.Contains(err.Error(), "file 2 of") {
		t.Errorf("a log with a gap gives %v", err)
	}
	must(t, os.WriteFile(filepath.Join(rolling, "events_2_app.compact"), bytes.Join(lines[:2*(len(lines)/11)], nil), 0o600))
	if run := read(t, rolling); !run.Compacted || run.Tasks != want.Tasks {
		t.Errorf("a compacted log gives %+v", run)
	}
}

func TestUnfinishedLogGivesWhatItHas(t *testing.T) {
	text := sample(t, "spark-2.4")
	for size := len(text) / 4; size < len(text)-2; size += len(text) / 50 {
		whole := text[:bytes.LastIndexByte(text[:size+1], '\n')]
		if run := read(t, save(t, "log", text[:size])); run.Finished || run.Duration <= 0 || int(run.Tasks.Ended()) != bytes.Count(whole, []byte("SparkListenerTaskEnd")) {
			t.Errorf("%d bytes give %+v", size, run)
		}
	}
}

func TestBadInputNamesItsCause(t *testing.T) {
	text := string(sample(t, "spark-4.1"))
	crowded := filepath.Dir(save(t, "app-1", nil))
	must(t, os.WriteFile(filepath.Join(crowded, "app-2"), nil, 0o600))
	for want, location := range map[string]string{
		"lacks the events with":    save(t, "log", nil),
		"line 1: not a valid":      save(t, "log", []byte("26/01/02 INFO SparkContext")),
		"line 2: not a valid":      save(t, "log", []byte(strings.Replace(text, "}\n", "}\n{\"Event\":\"SparkListenerTaskEnd\",", 1))),
		"not one whole event":      save(t, "log", []byte(strings.Replace(text, `"Accumulables":[{"ID"`, "\"Accumulables\":[{\x00\x00\x00\x00", 1))),
		"a second application":     save(t, "log", []byte(text+text)),
		"codec lzf":                save(t, "log", []byte("ZV\x01abc")),
		"block is damaged":         save(t, "log", []byte("LZ4Block\x25\xff\xff\xff\x7f\xff\xff\xff\x7f\x00\x00\x00\x00")),
		"event log: gzip":          save(t, "log", []byte("\x1f\x8b\x00 and the rest of a header")),
		"event log: zip":           save(t, "log.zip", []byte("PK\x03\x04")),
		"event log: invalid input": save(t, "log", []byte("\x28\xb5\x2f\xfd\x00\x00\x07\x00\x00")),
		"name one application":     crowded,
	} {
		if _, err := eventlog.Read(t.Context(), storage.Local{}, location); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := eventlog.Read(t.Context(), storage.Local{}, "testdata/absent"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestCompare(t *testing.T) {
	before := read(t, "testdata/spark-4.1.gz")
	after := *before
	after.Duration, after.Heap, after.Finished = before.Duration/2, before.Heap*2, false
	c := eventlog.Compare(before, &after)
	if text := c.String(); !strings.Contains(text, "-50%") || !strings.Contains(text, "+100%") || len(c.Caveats) != 1 || c.CoreHours.Before != 2*before.Executors[0].Lifetime.Hours() {
		t.Errorf("got %s", text)
	}
}

// memory is a storage of one file.
type memory struct {
	storage.FS
	*bytes.Reader
}

func (m memory) Open(context.Context, string) (storage.File, error) { return m, nil }
func (memory) Close() error                                         { return nil }

func FuzzRead(f *testing.F) {
	const start = `{"Event":"SparkListenerLogStart","Spark Version":"3"}` + "\n"
	for line := range bytes.Lines(sample(f, "spark-2.4")) {
		if len(line) < 3000 {
			f.Add(append([]byte(start), line...))
		}
	}
	f.Add([]byte("\x82SNAPPY\x00\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x04\x02\x04{}"))
	f.Add([]byte("LZ4Block\x15\x02\x00\x00\x00\x02\x00\x00\x00\x00\x00\x00\x00{}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if run, err := eventlog.Read(t.Context(), memory{Reader: bytes.NewReader(data)}, "log"); err == nil && run.Tasks.Ended() != 0 && len(run.Executors) == 0 {
			t.Errorf("tasks have run on no executor: %+v", run)
		}
	})
}
