package compaction

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/textfile"
)

// ReadHistory reads a cluster's load from a CSV file of up to 64 MiB, whose fields are parted
// by commas, semicolons or tabs. Its first line names the columns time, cpu and memory.
//
// A time is as in RFC 3339, or seconds or milliseconds since 1970, or 2026-03-29 06:00 in the zone given. A
// share is a number from 0 to 1, or a percentage with its sign. A line that lacks one is no sample.
func ReadHistory(path string, zone *time.Location) ([]Sample, error) {
	text, err := textfile.Read(path, 64<<20)
	if err != nil {
		return nil, fmt.Errorf("compaction: %w", err)
	}
	history, err := parseHistory(text, zone)
	if err != nil {
		return nil, fmt.Errorf("compaction: %s: %w", path, err)
	}
	return history, nil
}

func parseHistory(text string, zone *time.Location) (history []Sample, _ error) {
	rows := csv.NewReader(strings.NewReader(text))
	rows.FieldsPerRecord = -1
	if i := strings.IndexAny(text, ",;\t"); i >= 0 {
		rows.Comma = rune(text[i])
	}
	var columns []int
	for {
		row, err := rows.Read()
		switch {
		case err == io.EOF && history == nil:
			return nil, errors.New("it has no sample")
		case err == io.EOF:
			return history, nil
		case err != nil:
			return nil, err
		case strings.TrimSpace(strings.Join(row, "")) == "" || row[0] == "sep=": // as Excel notes it
			continue
		}
		line, _ := rows.FieldPos(0)
		if columns == nil {
			for _, name := range []string{"time", "cpu", "memory"} {
				columns = append(columns, slices.IndexFunc(row, func(cell string) bool { return strings.EqualFold(strings.TrimSpace(cell), name) }))
			}
			if slices.Min(columns) < 0 {
				return nil, fmt.Errorf("line %d must name the columns time, cpu and memory", line)
			}
			continue
		}
		if len(row) <= slices.Max(columns) {
			return nil, fmt.Errorf("line %d lacks a column", line)
		}
		if isMissing(row[columns[1]]) || isMissing(row[columns[2]]) {
			continue
		}
		at, errTime := parseTime(strings.TrimSpace(row[columns[0]]), zone)
		cpu, errCPU := parseShare(strings.TrimSpace(row[columns[1]]))
		memory, errMemory := parseShare(strings.TrimSpace(row[columns[2]]))
		if err := cmp.Or(errTime, errCPU, errMemory); err != nil {
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		history = append(history, Sample{at, cpu, memory})
	}
}

func isMissing(cell string) bool {
	return slices.Contains([]string{"", "nan", "null", "n/a"}, strings.ToLower(strings.TrimSpace(cell)))
}

func parseTime(text string, zone *time.Location) (time.Time, error) {
	if seconds, err := strconv.ParseUint(text, 10, 33); err == nil {
		return time.Unix(int64(seconds), 0), nil
	}
	if millis, err := strconv.ParseUint(text, 10, 43); err == nil {
		return time.UnixMilli(int64(millis)), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05-0700", "2006-01-02T15:04:05-07", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if at, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), zone); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("%.40q is not a time such as 2026-03-29T06:00:00Z", text)
}

func parseShare(text string) (float64, error) {
	number, percent := strings.CutSuffix(text, "%")
	share, err := strconv.ParseFloat(strings.TrimSpace(strings.Replace(number, ",", ".", 1)), 64)
	if percent {
		share /= 100
	}
	if err != nil || !isShare(share) {
		return 0, fmt.Errorf("%.40q is not a share such as 0.4 or 40%%", text)
	}
	return share, nil
}
